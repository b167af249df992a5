"""sbx's commands and settings that need a running guest to show their effect."""

import base64
import json
import shutil
import ssl
import subprocess
import threading

import harness
import registry
import servers

PASSWORD = "made-up-registry-password"


def encode(text):
    return base64.b64encode(text.encode()).decode()


class Guest(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.origin = cls.kb.origin("api.test", "reg.test", "auth.test", respond=cls.respond)
        cls.kb.ok("policy", "allow", "network", "*.test")
        cls.box = cls.kb.create("box", ".", "-e", "GREETING=it's \"here\"")

    @staticmethod
    def respond(request):
        return json.dumps({"token": encode(PASSWORD)}) if "service=" in request.path else "hello"

    def setting(self, key, value):
        self.kb.set(key, value)
        self.addCleanup(self.kb.ok, "settings", "unset", key)

    def login(self, host, *options, password=PASSWORD):
        self.kb.ok("secret", "set", "--registry", host, *options, stdin=password)
        self.addCleanup(self.kb.run, "secret", "rm", "-f", "--all", "--all-sandboxes")

    def sent(self, *lines):
        """The Authorization header that arrives for each line of curl's arguments."""
        self.box.out("; ".join(f"curl -sSf --path-as-is {line}" for line in lines))
        return [request.headers["Authorization"] for request in self.origin.requests[-len(lines):]]

    def test_a_query_rule_decides_traffic_and_checks_alike(self):
        kb, rule = self.kb, ("network", "api.test", "--query", "force=true")
        kb.ok("policy", "deny", *rule)
        [target] = kb.json("policy", "ls", "--type", "http")["rules"][0]["http_targets"]
        self.assertEqual(target, {"host": "api.test", "path": "/**", "query_parameters": [
            {"name": "force", "value_pattern": "true"}]})
        for query, status in (("force=false&key=unlogged", "200"), ("a=1&%66orce=TRUE", "403")):
            url = f"https://api.test/x?{query}"
            self.assertEqual(self.box.out(f"curl -so /dev/null -w %{{http_code}} '{url}'"), status)
            check = kb.run("policy", "check", "http", url, "--sandbox", "box")
            self.assertEqual(check.returncode == 0, status == "200")
        self.assertIn("--query force=true", check.stdout)
        self.assertNotIn("unlogged", json.dumps(self.box.events()))
        kb.ok("policy", "rm", *rule)

        self.box.out("curl -s https://auth.test")
        ways = {kind: {row["proxy_type"]
                       for row in kb.json("policy", "log", "--type", kind)["allowed"]}
                for kind in ("network", "http", "filesystem")}
        self.assertLess({"forward"}, ways["network"])
        self.assertEqual((ways["http"], ways["filesystem"]), ({"forward"}, set()))
        self.assertRegex(kb.ok("policy", "log"),
                         r"\nSANDBOX +TYPE +HOST +PROXY +RULE +REASON +LAST SEEN +COUNT ")

    def test_a_registry_login_goes_only_to_the_registry_and_only_if_shared(self):
        self.login("reg.test")
        self.assertEqual(self.sent("https://reg.test/v2/"), [None])
        self.login("reg.test", "--sandbox", "other")
        self.assertEqual(self.sent("https://reg.test/v2/"), [None])

        self.login("reg.test", "--all-sandboxes", "--username", "me")
        basic = f"Basic {encode('me:' + PASSWORD)}"
        self.assertEqual(self.sent(
            "https://reg.test/v2/", "https://reg.test/token", "https://reg.test/api/users",
            "https://reg.test/v2/../api", "https://reg.test/token?offline_token=true",
            "-H 'Authorization: Bearer own' https://reg.test/v2/", "https://auth.test/token"),
            [basic, basic, None, None, None, "Bearer own", None])

        # A token that is the password in disguise works, but is not shown.
        token = json.loads(self.box.out("curl -s https://reg.test/token?service=a"))["token"]
        self.assertNotIn(encode(PASSWORD).rstrip("="), token)
        self.assertEqual(self.sent(f"-H 'Authorization: Bearer {token}' https://reg.test/v2/"),
                         [f"Bearer {encode(PASSWORD)}"])
        self.kb.ok("secret", "rm", "-f", "--registry", "reg.test", "--all-sandboxes")
        self.assertEqual([row["scope"] for row in self.kb.json("secret", "ls")["secrets"]],
                         ["other"])

    def test_a_token_endpoint_is_matched_exactly(self):
        option = ("--sandbox", "box", "--registry-auth-endpoint")
        self.assertIn("https URL", self.kb.fails("secret", "set", "--registry", "reg.test", *option,
                                                 "http://auth.test/jwt/auth", stdin=PASSWORD))
        self.login("reg.test", *option, "https://auth.test/jwt/auth")
        self.assertEqual(self.sent("https://auth.test/jwt/auth?scope=a",
                                   "https://auth.test/jwt/auth/", "https://auth.test/v2/"),
                         [f"Basic {encode('token:' + PASSWORD)}", None, None])

    def test_a_guest_reads_from_a_private_registry(self):
        private = registry.Registry(self.kb, secure=True)
        blob = private.put_blob("a", registry.PASSWORD.encode(), "text/plain")
        private.stop()
        certificate, key = self.kb.authority.issue(["private.test", "127.0.0.1"])
        private.config["http"]["tls"] = {"certificate": str(certificate), "key": str(key)}
        private.start()
        self.kb.route("private.test:443", private.port)
        url = f"https://private.test/v2/a/blobs/{blob['digest']}"
        self.assertIn("UNAUTHORIZED", self.box.out(f"curl -s {url}"))
        self.login("private.test", "--sandbox", "box", "--username", registry.USER,
                   password=registry.PASSWORD)
        self.assertEqual(self.box.out(f"curl -s {url}"), registry.PASSWORD)
        self.assertIn(f"content-length: {blob['size']}", self.box.out(f"curl -sI {url}").lower())

    def test_guest_traffic_takes_its_own_proxy(self):
        proxies = {key: harness.Origin(respond=lambda _, key=key: key)
                   for key in ("proxy", "proxy.daemon", "proxy.sandbox")}
        for key, proxy in proxies.items():
            self.addCleanup(proxy.close)
            self.setting(key, f"http://127.0.0.1:{proxy.port}")
        self.assertEqual(self.box.out("curl -s http://far.test/"), "proxy.sandbox")

    def test_a_negative_serial_number_needs_its_setting(self):
        authority = self.kb.authority
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*authority.issue(["odd.test"], "-set_serial", "-5"))
        server = harness.Origin(context)
        self.addCleanup(server.close)
        self.kb.route("odd.test:443", server.port)
        self.login("odd.test", "--all-sandboxes")  # so that the gateway reads its TLS
        self.assertIn("tls.allowNegativeSerial", self.box.out("curl -s https://odd.test"))
        self.setting("tls.allowNegativeSerial", True)
        self.setting("tls.postQuantumKeyExchange", False)
        self.assertEqual(self.box.out("curl -s https://odd.test"), "hello from odd.test")

    def test_a_stalled_connection_ends(self):
        over = threading.Event()
        self.addCleanup(over.set)
        self.kb.route("stalled.test:25", servers.raw(self.kb, lambda _: over.wait()))
        self.setting("egress.stalledConnectionTimeoutSeconds", 1)
        result = self.box.sh("timeout 25 bash -c 'cat /dev/zero >/dev/tcp/stalled.test/25'")
        self.assertIn(result.returncode, (1, 141), result.stderr)

    def ssh(self, *args):
        return subprocess.run(["ssh", "-F", self.kb.root / ".ssh/config", *args], text=True,
                              env=self.kb.env, capture_output=True, stdin=subprocess.DEVNULL,
                              timeout=harness.COMMAND_TIMEOUT)

    def test_ssh(self):
        kb, own = self.kb, "Host other.test\n  Port 2222\n"
        config, home = kb.write(kb.root / ".ssh/config", own), {"HOME": str(kb.root)}
        for _ in range(2):
            kb.ok("setup", "ssh", env=home)
        self.assertRegex(config.read_text(), rf"\AInclude .*\n{own}\Z")
        self.assertIn("sandbox 'absent' not found", self.ssh("absent.sbx", "true").stderr)
        self.assertIn("openssh-server", self.ssh("box.sbx", "true").stderr)

        sshd = shutil.which("sshd", path="/usr/sbin")
        helpers = [path for path in ("/usr/lib/openssh/sshd-session", "/usr/lib/openssh/sshd-auth")
                   if shutil.which(path)]
        command = servers.lend(kb.work / "lent", sshd, *helpers)
        for path in helpers:
            shutil.copy(path, kb.work / "lent")
        kb.write("lent/start", f'#!/bin/sh\nexec {command} "$@"\n', 0o755)
        self.box.out("cp lent/start /usr/local/sbin/sshd; mkdir -p /usr/lib/openssh; "
                     "cp lent/sshd-* /usr/lib/openssh 2>/dev/null; true", user="root")
        result = self.ssh("box.sbx", 'id -un; pwd; echo "$GREETING"; curl -s https://api.test; '
                          "exit 7")
        self.assertEqual((result.returncode, result.stdout),
                         (7, f"agent\n{kb.work}\nit's \"here\"\nhello"), result.stderr)
        harness.wait_for(lambda: kb.json("inspect", "box")["sessions"] == 0, "sshd to end")
        self.assertEqual(self.box.out("ls /tmp/*/enter 2>/dev/null; true"), "")

        self.setting("ssh.autoCreate", True)
        self.setting("ssh.workspaceRoot", kb.root / "spaces")
        self.ssh("new.sbx", "true")
        self.assertEqual(kb.json("inspect", "new")["workspace"], str(kb.root / "spaces/new"))
        kb.ok("rm", "-f", "new")
        kb.ok("setup", "ssh", "remove", env=home)
        self.assertEqual(config.read_text(), own)

    def test_mount_ends_no_session_unasked(self):
        self.kb.write("more/file", "")
        session = self.kb.start("exec", "-i", "box", "sh", "-c", "echo up; cat")
        self.assertEqual(session.stdout.readline(), "up\n")
        self.assertIn("--yes", self.kb.fails("mount", "box", "more:/more"))
        self.assertEqual(session.communicate("still\n")[0], "still\n")
        self.assertEqual(len(self.kb.json("inspect", "box")["workspaces"]), 1)

    def test_exec_debug_and_the_old_run(self):
        self.kb.fails("exec", "--env-file", "absent", "box", "true", code=125)
        result = self.kb.run("exec", "-D", "box", "echo", "private")
        self.assertEqual(result.stdout, "private\n")
        self.assertRegex(result.stderr, r"ms  sandbox box runs\ndebug: +\d+ ms  exit code 0\n")
        self.assertNotIn("private", result.stderr)
        self.assertIn("run --name box", self.kb.run("run", "box", "--", "true").stderr)
        self.assertRegex(self.kb.json("inspect", "box")["image_digest"], "^sha256:[0-9a-f]{64}$")
