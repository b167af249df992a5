"""Every command in the README and docs/ runs as printed. manual.py reads and types them."""

import concurrent.futures
import http.client
import json
import re
import shutil
import subprocess
import unittest
import urllib.parse
from pathlib import Path

import harness
import images
import manual
import registry
import sigstore
from conformance import capability, mixin

BUILD = harness.BINARY.parent

# Commands that this suite cannot run, by how they start, and the text of a script that does.
ELSEWHERE = {
    "scripts/test ": ("scripts/check-release", "scripts/test "),
    "sudo apt-get build-dep .": ("scripts/check-release", "build-dep --no-install-recommends ."),
    "dpkg-buildpackage": ("scripts/check-release", "dpkg-buildpackage -b --no-sign"),
    "sudo apt-get install ../kitbox_": ("scripts/check-release", "$install /tmp/kitbox_*.deb"),
    "autoreconf -i && ": ("scripts/check-release", "autoreconf -i && mkdir -p build && cd build"),
    "kitbox secret set openai --oauth": ("tests/system/test_sbx.py", '"openai", "--oauth"'),
}
NOT_RUN = {"bench/run": "benchmarks take long, and need an idle machine"}


def is_exempt(command):
    return command.text.startswith((*ELSEWHERE, *NOT_RUN))


def allow(*hosts):
    return capability("network-policy@1", {"runtime": {"allow": hosts}})


def credential(service, variable, domain):
    return capability("credential@1", {"service": service, "phase": "runtime", "apiKey": {
        "name": variable, "proxyManaged": True,
        "inject": [{"domain": domain, "header": "Authorization", "format": "Bearer %s"}]}})


class Stage:
    """What some pages take for granted. Their commands run on it, one page after another."""

    pages = ()
    failing = ()  # how the commands start that are shown to fail
    replies = {}  # besides manual.REPLIES

    def __init__(self, kb):
        self.kb = kb
        self.hub = None
        self.output = ""
        self.stand_ins = {}  # for what a page prints that must differ here
        kb.env["KITBOX_CACHE"] = str(Path(kb.json("setup")["shell"]).parents[2])
        kb.env["KITBOX_MIRROR"] = "none"  # scripts/test has made the images
        (kb.root / "user").mkdir()
        (kb.root / "bin").mkdir()
        (kb.root / "bin/kitbox").symlink_to(harness.BINARY)
        kb.env.update(HOME=str(kb.root / "user"), PATH=f"{kb.root}/bin:{kb.env['PATH']}")
        shutil.copytree(harness.SOURCE / "examples", kb.work / "examples")

    def prepare(self):
        """Runs before the first command."""

    def before(self, text):
        """Runs before each command."""

    def check(self, test):
        """Asserts what the pages say has happened."""

    def run(self, reference, test):
        self.prepare()
        shell = manual.Shell(self.kb)
        for page in self.pages:
            for command in manual.read(manual.PAGES[page].read_text()):
                if reference.is_runnable(command) and not is_exempt(command):
                    self.type(shell, command, page, test)
        test.assertEqual(shell.close(), 0)
        self.check(test)

    def type(self, shell, command, page, test):
        self.before(command.text)
        for printed, actual in self.stand_ins.items():
            command.text = command.text.replace(printed, actual)
            command.shown = [line.replace(printed, actual) for line in command.shown]
        code, output = shell.run(command.text, self.replies)
        self.output += output
        story = f"in {page}:\n$ {command.text}\n{output[-3000:]}"
        test.assertEqual(code, int(command.text.startswith(self.failing)), story)
        test.assertIsNone(command.missing_from(output), story)

    def block(self, language, page=None):
        """The first such block of the page."""
        blocks = re.findall(manual.FENCE, manual.PAGES[page or self.pages[0]].read_text(), re.M)
        return next(body for name, body in blocks if name == language)

    def as_checkout(self):
        """The working directory stands for a clone that has been built."""
        if not (BUILD / "Makefile").exists():
            raise unittest.SkipTest("KITBOX is not in a build directory")
        (self.kb.root / "bin/kitbox").unlink()
        (self.kb.work / "scripts").symlink_to(harness.SOURCE / "scripts")
        (self.kb.work / "build").symlink_to(BUILD)
        self.kb.env["KITBOX_BUILD"] = str(BUILD)

    def serve_registry(self, *hosts):
        """One registry, as Docker Hub and as each of `hosts`."""
        self.hub = registry.Registry(self.kb)

        def forward(request):
            status, headers, body = self.hub.request(
                request.method, request.path, request.body,
                {name: ", ".join(request.headers.get_all(name)) for name in request.headers}
                | {"X-Forwarded-Proto": "https"})
            return status, {name: value for name, value in headers.items()
                            if name != "Transfer-Encoding"}, body
        self.kb.origin(*hosts, respond=forward)
        for host in hosts:
            self.kb.allow_source(f"{host}/")

    def put_image(self, name, files=None):
        self.hub.put_image(name, [registry.layer(images.busybox() | (files or {}))],
                           {"Env": ["PATH=/bin"], "Cmd": ["sh"]})


class Images(Stage):
    pages = ("images.md",)

    def prepare(self):
        kb = self.kb
        images.own_cache(kb)
        self.serve_registry("ghcr.io", "reg.example.com")
        for name in ("library/python:3.13-alpine", "acme/dev:4", "acme/private:3"):
            self.put_image(name)
        mixin(kb, "tool", args={"release": {"default": "1.0", "buildArg": "TOOL_RELEASE"}})
        kb.write("tool/tool.dockerfile", "FROM scratch\nCOPY tool.yaml /opt/tool/\n")
        kb.env["TOKEN"] = "made-up-token"

    def before(self, text):
        if text.startswith("kitbox stop"):
            self.kb.create("dev", "--template", "acme/dev:4")
        if text.startswith("kitbox template load"):
            images.tool(self.kb, "skopeo", "copy", "--src-tls-verify=false",
                        f"docker://{self.hub.name('acme/dev:4')}",
                        "docker-archive:other.tar:other:1")


class Mixins(Stage):
    pages = ("mixins.md", "docker.md")

    def prepare(self):
        self.serve_registry("registry.example.com")
        self.put_image("tools:1", {"bin/make": (b'#!/bin/sh\necho "made $1"\n', 0o755)})

    def check(self, test):
        test.assertIn("made test", self.output)


class Authoring(Stage):
    pages = ("authoring.md",)

    def prepare(self):
        self.kb.kit("shop", """
            schemaVersion: "3"
            kind: mixin
            args:
              level: {default: basic, enum: [basic, gold], env: SHOP_LEVEL}
            capabilities:
              - type: com.docker.sandbox/network-policy@1
                config:
                  runtime: {allow: ["api.staging.example.com:443"]}
              - type: com.docker.sandbox/lifecycle@1
                config:
                  install:
                    - command: ln -s /bin/echo /usr/bin/make && ln -s /bin/echo /usr/bin/npm
                  startup:
                    - command: curl -s https://www.example.com || true
            """)
        self.kb.write("shoprc", "colour = green\n")
        self.kb.origin("www.example.com")
        self.kb.ok("secret", "set", "shop", stdin="made-up-key")
        self.kb.ok("secret", "bind", "shop", "api.example.com", "git.example.com")

    def check(self, test):
        test.assertIn("www.example.com", (self.kb.work / "shop/shop.yaml").read_text())
        test.assertIn('failures="0"', (self.kb.work / "results.xml").read_text())


class Tutorial(Stage):
    pages = ("tutorial.md",)

    def prepare(self):
        self.as_checkout()
        self.origin = self.kb.origin("example.com", "example.org")

    def before(self, text):
        """Presses the keys of the page's table."""
        if text.startswith("kitbox rm"):
            terminal = self.kb.terminal(f"--chdir={self.kb.env['HOME']}/kitbox-tutorial",
                                        harness.BINARY, program="env")
            for keys, awaited in (("", "demo"), ("t", "agent@"),
                                  ("curl https://example.com\r", "✗ blocked"),
                                  ("exit\r", "┌ Sandboxes"), ("3", "example.com:443"),
                                  ("\r", "┌ Why"), ("\x1b", "a allow"), ("a", "✓"),
                                  ("2", "./hello"), ("/hello\r\r", "New sandbox")):
                terminal.type(keys)
                terminal.wait_for(awaited)
            terminal.close()
            self.kb.ok("policy", "check", "network", "example.com", "--sandbox", "demo")

    def check(self, test):
        test.assertEqual(self.origin.requests[-1].headers["Authorization"], "Bearer made-up-key")
        test.assertEqual(self.kb.names(), [])


class Readme(Stage):
    pages = ("README.md", "setup.md", "kits.md")

    def prepare(self):
        self.as_checkout()

    def check(self, test):
        test.assertIn("Blocked by network policy", self.output)


class CommandLine(Stage):
    pages = ("cli.md", "from-sbx.md", "ssh.md")

    def prepare(self):
        mixin(self.kb, "my-kit", allow("api.example.com"), args={"team": {"env": "TEAM"}})
        self.kb.origin("api.example.com")
        self.stand_ins["kitbox completion fish | source"] = (
            "fish -c 'kitbox completion fish | source'")
        self.kb.env["PATH"] = f"{self.kb.env['HOME']}/.local/bin:{self.kb.env['PATH']}"

    def check(self, test):
        test.assertIn("hello from api.example.com", self.output)
        test.assertIn("v0.54.1", self.output)


class Sandboxes(Stage):
    pages = ("sandboxes.md", "policy.md", "secrets.md", "gateway.md", "settings.md", "sources.md")

    def prepare(self):
        self.kb.write("data/file", "copied")
        kit = mixin(self.kb, "billing", allow("login.example.com"), capability("credential@1", {
            "service": "billing", "phase": "runtime", "oauth": {
                "tokenEndpoint": {"host": "login.example.com", "path": "/token"},
                "sentinels": {"accessToken": "stand-in", "refreshToken": "stand-in-too"}}},
            optional=True))
        self.kb.ok("secret", "bind", "billing", "login.example.com")
        self.box = self.kb.create("box", "--kit", kit)
        self.box.out("sudo mkdir /var/log/app && echo logged | sudo tee /var/log/app/today")
        self.kb.origin("cdn.example.com")
        self.stand_ins["in the keyring"] = "in …"
        self.replies = {r"https://login\.\S+\s": self.log_in}

    def before(self, text):
        if text.startswith("kitbox policy approval ls"):
            self.kb.start("exec", "box", "--", "curl", "https://cdn.example.com")
            [number] = harness.wait_for(lambda: re.findall(
                r"(\w+) +box +Allow cdn", self.kb.ok("policy", "approval", "ls")),
                lambda: f"a question; the log has {self.box.events()}")
            self.stand_ins |= {"3f9c01aa": number, "respond 3f9c": f"respond {number[:4]}",
                               "24 s": "… s"}
        if "--oauth" in text:
            self.kb.origin("login.example.com", respond=lambda request: json.dumps({
                "authorization_endpoint": "https://login.example.com/authorize",
                "access_token": "made-up-token", "token_type": "Bearer"}))

    def log_in(self, address):
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(address.strip()).query))
        back = urllib.parse.urlsplit(query["redirect_uri"])
        browser = http.client.HTTPConnection(back.hostname, back.port)
        browser.request("GET", f"{back.path}?code=good&state={query['state']}")
        browser.getresponse()
        browser.close()
        return ""

    def check(self, test):
        test.assertEqual(self.box.out("cat ~/data/file"), "copied")
        test.assertEqual((self.kb.work / "logs/today").read_text(), "logged\n")


class Workspaces(Stage):
    pages = ("workspaces.md",)

    def prepare(self):
        self.kb.write(f"{self.kb.env['HOME']}/.gitconfig",
                      "[user]\nname = Test\nemail = test@kits.test\n")
        subprocess.run("git init -qb main && git add . && git commit -qm Start", shell=True,
                       check=True, cwd=self.kb.work, env=self.kb.env)

    def before(self, text):
        if text.startswith("git fetch"):
            harness.Sandbox(self.kb, "try").out("touch work && git add . && git commit -m Work")

    def check(self, test):
        test.assertTrue((self.kb.work / "work").exists())


class Environments(Stage):
    pages = ("environments.md",)

    def prepare(self):
        self.kb.write("sbxenv.yaml", self.block("yaml"))

    def check(self, test):
        test.assertRegex(self.output, r"(?m)^test$")
        test.assertEqual(self.kb.names(), [])


class Ci(Stage):
    pages = ("ci.md",)

    def prepare(self):
        kb = self.kb
        self.origin = kb.origin("api.shop.example")
        hub = registry.Registry(kb)
        kit = mixin(kb, "billing-kit", allow("api.shop.example:443"),
                    credential("billing", "BILLING_KEY", "api.shop.example"),
                    args={"team": {"required": True, "env": "TEAM"}})
        kb.ok("kit", "push", kit, hub.name("acme/billing-kit:1"))
        kb.write("check.sh", '#!/bin/sh\necho "$TEAM $BILLING_KEY"\n'
                 "curl -s https://api.shop.example\n", 0o755)
        kb.write(kb.env["REGISTRY_AUTH_FILE"], "{}")  # podman refuses one that is missing
        # The job has a home of its own, so the stand-in servers reach it as variables.
        kb.env.update(BILLING_KEY="made-up-key", TMPDIR=str(kb.root),
                      KITBOX_REGISTRY_MIRROR=hub.host, KITBOX_NETWORK_HOSTS=json.dumps(kb.routes),
                      KITBOX_TLS_EXTRA_CA_FILE=str(kb.authority.certificate))

    def check(self, test):
        test.assertIn("payments proxy-managed\nhello from api.shop.example", self.output)
        test.assertRegex(self.output, r"Backend +container")
        test.assertEqual(self.origin.requests[-1].headers["Authorization"], "Bearer made-up-key")


class Container(Stage):
    pages = ("container.md",)

    def check(self, test):
        test.assertEqual(self.kb.json("inspect", "ci")["backend"], "container")


class KitTools(Stage):
    pages = ("kit-tools.md",)
    failing = ("kitbox kit validate",)

    def before(self, text):
        key = "descripton" if text.startswith(self.failing) else "description"
        self.kb.kit("api", f"""
            # syntax=docker/sandbox-kit:3
            schemaVersion: "3"
            kind: mixin
            {key}: Opens the API
            args:
              stage: {{default: staging, enum: [staging, production]}}
            capabilities:
              - type: com.docker.sandbox/network-policy@1
                config:
                  runtime:
                    allow:
                      - api.${{{{ kit.args.stage }}}}.example.com:443
            """)


class Publishing(Stage):
    pages = ("publishing.md",)

    def prepare(self):
        if not shutil.which("cosign"):
            raise unittest.SkipTest("cosign is not installed")
        self.serve_registry("reg.example.com")
        mixin(self.kb, "lint")

    def before(self, text):
        """A private authority has signed the kit. It has no transparency log."""
        if "--certificate-identity" in text:
            authority = sigstore.Sigstore(self.kb.root / "sigstore")
            self.kb.set("kit.trustedRoot", authority.root)
            self.kb.set("kit.ignoreTransparencyLog", True)
            listing = self.kb.ok("kit", "sign", "--listing", "./lint", stdin=b"")
            self.kb.write("lint/kitbox.sig.bundle", authority.bundle(listing, "ann@example.com"))
            self.stand_ins["https://accounts.google.com"] = sigstore.ISSUER


class Contributing(Stage):
    pages = ("contributing.md",)

    def prepare(self):
        """The commands change po/, so they get a copy."""
        self.as_checkout()
        (self.kb.work / "scripts").unlink()
        for name in ("scripts", "po", "src"):
            shutil.copytree(harness.SOURCE / name, self.kb.work / name)
        (self.kb.work / "scripts/run").unlink()
        (self.kb.work / "scripts/run").symlink_to(harness.SOURCE / "scripts/run")
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.kb.root / "de_DE.UTF-8"],
                       check=True)
        self.kb.env["LOCPATH"] = str(self.kb.root)

    def before(self, text):
        """Stands in for the translator. Whether po/ itself is complete is test_translation's."""
        if text.startswith("scripts/translations check"):
            subprocess.run("msgattrib --clear-fuzzy --empty po/de.po | msgen - -o po/de.po",
                           shell=True, check=True, cwd=self.kb.work, env=self.kb.env)


STAGES = {stage.__name__.lower(): stage for stage in Stage.__subclasses__()}


class Pages(harness.SharedCase):
    """Has a test for each Stage. Those that were asked for run side by side."""

    wanted = []

    def __init__(self, name):
        super().__init__(name)
        self.wanted.append(name.removeprefix("test_"))

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reference = manual.Reference(cls.kb)
        pool = concurrent.futures.ThreadPoolExecutor(3)
        cls.addClassCleanup(pool.shutdown, cancel_futures=True)
        cls.runs = {name: pool.submit(cls.perform, stage) for name, stage in STAGES.items()
                    if name in cls.wanted}

    @classmethod
    def perform(cls, stage):
        kb = harness.Kitbox()
        try:
            stage(kb).run(cls.reference, unittest.TestCase())
        finally:
            kb.close()


for name in STAGES:
    setattr(Pages, f"test_{name}", lambda self, name=name: self.runs[name].result())


class Coverage(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.reference = manual.Reference(cls.kb)
        cls.commands = [(page, command) for page, path in manual.PAGES.items()
                        for command in manual.read(path.read_text())]

    def test_every_command_is_on_a_stage(self):
        staged = {page for stage in STAGES.values() for page in stage.pages}
        self.assertEqual([f"{page}: {command.text}" for page, command in self.commands
                          if page not in staged and self.reference.is_runnable(command)
                          and not is_exempt(command)], [], "add the page to a Stage")

    def test_commands_in_sentences_have_real_names_and_flags(self):
        self.assertEqual([f"{page}: {command.text}" for page, command in self.commands
                          if command.inline and self.reference.unknown(command)], [])
        for text in ("kitbox lss", "kitbox policy lg", "kitbox exec -iz NAME bash",
                     "kitbox policy log NAME [--folow]"):
            self.assertTrue(self.reference.unknown(manual.Command(text)), text)
        self.assertEqual(self.reference.unknown(manual.Command("kitbox exec -it NAME bash")), [])

    def test_the_exceptions_are_in_use_and_run_where_they_say(self):
        for start in (*ELSEWHERE, *NOT_RUN):
            self.assertTrue(any(command.text.startswith(start) for _, command in self.commands),
                            start)
        for script, text in ELSEWHERE.values():
            self.assertIn(text, (harness.SOURCE / script).read_text())

    def test_links_lead_somewhere_and_the_readme_lists_every_page(self):
        listed = {manual.PAGES["README.md"]}
        for page, path in manual.PAGES.items():
            prose = re.sub(f"{manual.FENCE}|`[^`]*`", "", path.read_text(), flags=re.M)
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page, file=file, anchor=anchor):
                    target = (path.parent / file).resolve() if file else path
                    headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
                    self.assertIn(anchor, ["", *(re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                                 for heading in headings)])
                    listed |= {target} if page == "README.md" else set()
        self.assertEqual(set(manual.PAGES.values()) - listed, set())
