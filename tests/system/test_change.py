"""Changing a sandbox in place, and forking one."""

import os
import signal

import harness
from conformance import capability, mixin

BOOT = "cat /proc/sys/kernel/random/boot_id"


class Change(harness.Case):
    def api(self, *more):
        return mixin(
            self.kb, "api", *more,
            capability("network-policy@1", {"runtime": {"allow": ["${{ kit.args.stage }}.test"]}}),
            capability("lifecycle@1", {"files": [{"path": "/home/agent/stage",
                                                  "content": "is ${{ kit.args.stage }}"}]}),
            args={"stage": {"required": True, "enum": ["one", "two"], "env": "STAGE"}})

    def installer(self, command):
        return mixin(self.kb, "tool", capability("lifecycle@1", {
            "install": [{"command": command}],
            "files": [{"path": "/etc/tool.conf", "content": "conf"}]}))

    def test_values_and_rules_change_without_a_restart_once_confirmed(self):
        self.kb.origin("one.test", "two.test", tls=False)
        box = self.kb.create("box", "--kit", self.api(), "--kit-arg", "stage=one")
        probe = f"{BOOT}; echo $STAGE; cat ~/stage; curl -sf one.test; curl -sf two.test; true"
        boot = box.out(BOOT)

        result = self.kb.run("kit", "apply", "box", "--kit-arg", "stage=two", cwd="/")
        self.assertRegex(result.stdout, r"opens\s.*two\.test")
        self.assertIn("--yes", result.stderr)
        self.assertEqual(box.out(probe), f"{boot}\none\nis onehello from one.test")

        self.kb.ok("kit", "apply", "box", "--kit-arg", "stage=two", "--yes", cwd="/")
        self.assertEqual(box.out(probe), f"{boot}\ntwo\nis twohello from two.test")
        self.assertIn("up to date", self.kb.ok("kit", "apply", "box"))

        # An edit counts only once it is applied.
        self.api(capability("port@1", {"container": 80}))
        self.kb.ok("stop", "box")
        self.assertEqual((box.out("echo $STAGE"), self.kb.json("port", "ls", "box")), ("two", []))
        self.kb.ok("kit", "apply", "box", "--yes")
        self.assertEqual(len(self.kb.json("port", "ls", "box")), 1)
        self.kb.ok("kit", "rm", "box", "api")
        self.assertEqual(box.out("echo $STAGE; ls ~/stage /usr/share/sandbox/kit/api/*; :"), "")
        self.assertEqual(self.kb.json("port", "ls", "box"), [])

    def test_an_added_kit_installs_once_and_removal_says_what_stays(self):
        first = mixin(self.kb, "first",
                      capability("lifecycle@1", {"install": [{"command": "echo first >>/runs"}]}))
        box = self.kb.create("box", "--kit", first)
        box.out("echo mine >~/note")
        self.kb.ok("kit", "add", "box", self.installer("echo tool >>/runs"))
        self.assertEqual(box.out("cat /runs ~/note /etc/tool.conf"), "first\ntool\nmine\nconf")

        self.kb.ok("stop", "box")
        self.assertRegex(self.kb.ok("kit", "rm", "box", "tool"), r'kit "tool".* stays')
        self.assertEqual(self.kb.json("inspect", "box")["status"], "stopped")
        self.assertEqual(box.out("cat /runs; test ! -e /etc/tool.conf"), "first\ntool")
        self.assertIn("workload", self.kb.fails("kit", "rm", "box", "shell"))
        self.assertIn('no kit "tool"', self.kb.fails("kit", "rm", "box", "tool"))

    def test_the_workbench_changes_a_value_after_showing_what_opens(self):
        box = self.kb.create("box", "--kit", self.api(), "--kit-arg", "stage=one")
        screen = self.kb.terminal()
        screen.wait_for("running")
        screen.press("e")
        screen.wait_for("Fork it")
        screen.type("value\r")
        screen.wait_for("api.stage=two", "kitbox kit apply box --kit-arg")
        screen.press("Down", "Enter")
        screen.wait_for("has a question")
        screen.press("C-y")
        screen.wait_for("opens", "two.test", "closes")
        self.assertEqual(box.out("echo $STAGE"), "one")
        screen.press("y")
        screen.wait_for("Done")
        self.assertEqual(box.out("echo $STAGE"), "two")

    def assert_unchanged(self, box):
        self.assertEqual(box.out("cat ~/note; test ! -e /damage"), "mine")
        self.assertEqual(self.kb.json("inspect", "box")["kits"], ["shell"])
        self.assertEqual(list(self.kb.home.glob("sandboxes/*/before-change*")), [])

    def test_a_change_that_fails_or_is_killed_leaves_the_sandbox_as_it_was(self):
        box = self.kb.create("box")
        box.out("echo mine >~/note")
        damage = "touch /damage; rm /home/agent/note; sync; echo damaged; "
        self.assertIn("exit code 4",
                      self.kb.fails("kit", "add", "box", self.installer(damage + "exit 4")))
        self.assertEqual(self.kb.json("inspect", "box")["status"], "running")
        self.assert_unchanged(box)

        unwritable = capability("lifecycle@1", {"files": [{"path": "/damage", "content": "x"},
                                                          {"path": "/proc/no", "content": "x"}]})
        self.assertIn("/proc/no",
                      self.kb.fails("kit", "add", "box", mixin(self.kb, "bad", unwritable)))
        self.assert_unchanged(box)

        self.kb.start("kit", "add", "box", self.installer(damage + "sleep 600"))
        harness.wait_for(lambda: [hook["state"] for hook in self.kb.json("logs", "box")
                                  if "damaged" in hook["output"]] == ["running"])
        for pid, command in self.kb.processes().items():
            if " supervise " in command or " kit add " in command:
                os.kill(pid, signal.SIGKILL)
        harness.wait_for(lambda: self.kb.json("inspect", "box")["status"] == "stopped")
        self.assert_unchanged(box)

    def test_a_fork_has_the_files_and_rules_and_an_identity_of_its_own(self):
        volume = mixin(self.kb, "data", capability("volume@1", {"path": "/data", "size": "16m"}))
        box = self.kb.create("box", "--kit", self.installer("echo ran >>/runs"), "--kit", volume)
        self.kb.ok("policy", "deny", "network", "--sandbox", "box", "denied.test")
        boot = box.out(f"echo a >~/note; echo b >/data/note; {BOOT}")

        self.kb.ok("fork", "box", "copy")
        copy = harness.Sandbox(self.kb, "copy")
        self.assertEqual(copy.out("cat /runs ~/note /data/note; hostname; echo c >/data/note"),
                         "ran\na\nb\ncopy")
        self.assertEqual(box.out(f"echo d >>/data/note; cat /data/note; {BOOT}"), f"b\nd\n{boot}")
        for probe in "cat /etc/machine-id", "echo $PROXY_CA_CERT_B64", "head -c9 /dev/urandom | od":
            self.assertNotEqual(copy.out(probe), box.out(probe))
        self.assertIn("Blocked by", copy.out("curl -sS https://denied.test"))
        self.assertEqual(copy.wait_for_event(host="denied.test")["rule"], "denied.test")

        self.assertIn("already exists", self.kb.fails("fork", "box", "copy"))
        self.kb.ok("stop", "copy")
        self.kb.ok("rm", "--volumes", "box")
        self.kb.ok("fork", "copy", "third")
        self.assertEqual(self.kb.ok("exec", "third", "cat", "/data/note"), "c\n")
