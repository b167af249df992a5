"""Edits of a kit's source, learn, test and replay, from the command line and the workbench."""

import difflib
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import harness

SHOP = """
    # syntax=docker/sandbox-kit:3
    schemaVersion: "3"
    kind: mixin
    description: Lets billing call the shop
    version: "1.0.0"

    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          runtime:
            allow:
              - api.staging.shop.test:443 # staging only

      - type: com.docker.sandbox/lifecycle@1
        config:
          files:
            - path: /home/agent/shop.json
              content: |
                {"team": "billing", "stage": "staging"}
    """
V2 = 'schemaVersion: "2"\nkind: mixin\nname: old\n'
BASE = """
    schemaVersion: "2"
    kind: sandbox
    name: base
    extends: shell
    permissions:
      network:
        allow: [api.test]
    """


def changes(before, after):
    lines = difflib.ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]


class KitCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.path = self.kb.write("shop/shop.yaml", SHOP)

    def edit(self, kind, *args):
        before = self.path.read_text()
        self.kb.ok("kit", "edit", kind, self.path.parent, *args)
        return changes(before, self.path.read_text())


class Edits(KitCase):
    def test_a_change_keeps_comments_and_can_be_undone(self):
        original = self.path.read_bytes()
        self.assertEqual(self.edit("rule", "b.test", "--number", 1)[1:],
                         ["+           - b.test # staging only"])
        self.edit("hook", "echo hi", "--stage", "startup")
        self.edit("undo")
        self.edit("undo")
        self.assertEqual(self.path.read_bytes(), original)

    def test_undo_spares_a_later_edit_by_hand(self):
        self.edit("rule", "b.test")
        self.path.write_text(self.path.read_text() + "# mine\n")
        self.assertIn("nothing to undo", self.kb.fails("kit", "edit", "undo", "./shop"))

    def test_line_ends_quotes_and_brackets_survive(self):
        text = "\ufeff" + V2 + "permissions:\n    network:\n        allow: ['é.test']  # é"
        self.path = self.kb.write("old/spec.yaml", text.replace("\n", "\r\n").encode())
        self.edit("rule", "b.test")
        self.edit("rule", "c.test", "--deny")
        wanted = text.replace("]", ", 'b.test']") + "\n        deny:\n            - c.test"
        self.assertEqual(self.path.read_bytes(), wanted.replace("\n", "\r\n").encode())

    def test_each_kind_is_added_and_removed_in_both_versions(self):
        entries = (("arg", "size", "--default", "s", "--enum", "s,m"), ("rule", "b.test"),
                   ("hook", "echo 'a: b' # c", "--stage", "startup"),
                   ("file", "/a", "--content", "x\nkind: set\n  - y\n", "--keep"))
        for self.path in (self.path, self.kb.write("old/spec.yaml", V2)):
            original = self.path.read_text()
            for entry in entries:
                with self.subTest(kit=self.path.name, entry=entry):
                    self.assertEqual({line[0] for line in self.edit(*entry)}, {"+"})
                    self.edit(*(("hook", "--number", 1) if entry[0] == "hook" else entry[:2]),
                              "--remove")
                    self.assertEqual(self.path.read_text(), original)
            added = "\n".join(self.edit("credential", "shop", "--env", "T", "--domain", "c.test"))
            self.assertIn("- c.test:443", added)
            self.assertIn("proxyManaged: true", added)

    def test_methods_and_paths_move_a_kit_to_the_second_policy(self):
        added = self.edit("rule", "b.test", "--methods", "get,HEAD", "--paths", "/v1/**")
        self.assertEqual([line[1:].strip() for line in added if line[0] == "+"],
                         ["- type: com.docker.sandbox/network-policy@2", "- hosts: [b.test]",
                          "methods: [GET, HEAD]", "paths: [/v1/**]"])
        self.kb.write("old/spec.yaml", V2)
        self.assertIn("only a v3 kit",
                      self.kb.fails("kit", "edit", "rule", "./old", "b.test", "--methods", "GET"))

    def test_a_v1_kit_keeps_its_own_keys(self):
        text = V2.replace("2", "1") + "network:\n  allowedDomains: [a.test]\n"
        self.path = self.kb.write("old/spec.yaml", text)
        self.edit("rule", "b.test")
        self.edit("hook", "echo hi")
        self.assertEqual(self.path.read_text(), text.replace("]", ", b.test]") +
                         "commands:\n  install:\n    - command: echo hi\n")

    def test_an_invalid_result_is_not_written(self):
        original = self.path.read_text()
        self.kb.fails("kit", "edit", "file", "./shop", "relative")
        self.kb.fails("kit", "edit", "rule", "./shop", "a.test\nkind: set")
        self.kb.fails("kit", "edit", "arg", "./shop", "a", "--default", "x", "--enum", "y,z")
        self.assertEqual(self.path.read_text(), original)

    def test_extract_leaves_comments_and_other_lines(self):
        self.edit("extract", "staging", "stage", "--line", 12)
        self.assertIn("api.${{ kit.args.stage }}.shop.test:443 # staging", self.path.read_text())
        self.assertIn('"stage": "staging"', self.path.read_text())

    def test_an_argument_is_renamed_wherever_it_is_used(self):
        self.edit("extract", "staging", "stage")
        self.edit("arg", "stages", "--default", "${x} stage")
        self.path.write_text(self.path.read_text().replace("  stage:", "  'stage': # which")
                             + "# ${{kit.args.stage}} and ${{ kit.args.stages }}\n")
        before = self.path.read_text()
        self.edit("arg", "tier", "--number", 1)
        self.assertEqual(self.path.read_text(),
                         re.sub(r"(?<=args\.)stage\b|(?<=')stage", "tier", before))
        for name in ("stages", "a: b", "1st"):
            self.kb.fails("kit", "edit", "arg", "./shop", name, "--number", 1)

    def test_an_argument_that_a_shipped_file_uses_keeps_its_name(self):
        self.kb.write("old/spec.yaml", V2 + "args: {size: {default: s}}\n")
        self.kb.write("old/files/home/notes", "${{ kit.args.size }}\n")
        self.assertIn("files/home/notes",
                      self.kb.fails("kit", "edit", "arg", "./old", "bulk", "--number", 1))

    def test_each_domain_of_a_credential_has_its_own_header_and_rule(self):
        for self.path in (self.path, self.kb.write("old/spec.yaml", V2)):
            self.edit("credential", "pay", "--env", "T")
            self.edit("credential", "pay", "--domain", "a.test")
            one = self.path.read_text()
            self.assertCountEqual(
                [line[1:].strip() for line in
                 self.edit("domain", "git.test", "--scheme", "basic", "--username", "x")],
                ["- git.test:443", "- domain: git.test", "header: Authorization",
                 "scheme: basic", "username: x"])
            self.edit("domain", "git.test", "--remove")
            self.edit("rule", "git.test:443", "--remove")
            self.assertEqual(self.path.read_text(), one)
            self.edit("domain", "b.test", "--header", "X-Key")
            self.edit("credential", "pay", "--unset", "domain")
            self.assertNotIn("Authorization", self.path.read_text())
            self.assertIn("header: X-Key", self.path.read_text())
            self.assertIn('no credential for "other"', self.kb.fails(
                "kit", "edit", "domain", self.path.parent, "c.test", "--service", "other"))

    def test_oauth_is_added_with_rules_for_its_hosts(self):
        self.edit("credential", "pay", "--oauth-host", "id.test", "--oauth-path", "/token",
                  "--oauth-resources", "a.test, b.test", "--oauth-access", "at",
                  "--oauth-refresh", "rt", "--oauth-file", "~/.pay.json",
                  "--oauth-structure", '{"token": "{{.AccessToken}}"}')
        text = self.path.read_text()
        for line in ("- id.test:443", "- b.test:443", "resourceHosts: [a.test, b.test]",
                     "{{.AccessToken}}"):
            self.assertIn(line, text)
        self.assertNotIn("apiKey", text)
        self.assertEqual([line.split() for line in
                          self.edit("credential", "pay", "--oauth-path", "/v2")],
                         [["-", "path:", "/token"], ["+", "path:", "/v2"]])
        self.assertIn("not a JSON object", self.kb.fails(
            "kit", "edit", "credential", "./shop", "pay", "--oauth-structure", "{"))

    def test_a_rule_changes_only_its_own_lines_in_the_corpus(self):
        if not (corpus := os.environ.get("KITBOX_TEST_CORPUS")):
            self.skipTest("KITBOX_TEST_CORPUS names no corpus of kits")
        kits = sorted(Path(corpus).glob("v[23]/*/"))
        self.assertTrue(kits)
        for kit in kits:
            copy = shutil.copytree(kit, self.kb.work / kit.parent.name / kit.name)
            if self.kb.run("kit", "edit", "ls", copy).returncode != 0:
                self.kb.fails("kit", "validate", copy)
                continue
            with self.subTest(kit.name):
                files = [path for path in copy.iterdir() if path.is_file()]
                for path in files:
                    path.chmod(0o644)
                copy.chmod(0o755)
                before = "".join(path.read_text() for path in files)
                self.kb.ok("kit", "edit", "rule", copy, "added.test:443")
                after = "".join(path.read_text() for path in files)
                self.assertIn("added.test:443", self.kb.ok("kit", "edit", "ls", copy))
                after = after.replace(', "added.test:443"]', "]")
                for line in changes(before, after):
                    self.assertRegex(line, r"^\+ *(|(capabilities|config|runtime|caps|permissions|"
                                     r"network|allow):|- type: \S+policy@1|- .?added.test:443.?)$")


class Trials(KitCase):
    def setUp(self):
        super().setUp()
        self.origin = self.kb.origin("cdn.test", "api.test", "ads.test")

    def test_learn_makes_a_failing_test_pass(self):
        self.edit("hook", "curl -fsS https://cdn.test")
        self.edit("hook", "curl -fsS https://cdn.test", "--stage", "startup")
        self.kb.fails("kit", "test", "./shop", "--junit", "out.xml")
        failures = ElementTree.parse(self.kb.work / "out.xml").iter("failure")
        self.assertIn("cdn.test:443 was blocked (install)", [f.get("message") for f in failures])

        self.kb.ok("kit", "learn", "./shop", "--allow", "cdn.test", "--write", "--yes",
                   "--", "sh", "-c", "curl -s https://ads.test; true")
        self.assertEqual(self.origin.seen("ads.test"), [])
        self.assertEqual(self.path.read_text().count("- cdn.test:443"), 2)
        self.kb.write("base/spec.yaml", BASE)
        self.edit("arg", "size", "--default", "s", "--env", "SIZE")
        result = self.kb.ok("kit", "test", "./shop", "--on", "./base", "--kit-arg", "size=m",
                            "--", "sh", "-c", 'test "$SIZE" = m && curl -fsS https://api.test')
        self.assertIn("variable SIZE is set", result)
        self.assertIn('api.test:443 (runtime) is allowed only by the workload "base"', result)
        self.assertIn("passes a second time", result)
        self.assertIn("file /home/agent/shop.json is there", result)
        self.assertEqual(self.kb.names(), [])

    def test_the_workload_is_the_required_agent_by_default(self):
        self.kb.write("old/spec.yaml", V2 + "args: {agent: {default: shell}}\n"
                      "requires:\n  agent: ${{ kit.args.agent }}\n")
        trial = ("kit", "test", "./old", "--dry-run")
        self.assertIn("shell", self.kb.ok(*trial))
        self.assertIn('kit "nobody"', self.kb.fails(*trial, "--kit-arg", "agent=nobody"))

    def test_a_killed_trial_leaves_no_sandbox(self):
        trial = self.kb.start("kit", "test", "./shop", "--", "sleep", "600")
        harness.wait_for(self.kb.names)
        trial.send_signal(signal.SIGKILL)
        harness.wait_for(lambda: not self.kb.names(), "the sandbox to go")

    def test_a_failed_trial_is_kept_on_request(self):
        self.edit("rule", "cdn.test", "--phase", "install")
        self.edit("hook", "echo spoor > /spoor; curl -fsS https://cdn.test")
        result = self.kb.run("kit", "test", "./shop", "--name", "wreck", "--keep-failed",
                             "--deny-network", "cdn.test")
        self.assertIn("sandbox 'wreck' is kept", result.stdout)
        self.assertEqual(harness.Sandbox(self.kb, "wreck").out("cat /spoor").strip(), "spoor")

    def test_a_trial_is_kept_only_if_its_worktree_has_unsaved_work(self):
        project = self.kb.write("project/notes", "first\n").parent
        subprocess.run("git init -q && git add . && git -c user.name=a -c user.email=a@a.test "
                       "commit -qm Start", shell=True, check=True, cwd=project)
        trial = ("kit", "test", "./shop", project, "--branch", "auto", "--keep-failed")
        killed = self.kb.start(*trial, "--", "sh", "-c", "echo ready; sleep 600")
        self.assertIn("ready\n", killed.stderr)
        killed.send_signal(signal.SIGKILL)
        harness.wait_for(lambda: not self.kb.names(), "the sandbox to go")
        self.assertIn("is kept", self.kb.ok(*trial, "--", "sh", "-c", "echo second > notes"))
        self.assertIn("+second", self.kb.ok("diff", *self.kb.names()))

    def test_a_host_that_the_kit_limits_is_written_with_its_method_and_path(self):
        self.edit("rule", "api.test:443", "--methods", "GET", "--paths", "/v1/**")
        box = self.kb.create("box", "--kit", "./shop")
        box.sh("curl -s https://api.test/a,/b; curl -s -d 1 'https://api.test/v2/orders?page=1'")
        terminal = self.kb.terminal(columns=160)
        terminal.wait_for("box")
        terminal.press("3")
        terminal.wait_for("/v2/orders")
        terminal.press("w")
        terminal.wait_for("Write this to shop.yaml?", "--methods POST --paths /v2/orders")
        terminal.press("y")
        terminal.wait_for("Wrote")
        self.assertIn("methods: [POST]\n            paths: [/v2/orders]", self.path.read_text())
        terminal.press("k", "w")
        terminal.wait_for("no rule says exactly this request")

    def test_replay_judges_recorded_traffic_by_the_edited_kit(self):
        self.edit("rule", "api.test")
        self.edit("hook", "curl -s https://ads.test || true")
        box = self.kb.create("box", "--kit", "./shop")
        box.sh("curl -s https://api.test https://cdn.test")
        self.assertIn("no change", self.kb.ok("kit", "replay", "./shop"))
        self.edit("rule", "cdn.test", "--number", 2)
        result = self.kb.run("kit", "replay", "./shop")
        self.assertEqual(result.returncode, 1)
        self.assertIn("api.test:443 (runtime) would now be blocked", result.stdout)
        self.assertIn("cdn.test:443 (runtime) would now be allowed", result.stdout)

        terminal = self.kb.terminal(columns=120)
        terminal.wait_for("box")
        terminal.type("3/host:ads.test\r")
        terminal.wait_until(lambda screen: "ads.test:443" in screen and "cdn.test" not in screen,
                            "the install hook's request alone")
        terminal.press("w")
        terminal.wait_for("Write this to shop.yaml?")
        terminal.press("y")
        terminal.wait_for("Wrote")
        self.assertIn("install:\n        allow:\n          - ads.test:443", self.path.read_text())
        terminal.press("2")
        terminal.wait_for("▸ ./shop")
        terminal.press("e")
        terminal.wait_for("m make argument")
        terminal.press("p")
        terminal.wait_for("ads.test:443 (install) would now be allowed")


class Workbench(KitCase):
    def open(self, directory="./shop", **options):
        return self.kb.terminal("kit", "dev", directory, **options)

    def test_a_value_becomes_an_argument_of_a_new_sandbox(self):
        terminal = self.open()
        terminal.wait_for("m make argument")
        terminal.press("m")
        terminal.type("staging")
        terminal.press("Enter")
        terminal.wait_for('Make "staging" an argument')
        terminal.type("stage")
        terminal.wait_for("+ args:")
        terminal.press("C-s")
        terminal.wait_for("Outline", "▸  stage")
        terminal.press("c")
        terminal.wait_for("New sandbox", "▸ stage")
        terminal.type("live")
        terminal.press("C-s")
        name, = harness.wait_for(self.kb.names)
        self.assertIn('"stage": "live"', harness.Sandbox(self.kb, name).out("cat ~/shop.json"))

    def test_forms_add_each_kind_and_the_kits_view_follows(self):
        terminal = self.kb.terminal(columns=120, rows=48)
        terminal.wait_for("No sandboxes yet")
        terminal.press("2")
        terminal.wait_for("▸ ./shop")
        terminal.press("e")
        terminal.wait_for("m make argument")
        for kind, keys, command, row in (
                ("Network", "b.test\t\t\tGET", "rule ./shop b.test --methods GET", "b.test"),
                ("Hook", "date\x0etrue", "hook ./shop $'date\\ntrue'", "install date"),
                ("File", "/a\t0600", "file ./shop /a --mode 0600", "/a"),
                ("Credential", "pay\t\tT\tc.test", "pay --env T --domain c.test", "pay")):
            terminal.type(f"a{kind}\r")
            terminal.wait_for("Changes to the source")
            terminal.type(keys)
            terminal.wait_for(command)
            terminal.press("C-s")
            terminal.wait_for("Outline", f"▸  {row}")
        whole = self.path.read_text()
        terminal.type("ry")
        harness.wait_for(lambda: "service: pay" not in self.path.read_text(), "the removal")
        terminal.type("uy")
        harness.wait_for(lambda: self.path.read_text() == whole, "the undo")
        terminal.press("Escape")
        terminal.wait_for("allows c.test:443")

    def test_forms_rename_an_argument_and_add_a_second_domain(self):
        self.edit("extract", "staging", "stage")
        self.edit("credential", "pay", "--domain", "a.test")
        terminal = self.open(columns=120)
        terminal.wait_for("m make argument")
        terminal.type("j\r\x15tier" + "\t" * 6 + "日本の段階")
        terminal.wait_for('description: "日本の段階"')
        terminal.press("C-s")
        terminal.wait_for("▸  tier")
        terminal.type("aCredential domain\rb.test")
        terminal.wait_for("--service pay")
        terminal.press("C-s")
        terminal.wait_for("▸  pay b.test")
        self.assertNotIn("args.stage", self.path.read_text())
        self.assertIn("- domain: b.test", self.path.read_text())

    def test_an_unticked_place_keeps_its_value(self):
        terminal = self.open(columns=120)
        terminal.wait_for("m make argument")
        terminal.type("mstaging\r")
        terminal.wait_for("[x] 12: - api.staging.shop")
        terminal.type("stage" + "\t" * 7 + " ")
        terminal.wait_for("[ ] 12:")
        terminal.press("C-s")
        terminal.wait_for("Wrote")
        self.assertIn("api.staging.shop.test", self.path.read_text())
        self.assertIn('"stage": "${{ kit.args.stage }}"', self.path.read_text())

    def test_a_file_saved_meanwhile_is_kept(self):
        terminal = self.open()
        terminal.wait_for("m make argument")
        terminal.press("Enter")
        terminal.type("size")
        terminal.wait_for("+ args:")
        self.path.write_text(mine := self.path.read_text() + "colour: red\n")
        terminal.press("C-s")
        terminal.wait_for("changed on disk")
        self.assertEqual(self.path.read_text(), mine)
        terminal.press("Escape")
        terminal.wait_for('unknown key "colour"')

    def test_a_save_in_a_new_subdirectory_is_noticed(self):
        self.kb.write("old/spec.yaml", V2)
        terminal = self.open("./old")
        terminal.wait_for("No problems")
        self.kb.write("old/files/home/deep/notes", "${{ kit.args.size }}\n")
        terminal.wait_for("is not declared")
        self.kb.write("old/files/home/deep/notes", "plain\n")
        terminal.wait_for("No problems")

    def test_the_effective_pane_follows_the_selection_in_a_small_window(self):
        terminal = self.open(columns=80, rows=24)
        terminal.wait_for("m make argument")
        terminal.type("jjjjj")
        terminal.wait_until(lambda screen: "shop.json" in screen.partition("Effective")[2],
                            "the file in the effective descriptor")

    def test_the_test_form_takes_the_flags_of_create(self):
        self.kb.write("vars", "SECOND=hidden\n")
        terminal = self.open(columns=200, rows=48)
        terminal.wait_for("m make argument")
        terminal.press("t")
        terminal.wait_for("▸ Command")
        terminal.type('test "$FIRST$SECOND" = "a bhidden"\t\r')
        terminal.wait_for("▸ Also share")
        terminal.type("\t\t'FIRST=a b'\tvars\tx")
        terminal.wait_for("--env 'FIRST=a b' --publish x --env-file vars -- sh -c")
        terminal.press("C-s")
        terminal.wait_for("Ports: ")
        terminal.press("BSpace", "C-s")
        terminal.wait_for("the command passes", "Done, with no failure")

    def test_the_editor_opens_at_the_error(self):
        self.path.write_text(self.path.read_text() + "colour: red\n")
        editor = self.kb.write("editor", '#!/bin/sh\nsed -i "${1#+}d" "$2"\n', 0o755)
        terminal = self.open(env={"VISUAL": str(editor)})
        terminal.wait_for('unknown key "colour"')
        terminal.press("e")
        terminal.wait_for("m make argument")

    def test_a_new_directory_starts_from_a_template(self):
        terminal = self.open("fresh")
        terminal.wait_for("Start from a template")
        terminal.press("Enter")
        terminal.wait_for("Outline", "./fresh/fresh.yaml")

    def test_learn_asks_and_writes(self):
        self.kb.origin("cdn.test")
        self.edit("hook", "curl -fsS https://cdn.test")
        terminal = self.open()
        terminal.wait_for("m make argument")
        terminal.press("l", "C-s")
        terminal.wait_for("Allow this?", "cdn.test:443")
        terminal.press("a")
        terminal.wait_for("w write to the kit")
        terminal.press("w")
        terminal.wait_for("Wrote")
        self.assertIn("install:\n        allow:\n          - cdn.test:443", self.path.read_text())
        self.assertEqual(self.kb.names(), [])
