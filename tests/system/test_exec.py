"""exec and run in one long-lived sandbox: streams, terminals, signals and workspaces."""

import hashlib
import os
import random
import signal

import harness


class Exec(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project = cls.kb.write("my projéct/hello", "from the host").parent
        cls.manual = cls.kb.write("manual/page", "read me").parent
        cls.kb.write("vars", "FROM_FILE=file\nBOTH=file\n")
        cls.box = cls.kb.create("box", cls.project, "manual:/mnt/manual:ro", "--cpus", "1",
                                "--memory", "700m", "--env-file", "vars", "-e", "BOTH=flag")

    def test_streams_stay_apart_and_the_exit_code_is_the_commands(self):
        result = self.box.sh("cat; echo problem >&2; exit 7", stdin="input\n")
        self.assertEqual((result.returncode, result.stdout, result.stderr),
                         (7, "input\n", "problem\n"))

    def test_commands_that_do_not_run(self):
        self.assertIn("no-such", self.kb.fails("exec", "box", "no-such", code=127))
        self.kb.fails("exec", "box", "/etc/passwd", code=126)
        self.assertIn("stranger", self.kb.fails("exec", "-u", "stranger", "box", "id", code=125))
        self.assertIn("/absent", self.kb.fails("exec", "-w", "/absent", "box", "id", code=125))

    def test_arguments_reach_the_command_untouched(self):
        words = ["-i", "--", "", "a b", "$HOME", "--help", "é\n"]
        self.assertEqual(self.kb.ok("exec", "box", "printf", "[%s]", *words),
                         "".join(f"[{word}]" for word in words))

    def test_large_binary_data_passes_both_ways_at_once(self):
        data = random.Random(1).randbytes(24 << 20)
        echoed = self.kb.ok("exec", "-i", "box", "cat", stdin=data)
        self.assertEqual(hashlib.sha256(echoed).digest(), hashlib.sha256(data).digest())

    def test_input_is_passed_on_only_when_asked(self):
        self.assertEqual(self.kb.ok("exec", "box", "cat", stdin="unread"), "")

    def test_input_that_the_command_leaves_unread_is_no_failure(self):
        self.assertEqual(self.kb.ok("exec", "-i", "box", "head", "-c", "2", stdin="x" * 9_000_000),
                         "xx")

    def test_a_closed_pipe_ends_the_command_quietly(self):
        process = self.kb.start("exec", "box", "yes")
        self.assertEqual(process.stdout.readline(), "y\n")
        process.stdout.close()
        self.assertEqual(process.wait(harness.WAIT_TIMEOUT), 128 + signal.SIGPIPE)
        self.assertEqual(process.stderr.read(), "")
        harness.wait_for(lambda: self.box.sh("pgrep -x yes").returncode == 1, "yes to end")

    def test_signals_reach_the_command(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                script = f"trap 'exit 42' {number}; echo ready; while :; do sleep 0.1; done"
                process = self.kb.start("exec", "box", "bash", "-c", script)
                self.assertEqual(process.stdout.readline(), "ready\n")
                process.send_signal(number)
                self.assertEqual(process.wait(harness.WAIT_TIMEOUT), 42)
        self.assertEqual(self.box.sh("kill -KILL $$").returncode, 128 + signal.SIGKILL)

    def test_a_terminal_has_our_size_and_keys(self):
        # No line editor: readline writes back the size that it read, and can drop keys after ^C.
        script = 'read code; trap "exit $code" INT; while :; do stty size; sleep 0.2; done'
        terminal = self.kb.terminal("exec", "-it", "box", "sh", "-c", f"echo ready; {script}",
                                    columns=90, rows=30)
        terminal.wait_for("ready")
        terminal.type("5\n")
        terminal.wait_for("30 90")
        terminal.resize(120, 40)
        terminal.wait_for("40 120")
        terminal.press("C-c")
        self.assertEqual(terminal.wait_exit(), 5)

    def test_the_terminal_is_put_back(self):
        script = 'was=$(stty -g); "$0" exec -it box tty && test "$(stty -g)" = "$was"'
        terminal = self.kb.terminal("-c", script, harness.BINARY, program="sh")
        self.assertEqual(terminal.wait_exit(), 0)
        terminal.wait_for("/dev/pts/")

    def test_user_directory_and_variables(self):
        self.assertEqual(self.box.out("id -un; pwd; echo $FROM_FILE $BOTH"),
                         f"agent\n{self.project}\nfile flag")
        self.assertEqual(self.kb.ok("exec", "-u", "root", "-w", "/etc", "-e", "BOTH=now", "-e",
                                    "COPIED", "box", "sh", "-c", "id -u; pwd; echo $BOTH $COPIED",
                                    env={"COPIED": "host"}), "0\n/etc\nnow host\n")
        self.assertEqual(self.box.out("echo $BOTH/$PRIVATE", env={"PRIVATE": "x"}), "flag/")

    def test_resources(self):
        self.assertEqual(self.box.out("nproc"), "1")
        if harness.MICROVM:  # A container's /proc has the host's memory.
            kibibytes = int(self.box.out("grep MemTotal /proc/meminfo").split()[1])
            self.assertIn(kibibytes >> 10, range(550, 701))

    def test_the_workspace_works_both_ways(self):
        self.assertEqual(self.box.out("cat hello"), "from the host")
        self.box.out("mkdir made; echo from the guest > made/reply; chmod 750 made/reply")
        reply = self.project / "made" / "reply"
        self.assertEqual(reply.read_text(), "from the guest\n")
        self.assertEqual((reply.stat().st_uid, reply.stat().st_mode & 0o777), (os.getuid(), 0o750))
        reply.write_text("edited on the host")
        harness.wait_for(lambda: self.box.out("cat made/reply") == "edited on the host", "the edit")

    def test_a_read_only_workspace(self):
        self.assertEqual(self.box.out("cat /mnt/manual/page"), "read me")
        self.assertIn("Read-only", self.box.sh("touch /mnt/manual/new", user="root").stderr)
        self.assertEqual(os.listdir(self.manual), ["page"])

    def test_ls_and_inspect(self):
        row, = self.kb.json("ls")
        self.assertEqual((row["name"], row["agent"], row["status"], row["workspaces"]),
                         ("box", "shell", "running",
                          [str(self.project), f"{self.manual}:/mnt/manual:ro"]))
        self.assertRegex(row["created_at"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$")
        self.assertEqual(self.kb.ok("ls").splitlines()[1].split(None, 4),
                         ["box", "shell", "running", harness.BACKEND, str(self.project)])
        self.assertEqual(self.kb.ok("ls", "-q"), "box\n")

        details = self.kb.json("inspect", "box")
        self.assertEqual((details["state"], details["memory"], details["env_names"]),
                         ("running", 700 << 20, ["FROM_FILE", "BOTH"]))
        self.assertRegex(self.kb.ok("inspect", "box"), r"Memory +700\.0.MiB")

    def test_run_attaches_to_the_agent(self):
        self.assertEqual(self.kb.ok("run", "--name", "box", stdin="echo $0"), "bash\n")
        self.kb.fails("run", "box", "--", "-c", "exit 9", code=9)
        self.assertEqual(self.kb.ok("run", "shell", "--name", "box", "--", "id", "-un"), "agent\n")
        self.assertIn("not created with --memory 1g", self.kb.fails("run", "box", "-m", "1g"))
        self.assertIn("--rm is only for a new one", self.kb.fails("run", "box", "--rm"))

        terminal = self.kb.terminal("run", "--name", "box")
        terminal.wait_for("agent@box")
        terminal.type("exit 3\n")
        self.assertEqual(terminal.wait_exit(), 3)
