"""Completion in real shells, the man pages, and questions on a terminal."""

import re
import subprocess

import harness

KIT = """
    schemaVersion: "3"
    kind: mixin
    args:
      team: {required: true, pattern: "[a-z]+", description: Who pays}
      stage: {required: true, enum: [staging, production, "odd $(touch ran) one"]}
      size: {default: "1", enum: ["2", "1"]}
    """


class Completion(harness.SharedCase):
    """`kitbox` completes for real, and Enter runs a stand-in that prints its arguments."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.kb.kit("billing", KIT)
        cls.kb.create("zebra", "--kit", "./billing", "--kit-arg", "team=a", "--kit-arg",
                      "stage=staging")
        cls.kb.ok("stop", "zebra")
        cls.kb.write("sbxenv.yaml", """
            schemaVersion: "1"
            agent: shell
            args: {channel: {default: stable, enum: [stable, beta]}}
            """)
        cls.kb.write("bin/kitbox", f"""
            #!/bin/sh
            case $1 in complete | completion) exec '{harness.BINARY}' "$@" ;; esac
            printf '<%s>' "$@"; echo
            """, 0o755)
        home = cls.kb.root / "user"
        home.mkdir()
        cls.env = {"PATH": f"{cls.kb.work}/bin:{cls.kb.env['PATH']}", "HOME": str(home),
                   "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}

    def check(self, shell, flags, start):
        terminal = self.kb.terminal(*flags, program=shell, env=self.env, columns=160, rows=60)
        terminal.type(f"{start}; kitbox ready\n")
        terminal.wait_for("<ready>")
        for keys, words in (
            ("pol\tche\tnet\t--sand\tze\tx", "<policy><check><network><--sandbox><zebra><x>"),
            ("exec ze\tid", "<exec><zebra><id>"),
            ("cp ze\t/a b", "<cp><zebra:/a><b>"),
            ("run ope\t--pull=mi\t", "<run><opencode><--pull=missing>"),
            ("create shell --kit ./bil\t --kit-arg te\tpay", "<--kit-arg><team=pay>"),
            ("run shell --kit ./billing --kit-arg st\tp\t", "<--kit-arg><stage=production>"),
            ("kit inspect ./billing --kit-arg=billing.st\ts\t", "=billing.stage=staging>"),
            ("env plan --env-arg ch\tb\t", "<--env-arg><channel=beta>"),
            ("kit apply zebra --kit-arg stage=o\t", "<stage=odd $(touch ran) one>"),
        ):
            terminal.type(f"kitbox {keys}\n")
            terminal.wait_for(words)
        terminal.type("kitbox kit inspect ./billing --kit-arg stage=\t\t")
        terminal.wait_until(lambda screen: {"staging", "production"} <= set(
            re.findall(r"\w+", screen.rpartition("<stage=odd")[2])), "the enum's values")
        self.assertFalse((self.kb.work / "ran").exists())

    def test_bash(self):
        self.check("bash", ["--norc"], "source <(kitbox completion bash)")

    def test_zsh(self):
        self.check("zsh", ["-f"],
                   "autoload -U compinit; compinit -uD; source <(kitbox completion zsh)")

    def test_zsh_finds_it_on_its_path(self):
        self.kb.write("functions/_kitbox", self.kb.ok("completion", "zsh"))
        self.check("zsh", ["-f"], "fpath+=$PWD/functions; autoload -U compinit; compinit -uD")

    def test_fish(self):
        self.check("fish", ["--no-config", "--private"], "kitbox completion fish | source")


class Manual(harness.Case):
    def test_each_command_has_a_page_with_its_flags(self):
        self.kb.ok("manual", "pages")
        pending, names = [[]], set()
        while pending:
            path = pending.pop()
            names.add("-".join(["kitbox", *path]) + ".1")
            text = self.kb.ok(*path, "--help")
            page = (self.kb.work / "pages" / ("-".join(["kitbox", *path]) + ".1")).read_text()
            for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text.partition("\nFlags:")[2], re.M):
                self.assertIn(flag, page.replace("\\-", "-"))
            commands = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
            pending += [[*path, name] for name in re.findall(r"^  (\S+)", commands, re.M)]
        self.assertEqual({page.name for page in (self.kb.work / "pages").iterdir()}, names)

        result = subprocess.run(["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", *sorted(names)],
                                cwd=self.kb.work / "pages", capture_output=True, text=True)
        self.assertEqual(result.stderr, "")
        for words in ("kitbox policy allow network [FLAGS] PATTERN", "DOCKER_SANDBOXES_PROXY"):
            self.assertIn(words, result.stdout)


class Questions(harness.Case):
    def create(self, *more):
        return ["create", "shell", "--dry-run", "--kit", self.kb.kit("billing", KIT), *more]

    def test_missing_arguments_are_asked_for_until_they_fit(self):
        terminal = self.kb.terminal(*self.create(), rows=40)
        terminal.wait_for('billing needs "team": Who pays', "team:")
        terminal.type("Pay\n")
        terminal.wait_for('kit arg "team"')
        terminal.type("pay\n")
        terminal.wait_for("1) staging", "2) production")
        terminal.type("4\n")
        terminal.wait_for("is not one of")
        terminal.type("2\n")
        terminal.wait_for("billing.team=pay", "billing.stage=production", "size=1 (default)")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_kit_add_asks_only_for_what_the_sandbox_was_not_given(self):
        kit = self.kb.kit("billing", KIT.replace("required: true, enum", "default: staging, enum"))
        self.kb.create("box", "--kit", kit, "--kit-arg", "team=pay")
        terminal = self.kb.terminal("kit", "add", "box", self.kb.kit("billing", KIT), "--dry-run")
        self.assertNotIn("team", terminal.wait_for("2) production", "stage:"))
        terminal.type("production\n")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_choices_that_are_numbers_are_not_numbered(self):
        kit = self.kb.kit("sized", KIT.replace('default: "1"', "required: true"))
        terminal = self.kb.terminal("create", "shell", "--dry-run", "--kit", kit, "--kit-arg",
                                    "team=a", "--kit-arg", "stage=staging")
        terminal.wait_for("- 2", "size:")
        terminal.type("1\n")
        terminal.wait_for("sized.size=1")

    def test_leaving_the_question_makes_nothing(self):
        for key, code in (("C-c", 130), ("C-d", 1)):
            terminal = self.kb.terminal(*self.create())
            terminal.wait_for("team:")
            terminal.press(key)
            self.assertEqual(terminal.wait_exit(), code)

    def test_scripts_and_no_input_get_the_error(self):
        self.assertIn('"team" is required', self.kb.fails(*self.create(), stdin="pay\n2\n"))
        terminal = self.kb.terminal(*self.create("--no-input"), columns=200)
        self.assertEqual(terminal.wait_exit(), 1)
        terminal.wait_for('"team" is required')

    def test_a_missing_workspace_is_made_only_if_the_user_agrees(self):
        self.assertIn("No such file", self.kb.fails("create", "shell", "new", "--dry-run", "--yes"))
        terminal = self.kb.terminal("create", "shell", "new", "--dry-run")
        terminal.wait_for("Create it?")
        terminal.type("y\n")
        self.assertEqual(terminal.wait_exit(), 0)
        self.assertTrue((self.kb.work / "new").is_dir())
