"""SIGKILL of the command, the supervisor, QEMU or kitbox-share at random points.

KITBOX_TEST_KILLS says how many, and KITBOX_TEST_SEED which. The seed fixes each command, victim and
share of the command's usual time; what the kill interrupts also depends on the machine's load.
"""

import itertools
import os
import random
import shutil
import tarfile
import time

import faults
import githost
import harness
import images
import registry
from conformance import capability, mixin

KILLS = int(os.environ.get("KITBOX_TEST_KILLS", 9))
SEED = int(os.environ.get("KITBOX_TEST_SEED", 1))
EVERY_PART = ("command", "supervisor", "qemu-system", "kitbox-share")
MIXIN = {"schemaVersion": "3", "kind": "mixin"}
BOOT = "cat /proc/sys/kernel/random/boot_id"

# What a command may be told while the sandbox is still on its way down.
PASSING = "stopped|the guest is gone|earlier change is still|another change|another kitbox"
# What a crash rightly leaves: its cause, and journals that the next reader takes in.
REMAINS = {"crash.log", "log.db-wal", "log.db-shm", "kitbox.db-wal", "kitbox.db-shm"}


class Kills(harness.SharedCase):
    """Each prepare_ method gives a command, and a check of what is left if that is interrupted."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        # A QEMU that is killed in a restore costs its cache the boot template.
        cls.cache = images.own_cache(kb)
        cls.project = kb.write("project/mine", "mine").parent
        cls.kit = mixin(kb, "tool", capability("lifecycle@1", {
            "install": [{"command": "echo $TOOL >/tool", "env": ["TOOL"]}],
            "files": [{"path": "/home/agent/stage", "content": "${{ kit.args.stage }}\n"}]}),
            args={"tool": {"default": "0", "env": "TOOL"}, "stage": {"default": "0"}})
        cls.create = ("create", "shell", "--name", "box", "--kit", cls.kit, cls.project)
        cls.box = harness.Sandbox(kb, "box")
        cls.other = kb.create("other")
        cls.witness = cls.other.out(f"echo other >~/note; cat ~/note; {BOOT}")
        cls.numbers = itertools.count(1)

    def setUp(self):
        self.usual_names = set(REMAINS)

    def eventually(self, *words):
        def succeeds():
            result = self.kb.run(*words)
            if result.returncode != 0:
                self.assertRegex(result.stderr, PASSING)
            return result.returncode == 0 and result
        return harness.wait_for(succeeds, words).stdout.strip()

    def inside(self, line):
        return self.eventually("exec", "box", "sh", "-c", line)

    def save_data(self):
        """Has the running sandbox sync a number, and gives the check that it is there."""
        if "box" not in self.kb.names():
            self.kb.ok(*self.create)
        number = next(self.numbers)
        self.box.out(f"echo {number} | tee ~/data >data && sync ~/data data ~")
        return lambda: self.assertEqual(
            self.inside("cat ~/data data; echo $TOOL | cmp - /tool").split(), [str(number)] * 2)

    def if_listed(self, check):
        return lambda: "box" in self.kb.names() and check()

    def prepare_create(self):
        self.kb.run("rm", "--force", "box")
        return self.create, self.if_listed(lambda: self.assertEqual(self.inside("cat /tool"), "0"))

    def prepare_start(self):
        check = self.save_data()
        self.kb.ok("stop", "box")
        return ("exec", "box", "true"), check

    def prepare_stop(self):
        return ("stop", "box"), self.save_data()

    def prepare_rm(self):
        return ("rm", "--force", "box"), self.if_listed(self.save_data())

    def change(self, argument, path):
        check_data, value = self.save_data(), str(next(self.numbers))
        words = ("kit", "apply", "box", "--yes", "--kit-arg", f"{argument}={value}")

        def check():
            check_data()
            self.eventually(*words)
            self.assertEqual(self.inside(f"cat {path}"), value)
        return words, check

    def prepare_apply_in_place(self):
        return self.change("stage", "~/stage")

    def prepare_apply_with_restart(self):
        return self.change("tool", "/tool")

    def pull(self, words, check_result):
        for name in "sources", "disks":
            shutil.rmtree(self.cache / name, ignore_errors=True)

        def check():
            check_result(self.kb.ok(*words))
            self.assertEqual([*self.cache.glob("sources/partial/*"),
                              *self.cache.glob("disks/*.draft")], [])
        return words, check

    def prepare_pull_archive(self):
        def check(_):
            self.assertEqual(os.listdir(self.kb.work / "pulled"), ["big.tar"])
            with tarfile.open(self.kb.work / "pulled/big.tar") as archive:
                for blob in archive:
                    if blob.isfile() and blob.name.startswith("blobs/"):
                        self.assertEqual(registry.digest(archive.extractfile(blob).read()),
                                         "sha256:" + os.path.basename(blob.name))
        shutil.rmtree(self.kb.work / "pulled", ignore_errors=True)
        (self.kb.work / "pulled").mkdir()
        return self.pull(("kit", "pull", self.image, "-o", "pulled/big.tar"), check)

    def prepare_pull_image(self):
        return self.pull(("kit", "add", "other", self.image, "--dry-run", "--yes"),
                         lambda _: self.assertEqual(len([*self.cache.glob("disks/*.sqfs")]), 1))

    def prepare_pull_git(self):
        return self.pull(("kit", "inspect", self.git.https),
                         lambda text: self.assertIn("From git", text))

    def serve_kits(self):
        hub = registry.Registry(self.kb)
        hub.put_image("big:1", [registry.layer({f"opt/{n}": random.Random(n).randbytes(4 << 20)})
                                for n in range(3)], descriptor=MIXIN)
        self.image = hub.name("big:1")
        self.git = githost.GitHost(self.kb)
        (self.git.work / "spec.yaml").write_text(
            'schemaVersion: "2"\nkind: mixin\nname: kits\ndescription: From git\n')
        self.git.commit()

    def file_names(self):
        return {path.name for pattern in ("*", "sandboxes/*/*")
                for path in self.kb.home.glob(pattern)}

    def disorder(self):
        self.kb.ok("ls")
        stages = dict(faults.query(self.kb, "SELECT id, stage FROM sandboxes"))
        places = {path.name for path in self.kb.home.glob("sandboxes/*")}
        return [*(places ^ stages.keys()), *(set(stages.values()) - {"created", "failed"}),
                *faults.orphans(self.kb).items()]

    def check_all(self, check):
        harness.wait_for(lambda: not self.disorder(), self.disorder)
        check()
        harness.wait_for(lambda: not self.disorder(), self.disorder)
        self.assertEqual(self.other.out(f"cat ~/note; {BOOT}"), self.witness)
        self.assertEqual((self.project / "mine").read_text(), "mine")

    def time_whole(self, prepare):
        """How long the command takes. The files that it leaves are no orphans."""
        words, check = prepare()
        start = time.monotonic()
        self.kb.ok(*words)
        taken = time.monotonic() - start
        self.usual_names |= self.file_names()
        return taken

    def strike(self, command, part, spared):
        """Kills the part as soon as it exists. False if the command ended first."""
        while command.poll() is None:
            if part == "command":
                return faults.kill(command.pid)
            for place in set(self.kb.home.glob("sandboxes/*")) - {spared}:
                if (pid := faults.find(place, part)) and faults.kill(pid):
                    return True
            time.sleep(0.001)
        return False

    def interrupt(self, prepare, part, delay):
        words, check = prepare()
        spared = faults.directory(self.kb, "other")
        print(f"{prepare.__name__}: {part} after {delay:.3f} s", flush=True)
        command = self.kb.start(*words)
        # Not a wait for anything: the delay only picks the point of the kill.
        time.sleep(delay)
        struck = self.strike(command, part, spared)
        _, problem = command.communicate(timeout=harness.COMMAND_TIMEOUT)
        if command.returncode != 0 and part != "command":
            self.assertIn(command.returncode, (1, 125), problem)
            self.assertIn("error: ", problem)
        self.check_all(check)
        self.assertEqual(self.file_names() - self.usual_names, set())
        return struck

    def test_at_random_points(self):
        self.serve_kits()
        commands = [(prepare, EVERY_PART) for prepare in (
            self.prepare_create, self.prepare_start, self.prepare_stop, self.prepare_apply_in_place,
            self.prepare_apply_with_restart, self.prepare_rm)]
        commands += [(prepare, ("command",)) for prepare in (
            self.prepare_pull_archive, self.prepare_pull_image, self.prepare_pull_git)]
        times = {prepare: self.time_whole(prepare) for prepare, _ in commands}
        chance = random.Random(SEED)
        turns, struck = itertools.cycle(commands), 0
        while struck < KILLS:
            prepare, parts = next(turns)
            part, delay = chance.choice(parts), chance.random() * times[prepare]
            # A kill that comes too late does not count, and is tried again, earlier.
            struck += any(self.interrupt(prepare, part, delay / 3 ** n) for n in range(3))

    def test_the_supervisor_while_bubblewrap_sets_up(self):
        """For a moment, what bubblewrap has forked does not yet die with its parent."""
        check = self.save_data()
        place = faults.directory(self.kb, "box")
        for _ in range(4):
            self.kb.ok("stop", "box")
            command = self.kb.start("exec", "box", "true")
            while command.poll() is None and not faults.find(place, "bwrap"):
                pass
            faults.kill(faults.find(place, "supervisor"))
            command.wait(harness.COMMAND_TIMEOUT)
            harness.wait_for(lambda: not self.disorder(), self.disorder)
        self.check_all(check)
