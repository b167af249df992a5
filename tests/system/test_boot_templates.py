"""What a sandbox must not inherit from the boot template, and a template that is damaged."""

import hashlib
import os
import time
from pathlib import Path

import harness

IDENTITY = ("head -c16 /dev/urandom | od", "cat /proc/sys/kernel/random/boot_id",
            "cat /etc/machine-id", "echo $PROXY_CA_CERT_B64", "hostname")
KERNEL_CODE = range(16 << 20, 30 << 20)  # in the guest's RAM


class BootTemplates(harness.Case):
    def test_two_clones_differ_and_know_the_time(self):
        one, two = self.kb.create("one"), self.kb.create("two")
        for probe in IDENTITY:
            self.assertNotEqual(one.out(probe), two.out(probe), probe)
        before = time.time()
        self.assertTrue(before - 5 < int(two.out("date +%s")) < time.time() + 5)

    def test_first_connections_rewrite_no_kernel_code(self):
        """An older QEMU can crash the guest when they do."""
        box = self.kb.create("box")
        ram = next(fd for pid, command in self.kb.processes().items() if "qemu" in command
                   for fd in Path(f"/proc/{pid}/fd").iterdir()
                   if os.path.realpath(fd).startswith("/memfd:guest"))

        def code():
            with ram.open("rb") as file:
                file.seek(KERNEL_CODE.start)
                return hashlib.sha256(file.read(len(KERNEL_CODE))).digest()

        before = code()
        box.out("curl -s https://a.test; curl -s --noproxy '*' http://b.test 'http://[::1]:9'; "
                "bash -c 'echo >/dev/udp/c.test/9'; sleep 1")
        self.assertEqual(code(), before)
        box.out("echo 1 | sudo tee /proc/sys/kernel/sched_schedstats")
        self.assertNotEqual(code(), before)

    def test_a_damaged_template_is_made_again(self):
        shared = Path(self.kb.json("setup")["shell"]).parents[1]
        cache = self.kb.root / "cache"
        cache.mkdir()
        for entry in shared.iterdir():
            if entry.name != "templates":
                (cache / entry.name).symlink_to(entry)
        self.kb.env["KITBOX_CACHE"] = str(cache)
        box = self.kb.create("box")
        box.out("echo kept >~/note")

        def template():
            return max((cache / "templates").iterdir(), key=lambda path: path.stat().st_blocks)

        def restart():
            self.kb.ok("stop", "box")
            result = self.kb.run("exec", "box", "cat", "/home/agent/note")
            self.assertEqual((result.returncode, result.stdout), (0, "kept\n"), result.stderr)
            return result.stderr

        # Cut short, with its times put back as after a fault of the disk: only a restore notices.
        path, whole = template(), template().stat()
        os.truncate(path, whole.st_size // 2)
        os.utime(path, ns=(whole.st_atime_ns, whole.st_mtime_ns))
        self.assertIn("without a boot template", restart())
        self.assertNotIn("without a boot template", restart())
        self.assertEqual(template(), path)

        with path.open("r+b") as file:
            file.write(b"damage")
        self.assertNotIn("without a boot template", restart())
        with path.open("rb") as file:
            self.assertNotEqual(file.read(6), b"damage")
