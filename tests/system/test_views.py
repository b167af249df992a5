"""The workbench's other views, driven through tmux. test_workbench.py has the frame and the log."""

import os
import random
import re
import subprocess

import harness
import registry
from test_workbench import KIT, focus, open_form

HOOKED = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - description: Say a word
              command: printf 'hook-%s\\n' spoke
    """
SECOND = KIT.replace("shop.test", "mail.test").replace("SHOP_STAGE", "MAIL_STAGE")


class WithoutSandboxes(harness.Case):
    def view(self, keys, *awaited, columns=160):
        terminal = self.kb.terminal(columns=columns, rows=48)
        terminal.wait_for("No sandboxes yet")
        terminal.type(keys)
        terminal.wait_for(*awaited)
        return terminal

    def form(self):
        terminal = self.kb.terminal(columns=160, rows=48)
        open_form(terminal, self.kb.kit("shop", KIT))
        terminal.wait_for("team *")
        return terminal

    def test_kits_show_arguments_permissions_and_diagnostics(self):
        self.kb.kit("shop", KIT)
        self.kb.kit("typo", KIT.replace("kit.args.stage", "kit.args.stgae"))
        terminal = self.view("2", "▸ ./shop", "The team that pays", "staging | production",
                             "✓ allows api.staging.shop.test:443", "✗ 1 error")
        terminal.press("j")
        terminal.wait_for("typo.yaml:19:", "kitbox kit validate ./typo")
        terminal.press("k", "Enter")
        terminal.wait_for("New sandbox", "▸ team *")

    def test_any_reference_can_be_opened(self):
        self.kb.write(".hidden/far/far.yaml", SECOND)
        terminal = self.view("2", "▸ shell")
        terminal.type("o./.hidden/far\r")
        terminal.wait_for("▸ ./.hidden/far", "typed", "api.staging.mail.test")

    def test_a_fetched_kit_is_listed_offline_and_its_first_use_asks(self):
        self.kb.env["KITBOX_CACHE"] = str(self.kb.root / "cache")
        server = registry.Registry(self.kb)
        reference = f"{server.host}/team/shop:1.0.0"
        self.kb.ok("kit", "push", self.kb.write(".away/shop/shop.yaml", KIT).parent, reference)
        self.kb.ok("kit", "inspect", reference)
        server.stop()
        terminal = self.view("2", "team/shop:1.0.0", "cached")
        server.start()
        terminal.type("G\r")
        terminal.wait_for("team *")
        focus(terminal, "team")
        terminal.type("pay-1\x13")
        terminal.wait_for("has a question")
        terminal.press("C-y")
        terminal.wait_for("Use it?", "▸ No")
        terminal.press("Enter")
        terminal.wait_gone("Creating")
        self.assertEqual(self.kb.names(), [])

    def test_a_diff_between_values_moves_by_change_in_either_layout(self):
        self.kb.kit("shop", KIT)
        terminal = self.view("2", "▸ ./shop")
        terminal.type("d")
        terminal.wait_for("Change side B", "stage=production")
        terminal.type("stage=prod\r")
        screen = terminal.wait_for("change 1 of", "▲ opens  api.production.shop.test:443",
                                   "kit diff ./shop --b-arg stage=production")
        self.assertRegex(screen, r"api.staging.shop.test:443.*│ +\+.*api.production.*◀\sstage")
        terminal.type("ns")
        terminal.wait_until(lambda screen: "change 2 of" in screen and re.search(
            r"\n│ \+.*api.production.shop.test:443.*◀\sstage", screen), "the unified layout")

    def test_a_diff_of_the_source_against_the_effective_descriptor(self):
        self.kb.kit("shop", KIT)
        terminal = self.view("2", "▸ ./shop", columns=100)
        terminal.type("d")
        terminal.wait_for("Change side B")
        terminal.type("source\r")
        terminal.wait_for("--b-source", "api.${{ kit.args.stage }}.shop.test:443")
        self.assertIn("kit.args.stage", self.kb.ok("kit", "diff", "./shop", "--b-source"))

    def test_a_diff_against_another_version(self):
        self.kb.kit("shop", KIT)
        self.kb.write("next/shop/shop.yaml", KIT.replace("shop.test:443", "shop.test:8443"))
        terminal = self.kb.terminal(columns=120, rows=40)
        terminal.wait_for("No sandboxes yet")
        terminal.type("2")
        terminal.wait_for("./next/shop", "./shop")
        terminal.type("d")
        terminal.wait_for("Change side B")
        terminal.type("./shop\r")
        terminal.wait_for("▲ opens  api.staging.shop.test:443",
                          "▼ closes api.staging.shop.test:8443")

    def test_values_go_to_a_file_and_come_back(self):
        saved = self.kb.write("prod.args", "stage=production\nteam=pay-1\nregion=eu\n")
        terminal = self.form()
        terminal.press("F3")
        terminal.wait_for("▸ prod.args")
        terminal.press("Enter")
        terminal.wait_for("none of these kits has the argument region", "▲ opens", "pay-1")
        focus(terminal, "team")
        terminal.type("2")
        terminal.press("F4", "Enter")
        terminal.wait_for("prod.args exists. Replace it?")
        terminal.press("y")
        terminal.wait_for("--kit-args-file prod.args")
        self.assertEqual(saved.read_text(), "team=pay-12\nstage=production\n")

    def test_an_argument_of_two_kits_is_set_once_or_per_kit(self):
        terminal = self.form()
        terminal.type(self.kb.kit("mail", SECOND) + "\r")
        terminal.wait_for("Set stage")
        focus(terminal, "stage")
        terminal.type("pro\r")
        terminal.wait_for("▲ opens  api.production.mail", "▲ opens  api.production.shop",
                          "--kit-arg stage=production")
        terminal.press("BTab")
        terminal.type("per\r")
        terminal.wait_for("--kit-arg shop.stage=production --kit-arg mail.stage=production")
        terminal.press("Tab")
        terminal.type("stag\r")
        terminal.wait_for("--kit-arg shop.stage=staging --kit-arg mail.stage=production")

    def test_rules_are_added_removed_and_brought_back(self):
        terminal = self.view("4", "No rules yet")
        terminal.type("aa b")
        terminal.wait_for("✗")
        terminal.type("\b\b.test\t\t\tGET")
        terminal.wait_for("kitbox policy allow network", "--method GET")
        terminal.press("C-s")
        terminal.wait_for("Allowed a.test", "GET a.test", "r remove")
        terminal.type("ry")
        terminal.wait_for("No rules yet", "Removed the rule")
        terminal.type("u")
        terminal.wait_for("Undone: Removed", "✓ allow")
        self.assertIn("GET", self.kb.ok("policy", "ls", "--wide"))
        terminal.type("u")
        terminal.wait_for("Undone: Allowed", "No rules yet")

    def test_a_secret_is_stored_bound_and_removed_and_never_shown(self):
        terminal = self.view("5", "No secrets yet")
        terminal.type("ashopkey\r\t\t\thunter-22")
        self.assertNotIn("hunter", terminal.wait_for("●●●", "kitbox secret set shopkey"))
        terminal.press("C-s")
        terminal.wait_for("Stored the secret", "nowhere until it is bound")
        terminal.type("bapi.shop.test")
        terminal.wait_for("kitbox secret bind shopkey api.shop.test")
        terminal.press("Enter")
        self.assertNotIn("hunter", terminal.wait_for("Bound by you api.shop.test"))
        terminal.type("B\r")
        terminal.wait_for("no longer goes to", "nowhere until it is bound")
        terminal.type("ry")
        terminal.wait_for("No secrets yet")
        self.assertNotIn("shopkey", self.kb.ok("secret", "ls"))

    def test_each_theme_keeps_to_the_colours_that_the_terminal_has(self):
        self.kb.kit("shop", KIT)
        for theme in ("dark", "light", "high-contrast", "monochrome"):
            for name, most in (("xterm-16color", 15), ("xterm", 7), ("vt220", -1)):
                with self.subTest(theme=theme, terminal=name):
                    terminal = self.kb.terminal(f"TERM={name}", harness.BINARY, program="env",
                                                env={"KITBOX_THEME": theme})
                    terminal.wait_for("No sandboxes yet")
                    terminal.type("2")
                    terminal.wait_for("▸ ./shop", "✓ valid")
                    screen = terminal.screen(colours=True)
                    terminal.close()
                    used = {int(digit) + 8 * (kind in ("9", "10")) for kind, digit
                            in re.findall(r"[\[;](3|4|9|10)([0-7])(?=[;m])", screen)}
                    self.assertNotIn("8;5;", screen)
                    self.assertLessEqual(max(used, default=-1), most)
                    self.assertEqual(bool(used), most > 0 and theme != "monochrome")


class ChangingASandbox(harness.Case):
    def choose(self, keys, *awaited):
        self.terminal.type(keys)
        self.terminal.wait_for(*awaited)

    def agree(self, *question, done):
        self.terminal.wait_for("has a question")
        self.choose("\x19", *question)
        self.choose("y", done)

    def test_each_change_in_place_is_a_few_keys(self):
        project = self.kb.write("project/notes.txt", "first\n").parent
        subprocess.run(["git", "init", "-q", project], check=True)
        self.kb.kit("hooked", HOOKED)
        self.kb.ok("kit", "edit", "arg", self.kb.kit("shop", KIT), "team", "--env", "TEAM")
        box = self.kb.create("box", project, "--kit", "./shop", "--kit-arg", "team=pay-1")
        self.terminal = self.kb.terminal(columns=180, rows=48)
        self.terminal.wait_for("  team=pay-1 stage=staging")

        self.choose("evalue\r", "shop.team=…")
        self.choose("team\r", "> shop.team=")
        self.terminal.type("pay-2\r")
        self.agree("pay-2", done="  team=pay-2 stage=staging")
        self.choose("eAdd\r", "Add a kit", "▸ ./hooked", "python")
        self.terminal.type("./hooked\r")
        self.agree("Change box?", done="Done: kitbox kit add box ./hooked")
        self.choose("eRemove\r", "./hooked")
        self.terminal.type("hooked\r")
        self.agree("Change box?", done="Done: kitbox kit rm box hooked")
        self.kb.ok("kit", "edit", "rule", "./shop", "edited.test:443")
        self.terminal.type("eApply\r")
        self.agree("opens", "edited.test:443", done="allow edited.test:443")

        self.choose("ePublish\r8080\r", ":8080 ", "->8080/tcp")
        self.choose("eWithdraw\r\r", "Done: kitbox port unpublish box")
        self.terminal.wait_gone("->8080/tcp")

        box.out("git config core.editor vi")
        self.terminal.wait_for("! box")
        self.terminal.type("eAccept\r")
        self.agree("Keep them", "core.editor=vi", done="Done: kitbox diff box --accept")
        self.terminal.wait_gone("! box")

    def test_a_fork_with_unsaved_work_is_removed_only_after_a_second_question(self):
        self.kb.create("box").out("echo mine > notes")
        self.terminal = self.kb.terminal(columns=120)
        self.terminal.wait_for("▸ box")
        self.choose("eFork\rcopy\r", "Done: kitbox fork box copy", "of 2 running")
        self.choose("jr", "Remove the sandbox copy?")
        self.terminal.type("y")
        self.terminal.wait_for("has a question")
        self.assertEqual(self.kb.names(), ["box", "copy"])
        self.agree("lose this for good", done="Removed copy")
        self.assertEqual(self.kb.names(), ["box"])


class WithASandbox(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.origin = cls.kb.origin("asked.test", "undo.test", tls=False)
        project = cls.kb.write("project/notes.txt", "first\n").parent
        subprocess.run("git init -qb trunk && git add . && git -c user.name=a "
                       "-c user.email=a@a.test commit -qm Start", shell=True, check=True,
                       cwd=project)
        cls.box = cls.kb.create("box", project, "--kit", cls.kb.kit("shop", KIT), "--kit",
                                cls.kb.kit("hooked", HOOKED), "--kit-arg", "team=pay-1",
                                "--kit-arg", "stage=production", "--publish", 8080)

    def workbench(self, keys, *awaited):
        terminal = self.kb.terminal(columns=160, rows=48)
        self.addCleanup(terminal.close)
        terminal.wait_for("▸ box")
        terminal.type(keys)
        terminal.wait_for(*awaited)
        return terminal

    def test_the_details_have_ports_hooks_changes_and_the_descriptor(self):
        self.box.out("echo second >> notes.txt")
        terminal = self.workbench("", "->8080/tcp", "shop.team=pay-1")
        terminal.wait_until(lambda screen: re.search(r"running.* \d+% +[\d.]+ [MG]iB", screen),
                            "CPU and memory")
        for awaited in (("✓ passed  Say a word", "│ hook-spoke"),
                        ("trunk · 1 change", "M notes.txt", "+second"),
                        ("schemaVersion", "api.production.shop.test:443")):
            terminal.type("]")
            terminal.wait_for(*awaited)

    def test_the_cpu_figure_follows_what_the_sandbox_does(self):
        def cpu(screen):
            return int(re.findall(r"running.* (\d+)% ", screen + "running 0% ")[0])
        terminal = self.workbench("", "% ")
        terminal.wait_until(lambda screen: cpu(screen) <= 2, "an idle sandbox")
        self.box.out("timeout 100 sh -c 'while :; do :; done' >/dev/null 2>&1 & echo $! >/tmp/spin")
        terminal.wait_until(lambda screen: cpu(screen) > 2, "a busy sandbox")
        self.box.out("kill $(cat /tmp/spin)")

    def test_a_pipe_in_the_workspace_holds_up_neither_the_pages_nor_quitting(self):
        pipe = self.kb.work / "project" / ".gitignore"
        os.mkfifo(pipe)
        self.addCleanup(pipe.unlink)
        terminal = self.workbench("]]", "Reading…")
        terminal.type("]")
        terminal.wait_for("schemaVersion")
        terminal.type("q")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_a_sandbox_is_compared_with_other_values(self):
        terminal = self.workbench("d", "Change side B")
        terminal.type("stage=stag\r")
        terminal.wait_for("▲ opens  api.staging.shop.test", "kit diff box --b-arg stage=staging")

    def test_created_again_then_sorted_marked_and_removed(self):
        terminal = self.workbench("C", "▸ team *", "pay-1", "project")
        self.addCleanup(self.kb.run, "rm", "--force", "copy")
        terminal.type("\b2")
        focus(terminal, "Name")
        terminal.type("copy")
        terminal.press("C-s")
        terminal.wait_for("▸ copy", "shop.team=pay-2", "shop.stage=production")
        terminal.type("onew\r")
        self.assertRegex(terminal.wait_for("by newest"), r"(?s)▸ copy.*\n│   box")
        terminal.type("*r")
        terminal.wait_for("Remove the sandboxes copy box?", "kitbox rm copy box")
        terminal.type("nG s")
        terminal.wait_for("1 marked", "Stopped copy.", "1 of 2 running")
        terminal.type("ry")
        terminal.wait_for("Removed copy.")
        self.assertEqual(self.kb.names(), ["box"])

    def test_held_requests_are_answered_beside_the_terminal(self):
        terminal = self.workbench("m", "Ask mode is on")
        self.addCleanup(self.kb.ok, "policy", "ask", "off", "box")
        terminal.type("t")
        terminal.wait_for("agent@")
        terminal.type("curl -s http://asked.test/\r")
        terminal.wait_for("? waiting", "asked.test:80", "s left")
        terminal.type("\x1d")
        terminal.wait_for("approval respond")
        terminal.type("Ga")
        terminal.wait_for("Allowed asked.test:80 for box.", "hello from asked.test", "✓ allowed")
        terminal.type("G\x1dcurl -s http://refused.test/\r")
        terminal.wait_for("? waiting", "refused.test:80")
        terminal.type("\x1dx")
        terminal.wait_for("Blocked by network policy", "✗ blocked")
        self.assertNotIn("refused.test", self.kb.ok("policy", "ls", "--wide"))

    def test_the_pane_follows_its_size_and_outlives_any_output(self):
        # Its last bytes end any character or sequence that the rest has begun.
        noise = self.kb.write("noise", random.Random(1).randbytes(300000) + b"\x18" * 4)
        self.kb.ok("cp", noise, "box:/tmp")
        terminal = self.workbench("t", "┌ box", "agent@", "$ kitbox exec -it box -- sh -c")
        terminal.type("printf '\\033[5b\\033[%sm\\033]0;title\\a' $(seq -s';' 40); "
                      "cat /tmp/noise; printf '\\033c'; read -rst3 -N99999; "
                      "echo 日本 $(stty size)\r")
        terminal.wait_for("日本 43 92", "┌ Network")
        terminal.resize(100, 30)
        terminal.wait_until(lambda screen: len(screen.splitlines()[1]) == 100, "the new size")
        terminal.type("until [ $(stty size | tr -d ' ') = 1796 ]; do :; done; echo fit-$?\r")
        terminal.wait_for("fit-0")
        terminal.type("\x1dq")
        terminal.wait_for("A terminal pane is open")
        terminal.type("n\x1dexit\r")
        terminal.wait_for("┌ Sandboxes")

    def test_closing_the_pane_ends_its_program(self):
        terminal = self.workbench("t", "agent@")
        terminal.type("exec sleep 4321\r")
        harness.wait_for(lambda: "sleep 4321" in self.box.out("ps -eo args"), "the program")
        terminal.type("\x1d")
        terminal.press("Escape")
        terminal.wait_for("End this session in box?")
        terminal.type("y")
        harness.wait_for(lambda: "sleep 4321" not in self.box.out("ps -eo args"), "its end")

    def test_hosts_are_grouped_and_an_allow_is_undone(self):
        self.box.out("curl -s http://undo.test/a http://undo.test/b http://undo.test/c")
        terminal = self.workbench("3h/host:undo\r", "COUNT", "undo.test:80", "a allow")
        terminal.wait_until(lambda screen: re.search(r"▸.*undo.test:80 +3 ", screen), "one row")
        terminal.type("Ga")
        terminal.wait_for("Allowed undo.test:80")
        terminal.type("u")
        terminal.wait_for("Undone")
        self.assertIn("Blocked", self.box.out("curl -s http://undo.test/"))
        terminal.wait_until(lambda screen: re.search(r"▸.*undo.test:80 +4 ", screen), "the count")
        events = self.kb.ok("policy", "log", "--events", "--filter", "host:undo path:/b")
        self.assertEqual(len(events.splitlines()), 1)
