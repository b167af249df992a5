"""Stopping, starting again and removing sandboxes, and the hooks that run on the way."""

import json
import random
import shutil
import time

import harness

HOOKS = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          install:
            allow: [tools.test]
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - command: curl -sS http://tools.test > /opt/tool
            - command: echo install >> /home/agent/journal
              user: agent
          startup:
            - command: [sh, -c, echo startup >> /home/agent/journal]
              user: agent
"""

SMALL = ("--cpus", "1", "--memory", "512m")


class Lifecycle(harness.Case):
    def status(self):
        return {row["name"]: row["status"] for row in self.kb.json("ls")}

    @harness.microvm_only("it crashes the guest's kernel")
    def test_a_command_is_told_why_its_guest_died(self):
        box = self.kb.create("box", *SMALL)
        result = self.kb.run("exec", "-u", "root", "box", "sh", "-c", "echo c >/proc/sysrq-trigger")
        self.assertEqual(result.returncode, 125)
        self.assertIn("the guest is gone", result.stderr)
        self.assertEqual(box.out("echo again"), "again")

    def test_files_survive_a_stop_and_only_startup_hooks_run_again(self):
        self.kb.origin("tools.test", tls=False)
        box = self.kb.create("box", "--kit", self.kb.kit("hooks", HOOKS), "-e", "KEPT=yes", *SMALL)
        self.assertEqual(box.out("cat /opt/tool"), "hello from tools.test")
        self.assertIn("Blocked by network policy", box.out("curl -sS http://tools.test"))
        self.assertEqual(box.out("cat ~/journal").split(), ["install", "startup"])
        box.out("echo unsynced >> ~/journal")

        stopped, = self.kb.json("stop", "box")
        self.assertEqual((stopped["action"], stopped["resource"], stopped["name"]),
                         ("stopped", "sandbox", "box"))
        self.assertEqual(self.status(), {"box": "stopped"})
        self.assertEqual(self.kb.processes(), {})
        self.assertEqual(self.kb.ok("stop", "box"), "✓ Stopped sandbox box\n")

        # Neither the kit nor the cache is needed again, and several commands share one start.
        shutil.rmtree(self.kb.work / "hooks")
        empty = {"KITBOX_CACHE": str(self.kb.root / "empty")}
        readers = [self.kb.start("exec", "box", "sh", "-c", "cat ~/journal; echo $KEPT", env=empty)
                   for _ in range(4)]
        for reader in readers:
            self.assertEqual(reader.communicate(timeout=harness.COMMAND_TIMEOUT),
                             ("install\nstartup\nunsynced\nstartup\nyes\n", ""))
        self.assertEqual(self.status(), {"box": "running"})

    def test_run_creates_once_for_a_directory(self):
        identity = self.kb.ok("run", "shell", "-d", *SMALL).strip()
        self.assertEqual(self.kb.ok("run", "shell", "--", "pwd"), f"{self.kb.work}\n")
        self.assertEqual([(row["id"], row["name"]) for row in self.kb.json("ls")],
                         [(identity, "shell-work")])

        self.kb.fails("run", "shell", "--rm", *SMALL, "--", "-c", "hostname > seen; exit 4", code=4)
        self.assertEqual((self.kb.work / "seen").read_text(), "shell-work-2\n")
        self.assertEqual(self.kb.names(), ["shell-work"])

    def test_rm_spares_sessions_and_asks_on_a_terminal(self):
        kept = self.kb.write("kept", "mine")
        self.kb.create("box", ".", *SMALL)
        terminal = self.kb.terminal("rm", "box")
        terminal.wait_for("Remove sandbox box", "[y/N]")
        terminal.press("Enter")
        self.assertEqual(terminal.wait_exit(), 1)
        terminal.close()

        session = self.kb.start("exec", "box", "sh", "-c", "echo ready; sleep 1000")
        self.assertEqual(session.stdout.readline(), "ready\n")
        self.assertIn("has 1 open session", self.kb.fails("rm", "box"))
        self.assertEqual(self.status(), {"box": "running"})

        result = self.kb.run("rm", "--force", "--json", "absent", "box")
        self.assertEqual((result.returncode, [row["action"] for row in json.loads(result.stdout)]),
                         (1, ["failed", "removed"]))
        self.assertNotEqual(session.wait(harness.WAIT_TIMEOUT), 0)
        self.assertEqual((self.kb.processes(), self.kb.names()), ({}, []))
        self.assertEqual(kept.read_text(), "mine")

    def test_a_sandbox_whose_workspace_has_gone_says_so_and_can_be_removed(self):
        project = self.kb.write("project/file", "").parent
        self.kb.create("box", project, *SMALL)
        self.kb.ok("stop", "box")
        shutil.rmtree(project)
        self.assertIn(f"workspace {project}: No such file",
                      self.kb.fails("exec", "box", "true", code=125))

        terminal = self.kb.terminal("rm", "--all")
        terminal.wait_for("[y/N]")
        terminal.type("y\n")
        self.assertEqual(terminal.wait_exit(), 0)
        self.assertEqual(list(self.kb.home.glob("sandboxes/*")), [])

    def test_commands_killed_at_any_point_leave_a_sandbox_usable_or_absent(self):
        chance = random.Random(2)
        create = ("create", "shell", "--name", "box", *SMALL)
        for words in (create, create, ("stop", "box"), ("exec", "box", "true"), ("rm", "box")) * 2:
            if words is create:
                self.kb.ok("rm", "--all", "--force")
            elif not self.kb.names():
                self.kb.ok(*create)
            if words[0] == "exec":
                self.kb.ok("stop", "box")
            process = self.kb.start(*words)
            # Not a wait for anything: the delay only picks the point of the kill.
            time.sleep(0.004 * 100 ** chance.random())
            process.kill()
            process.wait()
            if self.kb.names():
                self.assertEqual(self.kb.ok("exec", "box", "echo", "alive"), "alive\n")
        self.kb.ok("rm", "--all", "--force")
        harness.wait_for(lambda: not self.kb.processes(), self.kb.processes)
        self.assertEqual(list(self.kb.home.glob("sandboxes/*")), [])

    def test_sixteen_commands_at_once_succeed_or_say_why_not(self):
        self.kb.create("box", *SMALL)
        mix = [("exec", "box", "true"), ("stop", "box"), ("ls",), ("inspect", "box")] * 3
        mix += [("rm", "-f", "box"), ("exec", "box", "true")] * 2
        for process in [self.kb.start(*words) for words in mix]:
            _, problem = process.communicate(timeout=harness.COMMAND_TIMEOUT)
            if process.returncode in (1, 125):
                self.assertRegex(problem, "not found|stopped|removed", process.args)
        self.assertEqual(self.kb.names(), [])
        harness.wait_for(lambda: not self.kb.processes(), self.kb.processes)
        self.assertEqual(list(self.kb.home.glob("sandboxes/*")), [])
