"""The built-in mixins, and Docker inside a sandbox. scripts/test makes their image first."""

import http.client

import harness
import images
import registry
from conformance import NAMESPACE, capability, mixin

LABEL = {"Labels": {"com.docker.sandboxes.start-docker": "true"}}

# Like the real one on a busy host, it fails its first try.
ENGINE = b"""#!/bin/sh
[ -e /tried ] || { touch /tried; echo timeout waiting for containerd to start; exit 1; }
echo "given $# flags"; grep -o ^veth /proc/modules; . /etc/engine
"""

WHEEL = """
import zipfile
with zipfile.ZipFile("tool-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tool.py", "def main(): print('from pip')")
    for name, text in {"METADATA": "Metadata-Version: 2.1\\nName: tool\\nVersion: 1\\n",
                       "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n", "RECORD": "",
                       "entry_points.txt": "[console_scripts]\\npip-tool = tool:main\\n"}.items():
        wheel.writestr("tool-1.dist-info/" + name, text)
"""


class Together(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        hub = registry.Registry(cls.kb)
        hub.put_image("tools:1", [registry.layer(images.busybox())])

        def serve_images(request):
            status, headers, body = hub.request("GET", request.path, None,
                                                {"Accept": registry.MANIFEST})
            return status, {"Content-Type": headers["Content-Type"]}, body
        cls.images = cls.kb.origin("images.test", "other.test", respond=serve_images)
        cls.web = cls.kb.origin("allowed.test", "denied.test", tls=False)

        kit = mixin(cls.kb, "job",
                    capability("network-policy@1",
                               {"runtime": {"allow": ["images.test", "allowed.test"]}}),
                    capability("lifecycle@1", {"startup": [{
                        "command": "curl -fsS --unix-socket /var/run/docker.sock "
                                   "http://localhost/_ping >>~/pings"}]}))
        cls.kb.write("docker/compose.yaml", "services: {}")  # A project's folder is no kit.
        cls.box = cls.kb.create("box", "--kit", "docker", "--kit", "node", "--kit", "python",
                                "--kit", kit)
        cls.box.out("docker pull images.test/tools:1")

    def test_pulls_go_through_the_policy(self):
        self.box.wait_for_event(host="images.test", verdict="allowed", program="dockerd")
        self.assertNotEqual(self.box.sh("docker pull other.test/tools:1").returncode, 0)
        self.box.wait_for_event(host="other.test", verdict="blocked")
        self.assertEqual(self.images.seen("other.test"), [])

    def test_containers_go_through_the_policy(self):
        result = self.box.sh("docker run --rm images.test/tools:1 sh -c "
                             "'wget -qO- http://allowed.test/; wget -qO- http://denied.test/'")
        self.assertEqual(result.stdout, "hello from allowed.test", result.stderr)
        self.assertIn("403", result.stderr)
        self.box.wait_for_event(host="denied.test", verdict="blocked")
        self.assertEqual(self.web.seen("denied.test"), [])

    def test_a_containers_port_is_reached_from_the_guest_and_the_host(self):
        address = self.box.out(
            "docker inspect -f {{.NetworkSettings.IPAddress}} $(docker run -dp 8080:80 "
            "images.test/tools:1 sh -c 'echo served >/index.html; busybox httpd -f -h /')")
        harness.wait_for(lambda: self.box.sh(f"curl -fs {address}").stdout == "served\n")
        port = harness.free_port()
        self.kb.ok("port", "publish", "box", f"{port}:8080")
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=harness.WAIT_TIMEOUT)
        self.addCleanup(connection.close)
        connection.request("GET", "/")
        self.assertEqual(connection.getresponse().read(), b"served\n")

    def test_cap_48_the_engine_starts_before_hooks_on_a_disk_that_a_fork_copies(self):
        self.assertEqual(self.box.out("cat ~/pings; stat -c ' %U' /var/run/docker.sock; "
                                      "findmnt -no FSTYPE /var/lib/docker"), "OK agent\next4")
        self.kb.ok("fork", "box", "copy")
        copy = harness.Sandbox(self.kb, "copy")
        self.assertEqual(copy.out("cat ~/pings; docker images --format {{.Repository}}"),
                         "OKOKimages.test/tools")
        self.assertEqual(len(list(self.kb.home.rglob("docker"))), 2)
        self.kb.ok("rm", "--force", "copy")
        self.assertEqual(len(list(self.kb.home.rglob("docker"))), 1)

    def test_the_agent_installs_globally_with_npm(self):
        self.assertEqual(self.box.out("""
            mkdir /tmp/tool && cd /tmp/tool &&
            echo '{"name": "npm-tool", "version": "1.0.0", "bin": "main.js"}' >package.json &&
            printf '#!/usr/bin/env node\\nconsole.log("from npm")' >main.js &&
            npm install -g --offline --no-update-notifier . >&2 && npm-tool"""), "from npm")

    def test_the_agent_installs_globally_with_pip(self):
        self.assertEqual(self.box.out("cd /tmp && python - && pip install --no-index tool-*.whl >&2"
                                      " && pip-tool", stdin=WHEEL), "from pip")

    def test_dpkg_knows_the_packages(self):
        self.assertEqual(self.box.out("sudo apt-get -qq check && dpkg-query -Wf "
                                      "'${db:Status-Status} ' docker.io git npm python3-pip"),
                         " ".join(["installed"] * 4))


class Advice(harness.Case):
    def test_a_hook_that_lacks_a_program_gets_its_mixin_suggested(self):
        for command, name in (("npm install -g tool", "node"), (["pip3", "list"], "python"),
                              ("bash -c 'docker ps'", "docker"), ("my-node", None)):
            with self.subTest(command):
                kit = mixin(self.kb, "needy",
                            capability("lifecycle@1", {"install": [{"command": command}]}))
                self.assertRegex(self.kb.fails("create", "shell", "--kit", kit),
                                 f"add --kit {name}" if name else "not found\nAll output")

    def test_names(self):
        self.assertIn("shell --kit node", self.kb.fails("create", "node"))
        self.assertIn('no built-in mixin "ruby"', self.kb.fails("setup", "ruby"))
        mixin(self.kb, "python", description="My own")
        self.assertIn("My own", self.kb.ok("kit", "inspect", "python"))

    def test_the_create_form_offers_them(self):
        terminal = self.kb.terminal(columns=120, rows=40)
        terminal.wait_for("No sandboxes yet")
        terminal.press("c")
        terminal.wait_for("New sandbox")
        terminal.wait_gone("Looking for kits")
        terminal.press("Tab", "Enter")
        terminal.wait_for("docker", "node", "python")


class OtherEngines(harness.SharedCase):
    """Images with no modprobe, whose dockerd is a script that ends with /etc/engine."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.image = registry.Registry(cls.kb).put_image("library/engine:1", [registry.layer(
            images.busybox() | {"usr/bin/dockerd": (ENGINE, 0o755), "etc/engine": b"exit 1"})],
            LABEL)
        cls.kb.write("old/spec.yaml", """
            schemaVersion: "2"
            kind: sandbox
            name: old
            sandbox: {image: "engine:1", entrypoint: [sh]}
            """)

    def create(self, *args, **options):
        return self.kb.run("create", "./old", "--yes", *args, **options)

    def test_cap_48_a_label_starts_it_unless_the_user_refuses(self):
        result = self.create("--name", "labelled", env={"DOCKER_SANDBOXES_DOCKER_SIZE": "1g"})
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, r"Docker did not start:\s+│ given 0 flags\s+│ veth")
        box = harness.Sandbox(self.kb, "labelled")
        box.out("grep '/var/lib/docker ext4' /proc/mounts")
        size = box.out("busybox df -m /var/lib/docker").split()[-5]
        self.assertIn(int(size), range(900, 1025))
        self.assertEqual(self.kb.json("inspect", "labelled")["image_digest"], self.image["digest"])

        self.create("--name", "refused", "--without", NAMESPACE + "dockerd@1")
        harness.Sandbox(self.kb, "refused").out(
            "test ! -e /var/log/dockerd.log -a ! -e /var/lib/docker")

    def test_cap_48_without_auto_start_there_is_only_the_disk_which_changes_keep(self):
        self.create("--name", "held", "--kit",
                    mixin(self.kb, "held", capability("dockerd@1", {"autoStart": False})))
        box = harness.Sandbox(self.kb, "held")
        box.out("grep /var/lib/docker /proc/mounts && test ! -e /var/log/dockerd.log")

        box.out("echo kept | tee /var/lib/docker/image /note", user="root")
        self.kb.fails("kit", "add", "held", mixin(self.kb, "rough", capability("lifecycle@1", {
            "install": [{"command": "rm /var/lib/docker/image; exit 1"}]})))
        self.kb.ok("recreate", "held", "--yes")
        self.assertEqual(box.out("test ! -e /note && cat /var/lib/docker/image"), "kept")

    def test_cap_48_an_engine_that_never_answers_fails_the_create_and_names_the_limit(self):
        kit = mixin(self.kb, "slow", capability("dockerd@1"), capability("lifecycle@1", {
            "install": [{"command": "echo sleep 9999 >/etc/engine"}]}))
        result = self.create("--kit", kit, env={"KITBOX_HOOKS_STARTUP_TIMEOUT": "1"})
        self.assertEqual(result.returncode, 1)
        self.assertIn("within the 1 s of the setting hooks.startupTimeout", result.stderr)

    def test_cap_48_no_volume_lies_in_its_storage(self):
        kit = mixin(self.kb, "both", capability("dockerd@1"),
                    capability("volume@1", {"path": "/var/lib/docker/volumes"}))
        self.assertIn("Docker engine", self.create("--kit", kit).stderr)
