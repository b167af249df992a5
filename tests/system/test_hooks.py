"""Hooks: their order, their log, and what a failure tells."""

import harness
from conformance import Adapter, capability, mixin


class Hooks(harness.Case):
    def kit(self, **config):
        return mixin(self.kb, "hooks", capability("lifecycle@1", config))

    def states(self, name="box"):
        return [hook["state"] for hook in self.kb.json("logs", name)]

    def test_cap_22_to_25_order_users_variables_and_what_is_kept(self):
        kit = self.kit(
            install=[{"command": "echo install $(id -un) $KIT_TCK_HOST_SENTINEL $SANDBOX_NAME;"
                                 "test ! -e /home/agent/made"},
                     {"command": "echo $SANDBOX_NAME", "env": ["SANDBOX_NAME"], "user": "1000"}],
            files=[{"path": "/home/agent/made", "content": "$HOME"}],
            startup=[{"command": "echo serving; sleep 600", "background": True},
                     {"command": "cat ~/made; id -un >>~/starts; sleep 600 &"}])
        adapter = Adapter(self.kb)
        adapter("create", kit, "--name", "box", env={"KIT_TCK_HOST_SENTINEL": "leak"})
        adapter("stop", "box")
        self.assertEqual(self.states(), ["succeeded", "succeeded", "stopped", "succeeded"])

        self.assertEqual(adapter.sh("box", "cat ~/starts"), "agent\nagent")
        harness.wait_for(lambda: adapter.sh("box", "pgrep -cx sleep; :") == "2", "both children")
        hooks = self.kb.json("logs", "box")
        self.assertEqual([hook["output"] for hook in hooks],
                         ["install root\n", "box\n", "serving\n", "$HOME"])
        self.assertEqual([hook["exit_code"] for hook in hooks], [0, 0, None, 0])
        self.assertIn('startup hook 0 of kit "hooks"', self.kb.ok("logs", "box"))

    def test_a_failure_explains_itself_and_its_logs_outlive_the_create(self):
        kit = self.kit(install=[
            {"command": "curl -s http://earlier.test; true"},
            {"command": r"printf 'last \033[2Jwords\n'; curl -fs http://needed.test"},
            {"command": "true", "description": "Never reached"}], startup=[{"command": "true"}])
        said = self.kb.fails("create", "shell", "--name", "box", "--kit", kit)
        said = said.partition("error:")[2]
        self.assertRegex(said, r'(?s)install hook 1 of kit "hooks".*exit code 22.*last \[2Jwords.*'
                               r"Blocked while it ran:\s+needed.test:80\s+Skipped:.*Never.*"
                               "startup hook 0")
        self.assertNotIn("earlier.test", said)

        self.assertEqual((self.kb.names(), self.kb.processes()), ([], {}))
        self.assertEqual(self.states(), ["succeeded", "failed", "skipped"])
        self.assertEqual([event["host"] for event in harness.Sandbox(self.kb, "box").events()],
                         ["earlier.test", "needed.test"])
        self.kb.create("box")
        self.assertEqual(self.states(), [])

    def test_keep_failed_leaves_the_guest_to_look_into(self):
        kit = self.kit(install=[{"command": "echo clue >/tmp/clue; exit 3"}])
        self.kb.fails("create", "shell", "--name", "box", "--kit", kit, "--keep-failed")
        self.assertEqual(self.kb.ok("exec", "box", "cat", "/tmp/clue"), "clue\n")

    def test_a_startup_hook_that_hangs_is_cut_off_and_locks_nobody_out(self):
        box = self.kb.create("box", "--kit",
                             self.kit(startup=[{"command": "test ! -e ~/hang || sleep 600"}]))
        box.out("touch ~/hang")
        self.kb.ok("stop", "box")
        self.kb.set("hooks.startupTimeout", 1)
        self.assertIn("did not end in 1 s", self.kb.run("run", "-d", "--name", "box").stderr)
        self.assertEqual(box.out("echo in"), "in")

    def test_v2_49_startup_runs_beside_the_agent(self):
        self.kb.write("old/spec.yaml", """
            schemaVersion: "2"
            kind: mixin
            name: old
            setup:
              startup:
                - command: [sh, -c, "until [ -e ~/go ]; do sleep 0.1; done; exit 1"]
                - command: ["true"]
            """)
        box = self.kb.create("box", "--kit", "./old")
        self.assertEqual(self.states(), ["running", "pending"])
        box.out("touch ~/go")
        harness.wait_for(lambda: self.states() == ["failed", "succeeded"], self.states)

    def test_output_is_bounded_and_keeps_its_end(self):
        self.kb.create("box", "--kit", self.kit(install=[{"command": "seq 500000"}]))
        output = self.kb.json("logs", "box")[0]["output"]
        self.assertLessEqual(len(output), 1 << 20)
        self.assertTrue(output.endswith("499999\n500000\n"))
