"""kitbox speaks German where people read, and English where programs do."""

import shutil
import subprocess

import harness


class Catalogs(harness.Case):
    def check(self, tree):
        return subprocess.run([tree / "scripts/translations", "check"], env=self.kb.env,
                              capture_output=True, encoding="utf-8")

    def test_template_is_fresh_and_translations_are_complete(self):
        result = self.check(harness.SOURCE)
        self.assertEqual(result.returncode, 0, harness.describe(result))

    def test_check_finds_stale_missing_and_fuzzy_messages(self):
        tree = self.kb.work
        shutil.copytree(harness.SOURCE / "scripts", tree / "scripts")
        self.kb.write("src/main.c", '_("Hello");\n')
        header = (harness.SOURCE / "po/de.po").read_text("utf-8").partition("\n\n")[0]
        translated = 'msgid "Hello"\nmsgstr "Hallo"'

        def complaint(entry):
            self.kb.write("po/de.po", f"{header}\n\n{entry}\n")
            result = self.check(tree)
            return result.stderr if result.returncode else None

        self.kb.write("po/de.po", f"{header}\n\n{translated}\n")
        subprocess.run([tree / "scripts/translations", "update"], check=True)
        self.assertIsNone(complaint(translated))
        for entry in ("", 'msgid "Hello"\nmsgstr ""', f"#, fuzzy\n{translated}"):
            self.assertIn("po/de.po is incomplete", complaint(entry))
        self.kb.write("src/new.c", '_("Goodbye");\n')
        self.assertIn("po/kitbox.pot is stale", complaint(translated))


class German(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", cls.kb.root / "de_DE.UTF-8"],
                       check=True)
        cls.kb.env.update(LOCPATH=str(cls.kb.root), LC_ALL="de_DE.UTF-8")
        cls.box = cls.kb.create("box")

    def test_help_errors_and_plurals(self):
        self.assertIn("Die Sandboxes auflisten", self.kb.ok("--help"))
        self.assertIn('Fehler: unbekannter Befehl "lss"; meinten Sie "ls"?', self.kb.fails("lss"))
        kit = self.kb.kit("unused", """
            schemaVersion: "3"
            kind: mixin
            args: {one: {default: a}, two: {default: b}}
            """)
        self.assertIn("ist gültig, mit 2 Warnungen", self.kb.ok("kit", "validate", kit))

    def test_a_question_takes_german_and_english_answers(self):
        for answer, removed in (("j", True), ("ja", True), ("y", True), ("nein", False)):
            with self.subTest(answer):
                self.kb.ok("secret", "set", "github", "--force", stdin="made-up")
                terminal = self.kb.terminal("secret", "rm", "github")
                terminal.wait_for("entfernen? [y/N]")
                terminal.press(*answer, "Enter")
                terminal.wait_exit()
                self.assertEqual("github" not in self.kb.ok("secret", "ls"), removed)

    def test_what_programs_read_stays_english(self):
        self.assertIn("sandbox 'gone' not found", self.kb.fails("inspect", "gone"))
        self.assertIn("Rule added to policy", self.kb.ok("policy", "deny", "network", "no.test"))
        self.assertIn("Blocked by network policy", self.box.out("curl -s http://blocked.test"))
        self.box.wait_for_event(host="blocked.test", verdict="blocked")
        self.assertIn("Keine passende Erlaubnisregel", self.kb.ok("policy", "log"))
        self.assertEqual(self.kb.json("policy", "log")["blocked"][0]["reason"],
                         "No matching allow rule (default deny)")
        for command in (["ls"], ["policy", "ls"]):
            self.assertEqual(self.kb.json(*command),
                             self.kb.json(*command, env={"LC_ALL": "C"}))

    def test_workbench(self):
        terminal = self.kb.terminal()
        terminal.wait_for("Netzwerk", "Regeln", "box", "läuft", "Hilfe")
        terminal.press("4")
        terminal.wait_for("Profil: deny-all", "ERLAUBT", "✓ ja", "Hilfe")
        terminal.press("q")
        self.assertEqual(terminal.wait_exit(), 0)
