"""Changing a sandbox in place, and forking one."""

import os
import signal

import harness
import images
import registry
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

    def volume(self):
        return mixin(self.kb, "data", capability("volume@1", {"path": "/data", "size": "16m"}))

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
                      capability("lifecycle@1", {"install": [{"command": "echo first >>/runs"}]}),
                      capability("agent-context@2", {"content": "Use first."}))
        box = self.kb.create("box", "--kit", first)
        box.out("echo mine >~/note; grep 'Use first' ../AGENTS.md")
        self.kb.ok("kit", "add", "box", self.installer("echo tool >>/runs"))
        self.assertEqual(box.out("cat /runs ~/note /etc/tool.conf"), "first\ntool\nmine\nconf")
        self.assertEqual([hook["kit"] for hook in self.kb.json("logs", "box")], ["first", "tool"])

        self.kb.ok("stop", "box")
        self.assertRegex(self.kb.ok("kit", "rm", "box", "tool", "first"), r'kit "tool".* stays')
        self.assertEqual(self.kb.json("inspect", "box")["status"], "stopped")
        self.assertEqual(box.out("cat /runs; test ! -e /etc/tool.conf"), "first\ntool")
        self.assertNotIn("Use first", box.out("cat ../AGENTS.md"))
        self.assertIn("workload", self.kb.fails("kit", "rm", "box", "shell"))
        self.assertIn('no kit "tool"', self.kb.fails("kit", "rm", "box", "tool"))

    def test_a_mixins_image_comes_and_goes_with_its_kit(self):
        images.own_cache(self.kb)
        hub = registry.Registry(self.kb)
        hub.put_image("layer:1", [registry.layer({"opt/tool": b"tool"})], {"Env": ["TOOL=on"]},
                      {"schemaVersion": "3", "kind": "mixin"})
        box = self.kb.create("box")
        box.out("echo mine >/opt/note", user="root")
        self.kb.ok("kit", "add", "box", hub.name("layer:1"), "--yes")
        self.assertEqual(box.out("echo $TOOL; cat /opt/*"), "on\nmine\ntool")
        self.kb.ok("kit", "rm", "box", "layer")
        self.assertEqual(box.out("echo $TOOL; cat /opt/*"), "mine")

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
        self.assertEqual(box.out("cat ~/note /data/note; test ! -e /damage"), "mine\nmine")
        self.assertEqual(self.kb.json("inspect", box.name)["kits"], ["shell", "./data"])
        self.assertEqual(list(self.kb.home.glob("sandboxes/*/before-change*")), [])

    def test_a_change_that_fails_or_is_killed_leaves_the_sandbox_as_it_was(self):
        box = self.kb.create("box", "--kit", self.volume())
        box.out("echo mine | tee ~/note /data/note")
        damage = "touch /damage; rm /home/agent/note /data/note; sync; echo damaged; "
        self.assertIn("exit code 4",
                      self.kb.fails("kit", "add", "box", self.installer(damage + "exit 4")))
        self.assertEqual(self.kb.json("inspect", "box")["status"], "running")
        self.assert_unchanged(box)

        unwritable = capability("lifecycle@1", {"files": [
            {"path": path, "content": "x"}
            for path in ("/damage/file", "/home/agent/note", "/proc/no")]})
        self.assertIn("/proc/no",
                      self.kb.fails("kit", "add", "box", mixin(self.kb, "bad", unwritable)))
        self.assert_unchanged(box)

        # The supervisor ends just as a change is handed to it.
        supervisor = next(pid for pid, command in self.kb.processes().items()
                          if " supervise " in command)
        box.out("sync")
        os.kill(supervisor, signal.SIGSTOP)
        late = self.kb.start("kit", "add", "box", mixin(self.kb, "late", capability(
            "lifecycle@1", {"files": [{"path": "/damage", "content": "x"}]})))
        harness.wait_for(lambda: "./late" in self.kb.json("inspect", "box")["kits"])
        os.kill(supervisor, signal.SIGKILL)
        self.assertIn("nothing was changed", late.communicate()[1])
        self.assert_unchanged(box)

        self.kb.start("kit", "add", "box", self.installer(damage + "sleep 600"))
        harness.wait_for(lambda: [hook["state"] for hook in self.kb.json("logs", "box")
                                  if "damaged" in hook["output"]] == ["failed", "running"])
        for pid, command in self.kb.processes().items():
            if " supervise " in command or " kit add " in command:
                os.kill(pid, signal.SIGKILL)
        harness.wait_for(lambda: self.kb.json("inspect", "box")["status"] == "stopped")
        self.kb.ok("fork", "box", "copy")
        self.assert_unchanged(harness.Sandbox(self.kb, "copy"))
        self.assert_unchanged(box)
        self.assertEqual([hook["state"] for hook in self.kb.json("logs", "box")],
                         ["failed", "stopped"])

    def test_a_failed_change_leaves_no_file_in_the_workspace(self):
        top = self.kb.write("project/readme", "mine").parent
        self.kb.create("box", top)
        kit = mixin(self.kb, "late", capability("lifecycle@1", {
            "files": [{"path": f"{top}/{name}", "content": "kit"} for name in ("a/b", "readme")],
            "startup": [{"command": "cat a/b; exit 3"}]}))
        self.assertRegex(self.kb.fails("kit", "add", "box", kit, "--yes"), r"code 3\s+│ kit")
        self.assertEqual([path.read_text() for path in top.iterdir()], ["mine"])

    def test_work_that_only_the_guest_has_outlasts_what_fails_and_is_guarded_still(self):
        box = self.kb.create("box")
        box.out("echo mine >work")
        self.kb.ok("stop", "box")
        self.kb.fails("kit", "add", "box", self.installer("rm work; exit 1"))
        self.assertIn("has new or changed files", self.kb.fails("rm", "box"))

        self.assertIn("--force", self.kb.fails("recreate", "box", "--yes"))
        self.assertIn("--yes", self.kb.fails("recreate", "box", "--force"))
        self.assertIn("nothing was changed", self.kb.fails(
            "recreate", "box", self.installer("exit 1"), "--force", "--yes"))
        self.assertIn("has new or changed files", self.kb.fails("rm", "box"))
        self.assertEqual(box.out("cat work"), "mine")

        self.kb.ok("recreate", "box", self.installer("echo ran >>made"), "--force", "--yes")
        self.assertEqual(box.out("cat *; grep -c box /etc/hosts"), "ran\n1")
        self.kb.ok("rm", "box")

    def test_a_change_neither_grants_what_was_refused_nor_keeps_a_stale_consent(self):
        def credential(name, *more, **config):
            return mixin(self.kb, name, *more,
                         capability("network-policy@1", {"runtime": {"allow": ["api.test"]}}),
                         capability("credential@1", {"service": name, "phase": "runtime", **config},
                                    optional=True))

        origin = self.kb.origin("api.test")
        box = self.kb.create("box", "--kit", mixin(self.kb, "local", capability(
            "host-port@1", {"host": origin.port, "container": 8000}, optional=True)))
        boot = box.out(BOOT)
        self.kb.ok("secret", "set", "shop", stdin="made-up")
        self.kb.ok("secret", "bind", "shop", "api.test")
        self.kb.ok("kit", "add", "box", "--yes", credential("shop", apiKey={
            "name": "KEY", "proxyManaged": True,
            "inject": [{"domain": "api.test", "header": "X-Key", "format": "%s"}]}))
        self.assertEqual(box.out('curl -fso /dev/null https://api.test -H "X-Key: $KEY";'
                                 f"curl -s localhost:8000; echo $?; {BOOT}"), f"7\n{boot}")
        self.assertEqual(origin.requests[0].headers["X-Key"], "made-up")

        oauth = {"tokenEndpoint": {"host": "api.test", "path": "/token"}, "passthrough": True}
        unwritable = capability("lifecycle@1", {"files": [{"path": "/proc/no", "content": "x"}]})
        screen = self.kb.terminal("kit", "add", "box", credential("raw", unwritable, oauth=oauth),
                                  columns=200)
        for question, answer in ("TCP port", "n"), ("Apply it?", "y"), ("the real tokens", "y"):
            screen.wait_for(question)
            screen.type(f"{answer}\r")
        screen.wait_for("nothing was changed", "/proc/no")
        result = self.kb.run("kit", "add", "box", credential("raw", oauth=oauth), "--yes")
        self.assertIn("tokens stay on the host", result.stderr)

    def test_a_fork_has_the_files_and_rules_and_an_identity_of_its_own(self):
        box = self.kb.create("box", "--kit", self.installer("echo ran >>/runs"),
                             "--kit", self.volume())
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
