"""A guest that turns on its host: root there takes the channel from kitbox-init, or just floods."""

import random
import re
import socket
import struct
from pathlib import Path

import faults
import harness
from conformance import capability, mixin

OPEN, DATA, CREDIT, END, CLOSE = range(1, 6)
REPLY_ERROR, CALL_EXEC, CALL_CONNECT, CALL_HOST_PORT, CALL_SSH_AGENT = 2, 33, 96, 97, 98
WINDOW, STREAMS = 256 << 10, 1024
MEMORY_LIMIT = 512 << 20  # as docs/security.md states it
MAX_EVENTS = 100

ESCAPES = "\x1b]0;title\x07\x1b[2J\x1b]52;c;AAAA\x1b\\\x9b31m\r\x08\u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")

# Stops kitbox-init and takes its port. Each file named is then written to the channel. "-FILE" is
# written again and again, and "=FILE" is the answer on every stream that the host opens.
MOCK = r"""
    use Fcntl;
    my ($number) = map { m{(\d+)$} } grep { readlink =~ /vport/ } glob '/proc/1/fd/*';
    my $taken = syscall(438, syscall(434, 1, 0), $number + 0, 0);  # pidfd_getfd, pidfd_open
    syscall(101, 16, 1, 0, 0) == 0 or die "ptrace: $!";
    wait;
    open my $port, '+<&=', $taken or die "port: $!";
    fcntl $port, F_SETFL, 0;
    sub put { for (my $at = 0; $at < length $_[0];) { $at += syswrite $port, $_[0], 1 << 20, $at } }
    sub get { my $got = ''; sysread $port, $got, $_[0] - length $got, length $got
              while length $got < $_[0]; $got }
    for (@ARGV) {
        my ($how, $name) = /^([-=]?)(.*)/;
        my $bytes = do { local $/; open my $file, '<', $name; <$file> };
        put $bytes if $how ne '=';
        mkdir "$name.begun";
        put $bytes while $how eq '-';
        while ($how eq '=') {
            my ($type, $id, $value) = unpack 'SSL', get 8;
            get $value if $type == 2;
            put pack('SSL', 2, $id, length $bytes) . $bytes if $type == 1;
        }
    }
    sleep;
"""

# Asks for one name after another. Then it only opens connections, and asks once more.
DIALLER = r"""
    use Socket;
    sub dial {
        socket my $socket, AF_INET, SOCK_STREAM, 0 or die "socket: $!";
        connect $socket, sockaddr_in 3128, inet_aton '198.18.0.1' or die "connect: $!";
        $socket;
    }
    sub ask {
        my $socket = dial;
        send $socket, "GET http://$_[0]/ HTTP/1.1\r\nHost: $_[0]\r\n\r\n", MSG_NOSIGNAL;
        scalar <$socket>;
    }
    ask "n$_.test" for 1 .. 500;
    my @held = map { dial } 1 .. 1100;
    ask 'last.test';
"""


def frame(kind, stream, value=0):
    return struct.pack("=HHI", kind, stream, value)


def message(kind, payload):
    return struct.pack("=II", kind, len(payload)) + payload


def call(stream, data):
    return frame(OPEN, stream) + frame(DATA, stream, len(data)) + data


class Hostile(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        kb.set("policy.logMaxEvents", MAX_EVENTS)
        kb.origin("api.test", tls=False)
        kb.ok("policy", "allow", "network", "api.test")
        cls.project = kb.write("project/mock", MOCK).parent
        kb.write("project/dialler", DIALLER)
        cls.other = kb.create("other")
        cls.box = kb.create("box", cls.project)
        cls.box.out("echo kept >~/note && sync ~/note ~")
        cls.place = faults.directory(kb, "box")

    def tearDown(self):
        self.check_other()
        self.assertEqual(self.box.out("cat ~/note"), "kept")

    def check_other(self):
        self.assertEqual(self.other.out("curl -sS http://api.test"), "hello from api.test")

    def play(self, *scripts):
        """Starts the mock. Each script is bytes, or (how, bytes). Gives its process and a wait."""
        names = []
        for script in scripts:
            how, content = script if isinstance(script, tuple) else ("", script)
            path = self.kb.write(f"project/{random.getrandbits(64):x}", content)
            names.append(how + path.name)
        self.kb.ok("exec", "box", "true")
        self.supervisor = faults.find(self.place, "supervisor")
        self.begun = Path(f"{path}.begun")
        return self.kb.start("exec", "-u", "root", "box", "perl", "mock", *names)

    def await_last_script(self, mock):
        harness.wait_for(lambda: self.begun.exists() or mock.poll() is not None, "the mock",
                         harness.COMMAND_TIMEOUT)
        self.assertIsNone(mock.poll(), mock.poll() and mock.stderr.read())

    def await_end(self):
        harness.wait_for(lambda: not faults.words(self.supervisor), "the supervisor's end")

    def end_machine(self):
        """An orderly stop would give the mock a minute to answer."""
        faults.kill(faults.find(self.place, "qemu-system"))
        self.await_end()

    def test_a_breach_of_the_framing_ends_the_run_and_is_named(self):
        connect = call(1, message(CALL_CONNECT, b""))
        for script, cause in (
                (random.Random(1).randbytes(1 << 20), "a stream id is out of range"),
                (connect + frame(DATA, 1, 0xffffffff), "a frame is too large"),
                (connect + frame(DATA, 1, WINDOW), "a stream sent more than it was allowed"),
                (frame(OPEN, 1) * 100000, "an id that is not free")):
            with self.subTest(cause):
                mock = self.play(script)
                self.assertIn(cause, mock.communicate(timeout=harness.COMMAND_TIMEOUT)[1])
                self.await_end()
                self.assertEqual(faults.statuses(self.kb), {"box": "stopped", "other": "running"})

    def test_requests_that_are_not_the_guests_to_make_and_a_flood_of_frames(self):
        chance = random.Random(2)
        kinds = (CALL_EXEC, CALL_CONNECT, CALL_HOST_PORT, CALL_SSH_AGENT, *range(60, 72))
        fields = [b"arg=touch\0arg=" + bytes(self.kb.work / "obeyed") + b"\0protocol=1\0",
                  b"number=0\0", b"number=-1\0", b"host=\0port=80\0", b"host=api.test\0port=-1\0",
                  b"x" * 5000, b"program"]
        requests = b"".join(
            call(stream, message(chance.choice(kinds), chance.choice(fields)) + b"\x16\x03junk")
            for stream in range(3, 2 * STREAMS, 2))
        mock = self.play(requests + frame(OPEN, 1), ("-", frame(DATA, 1) * 100000))
        self.await_last_script(mock)
        self.check_other()
        self.kb.ok("policy", "deny", "network", "late.test")  # which the supervisor must take up
        self.assertIsNone(mock.poll())
        self.assertFalse((self.kb.work / "obeyed").exists())
        self.end_machine()

    def test_every_stream_filled_stays_within_the_stated_memory(self):
        # The server never answers or reads, so what follows each request stays with the host.
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0), backlog=0))
        self.kb.route("silent.test:80", silent.getsockname()[1])
        self.kb.ok("policy", "allow", "network", "silent.test")
        request = message(CALL_CONNECT, b"") + (
            b"POST http://silent.test/ HTTP/1.1\r\nHost: silent.test\r\n"
            b"Content-Length: 99999999\r\n\r\n")
        mock = self.play(b"".join(call(stream, request.ljust(WINDOW, b"x"))
                                  for stream in range(1, 2 * STREAMS, 2)))
        self.await_last_script(mock)
        self.check_other()

        process = Path(f"/proc/{self.supervisor}")
        peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) << 10
        sanitized = b"__asan_init" in harness.BINARY.read_bytes()
        self.end_machine()
        if sanitized:
            self.skipTest("AddressSanitizer's own memory hides the supervisor's")
        self.assertIn(peak, range(STREAMS // 4 * WINDOW, MEMORY_LIMIT))

    def test_forged_replies_are_bounded_and_cleaned(self):
        for reply, expected in (
                (struct.pack("=II", REPLY_ERROR, 0xffffffff), "oversized reply"),
                (message(REPLY_ERROR, f"for{ESCAPES}ged".encode() + b"\xff"), "for")):
            self.await_last_script(self.play(("=", reply)))
            problem = self.kb.fails("exec", "box", "true", code=125, stdin=b"").decode()
            self.assertIn(expected, problem)
            self.assertNotRegex(problem, CONTROL)
            self.end_machine()

    def test_endless_connections_are_refused_and_the_log_keeps_its_bound(self):
        self.box.out("ulimit -n 4096; perl dialler")
        self.box.wait_for_event(reason="limit")
        self.assertIn(len(self.box.events()), range(MAX_EVENTS, 2 * MAX_EVENTS))
        self.assertLess(len(self.kb.ok("policy", "log", "box").splitlines()), 2 * MAX_EVENTS)
        harness.wait_for(lambda: "hello" in self.box.sh("curl -s http://api.test").stdout)

    def test_escapes_in_names_hosts_hooks_and_the_console_reach_no_terminal(self):
        self.kb.write("project/escapes", ESCAPES.encode())
        noisy = mixin(self.kb, "noisy", capability("lifecycle@1", {"install": [{
            "command": f'yes "hook$(cat {self.project}/escapes)" | head -c 1500K; exit 1'}]}))
        shown = [self.kb.fails("create", "shell", "--name", "noisy", "--kit", noisy, self.project,
                               stdin=b""), self.kb.ok("logs", "noisy", stdin=b"")]
        self.assertIn(b"title[2J", shown[0])
        self.assertIn(len(shown[1]), range(1 << 16, 1500 << 10))

        self.box.out(r"""
            e=$(cat escapes); cp /bin/bash "/tmp/b$e"
            for request in "GET http://a$e.test/" "GET http://api.test/$e" "G$e http://api.test/" \
                    "CONNECT $e:443" "GET http://named.test/%1b%5b2J"; do
                "/tmp/b$e" -c 'exec 3<>/dev/tcp/198.18.0.1/3128
                    printf "%s HTTP/1.1\r\nHost: named.test\r\n\r\n" "$0" >&3; read <&3' "$request"
            done
            git init -q "/tmp/r"; mkdir "dir$e"; cp -r /tmp/r/.git "dir$e"
            git -C "dir$e" config core.fsmonitor "run$e" """)
        self.box.wait_for_event(host="named.test")
        shown += [self.kb.ok("policy", "log", *flags, stdin=b"") for flags in ([], ["--events"])]
        shown.append(self.kb.run("exec", "box", "true", stdin=b"").stderr)
        self.assertIn(b"fsmonitor", shown[-1])

        self.supervisor = faults.find(self.place, "supervisor")
        shown.append(self.kb.fails("exec", "-u", "root", "box", "sh", "-c", """
            rm -r dir*; echo "farewell$(cat escapes)" >/dev/console
            stty -F /dev/console opost  # which waits until that has been sent
            echo b >/proc/sysrq-trigger""", code=125, stdin=b""))
        self.assertIn(b"farewell", shown[-1])
        self.await_end()
        for text in shown:
            self.assertNotRegex(text.decode(), CONTROL)
