"""What root in a guest can and cannot see of the host."""

import os
import subprocess
import sys
from pathlib import Path

import harness


class Isolation(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.secret = cls.kb.write("outside/secret", "host secret")
        cls.project = cls.kb.write("project/readme", "shared").parent
        (cls.project / "link").symlink_to(cls.secret)
        subprocess.run(["git", "init", "-q", cls.project], check=True)
        cls.box = cls.kb.create("box", cls.project)

    def root(self, line):
        return self.box.sh(line, user="root")

    def qemu(self):
        return next(Path("/proc", str(pid)) for pid, command in self.kb.processes().items()
                    if Path(command.split()[0]).name.startswith("qemu-system"))

    def test_the_guest_has_no_network_card(self):
        self.assertEqual(self.box.out("ls /sys/class/net"), "lo")

    def test_root_sees_the_workspace_and_no_other_host_file(self):
        self.assertEqual(self.root(f"cat {self.project}/readme").stdout, "shared")
        for path in self.secret, self.project / "link", self.project / "../outside/secret":
            self.assertIn("No such file", self.root(f"cat {path}").stderr)

    @harness.microvm_only("a container has no virtiofs")
    def test_mounting_the_whole_share_shows_no_more(self):
        found = self.box.out("mount -t virtiofs shares /mnt && cd /mnt && "
                             "find . ! -type d; cd /; umount /mnt", user="root").splitlines()
        self.assertIn(f".{self.project}/readme", found)
        self.assertEqual([path for path in found if not path.startswith(f".{self.project}/")], [])

    def test_what_root_makes_is_the_host_users_and_never_set_user_id(self):
        result = self.root("touch made && chown 0:0 made && echo made && chmod u+s made")
        self.assertEqual(result.stdout, "made\n")
        if harness.MICROVM:  # A container clears the bit afterwards.
            self.assertIn("not permitted", result.stderr)
        status = (self.project / "made").stat()
        self.assertEqual((status.st_uid, status.st_mode & 0o7777), (os.getuid(), 0o644))

    @harness.microvm_only("a container's root cannot unmount")
    def test_git_hooks_stay_read_only_even_without_the_guests_mounts(self):
        result = self.root("unshare -m sh -c 'umount .git/hooks .git; "
                           "touch .git/hooks/pre-commit; mv .git/hooks .git/x; mv .git x'")
        self.assertIn("Read-only file system", result.stderr)
        self.assertEqual(result.stderr.count("busy"), 2, result.stderr)
        self.assertFalse((self.project / ".git/hooks/pre-commit").exists())

    @harness.microvm_only("a container has no QEMU")
    def test_qemu_is_confined(self):
        qemu = self.qemu()
        for namespace in "net", "mnt", "pid", "user":
            self.assertNotEqual(os.readlink(qemu / "ns" / namespace),
                                os.readlink(f"/proc/self/ns/{namespace}"))
        status = (qemu / "status").read_text()
        self.assertIn("Seccomp:\t2", status)
        self.assertIn("CapEff:\t0000000000000000", status)
        self.assertEqual(sorted(os.listdir(qemu / "root")),
                         ["dev", "etc", "lib", "lib64", "proc", "usr", "vm"])


class Swapping(harness.Case):
    def test_a_workspace_swapped_for_a_link_is_not_shared(self):
        self.kb.write("outside/secret", "host secret")
        self.kb.write("project/docs/page", "")
        box = self.kb.create("box", "project", "project/docs:/docs")
        self.kb.ok("stop", "box")
        (self.kb.work / "project/docs").rename(self.kb.work / "project/old")
        (self.kb.work / "project/docs").symlink_to("../outside")

        result = box.sh("cat /docs/secret")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("link", result.stderr)
        self.assertEqual(result.stdout, "")


class Load(harness.Case):
    @harness.microvm_only("it looks for emulated boots that hang")
    def test_forty_boots_in_a_row_on_busy_cores(self):
        for _ in range(min(os.cpu_count(), 4)):
            spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            self.addCleanup(spinner.wait)
            self.addCleanup(spinner.kill)

        box = self.kb.create("box")
        for boot in range(1, 41):
            self.assertEqual(box.out("echo >> boots; wc -l < boots"), str(boot))
            self.kb.ok("stop", "box")
