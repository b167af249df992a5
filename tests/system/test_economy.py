"""What keeps kitbox quick and small, checked by its effects and never by the clock."""

import hashlib
import os
import subprocess

import harness

MB = 10**6


class Economy(harness.Case):
    def test_the_heavy_libraries_are_not_linked(self):
        """A function that base/libgit2.h or base/libarchive.h lacks would link one."""
        linked = subprocess.check_output(["ldd", harness.BINARY], text=True)
        self.assertIn("libsqlite3", linked)
        self.assertNotRegex(linked, "libgit2|libarchive|libcurl|libsecret")

    def test_neither_a_large_copy_nor_freed_memory_stays_on_the_host(self):
        box = self.kb.create("box")

        def used():
            return self.kb.json("inspect", "box")["memory_used"]

        fresh = used()
        data = os.urandom(MB + 1) * 40
        self.kb.ok("cp", self.kb.write("data", data), "box:/var/tmp")
        cached = int(box.out("grep ^Cached: /proc/meminfo").split()[1]) * 1024
        self.assertLess(cached, len(data))
        self.assertEqual(box.out("md5sum </var/tmp/data").split()[0], hashlib.md5(data).hexdigest())

        box.out(f"rm /var/tmp/data; head -c {400 * MB} /dev/zero >/dev/shm/held")
        self.assertGreater(used(), fresh + 350 * MB)
        box.out("rm /dev/shm/held")
        harness.wait_for(lambda: used() < fresh + 150 * MB, lambda: f"{used()} to near {fresh}")
