"""Kits as tutorials print them, with packages from an apt repository on loopback."""

import hashlib
import os
import re
import subprocess
import urllib.parse
from pathlib import Path

import harness
import images
import registry

PACKAGES = {"jq": "jq", "ripgrep": "rg", "nodejs": "node", "npm": "npm"}

# A kit amid prose: its first key, and the lines that go on as YAML.
PRINTED = re.compile(r"^(?:kind: \w+|setup:)\n(?:(?: .*|[a-z]\w*:(?: \S+)?|)\n)*", re.MULTILINE)

OWN = """
This one says neither what it is nor what it is called.

setup:
  install:
    - command: "apt-get update && apt-get install -y ripgrep"
  startup:
    - command: ["indexer"]
      background: true
  files:
    - path: /home/agent/.indexer/root
      content: 'at ${WORKDIR}'
      onlyIfMissing: true
environment:
  variables:
    INDEX_DEPTH: deep
permissions:
  network:
    allow:
      - index.test
    deny:
      - usage.test
agentInstructions:
  content: |
    Search with rg.

And this one has an image of its own.

kind: sandbox
name: helper
sandbox:
  image: "team/helper:2"
  entrypoint: ["helper", "--quick"]
"""


def repository(kb):
    """The files of a flat repository, whose programs say where they came from."""
    files, index = {}, ""
    for name, program in PACKAGES.items():
        control = (f"Package: {name}\nVersion: 99\nArchitecture: all\n"
                   "Maintainer: Tests <tests@mail.test>\nDescription: A stand-in\n")
        kb.write(f"debs/{name}/DEBIAN/control", control).parent.chmod(0o755)
        kb.write(f"debs/{name}/usr/bin/{program}", "#!/bin/sh\necho from loopback\n", 0o755)
        subprocess.run(["dpkg-deb", "--root-owner-group", "--build", kb.work / "debs" / name],
                       check=True, capture_output=True)
        data = files[f"{name}.deb"] = (kb.work / f"debs/{name}.deb").read_bytes()
        index += (f"{control}Filename: {name}.deb\nSize: {len(data)}\n"
                  f"SHA256: {hashlib.sha256(data).hexdigest()}\n\n")
    return files | {"Packages": index.encode()}


class Printed(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.hub = registry.Registry(cls.kb)
        files = repository(cls.kb)

        # It stands in for the image's own mirror, which is all that `shell` allows.
        mirror = Path(cls.kb.json("setup")["shell"]).with_name("mirror").read_text()
        place = urllib.parse.urlsplit(mirror)
        cls.kb.origin(place.hostname, tls=place.scheme == "https", port=place.port,
                      respond=lambda request: files.get(Path(request.path).name, (404, {}, "")))
        cls.kb.write("local/spec.yaml", f"""
            kind: mixin
            name: local
            setup:
              install:
                - command: echo 'deb [trusted=yes] {mirror} ./' >/etc/apt/sources.list
            """)

    def run_all(self, prefix, text, count):
        kits = PRINTED.findall(text)
        self.assertEqual(len(kits), count)
        for number, kit in enumerate(kits):
            name = f"{prefix}-{number}"
            with self.subTest(name):
                self.kb.write(f"{name}/spec.yaml", kit.encode())
                self.kb.ok("kit", "validate", f"./{name}")
                (self.run_workload if "\nsandbox:" in kit else self.run_mixin)(name, kit)
                self.kb.ok("rm", "--force", name)

    def run_workload(self, name, kit):
        image, program, flag = re.search(
            r'image: "(.*)"\s+entrypoint: \["(.*)", "(.*)"', kit).groups()
        self.hub.put_image(image, [registry.layer(
            images.busybox() | {f"bin/{program}": (b'#!/bin/sh\necho "got $*"\n', 0o755)})])
        self.assertEqual(self.kb.ok("run", f"./{name}", "--name", name, "--yes"), f"got {flag}\n")

    def run_mixin(self, name, kit):
        def section(key):
            found = re.search(rf"^( *){key}:\n((?:\1 .*\n)+)", kit, re.MULTILINE)
            return found[2] if found else ""
        allowed, denied = (re.findall(r"- ([\w.]+)", section(key)) for key in ("allow", "deny"))
        self.kb.origin(*allowed, *denied, tls=False)
        daemons = re.findall(r'command: \["(.*)"\]', section("startup"))
        # The tutorials name daemons that nothing installs. V2-49 says where they are looked for.
        links = "".join(f"ln -s /home/agent/daemon /usr/local/bin/{daemon}; " for daemon in daemons)
        self.kb.write("daemons/files/home/daemon",
                      "#!/bin/sh\ntouch /tmp/${0##*/}; sleep 9999\n", 0o755)
        self.kb.write("daemons/spec.yaml", "kind: mixin\nname: daemons\n"
                      f"setup: {{install: [{{command: '{links}true'}}]}}\n")
        box = self.kb.create(name, "--kit", "./local", "--kit", "./daemons", "--kit", f"./{name}")

        for package in re.search(r'install -y ([\w ]+)', kit)[1].split():
            self.assertEqual(box.out(PACKAGES[package]), "from loopback")
        for daemon in daemons:
            harness.wait_for(lambda: box.sh(f"test -e /tmp/{daemon}").returncode == 0, daemon)
        for path, content in re.findall(r"path: (.*)\s+content: '(.*)'", kit):
            self.assertEqual(box.out(f"cat {path}"), content.replace("${WORKDIR}", box.out("pwd")))
        for variable, value in re.findall(r"(\w+): (.+)", section("variables")):
            self.assertEqual(box.out(f"printenv {variable}"), value)
        for host in allowed + denied:
            self.assertIn(f"hello from {host}" if host in allowed else "Blocked",
                          box.out(f"curl -sS http://{host}/"))
        self.assertIn(re.search(r"content: \|\s+(.*)", kit)[1],
                      box.out("cat ~/AGENTS.md ~/kits-agent-context/*"))

    def test_kits_of_the_usual_shapes(self):
        self.run_all("own", OWN, 2)

    def test_the_tutorials_own_kits(self):
        corpus = os.environ.get("KITBOX_TEST_CORPUS")
        pages = sorted(Path(corpus).parent.glob("seeds/00[12]_*.txt")) if corpus else []
        if not pages:
            self.skipTest("no tutorials lie beside KITBOX_TEST_CORPUS")
        self.run_all("printed", "\n.\n".join(page.read_text() for page in pages), 4)

    def test_a_built_in_mixin_that_is_added_later_comes_through_apt(self):
        box = self.kb.create("later", "--kit", "./local")
        self.kb.ok("kit", "add", "later", "node", "--yes")
        self.assertEqual(box.out("npm; dpkg-query -W nodejs; "
                                 "touch /usr/local/share/npm-global/lib/node_modules/own"),
                         "from loopback\nnodejs\t99")
