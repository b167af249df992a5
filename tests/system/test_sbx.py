"""What scripts and SDKs that were written for sbx send, and read back."""

import http.client
import json
import os
import re
import socket
import subprocess
import urllib.parse

import githost
import harness
import registry
import samples
import servers

AGENT = """
    schemaVersion: "2"
    kind: sandbox
    name: codex
    extends: shell
    sandbox: {entrypoint: [/home/agent/bin/agent]}
    """
AGENT_PROGRAM = """
    #!/bin/sh
    echo "agent got: $*"
    if [ -f ~/.codex/auth.json ]; then stat -c '%U %a' ~/.codex/auth.json; cat ~/.codex/*; fi
    """

BROKER = """
import asyncio, sys, websockets
async def echo(socket):
    await socket.send(socket.request_headers["X-Token"])
    async for message in socket:
        await socket.send(message)
async def main(port):
    async with websockets.serve(echo, "127.0.0.1", int(port)):
        await asyncio.Future()
asyncio.run(main(sys.argv[1]))
"""

# Once through the proxy that the variables name, as the broker's client does, and once without.
BROKER_CLIENT = """
import asyncio, os, socket, sys, urllib.parse, websockets
target = "host.docker.internal:" + sys.argv[1]
def tunnel():
    proxy = urllib.parse.urlsplit(os.environ["HTTP_PROXY"])
    line = socket.create_connection((proxy.hostname, proxy.port))
    line.sendall(f"CONNECT {target} HTTP/1.1\\r\\nHost: {target}\\r\\n\\r\\n".encode())
    head = b""
    while not head.endswith(b"\\r\\n\\r\\n"):
        head += line.recv(1) or sys.exit("closed")
    return {"sock": line}
async def talk(way):
    async with websockets.connect(f"ws://{target}/", open_timeout=None, **way,
                                  extra_headers={"X-Token": os.environ["TOKEN"]}) as line:
        print(await line.recv())
        message = os.urandom(100000)
        await line.send(message)
        assert await line.recv() == message
asyncio.run(talk(tunnel()))
asyncio.run(talk({}))
"""


def write_agent(kb, directory):
    kb.write(f"{directory}/files/home/bin/agent", AGENT_PROGRAM, 0o755)
    return kb.write(f"{directory}/spec.yaml", AGENT).parent


class Case(harness.Case):
    """`sbx` is on the PATH, as a link."""

    def setUp(self):
        super().setUp()
        programs = self.kb.root / "bin"
        programs.mkdir()
        for name in ("sbx", "kitbox"):
            (programs / name).symlink_to(harness.BINARY)
        self.kb.env["PATH"] = f"{programs}:{self.kb.env['PATH']}"

    def call(self, *argv, stdin="", env=None, code=0):
        result = subprocess.run(list(map(str, argv)), input=stdin, text=True, capture_output=True,
                                env=self.kb.env | (env or {}), cwd=self.kb.work,
                                start_new_session=True, timeout=harness.COMMAND_TIMEOUT)
        self.assertEqual(result.returncode, code, harness.describe(result))
        return result

    def sbx(self, *args, **options):
        return self.call("sbx", *args, **options).stdout


class Link(Case):
    def test_the_version_is_sbxs_and_then_ours(self):
        text = self.sbx("version")
        self.assertEqual(re.search(r"\d+\.\d+\.\d+", text)[0], "0.54.1")
        self.assertIn(self.kb.ok("version").strip(), text)

    def test_versions_match_and_errors_have_sbxs_prefix(self):
        version = json.loads(self.sbx("version", "--json"))
        self.assertEqual(version["client"]["version"], version["server"]["version"])
        self.assertEqual(self.call("sbx", "stop", "no", code=1).stderr,
                         "ERROR: sandbox 'no' not found\n")
        checks = json.loads(self.sbx("diagnose", "-o", "json"))["checks"]
        self.assertLessEqual({("Version match", "pass"), ("Authentication", "pass")},
                             {(check["name"], check["status"]) for check in checks})
        self.assertIn("- **Settings** (pass)", self.sbx("diagnose", "--format", "github-issue"))

    def test_the_opening_of_a_ci_script(self):
        self.call("bash", "-eo", "pipefail", "-c", """
            sbx daemon start -d --policy balanced
            sbx daemon status | grep -x 'Status: running'
            head -c 200000 /dev/zero | sbx login --username me --password-stdin
            sbx -D --no-input settings set telemetry.disabled true
            sbx settings set feature.ssh true && sbx daemon restart
            sbx daemon log-level set all debug
            sbx kit builder status; sbx kit builder rm -f; sbx policy profile ls
            sbx policy log --type network; sbx daemon stop; sbx logout""")
        self.assertEqual(self.sbx("settings", "get", "policy.preset"), "balanced\n")
        self.assertEqual(self.sbx("settings", "get", "feature.ssh"), "true\n")
        self.assertEqual(self.kb.json("mcp", "ls"), [])
        self.assertEqual(self.kb.json("daemon", "status")["status"], "running")

    def test_what_is_left_out_says_so_in_one_line(self):
        for line in ("--cloud ls", "attach x", "move x --to cloud", "ttl x", "mcp add x --url y",
                     "run claude --model m", "create shell --static-mcp a",
                     "create shell --profile p", "exec -d x id", "exec --privileged x id",
                     "kit builder history trace", "diagnose --upload"):
            with self.subTest(line):
                result = self.call("sbx", *line.split(), code=1)
                self.assertEqual(result.stdout, "")
                self.assertRegex(result.stderr, r"\AERROR: (?!unknown).+\n\Z")

    def test_old_spellings_warn_and_tables_are_sbxs(self):
        for line in ("set -g openai", "rm -g openai -f", "set-custom -g --host a.test --env A"):
            result = self.call("sbx", "secret", *line.split(), stdin="z!")
            self.assertIn("old spelling", result.stderr)
        self.assertEqual(self.call("sbx", "secret", "ls", "-g").stderr, "")
        self.sbx("policy", "allow", "network", "a.test")
        self.assertRegex(self.sbx("policy", "ls"), r"\APOLICY +SOURCE +APPLIES TO +SUMMARY\n"
                         r"local-policy +local +all +allow a\.test\n\Z")
        self.assertEqual(self.sbx("exec", "--version"), self.sbx("version"))

    def test_an_app_has_its_own_state(self):
        self.sbx("--app-name", "one", "policy", "allow", "network", "a.test")
        self.assertIn("a.test", self.sbx("policy", "ls", "--app-name=one"))
        self.assertNotIn("a.test", self.sbx("policy", "ls") +
                         self.sbx("--app-name", "two", "policy", "ls"))
        self.assertIn("--app-name takes", self.kb.fails("--app-name", "../x", "ls"))

    def test_more_cpus_than_the_host_has_are_lowered(self):
        words = ("create", "shell", "--cpus", "9999", "--dry-run", "--json")
        self.assertEqual(json.loads(self.sbx(*words))["cpus"], len(os.sched_getaffinity(0)))
        self.assertIn("cannot have 9999 CPUs", self.kb.fails(*words))


class Commands(harness.Case):
    def test_yaml(self):
        self.kb.set("kit.allowedSources", ["true", "a.test/"])
        self.assertIn('\nvalue:\n  - "true"\n  - a.test/\ntype: json\n',
                      self.kb.ok("settings", "get", "kit.allowedSources", "--format", "yaml"))
        self.assertEqual(self.kb.ok("ls", "--format=yaml"), "[]\n")
        self.assertIn("must be table or json or yaml", self.kb.fails("ls", "--format", "xml"))

    def test_every_setting_has_a_variable_and_sbxs_are_honoured(self):
        for row in self.kb.json("settings", "ls", "--all"):
            self.assertRegex(row["env_var"], "^KITBOX_")
        for name, key, text, value in (
                ("KIT_ALLOWED_SOURCES", "kit.allowedSources", '["*"]', ["*"]),
                ("KIT_ALLOW_LOCAL", "kit.allowLocalKits", "0", False),
                ("KIT_REQUIRE_SIGNATURE", "kit.requireSignature", "TRUE", True),
                ("KIT_TRUSTED_SIGNERS", "kit.trustedSigners", "[]", []),
                ("KIT_IGNORE_TLOG", "kit.ignoreTransparencyLog", "true", True),
                ("PROXY", "proxy.sandbox", "direct", "direct"),
                ("NO_PROXY", "no_proxy.sandbox", "a.test", "a.test"),
                ("ROOT_SIZE", "sandbox.disk.root", "10g", "10g"),
                ("DOCKER_SIZE", "sandbox.disk.dockerVolume", "10g", "10g")):
            row = self.kb.json("settings", "get", key, env={f"DOCKER_SANDBOXES_{name}": text})
            self.assertEqual((row["value"], row["source"]), (value, "envvar"))

        kit = self.kb.kit("k", samples.V3)
        theirs = {"DOCKER_SANDBOXES_KIT_ALLOW_LOCAL": "false"}
        self.assertIn("export DOCKER_SANDBOXES_KIT_ALLOW_LOCAL=true",
                      self.kb.fails("kit", "inspect", kit, env=theirs))
        self.kb.ok("kit", "inspect", kit, env=theirs | {"KITBOX_KIT_ALLOW_LOCAL": "true"})
        self.assertIn("DOCKER_SANDBOXES_ROOT_SIZE: ", self.kb.fails(
            "create", "shell", env={"DOCKER_SANDBOXES_ROOT_SIZE": "10"}))
        types = {row["key"]: row["type"] for row in self.kb.json("settings", "ls", "--all")}
        self.assertEqual((types["git.identity"], types["daemon.log.maxSizeMB"]), ("bool", "int"))

    def test_a_setting_with_no_effect_says_why(self):
        self.assertEqual(self.kb.run("settings", "set", "feature.udp-egress", "1").stderr,
                         "warning: feature.udp-egress has no effect here: "
                         "only TCP can leave a sandbox\n")
        row = self.kb.json("settings", "get", "browser.enabled",
                           env={"KITBOX_BROWSER_ENABLED": "1"})
        self.assertIs(row["value"], True)

    def test_secret_set_asks_for_the_service(self):
        self.assertIn("name a service", self.kb.fails("secret", "set"))
        terminal = self.kb.terminal("secret", "set")
        number = re.search(r"(\d+)\) openai", terminal.wait_for("Service (a number"))[1]
        for text, then in ((number, "Secret for openai"), ("made-up", "Stored openai")):
            terminal.type(text)
            terminal.press("Enter")
            terminal.wait_for(then)

    def test_the_ssh_agent_can_be_ruled_out(self):
        agent = socket.create_server(str(self.kb.root / "agent"), family=socket.AF_UNIX)
        self.addCleanup(agent.close)
        self.kb.env["SSH_AUTH_SOCK"] = agent.getsockname()
        self.kb.ok("create", "shell", "--ssh-agent", "--dry-run")
        self.kb.set("ssh.agentForwardingEnabled", False)
        self.assertIn("agentForwardingEnabled",
                      self.kb.fails("create", "shell", "--ssh-agent", "--dry-run"))

    def test_fetches_take_their_own_proxy_and_not_the_sandboxes(self):
        proxies = {"DOCKER_SANDBOXES_PROXY": harness.Origin(),
                   "KITBOX_PROXY_DAEMON": harness.Origin()}
        for name, proxy in proxies.items():
            self.addCleanup(proxy.close)
            self.kb.env[name] = f"http://127.0.0.1:{proxy.port}"
        self.kb.allow_source("kits.test")
        self.kb.fails("kit", "inspect", "kits.test/a:1")
        self.assertEqual([proxy.connections > 0 for proxy in proxies.values()], [False, True])

    def test_rules_are_inspected_filtered_and_reset(self):
        kb = self.kb
        kb.ok("policy", "init", "allow-all")
        added = kb.ok("policy", "allow", "network", "a.test", "--protocol", "tcp,udp").split()[-1]
        [rule] = kb.json("policy", "inspect", added)["rules"]
        self.assertEqual(rule["resources"], ["a.test"])
        self.assertIn("no rule or policy", kb.fails("policy", "inspect", "b.test"))
        for words in (("--protocol", "udp"), ("--type", "filesystem")):
            self.assertEqual(kb.json("policy", "ls", *words)["rules"], [])
        check = kb.run("policy", "check", "network", "a.test:53", "--protocol", "udp")
        self.assertEqual((check.returncode, check.stdout.splitlines()[0]), (1, "Denied: a.test:53"))

        self.assertIn("--force", kb.fails("policy", "reset"))
        kb.ok("policy", "reset", "-f")
        self.assertEqual(kb.json("policy", "ls")["rules"], [])

    def test_a_registry_login_serves_pulls_and_pushes(self):
        kb = self.kb
        kb.env["KITBOX_CACHE"] = str(kb.root / "cache")
        private = registry.Registry(kb, secure=True)
        push = ("kit", "push", samples.write_notes(kb, "notes"), private.name("notes:1"))
        kb.fails(*push)
        kb.ok("secret", "set", "--registry", private.host, "--username", registry.USER,
              "--password-stdin", stdin=f"{registry.PASSWORD}\n")
        kb.ok(*push)
        kb.fails("kit", "validate", "--offline", private.name("notes:2"))
        kb.ok("kit", "validate", private.name("notes:1"))
        self.assertRegex(kb.ok("secret", "ls"), rf"\(global\) +registry +{private.host} ")
        self.assertIn("Deleted", kb.ok("secret", "rm", "--registry", private.host, "-f"))
        kb.fails(*push)
        private.stop()
        self.assertEqual(kb.run("kit", "validate", "--offline", private.name("notes:1")).stderr, "")

    def test_the_openai_login_needs_no_client_id(self):
        provider = self.kb.origin("auth.openai.com", respond=lambda _: '{"access_token": "a-b-c"}')
        back = f"localhost:{harness.free_port()}"
        process = self.kb.start("secret", "set", "-g", "openai", "--oauth",
                                "--redirect-url", f"http://{back}/auth/callback")
        address = next(line for line in process.stderr if line.startswith("https://")).strip()
        query = dict(urllib.parse.parse_qsl(address.partition("?")[2]))
        browser = http.client.HTTPConnection(back)
        self.addCleanup(browser.close)
        browser.request("GET", f"/auth/callback?code=good&state={query['state']}")
        self.assertEqual(process.wait(), 0, process.stderr.read())
        self.assertIn(f"client_id={query['client_id']}".encode(), provider.requests[-1].body)
        self.assertIn("oauth", self.kb.ok("secret", "ls", "-g", "--service", "openai"))


class Skills(samples.Case):
    def stored(self, name):
        return (self.kb.home / "skills" / name).read_text()

    def test_import_takes_the_first_of_each_name_and_replaces_only_when_told(self):
        kb = self.kb
        kb.env["HOME"] = str(kb.work)
        kb.write(".agents/skills/pdf/SKILL.md", "first")
        kb.write(".claude/skills/pdf/SKILL.md", "second")
        kb.write(".claude/skills/junk/notes.md", "no skill")
        self.assertIn("Would import pdf", kb.ok("skills", "import", "--dry-run"))
        self.assertEqual(kb.json("skills", "ls"), [])
        kb.ok("skills", "import")
        self.assertEqual((kb.ok("skills", "ls", "-q"), self.stored("pdf/SKILL.md")),
                         ("pdf\n", "first"))

        (kb.home / "skills/pdf/SKILL.md").write_text("edited")
        self.assertIn("--force", kb.fails("skills", "import"))
        self.assertEqual(self.stored("pdf/SKILL.md"), "edited")
        kb.ok("skills", "import", "-f")
        self.assertEqual(self.stored("pdf/SKILL.md"), "first")

        (kb.home / "skills/link").symlink_to(kb.work / ".agents")
        self.assertIn("no skill", kb.fails("skills", "rm", "-f", ".."))
        kb.ok("skills", "rm", "-f", "pdf", "link")
        self.assertEqual(kb.json("skills", "ls"), [])
        self.assertTrue((kb.work / ".agents/skills/pdf/SKILL.md").exists())

    def test_add_and_update_from_git(self):
        kb, host = self.kb, githost.GitHost(self.kb)
        for name in ("pdf", "csv"):
            kb.write(host.work / "skills" / name / "SKILL.md", "one")
        host.commit()
        url = host.https.removeprefix("git+")
        self.assertIn('no skill "doc"', kb.fails("skills", "add", url, "--skill", "pdf,doc"))
        kb.ok("skills", "add", url, "-s", "pdf")
        self.assertEqual(kb.json("skills", "ls"), [{"name": "pdf", "source": host.https}])
        kb.write(host.work / "skills/pdf/SKILL.md", "two")
        host.commit()
        kb.ok("skills", "update")
        self.assertEqual(self.stored("pdf/SKILL.md"), "two")


class Clients(Case):
    def listed(self):
        """Name, agent and workspace, read from the table as the SDK reads them."""
        rows = [line.split() for line in self.sbx("ls").splitlines()[1:]]
        return [(row[0], row[1], row[-1]) for row in rows if len(row) >= 4]

    def test_the_python_sdks_calls_from_an_empty_home(self):
        kb, work = self.kb, str(self.kb.work)
        agent = write_agent(kb, kb.root / "agent")
        kb.env["KITBOX_KIT_SHORTCUTS"] = json.dumps({"codex": str(agent)})
        auth = kb.write(kb.root / "auth/auth.json", '{"auth_mode": "chatgpt"}\n', 0o600)
        self.call("sh", "-ec", "git init -q; git -c user.name=T -c user.email=t@a.test "
                  "commit -q --allow-empty -m Start")
        self.assertFalse(kb.home.exists())

        checks = json.loads(self.sbx("diagnose", "-o", "json"))["checks"]
        self.assertLessEqual({check["status"] for check in checks}, {"pass", "warn", "skip"})
        listing = ("secret", "ls", "-g", "--service", "openai")
        self.assertIn("no secrets found", self.sbx(*listing).lower())
        self.sbx("secret", "set", "-g", "openai", stdin="made-up-key")
        self.assertNotIn("no secrets found", self.sbx(*listing).lower())
        port = harness.free_port()
        for _ in range(2):
            self.sbx("policy", "allow", "network",
                     f"host.docker.internal:{port},localhost:{port},api.openai.com:443")
        self.assertEqual(self.listed(), [])

        self.sbx("create", "--quiet", "--name", "fix", "--branch", "agent/fix", "codex", work)
        self.assertEqual(self.listed(), [("fix", "codex", work)])
        path = "/home/agent/.codex/auth.json"
        self.sbx("exec", "fix", "mkdir", "-p", "/home/agent/.codex")
        self.sbx("cp", auth, f"fix:{path}")
        self.sbx("exec", "-u", "root", "fix", "sh", "-lc",
                 f"chown agent:agent {path} && chmod 600 {path}")
        self.assertEqual(self.sbx("run", "fix", "--", "exec", "fix the tests"),
                         f"agent got: exec fix the tests\nagent 600\n{auth.read_text()}")
        self.sbx("rm", "fix")

        self.assertEqual(self.sbx("run", "--no-remove", "shell", work, "--", "sh", "-lc",
                                  "echo done | tee result; exit 3", code=3), "done\n")
        self.assertEqual(self.listed(), [("shell-work", "shell", work)])
        self.assertEqual(self.sbx("run", "shell-work", "--", "sh", "-lc", "cat result"), "done\n")
        self.sbx("rm", "shell-work")
        self.assertEqual(self.listed(), [])

    def test_run_with_the_kit_in_this_directory(self):
        kb = self.kb
        samples.write_notes(kb, "notes")
        self.assertEqual(kb.ok("run", "--kit", ".", "shell", "--", "-c", "~/bin/note",
                               cwd=kb.work / "notes"), "noted\n")
        self.assertEqual(kb.ok("run", "--kit", ".", "codex", "--", "hello",
                               cwd=write_agent(kb, "agent")), "agent got: hello\n")
        self.assertEqual(kb.names(), ["codex-agent", "shell-notes"])

        kb.ok("secret", "set", "github", stdin="made-up-key")
        self.assertIn("--force", kb.fails("reset"))
        kb.ok("reset", "--force", "--preserve-secrets")
        self.assertEqual((kb.names(), len(kb.json("secret", "ls")["secrets"])), ([], 1))
        kb.ok("reset", "--force")
        self.assertEqual(kb.json("secret", "ls")["secrets"], [])

    def test_a_broker_on_the_hosts_loopback(self):
        port = harness.free_port()
        servers.start(self.kb, port, servers.PYTHON, "-c", BROKER, port)
        python = servers.lend_python(self.kb.work / "python")
        self.kb.write("client.py", BROKER_CLIENT)
        self.sbx("create", "--name", "my-sandbox", "shell", ".")
        check = ("policy", "check", "network", f"host.docker.internal:{port}")

        self.sbx(*check, code=1)
        self.assertIn(f"localhost:{port}", self.sbx("exec", "my-sandbox", "curl", "-s",
                                                    f"http://host.docker.internal:{port}/"))
        self.sbx("policy", "allow", "network", f"localhost:{port}")
        self.sbx(*check)
        self.assertEqual(self.sbx("exec", "-e", "TOKEN", "my-sandbox", "bash", "-lc",
                                  f"{python} client.py {port}", env={"TOKEN": "t0"}), "t0\nt0\n")

    def test_what_is_given_before_and_at_create(self):
        kb = self.kb
        origin = kb.origin("api.test", "bad.test")
        kb.ok("policy", "allow", "network", "api.test,bad.test")
        for name in ("box", "other"):
            self.sbx("secret", "set-custom", "--sandbox", name, "--host", "api.test",
                     "--env", f"KEY_{name}", stdin=f"made-up-{name}")
        kit = kb.kit("cache", """
            schemaVersion: "3"
            kind: mixin
            capabilities: [{type: com.docker.sandbox/host-mount@1, config: {path: /cache}}]
            """)
        kb.write("mine/file", "mine")
        kb.write("later/file", "later")
        self.assertIn("no kit declares", kb.fails("create", "shell", "--mount", "mine:/cache"))
        box = kb.create("box", "cache", "--kit", kit, "--mount", "mine:/cache", "-p", "80",
                        "--deny-network", "bad.test", env={"DOCKER_SANDBOXES_ROOT_SIZE": "1g"})

        self.assertEqual(box.out('cat /cache/file; curl -s -H "X-Key: $KEY_box$KEY_other" '
                                 "https://api.test"), "minehello from api.test")
        self.assertEqual(origin.requests[-1].headers["X-Key"], "made-up-box")
        self.assertIn("Blocked", box.out("curl -s https://bad.test"))
        log = json.loads(self.sbx("policy", "log", "--json"))
        self.assertEqual([row["rule"] for row in log["allowed"] + log["blocked"]], [
            "", 'denied: rule "bad.test" matched '
            "op(action=net:connect:tcp, resource=net:domain:bad.test:443)"])
        added = self.sbx("policy", "allow", "network", "box", "more.test")
        self.assertRegex(added, r"\A.*scope: sandbox:box.*\n\Z")
        self.assertIn(added.split()[-1], self.sbx("policy", "ls", "-q").split())
        self.assertEqual(self.sbx("secret", "ls", "-q", "--sandbox", "box"), "KEY_box\n")
        self.assertIn(int(box.out("df -m --output=size / | tail -1")), range(900, 1025))
        details = kb.json("inspect", "box")
        self.assertEqual(details["secrets"], [{"name": "KEY_box", "source": "sandbox"}])
        self.assertRegex(details["ports"][0], r"^127\.0\.0\.1:\d+->80/tcp4$")

        kb.ok("mount", "box", "later:/data:ro")
        self.assertEqual(box.out("touch /data/new 2>/dev/null || cat /data/file"), "later")
        self.assertIn("keeps the first", kb.fails("umount", "box", "cache"))
        kb.ok("daemon", "stop")
        kb.ok("umount", "box", "later:/data")
        [row] = kb.json("ls")
        self.assertEqual((row["status"], len(row["workspaces"])), ("stopped", 2))
        kb.ok("rm", "box")
        self.assertEqual([row["scope"] for row in kb.json("secret", "ls")["custom_secrets"]],
                         ["other"])
