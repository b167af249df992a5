"""Copies, published ports and events."""

import json
import os
import resource
import signal
import socket
from pathlib import Path

import harness
from conformance import capability, mixin

# Debian's base system has Perl, and so needs no package for a server.
SERVER = r"""perl -MIO::Socket::INET -e '
    $tcp = IO::Socket::INET->new(LocalAddr => "127.0.0.1:3000", Listen => 5, ReuseAddr => 1);
    $udp = IO::Socket::INET->new(LocalPort => 3001, Proto => "udp");
    if (!fork) { $udp->send(uc $data) while $udp->recv($data, 99) }
    if (!fork) { while ($c = $tcp->accept) { print $c uc join "", <$c>; close $c } }'"""


class Copy(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project = cls.kb.write("project/readme", "").parent
        cls.box = cls.kb.create("box", cls.project)

    def test_a_tree_goes_there_and_back_whole(self):
        data = os.urandom(3 << 20)
        tool = self.kb.write("tree/a b/ünï", data, mode=0o755)
        os.utime(tool, (1e9, 1e9))
        (self.kb.work / "tree/link").symlink_to("/nowhere")
        (self.kb.work / "tree/empty").mkdir()
        self.kb.ok("cp", "tree", "box:/opt")
        self.assertEqual(self.box.out("stat -c '%U %a' /opt/tree/a*/*"), "agent 755")

        self.kb.ok("cp", "box:/opt/tree", "back")
        back = self.kb.work / "back"
        status = (back / "a b/ünï").stat()
        self.assertEqual((status.st_mode & 0o7777, status.st_mtime), (0o755, 1e9))
        self.assertEqual((back / "a b/ünï").read_bytes(), data)
        self.assertEqual(os.readlink(back / "link"), "/nowhere")
        self.assertEqual(sorted(os.listdir(back)), ["a b", "empty", "link"])

    def test_names_follow_cp(self):
        self.kb.write("in/file", "text")
        (self.kb.work / "in/link").symlink_to("file")
        self.box.out("mkdir ~/out")
        self.kb.ok("cp", "in/.", "box:/home/agent/out")
        self.kb.ok("cp", "-L", "in/link", "box:/home/agent/out/renamed")
        self.assertEqual(self.box.out("ls -F ~/out"), "file\nlink@\nrenamed")
        self.assertIn("/missing: No such file", self.kb.fails("cp", "box:/missing", "."))
        self.assertIn("missing: No such file", self.kb.fails("cp", "missing", "box:/tmp"))
        self.assertIn("No such file", self.kb.fails("cp", "in/file", "box:/no/parent/"))
        self.assertIn("exactly one", self.kb.fails("cp", "in/file", "other"))

    def test_no_link_of_the_guests_leads_a_copy_out(self):
        outside = self.kb.write("outside/file", "mine").parent
        self.box.out(f"mkdir /tmp/t; cd /tmp/t; ln -s {outside} dir; ln -s {outside}/file file")
        self.kb.ok("cp", "box:/tmp/t/.", "safe")
        self.box.out("cd /tmp/t; rm dir file; echo theirs >file; chmod u+s file")
        self.kb.ok("cp", "box:/tmp/t/.", "safe")
        self.assertEqual((self.kb.work / "safe/file").lstat().st_mode, 0o100644)

        self.box.out(f"mkdir /tmp/t/dir; echo theirs >/tmp/t/dir/file; ln -s {outside} out")
        self.assertIn("safe/./dir", self.kb.fails("cp", "box:/tmp/t/.", "safe"))
        self.box.out("mkdir -p .git/hooks; ln -s .git/hooks inner")
        for destination in "project/out", "project/out/file", "project/inner":
            self.assertIn("link out of the workspace",
                          self.kb.fails("cp", "box:/tmp/t/file", destination))
        self.assertEqual([path.read_text() for path in outside.iterdir()], ["mine"])
        self.assertIn("link out of the workspace",
                      self.kb.fails("cp", "project/out/file", "box:/tmp"))

    def test_nor_does_a_link_that_an_earlier_copy_brought(self):
        outside = self.kb.write("keys/config", "mine").parent
        self.box.out(f"mkdir /tmp/k; ln -s {outside} /tmp/k/config")
        self.kb.ok("cp", "box:/tmp/k/config", "config")
        (self.kb.work / "own").symlink_to("config")
        self.box.out("cd /tmp/k; rm config; echo theirs >config")
        for words in (("box:/tmp/k/config", "config"), ("box:/tmp/k/.", "own/"),
                      ("config/config", "box:/tmp")):
            self.assertIn("copied out of a sandbox", self.kb.fails("cp", *words))
        self.assertEqual((outside / "config").read_text(), "mine")

        (self.kb.work / "direct").symlink_to("keys")
        self.kb.ok("cp", "box:/tmp/k/config", "direct")
        self.assertEqual((outside / "config").read_text(), "theirs\n")

    @harness.microvm_only("it holds the guest by stopping QEMU")
    def test_nor_does_one_that_appears_while_the_copy_waits_for_the_guest(self):
        outside = self.kb.write("aside/late", "mine").parent
        self.box.out("mkdir results; echo theirs >/tmp/late")
        qemu = next(pid for pid, command in self.kb.processes().items()
                    if "qemu-system" in command.split()[0])
        os.kill(qemu, signal.SIGSTOP)
        try:
            copy = self.kb.start("cp", "box:/tmp/late", "project/results/")
            harness.wait_for(lambda: "copy\n" in [
                task.read_text() for task in Path(f"/proc/{copy.pid}").glob("task/*/comm")])
            (self.project / "results").rmdir()
            (self.project / "results").symlink_to(outside)
        finally:
            os.kill(qemu, signal.SIGCONT)
        self.assertEqual((copy.wait(), (outside / "late").read_text()), (1, "mine"))

    def test_a_copy_replaces_no_special_file(self):
        os.mkfifo(self.kb.work / "pipe")
        self.assertIn("pipe", self.kb.fails("cp", "box:/etc/hostname", "pipe"))
        self.assertTrue((self.kb.work / "pipe").is_fifo())

    def test_v2_52_the_places_that_kits_assume(self):
        places = '"$NPM_CONFIG_PREFIX" "$XDG_RUNTIME_DIR" /run/secrets'
        self.assertEqual(self.box.out(f"stat -c %U {places}; stat -fc %T /run/secrets").split(),
                         ["agent"] * 3 + ["tmpfs"])


class Ports(harness.Case):
    def shout(self, port):
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(b"hello")
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile().read()

    def test_cap_44_ports_are_on_loopback_and_return_after_a_restart(self):
        kit = mixin(self.kb, "web", capability("port@1", {"container": 3000}),
                    capability("lifecycle@1", {"startup": [{"command": SERVER}]}))
        self.kb.create("box", "--kit", kit, "-p", "3001/udp")
        udp, declared = self.kb.json("port", "ls", "box")
        self.assertEqual((declared["host_ip"], declared["protocol"]), ("127.0.0.1", "tcp4"))
        self.assertEqual(self.shout(declared["host_port"]), "HELLO")
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.settimeout(harness.WAIT_TIMEOUT)
            client.sendto(b"ping", ("127.0.0.1", udp["host_port"]))
            self.assertEqual(client.recv(99), b"PING")

        fixed = harness.free_port()
        self.assertEqual(self.kb.ok("port", "publish", "box", f"{fixed}:3000"),
                         f"Published 127.0.0.1:{fixed} -> 3000/tcp4\n")
        self.assertIn("in use", self.kb.fails("port", "publish", "box", "4000", f"{fixed}:4000"))
        self.assertIn("not a port", self.kb.fails("port", "publish", "box", "70000"))
        self.kb.ok("stop", "box")
        self.kb.ok("run", "-d", "--name", "box")
        self.assertEqual(self.shout(fixed), "HELLO")
        self.assertIn(f"127.0.0.1:{fixed}->3000/tcp4", self.kb.ok("ls"))

        self.assertEqual(len(self.kb.json("port", "unpublish", "box", "3000")), 2)
        self.assertRaises(ConnectionRefusedError, self.shout, fixed)
        self.assertEqual([port["sandbox_port"] for port in self.kb.json("ports", "box")], [3001])

    def test_stop_writes_out_files_even_when_connections_take_every_stream(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        server = r"""perl -MIO::Socket::INET -e '
            $tcp = IO::Socket::INET->new(LocalPort => 3000, Listen => 2000); sleep if !fork'"""
        box = self.kb.create("box", "-p", "3000")
        box.out(f"{server}; echo kept >~/note")
        address = "127.0.0.1", self.kb.json("port", "ls", "box")[0]["host_port"]
        connections = [self.enterContext(socket.create_connection(address)) for _ in range(1025)]
        self.assertEqual(connections[-1].recv(1), b"")
        self.assertIn("limit of 1008", box.sh("true").stderr)
        self.kb.ok("stop", "box")
        self.assertEqual(box.out("cat ~/note"), "kept")


class Watching(harness.Case):
    def test_events_give_the_state_and_then_each_change(self):
        box = self.kb.create("box")
        events = self.kb.start("events", "--json")

        def expect(*actions):
            self.assertEqual([json.loads(events.stdout.readline())["action"] for _ in actions],
                             list(actions))
        expect("created", "started", "complete")
        box.out("curl -s http://blocked.test")
        expect("blocked")
        self.kb.ok("port", "publish", "box", "80")
        expect("published")
        self.kb.ok("stop", "box")
        expect("stopped")
        self.kb.ok("rm", "box")
        expect("removed")
