"""What each release stored, in tests/stored/, must open in this one."""

import os
import shutil
import subprocess

import faults
import harness

STORED = harness.SOURCE / "tests/stored"


class Stored(harness.Case):
    def unpack(self, archive):
        """A new home with the archive's files, and the kernel and image that it leaves out."""
        kb = harness.Kitbox()
        self.addCleanup(kb.close)
        kb.home.mkdir(mode=0o700)
        subprocess.run(["tar", "--extract", "--no-same-owner", "--file", archive, "-C", kb.home],
                       check=True)
        donor, place = faults.directory(self.kb, "donor"), faults.directory(kb, "box")
        shutil.copytree(donor / "kernel", place / "kernel", copy_function=os.link)
        os.link(donor / "workload.sqfs", place / "workload.sqfs")
        return kb

    def check_records(self, kb):
        self.assertEqual(faults.statuses(kb), {"box": "stopped", "shared": "stopped"})
        self.assertRegex(kb.json("inspect", "shared")["workspaces"][0], "/project:ro$")
        box = kb.json("inspect", "box")
        self.assertEqual((box["kits"], box["kit_args"], box["memory"]),
                         (["./small", "./tool"], {"tool.stage": "kit"}, 512 << 20))
        self.assertEqual([port["sandbox_port"] for port in kb.json("port", "ls", "box")],
                         [8080])
        self.assertEqual(kb.ok("settings", "get", "policy.logMaxEvents"), "5000\n")
        self.assertIn("echo installed", kb.ok("logs", "box"))
        event, = harness.Sandbox(kb, "box").events()
        self.assertEqual((event["host"], event["reason"]), ("denied.test", "deny-rule"))

    def check_running(self, kb):
        origin = kb.origin("global.test", "kit.test", "denied.test")
        box = harness.Sandbox(kb, "box")
        self.assertEqual(box.out("cat /installed /note /data/note; echo $STAGE $MINE").split(),
                         ["installed", "disk", "volume", "kit", "yes"])
        box.sh('for host in global kit denied; do curl -H "Key: $TOKEN" https://$host.test; done')
        self.assertEqual([request.headers["Key"] for request in origin.seen("global.test")],
                         ["made-up"])
        box.wait_for_event(host="kit.test", verdict="allowed")
        self.assertEqual(box.wait_for_event(host="denied.test", port=443)["reason"], "deny-rule")

    def test_each_is_listed_starts_changes_and_is_removed(self):
        self.kb.create("donor")
        self.kb.ok("stop", "donor")
        archives = sorted(STORED.glob("*.tar.xz"))
        self.assertTrue(archives)
        for archive in archives:
            with self.subTest(archive.name):
                kb = self.unpack(archive)
                self.check_records(kb)
                self.check_running(kb)
                kb.ok("kit", "apply", "box", "--kit-arg", "stage=later", "--yes")
                self.assertEqual(kb.ok("exec", "box", "printenv", "STAGE"), "later\n")
                kb.ok("rm", "--all", "--force")
                self.assertEqual(list(kb.home.glob("sandboxes/*")), [])
