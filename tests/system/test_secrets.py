"""Secrets, from the commands to what servers and guests see. Every value here is made up."""

import base64
import contextlib
import hashlib
import http.client
import json
import os
import shutil
import sqlite3
import subprocess
import tomllib
import unittest
import urllib.parse

import harness

KIT = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          install: {allow: [api.test]}
          runtime:
            allow: [api.test, other.test, custom.test, id.test, data.test, github.com,
                    api.github.com]
      - type: com.docker.sandbox/credential@1
        optional: true
        config:
          service: shop
          phase: runtime
          apiKey:
            name: SHOP_KEY
            proxyManaged: true
            inject:
              - {domain: api.test, header: X-Key, format: "Key %s"}
              - {domain: other.test, header: X-Key, format: "%s"}
      - type: com.docker.sandbox/credential@1
        optional: true
        config:
          service: cloud
          phase: runtime
          oauth:
            tokenEndpoint: {host: id.test, path: /token}
            resourceHosts: [data.test]
            sentinels: {accessToken: stand-in-access, refreshToken: stand-in-refresh}
            credentialFile:
              path: ~/.cloud/login.toml
              format: toml
              structure:
                login: {token: "{{.AccessToken}}", scopes: "{{.Scopes}}", key: "{{.PrimaryApiKey}}"}
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - command: >-
                echo "[$SHOP_KEY] $SBX_CRED_SHOP_MODE" > /var/tmp/seen;
                curl -s https://api.test/install
              env: [SHOP_KEY, SBX_CRED_SHOP_MODE]
    """

OLD_KIT = """
    schemaVersion: "2"
    kind: mixin
    name: old
    permissions:
      network: {allow: [old.test, api.x.ai]}
    credentials:
      - service: xai
        apiKey:
          name: OLD_KEY
          proxyManaged: true
          inject:
            - {domain: old.test, header: X-Title, format: "Old %s"}
            - {domain: api.x.ai, header: X-Title, format: "%s"}
    """

NEEDY_KIT = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config: {runtime: {allow: [api.test]}}
      - type: com.docker.sandbox/credential@1
        config:
          service: github
          phase: runtime
          apiKey: {inject: [{domain: api.test, header: X-Key, format: "%s"}]}
    """

RAW_KIT = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config: {runtime: {allow: [raw.test]}}
      - type: com.docker.sandbox/credential@1
        optional: true
        config:
          service: raw
          phase: runtime
          oauth: {tokenEndpoint: {host: raw.test, path: /token}, passthrough: true}
    """


class Provider:
    """An OAuth token endpoint whose refresh tokens are good for one use."""

    def __init__(self):
        self.count = 0
        self.life = 3600
        self.forms = []

    def __call__(self, request):
        if request.path == "/.well-known/openid-configuration":
            return json.dumps({"authorization_endpoint": "https://id.test/found"})
        form = dict(urllib.parse.parse_qsl(request.body.decode()))
        self.forms.append(form)
        if form.get("code") != "good" and form.get("refresh_token") != f"made-up-r{self.count}":
            return 400, {}, '{"error": "invalid_grant"}'
        self.count += 1
        return json.dumps({"access_token": self.access, "refresh_token": f"made-up-r{self.count}",
                           "expires_in": self.life, "scope": "read write"})

    @property
    def access(self):
        return f"made-up-a{self.count}"


def log_in(kb, service, *options):
    """Plays the browser for `secret set --oauth`, and returns what it was asked to open."""
    process = kb.start("secret", "set", service, "--oauth", "--client-id", "app", *options)
    address = next(line for line in process.stderr if line.startswith("https://"))
    query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(address.strip()).query))
    back = urllib.parse.urlsplit(query["redirect_uri"])
    for state, status in (("stale", 404), (query["state"], 200)):
        browser = http.client.HTTPConnection(back.hostname, back.port)
        browser.request("GET", f"{back.path}?code=good&state={state}")
        assert browser.getresponse().status == status
        browser.close()
    assert process.wait() == 0, process.stderr.read()
    return query | {"at": address.partition("?")[0]}


def files_holding(directory, text):
    return [path.relative_to(directory) for path in directory.rglob("*")
            if path.is_file() and path.stat().st_size < 1 << 24 and text in path.read_bytes()]


class Commands(harness.Case):
    def test_a_value_is_only_in_its_own_file(self):
        self.assertIn("only you can read", self.kb.ok("secret", "set", "github", stdin="made-up-1"))
        self.kb.ok("secret", "set", "-g", "github", stdin="\ufeff made-up-2\r\n")
        self.assertEqual(files_holding(self.kb.home, b"made-up-1"), [])
        [path] = files_holding(self.kb.home, b"made-up-2")
        self.assertEqual((self.kb.home / path).read_bytes(), b"made-up-2")
        self.assertEqual((self.kb.home / path).stat().st_mode & 0o777, 0o600)
        self.assertNotIn("made-up", self.kb.ok("secret", "ls") + str(self.kb.json("secret", "ls")))

        self.assertIn("--force", self.kb.fails("secret", "rm", "github"))
        self.kb.ok("secret", "rm", "github", "-f")
        self.assertEqual(files_holding(self.kb.home, b"made-up"), [])
        self.assertIn("no such secret", self.kb.fails("secret", "rm", "github", "-f"))

    def test_refusals_name_the_cause_and_never_the_value(self):
        for args, stdin, cause in (
                (["github"], b"", "empty"), (["github"], b"made-up\nX-More: 1", "several lines"),
                (["github"], "made-up".encode("utf-16"), "UTF-16"),
                (["github"], "made-up\u200b".encode(), "character 8"),
                (["github", "made-up"], b"", "one word too many"),
                (["made-up_KEY"], b"x", "lower-case"),
                (["github", "--command", "echo made-up >&2; exit 3"], b"", "exit code 3"),
                (["github", "--ref", "vault:made-up"], b"", "op://")):
            message = self.kb.fails("secret", "set", *args, stdin=stdin).decode()
            self.assertIn(cause, message)
            self.assertNotIn("made-up", message)
        self.assertIn("names none", self.kb.fails("secret", "bind", "github", "a.test", "**"))
        self.assertNotIn("a.test", self.kb.ok("secret", "bind", "github"))
        self.assertEqual(self.kb.json("secret", "ls")["secrets"], [])

    def test_the_prompt_shows_nothing(self):
        terminal = self.kb.terminal("secret", "set", "openai")
        terminal.wait_for("Secret for openai")
        terminal.type("made-up-typed\n")
        self.assertNotIn("made-up", terminal.wait_for("Stored openai"))
        self.assertEqual(len(files_holding(self.kb.home, b"made-up-typed")), 1)

    def test_a_reference_is_one_argument(self):
        self.kb.write("bin/op", f'#!/bin/sh\necho "$#:$2" > {self.kb.work}/asked; echo made-up\n',
                      0o755)
        self.kb.ok("secret", "set", "xai", "--ref", "op://My Vault/$(key)",
                   env={"PATH": f"{self.kb.work}/bin:{os.environ['PATH']}"})
        self.assertEqual((self.kb.work / "asked").read_text(), "2:op://My Vault/$(key)\n")

    def test_import_takes_variables_and_keeps_what_is_stored(self):
        self.kb.env = {name: self.kb.env[name] for name in
                       ("PATH", "KITBOX_HOME", "DBUS_SESSION_BUS_ADDRESS")}
        self.kb.ok("secret", "set", "groq", stdin="made-up-old")
        env = {"GITHUB_TOKEN": "made-up-gh", "GROQ_API_KEY": "made-up-new",
               "XAI_API_KEY": "proxy-managed"}
        self.assertIn("Would import github", self.kb.ok("secret", "import", "--dry-run", env=env))
        self.assertEqual(files_holding(self.kb.home, b"made-up-gh"), [])
        self.kb.ok("secret", "import", "--all", env=env)
        self.assertEqual([row["name"] for row in self.kb.json("secret", "ls")["secrets"]],
                         ["github", "groq"])
        self.assertEqual(files_holding(self.kb.home, b"made-up-new"), [])

    def test_a_kit_gets_no_other_domain_until_the_user_binds_it(self):
        kit = self.kb.kit("needy", NEEDY_KIT)
        create = ("create", "shell", "--name", "box", "--kit", kit)
        self.assertIn("kitbox secret set github", self.kb.fails(*create))
        self.kb.ok("secret", "set", "github", stdin="made-up")
        for ahead in ([], ["--yes"]):
            self.assertIn("kitbox secret bind github api.test", self.kb.fails(*create, *ahead))
        self.assertNotIn("api.test", self.kb.ok("secret", "bind", "github"))

        terminal = self.kb.terminal(*create, columns=160)
        terminal.wait_for("send your github secret to api.test", "[y/N]")
        terminal.type("y\n")
        self.assertEqual(terminal.wait_exit(), 0)
        self.assertIn("api.test", self.kb.ok("secret", "bind", "github"))

        self.kb.ok("secret", "set", "github", "--sandbox", "box", stdin="made-up-own")
        self.assertEqual(self.kb.json("secret", "ls", "box")["shadowed_services"], ["github"])
        self.kb.ok("rm", "-f", "box")
        self.assertEqual(files_holding(self.kb.home, b"made-up-own"), [])
        self.assertEqual(len(self.kb.json("secret", "ls")["secrets"]), 1)

    def test_real_tokens_enter_a_guest_only_with_consent(self):
        provider = Provider()
        self.kb.origin("raw.test", respond=provider)
        kit = self.kb.kit("raw", RAW_KIT)
        request = "curl -sS -d code=good https://raw.test/token"
        created = self.kb.run("create", "shell", "--name", "box", "--kit", kit, "--yes")
        self.assertIn("kitbox secret passthrough on raw --sandbox box", created.stderr)
        box = harness.Sandbox(self.kb, "box")
        self.assertEqual(json.loads(box.out(request))["access_token"], "proxy-managed")
        self.kb.ok("secret", "passthrough", "on", "raw", "--sandbox", "box")
        self.assertEqual(json.loads(box.out(request))["access_token"], provider.access)
        self.kb.ok("secret", "passthrough", "off", "raw", "--sandbox", "box")
        self.assertEqual(json.loads(box.out(request))["access_token"], "proxy-managed")
        self.assertIn("no kit", self.kb.fails("secret", "passthrough", "on", "github",
                                              "--sandbox", "box"))

        login = ("secret", "set", "raw", "--oauth", "--client-id", "app")
        self.assertIn("give --token-url", self.kb.fails(*login), "raw.test is not bound")
        self.kb.ok("secret", "bind", "raw", "raw.test")
        self.kb.origin("raw.test", respond=lambda request: (404, {}, ""))
        self.assertIn("give --authorize-url", self.kb.fails(*login))

    def test_logins_cannot_pile_up_while_the_store_is_busy(self):
        self.kb.origin("raw.test", respond=Provider())
        self.kb.create("box", "--kit", self.kb.kit("raw", RAW_KIT))
        guest = self.kb.start("exec", "-i", "box", "--", "sh", "-c",
                              "echo; read go; curl -sk -d code=good -w '%{stderr}%{http_code} '"
                              " 'https://raw.test/token?[1-33]'")
        guest.stdout.readline()
        with contextlib.closing(sqlite3.connect(next(self.kb.home.rglob("kitbox.db")), 60)) as db:
            db.execute("BEGIN IMMEDIATE")
            answers, statuses = guest.communicate("\n")
        self.assertEqual(statuses.split(), ["200"] * 32 + ["502"])
        self.assertNotIn("made-up", answers)


@unittest.skipUnless(shutil.which("gnome-keyring-daemon"), "gnome-keyring is not installed")
class Keyring(harness.Case):
    def tool(self, *argv):
        return subprocess.run(argv, env=self.session, capture_output=True, text=True).stdout

    def serve(self, *argv):
        process = subprocess.Popen(argv, env=self.session, stdin=subprocess.PIPE,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_values_go_to_a_secret_service_that_answers(self):
        kb, place = self.kb, self.kb.root / "session"
        place.mkdir(0o700)
        bus = kb.env["DBUS_SESSION_BUS_ADDRESS"]
        self.session = {"PATH": os.environ["PATH"], "HOME": str(place),
                        "XDG_RUNTIME_DIR": str(place), "DBUS_SESSION_BUS_ADDRESS": bus}
        kb.set("secrets.store", "keyring")
        self.assertIn("keyring", kb.fails("secret", "set", "github", stdin="made-up"))
        kb.set("secrets.store", "auto")

        config = kb.write("bus.conf", f"""
            <busconfig><listen>{bus}</listen><policy context="default">
            <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
            </policy></busconfig>""")
        self.serve("dbus-daemon", "--nofork", f"--config-file={config}").stdin.close()
        harness.wait_for((kb.root / "bus").exists, "the bus")
        with self.serve("gnome-keyring-daemon", "--foreground", "--unlock",
                        "--components=secrets").stdin as password:
            password.write(b"made-up-password")
        harness.wait_for(lambda: "collection/login" in self.tool(
            "dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.secrets",
            "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.ReadAlias",
            "string:default"), "the keyring")

        origin = kb.origin("api.github.com")
        kb.ok("policy", "allow", "network", "api.github.com")
        box = kb.create("box")
        self.assertIn("in the keyring",
                      kb.ok("secret", "set", "github", "--sandbox", "box", stdin="made-up-ring"))
        self.assertEqual(files_holding(kb.home, b"made-up-ring"), [])
        search = ("secret-tool", "search", "--all", "xdg:schema", "kitbox.Secret")
        self.assertIn("secret = made-up-ring", self.tool(*search))
        box.out("curl -sS https://api.github.com/")
        self.assertEqual(origin.requests[-1].headers["Authorization"], "Bearer made-up-ring")
        kb.ok("rm", "-f", "box")
        self.assertEqual(self.tool(*search), "")


class Guest(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        cls.origin = kb.origin("api.test", "other.test", "custom.test", "data.test", "github.com",
                               "api.github.com", "old.test", "api.x.ai",
                               respond=lambda request: str(request.headers))
        cls.plain = kb.origin("api.test", tls=False)
        cls.provider = Provider()
        kb.origin("id.test", respond=cls.provider)
        kb.ok("secret", "set", "shop", stdin="made-up-shop")
        kb.ok("secret", "bind", "shop", "api.test")
        kb.ok("secret", "bind", "cloud", "id.test", "data.test")
        cls.box = kb.create("box", "--kit", kb.kit("keys", KIT),
                            "--kit", kb.write("old/spec.yaml", OLD_KIT).parent)

    def sent(self, url, header, options=""):
        """The header as the server got it. Its echo must hold no secret."""
        self.assertNotIn("made-up", self.box.out(f"curl -sSfk {options} {url}"))
        return self.origin.requests[-1].headers[header]

    def outcome(self, **fields):
        return self.box.wait_for_event(status=200, **fields)["credential"]

    def token_request(self, form):
        return json.loads(self.box.out(f"curl -sS -d '{form}' https://id.test/token"))

    def own(self, *args, **options):
        """Sets a secret of the sandbox's, for this test."""
        self.kb.ok("secret", *args, "--sandbox", "box", **options)
        self.addCleanup(self.kb.run, "secret", "rm", "--all", "--sandbox", "box", "-f")

    def test_a_key_goes_where_kit_and_binding_agree(self):
        self.assertEqual(self.sent("https://api.test/a", "X-Key", '-H "X-Key: $SHOP_KEY"'),
                         "Key made-up-shop")
        self.assertEqual(self.outcome(path="/a"), "injected")
        self.assertIsNone(self.sent("https://other.test/b", "X-Key"))
        self.assertEqual(self.outcome(path="/b"), "not-bound")
        self.box.out("curl -sS http://api.test/c")
        self.assertIsNone(self.plain.requests[-1].headers["X-Key"])
        self.assertEqual(self.outcome(path="/c"), "insecure")

        self.kb.ok("secret", "bind", "shop", "other.test")
        self.assertEqual(self.sent("https://other.test/", "X-Key"), "made-up-shop")
        self.kb.ok("secret", "unbind", "shop", "other.test")
        self.assertIsNone(self.sent("https://other.test/", "X-Key"))

    def test_sentinel_and_key_exist_only_in_their_phase(self):
        self.assertEqual(self.box.out("cat /var/tmp/seen; echo $SHOP_KEY"),
                         "[] apikey\nproxy-managed")
        self.assertIsNone(self.origin.requests[0].headers["X-Key"])
        self.assertEqual(self.outcome(path="/install"), "wrong-phase")

    def test_a_command_is_run_once_and_its_failure_closes(self):
        calls = self.kb.work / "calls"
        self.own("set", "shop", "--no-verify", "--command", f"echo >> {calls}; echo made-up-run")
        for _ in range(2):
            self.assertEqual(self.sent("https://api.test/", "X-Key"), "Key made-up-run")
        self.assertEqual(calls.read_text(), "\n")

        self.own("set", "shop", "--no-verify", "--command", "echo made-up >&2; false")
        answer = self.box.out("curl -sS -w '%{http_code}' https://api.test/failing")
        self.assertRegex(answer, r"(?s)secret shop.*exit code 1.*502$")
        self.assertNotIn("made-up", answer)
        self.assertNotIn("/failing", [request.path for request in self.origin.requests])

    def test_a_slow_source_delays_no_other_request(self):
        started, gate = self.kb.work / "started", self.kb.work / "gate"
        os.mkfifo(gate)
        self.own("set", "shop", "--no-verify", "--command", f"touch {started}; cat {gate}")
        slow = self.kb.start("exec", "box", "curl", "-sSf", "https://api.test/slow")
        harness.wait_for(started.exists, "the command")
        self.assertIsNone(self.sent("https://other.test/", "X-Key"))
        gate.write_text("made-up-slow")
        self.assertIn("Key proxy-managed", slow.communicate()[0])

    def test_a_stored_built_in_service_works_with_no_kit(self):
        self.assertEqual(self.box.out("echo $GH_TOKEN"), "")
        self.own("set", "github", stdin="made-up-gh")
        self.assertRegex(self.box.out("echo $GH_TOKEN"), "^gho_sbxproxymanaged0{21}$")
        self.assertEqual(self.sent("https://api.github.com/", "Authorization"), "Bearer made-up-gh")
        basic = base64.b64encode(b"x-access-token:made-up-gh").decode()
        self.assertNotIn(basic.rstrip("="), self.box.out("curl -sS https://github.com/a.git"))
        self.assertEqual(self.origin.requests[-1].headers["Authorization"], f"Basic {basic}")

    def test_a_version_2_kits_credential_is_injected(self):
        self.own("set", "xai", stdin="made-up-old")
        self.kb.ok("secret", "bind", "xai", "old.test")
        self.assertEqual(self.box.out("echo $OLD_KEY"), "proxy-managed")
        self.assertEqual(self.sent("https://old.test/", "X-Title"), "Old made-up-old")

    def test_a_kit_cannot_pick_the_header_at_a_built_in_services_own_domain(self):
        self.own("set", "xai", stdin="made-up-old")
        self.assertIsNone(self.sent("https://api.x.ai/", "X-Title", "-H 'Authorization: other'"))
        self.assertEqual(self.origin.requests[-1].headers.get_all("Authorization"),
                         ["Bearer made-up-old"])

    def test_a_placeholder_is_replaced_at_its_hosts_only(self):
        custom = ("set-custom", "--host", "custom.test", "--env", "MINE")
        self.own(*custom, stdin="made-up-first")
        placeholder = self.box.out("echo $MINE")
        self.own(*custom, stdin="made-up-mine")
        header = f"-H 'X-Any: a {placeholder} b'"
        self.assertEqual(self.sent("https://custom.test/", "X-Any", header), "a made-up-mine b")
        self.assertEqual(self.sent("https://other.test/", "X-Any", header), f"a {placeholder} b")
        self.assertEqual(self.sent("https://custom.test/", "Authorization", "-u me:$MINE"),
                         "Basic " + base64.b64encode(b"me:made-up-mine").decode())

    def test_a_login_in_the_guest_is_kept_and_renewed_on_the_host(self):
        self.addCleanup(self.kb.run, "secret", "rm", "cloud", "--sandbox", "box", "-f")
        self.provider.life = 3600
        reply = self.token_request("grant_type=authorization_code&code=good&client_id=agent")
        self.assertEqual((reply["access_token"], reply["refresh_token"]),
                         ("stand-in-access", "stand-in-refresh"))
        self.assertEqual(self.sent("https://data.test/", "Authorization"),
                         f"Bearer {self.provider.access}")
        harness.wait_for(lambda: self.box.out("echo $SBX_CRED_CLOUD_MODE") == "oauth", "the mode")
        self.assertEqual(self.kb.json("secret", "ls", "-g", "--service", "cloud")["secrets"], [])

        self.provider.life = 1
        reply = self.token_request("grant_type=refresh_token&refresh_token=stand-in-refresh")
        self.assertEqual(reply["access_token"], "stand-in-access")
        self.provider.life, old = 3600, f"Bearer {self.provider.access}"
        harness.wait_for(lambda: self.sent("https://data.test/", "Authorization") != old, "renewal")
        self.assertEqual(self.provider.forms[-1]["client_id"], "agent")
        self.assertEqual(self.sent("https://data.test/", "Authorization"),
                         f"Bearer {self.provider.access}")

    def test_cap_18_a_login_on_the_host_reaches_the_guest_as_a_file_of_sentinels(self):
        self.addCleanup(self.kb.run, "secret", "rm", "cloud", "-f")
        self.provider.life = 3600
        query = log_in(self.kb, "cloud", "--authorize-url", "https://id.test/given",
                       "--token-url", "https://id.test/token")
        self.assertEqual(query["at"], "https://id.test/given")
        query = log_in(self.kb, "cloud")
        self.assertEqual(query["at"], "https://id.test/found")
        digest = hashlib.sha256(self.provider.forms[-1]["code_verifier"].encode()).digest()
        self.assertEqual(query["code_challenge"],
                         base64.urlsafe_b64encode(digest).decode().rstrip("="))
        self.kb.ok("stop", "box")
        self.assertEqual(tomllib.loads(self.box.out("cat ~/.cloud/login.toml")),
                         {"login": {"token": "stand-in-access", "scopes": ["read", "write"]}})
        self.assertEqual(self.sent("https://data.test/", "Authorization"),
                         f"Bearer {self.provider.access}")
        reply = self.token_request("grant_type=refresh_token&refresh_token=stand-in-refresh")
        self.assertEqual(reply.get("access_token"), "stand-in-access", reply)
