"""Policy and the gateway, as curl in a guest and the policy commands meet them."""

import hashlib
import json
import os
import re
import shutil
import socket
from pathlib import Path

import harness

KIT = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          install:
            allow: [pkg.test]
          runtime:
            allow: [api.test, "*.cdn.test:443", down.test, "localhost:{port}", "127.0.0.1:{port}"]
            deny: [ads.cdn.test]
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - command: curl -sS https://pkg.test/ https://api.test/ > /var/tmp/installed
    """


def digest_or_greeting(request):
    return hashlib.sha256(request.body).hexdigest() if request.body else f"hello {request.host}"


class Guest(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.secure = cls.kb.origin("api.test", "pkg.test", "denied.test", "later.test",
                                   "img.cdn.test", "ads.cdn.test", respond=digest_or_greeting)
        cls.plain = cls.kb.origin("api.test", "denied.test", tls=False,
                                  respond=digest_or_greeting)
        cls.private = cls.kb.origin(tls=False)
        cls.kb.route("down.test:80", harness.free_port())
        cls.kb.route("down.test:443", harness.free_port())
        kit = cls.kb.kit("net", KIT.format(port=cls.private.port))
        cls.created = cls.kb.run("create", "shell", "--name", "box", "--kit", kit)
        assert cls.created.returncode == 0, harness.describe(cls.created)
        cls.box = harness.Sandbox(cls.kb, "box")

    def curl(self, arguments):
        return self.box.out(f"curl -sS {arguments}")

    def assertBlocked(self, answer, host):
        self.assertEqual(answer.splitlines()[0], f"Blocked by network policy: domain {host}")

    def test_allowed_tls_passes_untouched(self):
        answer = self.curl("-w '\\n%{certs}' https://img.cdn.test/")
        self.assertIn("hello img.cdn.test", answer)
        self.assertIn("Test server", answer)
        event = self.box.events(host="img.cdn.test")[-1]
        self.assertEqual([event[key] for key in ("sandbox", "port", "verdict", "phase", "rule")],
                         ["box", 443, "allowed", "runtime", "*.cdn.test:443"])
        self.assertEqual(event["origin"], "net.yaml:9")

    def test_blocked_requests_get_403_and_reach_nothing(self):
        for url in ("http://denied.test/", "https://denied.test/"):
            answer = self.curl(f"-w '%{{http_code}}' {url}")
            self.assertBlocked(answer, "denied.test")
            self.assertTrue(answer.endswith("\n403"), answer)
        self.assertEqual(self.secure.seen("denied.test") + self.plain.seen("denied.test"), [])
        self.assertEqual({event["port"] for event in self.box.events(host="denied.test")},
                         {80, 443})

    def test_a_kits_deny_beats_its_wildcard(self):
        self.assertIn("denied by the rule ads.cdn.test (net.yaml:10)",
                      self.curl("https://ads.cdn.test/"))

    def test_install_and_runtime_rules_hold_only_in_their_phase(self):
        self.assertIn("hello pkg.testBlocked by network policy: domain api.test\n",
                      self.box.out("cat /var/tmp/installed"))
        self.assertBlocked(self.curl("https://pkg.test/"), "pkg.test")
        self.assertEqual([(event["phase"], event["verdict"])
                          for event in self.box.events(host="pkg.test")],
                         [("install", "allowed"), ("runtime", "blocked")])

    def test_the_command_in_the_refusal_allows_it_until_it_is_removed(self):
        command = self.curl("https://later.test/").partition("kitbox ")[2].split()
        self.assertIn("Rule added to policy local (scope: sandbox:box): ", self.kb.ok(*command))
        self.assertEqual(self.curl("https://later.test/"), "hello later.test")
        self.kb.ok("policy", "rm", "network", "--sandbox", "box", "--resource", "later.test:443")
        self.assertBlocked(self.curl("https://later.test/"), "later.test")

    def test_only_the_user_can_open_loopback_and_root_cannot_go_around(self):
        port = self.private.port
        self.assertIn(f"kitbox policy allow network --sandbox box localhost:{port}",
                      self.created.stderr)
        self.assertIn("only the user can open", self.curl(f"http://host.docker.internal:{port}/"))
        self.assertIn("only the user can open",
                      self.curl(f"--noproxy '' http://127.0.0.1:{port}/"))
        self.assertIn("only the user can open",
                      self.curl(f"--noproxy '*' http://host.docker.internal:{port}/"))
        for name in ("127.0.0.1", "localhost", "gateway.docker.internal"):
            direct = self.box.sh(f"env -i /usr/bin/curl -sS http://{name}:{port}/", user="root")
            self.assertIn(direct.returncode, (6, 7), harness.describe(direct))
        self.assertEqual(self.private.connections, 0)

        self.kb.ok("policy", "allow", "network", "--sandbox", "box", f"localhost:{port}")
        self.assertEqual(self.curl(f"http://host.docker.internal:{port}/"), "hello from localhost")

    def test_uploads_arrive_whole(self):
        data = os.urandom(3 << 20)
        for url in ("http://api.test/", "https://api.test/"):
            self.assertEqual(self.box.out(f"curl -sS -T - {url}", stdin=data).decode(),
                             hashlib.sha256(data).hexdigest())

    def test_a_blocked_upload_still_hears_why(self):
        answer = self.box.out("head -c 3000000 /dev/zero |"
                              " curl -sS -H Expect: --data-binary @- http://denied.test/")
        self.assertBlocked(answer, "denied.test")

    def test_plain_requests_share_a_connection_and_each_is_logged(self):
        before = self.plain.connections
        self.assertEqual(self.curl("'http://api.test/kept?token=[1-20]'"), "hello api.test" * 20)
        self.assertEqual(self.plain.connections - before, 1)
        events = self.box.events(path="/kept", method="GET", status=200)
        self.assertEqual(len(events), 20)
        self.assertNotIn("token", json.dumps(events))

    def test_a_server_that_is_down_gives_502_and_the_reason(self):
        self.assertEqual(self.curl("-w '%{http_code}' http://down.test/"),
                         "kitbox gateway: cannot connect to down.test:80: Connection refused\n502")

    def test_tls_that_ignores_the_proxy_hears_of_it_too(self):
        for version in ("--http1.1", "--http2"):
            self.assertEqual(
                self.curl(f"{version} --noproxy '*' -w '%{{http_code}}' https://down.test/"),
                "kitbox gateway: cannot connect to down.test:443: Connection refused\n502")
        events = self.box.events(host="down.test", port=443)
        self.assertEqual([(event["status"], "refused" in event["failure"]) for event in events],
                         [(502, True)] * 2)

    def test_totals(self):
        self.curl("'http://counted.test/[1-3]'")
        blocked = {row["host"]: row for row in self.kb.json("policy", "log")["blocked"]}
        self.assertEqual([blocked["counted.test:80"][key] for key in ("sandbox_id", "count")],
                         ["box", 3])
        self.assertRegex(self.kb.ok("policy", "log", "box", "--limit", 1),
                         r"^BLOCKED REQUESTS\nSANDBOX .*\n"
                         r"box +network +counted\.test:80 .* 3 +runtime\n$")

    def test_follow_prints_decisions_as_they_come(self):
        with (self.kb.work / "followed").open("w") as output:
            self.kb.start("policy", "log", "--follow", stdout=output)

        def followed():
            return (self.kb.work / "followed").read_text()

        harness.wait_for(followed, "the stored events")
        self.curl("http://followed.test/")
        harness.wait_for(lambda: "followed.test" in followed(), "the new event")

    def test_kit_rules_are_listed_with_their_lines(self):
        self.assertRegex(self.kb.ok("policy", "ls", "box", "--source", "kit"),
                         r"kit +sandbox:box +allow pkg\.test +install +net\.yaml:7\n")


class Confinement(harness.SharedCase):
    """A sandbox whose kit tries to move the proxy, started with variables of its own."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kit = cls.kb.write("moved/spec.yaml", """
            schemaVersion: "2"
            kind: mixin
            name: moved
            permissions:
              network: {allow: ["*.open.test"]}
            environment:
              variables: {https_proxy: "http://kit.test", HTTP_PROXY: "", no_proxy: "*", SEEN: kit}
            setup:
              install:
                - command: env > /var/tmp/variables
            """).parent
        cls.busybox = Path(shutil.copy(shutil.which("busybox"), cls.kb.write("share/a", "").parent))
        cls.box = cls.kb.create("box", cls.busybox.parent, "--kit", kit, env={
            "KITBOX_POLICY_LOG_MAX_EVENTS": "10", "no_proxy": "direct.open.test",
            "https_proxy": f"http://me:made-up@127.0.0.1:{harness.free_port()}"})

    def test_a_kit_cannot_override_the_proxy_variables(self):
        for source in ("env", "cat /var/tmp/variables"):
            seen = dict(line.partition("=")[::2] for line in self.box.out(source).splitlines())
            self.assertEqual(seen["SEEN"], "kit")
            self.assertEqual({seen["https_proxy"], seen["HTTP_PROXY"]},
                             {"http://gateway.docker.internal:3128"})
            self.assertNotIn("*", seen["no_proxy"])

    def test_udp_and_icmp_go_nowhere_even_where_tcp_may(self):
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            listener.bind(("127.0.0.1", 0))
            port = listener.getsockname()[1]
            self.kb.ok("policy", "allow", "network", f"localhost:{port}")
            udp = self.box.sh(f"bash -c 'exec 3<>/dev/udp/host.docker.internal/{port} &&"
                              " echo hello >&3 && read <&3'", user="root")
            self.assertRegex(udp.stderr, "not permitted|No route to host")
            ping = self.box.sh(f"{self.busybox} ping -c 1 -W 1 host.docker.internal", user="root")
            self.assertIn("PING", ping.stdout)
            self.assertNotEqual(ping.returncode, 0, harness.describe(ping))
            self.assertRaises(BlockingIOError, listener.recv, 1, socket.MSG_DONTWAIT)

    def test_names_are_answered_inside_the_guest(self):
        # No name server on the host could answer for these, or with such an address.
        for name in ("asked.open.test", "asked.closed.test"):
            self.assertRegex(self.box.out(f"getent ahostsv4 {name}"), r"^198\.19\.")
            self.assertEqual(self.box.events(host=name), [])

    def test_the_log_is_bounded_and_says_what_it_dropped(self):
        self.box.out("curl -sS 'http://many.test/[1-40]'")
        self.box.wait_for_event(path="/40", program="curl")
        events = self.box.events()
        self.assertLessEqual(len(events), 11)
        note = self.kb.run("policy", "log", "box").stderr
        self.assertEqual(re.findall(r"no longer holds.* (\d+)", note),
                         [str(events[-1]["id"] - len(events))])

    def test_the_check_knows_the_proxy_that_the_sandbox_was_started_with(self):
        def check(name):
            return self.kb.ok("policy", "check", "network", name, "--sandbox", "box")
        self.box.sh("curl -sk https://far.open.test/")
        self.assertIn("upstream proxy", self.box.events(host="far.open.test")[-1]["failure"])
        self.assertNotIn("Look-up", check("far.open.test"))
        for name in ("direct.open.test", "far.open.test:80"):
            self.assertIn("Look-up", check(name))


class Commands(harness.Case):
    def rules(self, *args):
        return [(rule["decision"], *rule["resources"], rule["scope"])
                for rule in self.kb.json("policy", "ls", *args)["rules"]]

    def test_rules_are_added_listed_and_removed(self):
        for _ in range(2):
            self.kb.ok("policy", "allow", "network", "A.test:443, *.b.test,", "192.0.2.0/24")
        denied = self.kb.ok("policy", "deny", "network", "x.b.test").split()[-1]
        self.assertEqual(self.rules(), [("allow", "a.test:443", "global"),
                                        ("allow", "*.b.test", "global"),
                                        ("allow", "192.0.2.0/24", "global"),
                                        ("deny", "x.b.test", "global")])
        self.kb.ok("policy", "rm", "network", "--id", denied)
        self.assertEqual(self.rules("--decision", "deny"), [])

    def test_an_allow_that_a_deny_overrides_says_so(self):
        self.kb.ok("policy", "deny", "network", "**.a.test")
        self.assertIn("stays blocked wherever the deny rule for **.a.test",
                      self.kb.run("policy", "allow", "network", "x.a.test").stderr)

    def test_mistakes_are_named_and_change_nothing(self):
        for args, message in (
            (["allow", "network", "a.test,https://b.test"], "not a URL"),
            (["allow", "network", ","], "name a host"),
            (["allow", "network", "--sandbox", "nobody", "a.test"], "sandbox 'nobody' not found"),
            (["allow", "network", "--sandbox", "", "a.test"], "sandbox"),
            (["rm", "network", "--resource", "a.test"], "no global rule for a.test"),
            (["rm", "network"], "name one rule"),
            (["ls", "--decision", "maybe"], "allow or deny"),
            (["log", "nobody"], "sandbox 'nobody' not found"),
        ):
            with self.subTest(args):
                self.assertIn(message, self.kb.fails("policy", *args))
        self.assertEqual(self.rules(), [])

    def test_an_empty_log(self):
        self.assertEqual(self.kb.ok("policy", "log"), "No policy log entries found\n")
        self.assertEqual(self.kb.ok("policy", "log", "--events"), "")
