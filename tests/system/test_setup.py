"""`kitbox setup` and `kitbox diagnose`, and the files that set-up makes."""

import json
import signal
import subprocess
import threading
import urllib.parse
from pathlib import Path

import harness


class EmptyCache(harness.Case):
    """Has no kernel or image, and a mirror on loopback that has no packages."""

    def setUp(self):
        super().setUp()
        self.cache = self.kb.root / "cache"
        self.kb.env["KITBOX_CACHE"] = str(self.cache)
        self.answer = threading.Event()
        self.answer.set()
        self.addCleanup(self.answer.set)

    def respond(self, request):
        self.answer.wait()
        return 404, {}, ""

    def serve(self, context=None, login=""):
        origin = harness.Origin(context, self.respond)
        self.addCleanup(origin.close)
        scheme = "https" if context else "http"
        self.kb.env["KITBOX_MIRROR"] = f"{scheme}://{login}127.0.0.1:{origin.port}/debian"
        return origin

    def assert_nothing_made(self):
        self.assertEqual([path.name for path in self.cache.glob("*/*")], ["kernel.lock"])


class Setup(EmptyCache):
    def start_stalled(self):
        self.answer.clear()
        origin = self.serve()
        process = self.kb.start("setup")
        harness.wait_for(lambda: origin.requests, "a request to the mirror")
        return process

    def processes(self):
        """Recipes get none of our environment, so they are known by where they run."""
        found = subprocess.run(["find", "/proc", "-maxdepth", "2", "-name", "cwd",
                                "-lname", f"{self.cache}/*"], capture_output=True, text=True)
        return found.stdout.split()

    def test_failure_names_the_mirror_and_leaves_nothing(self):
        origin = self.serve(login="me:secret@")
        message = self.kb.fails("setup")
        self.assertIn(f"cannot make the kernel image from http://127.0.0.1:{origin.port}/", message)
        self.assertIn("does not have a Release file", message)
        self.assertNotIn("secret", message)
        self.assert_nothing_made()

    def test_downloads_trust_the_extra_ca_only_when_it_is_set(self):
        authority = harness.Authority(self.kb.root / "mirror-ca")
        origin = self.serve(authority.server_context(["127.0.0.1"]))
        settings = self.kb.write("apt.conf", 'Acquire::Retries "0";')
        self.kb.env["APT_CONFIG"] = str(settings)
        self.kb.fails("setup")
        self.assertEqual((origin.connections > 0, origin.requests), (True, []))

        self.kb.env["KITBOX_TLS_EXTRA_CA_FILE"] = str(authority.certificate)
        self.kb.fails("setup")
        self.assertEqual(origin.requests[0].path, "/debian/dists/trixie/InRelease")

    def test_downloads_use_apts_proxy(self):
        proxy = self.serve()
        self.kb.env["KITBOX_MIRROR"] = "http://mirror.test/debian"
        settings = f'Acquire::http::Proxy "http://127.0.0.1:{proxy.port}";'
        self.kb.fails("setup", env={"APT_CONFIG": str(self.kb.write("apt.conf", settings))})
        self.assertEqual(proxy.requests[0].path, "http://mirror.test/debian/dists/trixie/InRelease")

    def test_interrupt_leaves_nothing(self):
        process = self.start_stalled()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(harness.WAIT_TIMEOUT), 130)
        self.assert_nothing_made()
        harness.wait_for(lambda: not self.processes(), self.processes)

    def test_kill_leaves_no_process_and_the_next_try_clears_up(self):
        process = self.start_stalled()
        self.assertTrue(self.processes())
        process.kill()
        harness.wait_for(lambda: not self.processes(), self.processes)
        self.answer.set()
        self.assertIn("does not have a Release file", self.kb.fails("setup"))
        self.assert_nothing_made()

    def test_a_second_setup_waits_and_can_be_cancelled(self):
        first = self.start_stalled()
        second = self.kb.start("setup")
        self.assertIn("Waiting for another kitbox", second.stderr.readline())
        second.send_signal(signal.SIGINT)
        self.assertEqual(second.wait(harness.WAIT_TIMEOUT), 130)
        self.assertIsNone(first.poll())
        self.assertTrue((self.cache / "images" / "kernel.draft").is_dir())


class Diagnose(EmptyCache):
    def diagnose(self, code, **env):
        result = self.kb.run("diagnose", "--json", env=env)
        self.assertEqual(result.returncode, code, harness.describe(result))
        report = json.loads(result.stdout)
        statuses = [check["status"] for check in report["checks"]]
        self.assertEqual(report["summary"], {status: statuses.count(status)
                                             for status in ("pass", "warn", "fail", "skip")})
        return {check["id"]: check for check in report["checks"]}

    def test_missing_images_are_a_warning_with_the_command(self):
        origin = self.serve()
        checks = self.diagnose(0)
        for name in ("guest-kernel", "shell-image"):
            self.assertEqual((checks[name]["status"], checks[name]["hint"]),
                             ("warn", "Run: kitbox setup"))
        self.assertRegex(checks["accelerator"]["message"], "KVM|TCG")
        self.assertEqual(origin.connections, 0)

    def test_no_way_to_make_them_is_a_failure(self):
        check = self.diagnose(1, KITBOX_MIRROR="mirror.test")["debian-mirror"]
        self.assertEqual(check["status"], "fail")
        self.assertIn("KITBOX_MIRROR", check["message"])

    def test_a_cache_that_cannot_be_made_is_a_failure(self):
        self.cache.write_text("")
        result = self.kb.run("diagnose")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"FAILED +Cache directory +cannot write in .*/cache: ")

    def test_damaged_settings_are_a_failure(self):
        self.kb.home.mkdir()
        (self.kb.home / "settings.json").write_text("{")
        check = self.diagnose(1)["settings"]
        self.assertEqual(check["status"], "fail")
        self.assertIn("settings.json", check["message"])


class Results(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        made = cls.kb.json("setup")
        cls.kernel, cls.shell = Path(made["kernel"]), Path(made["shell"])

    def read(self, image, *options):
        return subprocess.run(["rdsquashfs", *options, image], check=True, capture_output=True,
                              text=True).stdout

    def test_a_second_setup_is_quiet_and_needs_no_mirror(self):
        result = self.kb.run("setup", env={"KITBOX_MIRROR": "none"})
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_the_kernel_is_an_elf_with_its_boot_modules(self):
        with (self.kernel / "vmlinux").open("rb") as kernel:
            self.assertEqual(kernel.read(4), b"\x7fELF")
        names = subprocess.run(["cpio", "--list", "--file", self.kernel / "boot.cpio"], check=True,
                               capture_output=True, text=True).stdout
        for module in ("virtio_blk", "squashfs", "overlay"):
            self.assertRegex(names, rf"modules/\d\d-{module}\.ko\n")

    def test_the_module_layer_is_indexed(self):
        version = (self.kernel / "version").read_text().strip()
        index = self.read(self.kernel / "modules.sqfs", "--cat",
                          f"usr/lib/modules/{version}/modules.dep")
        self.assertRegex(index, r"/nf_nat\.ko\.xz: .*/nf_conntrack\.ko\.xz")

    def test_the_image_holds_nothing_of_the_hosts(self):
        self.assertEqual(self.read(self.shell, "--cat", "etc/hostname"), "localhost\n")
        self.assertEqual(self.read(self.shell, "--cat", "etc/resolv.conf"), "")
        self.assertNotIn("machine-id", self.read(self.shell, "--list", "etc"))
        self.assertNotIn("mmdebstrap", self.read(self.shell, "--list", "etc/apt/apt.conf.d"))


class ShellImage(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        mirror = Path(cls.kb.json("setup")["shell"]).with_name("mirror").read_text()
        cls.uri = urllib.parse.urlsplit(mirror)
        cls.mirror = cls.kb.origin(cls.uri.hostname, tls=cls.uri.scheme == "https",
                                   port=cls.uri.port, respond=lambda request: (404, {}, ""))
        cls.box = cls.kb.create("image")

    def test_has_its_programs(self):
        programs = ["bash", "curl", "git", "jq", "ssh", "ps", "mount", "less", "sudo"]
        found = self.box.out(f"bash -c 'type -P {' '.join(programs)}'")
        self.assertEqual([Path(path).name for path in found.split()], programs)

    def test_sudo_is_quiet_and_keeps_the_proxy_and_the_ca(self):
        result = self.box.sh("sudo sh -c 'id -u; printenv https_proxy SSL_CERT_FILE'")
        self.assertEqual((result.stdout.split(), result.stderr), (
            ["0", "http://gateway.docker.internal:3128", "/etc/ssl/certs/ca-certificates.crt"], ""))

    def test_every_kind_of_shell_reads_the_persistent_file(self):
        self.box.out("echo 'export KEPT=yes' >>/etc/sandbox-persistent.sh")
        for shell in ("bash", "bash -l", "bash -i", "sh -l"):
            with self.subTest(shell):
                self.assertEqual(self.box.out(f"{shell} -c 'echo $KEPT'"), "yes")

    def test_a_login_shell_keeps_the_path(self):
        self.assertIn("/from/kit:", self.box.out("PATH=/from/kit:$PATH sh -lc 'echo $PATH'"))

    def test_apt_reaches_the_mirror_through_the_gateway(self):
        self.box.sh("sudo apt-get update")
        self.assertIn(f"{self.uri.path}/dists/trixie/InRelease",
                      [request.path for request in self.mirror.requests])

    def test_kernel_modules_load(self):
        self.assertIn("nf_conntrack", self.box.out("sudo modprobe nf_nat && cat /proc/modules"))
