"""A host that lets kitbox down. Each command succeeds or says why not, and nothing is lost."""

import contextlib
import fcntl
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import faults
import harness
import images

SAVE = "echo kept >~/note && sync ~/note ~"


def fingerprint(place):
    return {path: (status.st_size, status.st_mtime_ns) for path in place.rglob("*")
            if path.is_file() and (status := path.stat())}


@contextlib.contextmanager
def replaced(path, content):
    original = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(original)


class Damage(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project = cls.kb.write("project/file", "mine").parent
        cls.box = cls.kb.create("box", cls.project)
        cls.box.out(SAVE)
        cls.place = faults.directory(cls.kb, "box")
        cls.noise = random.Random(1).randbytes(8192)

    def setUp(self):
        self.kb.ok("stop", "box")

    def check_well(self):
        self.assertEqual(faults.findings(self.kb), "")
        self.assertEqual(self.box.out("cat ~/note file"), "kept\nmine")

    def refusal(self):
        return self.kb.fails("exec", "box", "true", code=125)

    def test_a_moved_workspace_is_named_and_works_once_it_is_back(self):
        moved = self.project.rename(self.kb.work / "moved")
        self.assertIn(f"workspace {self.project}: No such file", self.refusal())
        self.assertIn(f"workspace {self.project}", faults.findings(self.kb))
        self.assertFalse(self.project.exists())
        moved.rename(self.project)
        self.check_well()

        self.project.rename(moved)
        self.box.out("echo late >late")
        moved.rename(self.project)
        self.assertEqual((self.project / "late").read_text(), "late\n")

    def test_a_missing_disk_is_named_and_no_empty_one_takes_its_place(self):
        disk = self.place / "disk.ext4"
        moved = disk.rename(self.kb.work / "disk")
        self.assertIn(f"put {disk} back", self.refusal())
        self.assertFalse(disk.exists())
        moved.rename(disk)
        self.check_well()

    def test_a_damaged_record_is_listed_and_named(self):
        chance = random.Random(2)
        for table, column in ("sandboxes", "summary"), ("sandboxes", "details"), ("plans", "plan"):
            (whole,), = faults.query(self.kb, f"SELECT {column} FROM {table}")
            for damaged in whole[:chance.randrange(len(whole))], self.noise, "[]":
                with self.subTest(column=column, damaged=damaged[:20]):
                    faults.query(self.kb, f"UPDATE {table} SET {column} = ?", damaged)
                    self.assertEqual(self.kb.names(), ["box"])
                    self.assertRegex(self.refusal(), "record is damaged|cannot read the plan")
                    self.assertIn(self.kb.run("inspect", "box").returncode, (0, 1))
            self.assertIn("sandbox 'box'", faults.findings(self.kb))
            faults.query(self.kb, f"UPDATE {table} SET {column} = ?", whole)
        faults.query(self.kb, "UPDATE sandboxes SET stage = 'cre#ted'")
        self.check_well()

    def test_a_damaged_record_keeps_no_other_from_use_and_can_be_removed(self):
        self.kb.create("spoilt")
        faults.query(self.kb, "UPDATE sandboxes SET summary = '{', details = '', stage = '?'"
                              " WHERE name = 'spoilt'")
        self.assertEqual(self.box.out("cat ~/note"), "kept")
        self.kb.ok("rm", "--force", "spoilt")
        self.assertEqual(list(self.place.parent.iterdir()), [self.place])
        self.assertEqual(faults.orphans(self.kb), {})

    def test_a_damaged_database_is_named_and_nothing_is_deleted(self):
        before = fingerprint(self.place)
        with replaced(self.kb.home / "kitbox.db", self.noise):
            for words in ["ls"], ["rm", "--all", "--force"], ["create", "shell"]:
                self.assertIn("kitbox.db: file is not a database", self.kb.fails(*words))
            self.assertRegex(faults.findings(self.kb), "fail: .*kitbox.db")
        self.assertEqual(fingerprint(self.place), before)
        self.check_well()

    def test_a_damaged_log_is_set_aside(self):
        (self.place / "log.db").write_bytes(self.noise)
        self.assertIn("log.db", self.kb.fails("policy", "log", "box"))
        self.box.out("curl -s http://blocked.test")
        self.box.wait_for_event(host="blocked.test")
        self.assertEqual((self.place / "log.db.damaged").read_bytes(), self.noise)

    def test_a_reused_process_id_is_left_alone(self):
        stranger = subprocess.Popen(["sleep", "1000"])
        self.addCleanup(stranger.wait)
        self.addCleanup(stranger.kill)
        lock = self.place / "supervisor.lock"
        lock.write_text(f"{stranger.pid}\n")
        self.assertEqual(faults.statuses(self.kb), {"box": "stopped"})
        self.assertEqual(self.kb.run("stop", "box").stderr, "")

        # As between a new start's taking the lock and its emptying the file.
        with lock.open("r+") as held:
            fcntl.lockf(held, fcntl.LOCK_EX)
            self.assertIn("an unknown process holds the lock", self.kb.fails("stop", "box"))
        self.check_well()
        self.assertIsNone(stranger.poll())

    def test_a_newer_directory_is_refused_untouched(self):
        self.assertEqual((self.place / "format").read_text(), "1\n")
        with replaced(self.place / "format", b"2\n"):
            before = fingerprint(self.place)
            for words in (["exec", "box", "true"], ["rm", "--force", "box"], ["fork", "box", "two"],
                          ["kit", "apply", "box"], ["prune", "--yes", "--force"]):
                result = self.kb.run(*words, env={"KITBOX_CACHE": str(self.kb.root / "cache")})
                self.assertNotEqual(result.returncode, 0, words)
                self.assertRegex(result.stderr, "'box' has format 2.*upgrade kitbox")
            self.assertEqual(self.kb.names(), ["box"])
            self.assertIn("has format 2", faults.findings(self.kb))
            self.assertEqual(fingerprint(self.place), before)
        self.check_well()

    def test_a_newer_database_is_refused_untouched(self):
        (known,), = faults.query(self.kb, "PRAGMA user_version")
        faults.query(self.kb, f"PRAGMA user_version = {known + 1}")
        before = fingerprint(self.kb.home)
        for words in (["ls"], ["rm", "--all", "--force"], ["create", "shell"],
                      ["policy", "allow", "network", "a.test"]):
            self.assertRegex(self.kb.fails(*words), f"has format {known + 1}.*upgrade kitbox")
        self.assertEqual(fingerprint(self.kb.home), before)
        faults.query(self.kb, f"PRAGMA user_version = {known}")
        self.check_well()


class LongHome(harness.Case):
    def test_a_long_path_with_odd_characters_and_then_a_move(self):
        name = "long, 'odd' = höme " * 9
        too_long = {"KITBOX_HOME": str(self.kb.root.joinpath(*[name] * 5))}
        self.assertIn("path is longer than", self.kb.fails("create", "shell", env=too_long))

        self.kb.home = self.kb.root / name / name
        self.kb.env["KITBOX_HOME"] = str(self.kb.home)
        box = self.kb.create("box", self.kb.write("project/file", "mine").parent)
        box.out(f"{SAVE}; curl -s http://blocked.test")
        box.wait_for_event(host="blocked.test")
        self.kb.ok("stop", "box")

        self.kb.home = self.kb.home.rename(self.kb.root / "short")
        self.kb.env["KITBOX_HOME"] = str(self.kb.home)
        self.assertEqual(box.out("cat ~/note file"), "kept\nmine")


class Crowd(harness.Case):
    def at_once(self, commands):
        started = [self.kb.start(*words) for words in commands]
        return [(process.communicate(timeout=harness.COMMAND_TIMEOUT)[1], process.returncode)
                for process in started]

    def test_sixteen_commands_on_a_new_home_and_on_several_sandboxes(self):
        names = ["one", "two", "three", "four"]
        outcomes = self.at_once([("create", "shell", "--name", name) for name in names * 4])
        self.assertEqual(sorted(code for _, code in outcomes), [0] * 4 + [1] * 12, outcomes)
        for problem in (problem for problem, code in outcomes if code != 0):
            self.assertIn("already exists", problem)

        commands = [words for name in names for words in (
            ("exec", name, "sh", "-c", "echo one >>~/note"), ("stop", name),
            ("exec", name, "sh", "-c", "echo two >>~/note"),
            ("policy", "allow", "network", f"{name}.test", "--sandbox", name))]
        random.Random(3).shuffle(commands)
        for words, (problem, code) in zip(commands, self.at_once(commands)):
            if words[0] != "exec":
                self.assertEqual(code, 0, problem)
            elif code == 0:
                self.assertIn(words[-1].split()[1], self.kb.ok(*words[:-1], "cat ~/note"))
            elif code not in (128 + signal.SIGHUP, 128 + signal.SIGTERM, 128 + signal.SIGKILL):
                self.assertRegex(problem, "stopped|cancelled|still starting")
        for name in names:
            self.kb.ok("policy", "check", "network", f"{name}.test", "--sandbox", name)

        outcomes = self.at_once([("rm", "--force", name) for name in names * 4])
        for problem in (problem for problem, code in outcomes if code != 0):
            self.assertIn("not found", problem)
        self.assertEqual(list(self.kb.home.glob("sandboxes/*")), [])
        self.assertEqual(self.kb.processes(), {})


class SmallDisk(harness.Kitbox):
    """Its home is on a tmpfs, in namespaces of its own that each command enters."""

    def __init__(self):
        super().__init__()
        self.cache = images.own_cache(self)
        self.home.mkdir(exist_ok=True)
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c",
             'mount -t tmpfs -o size=1g,mode=700 small "$0" && echo mounted && exec cat',
             self.home], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.cleanup.enter_context(holder)
        assert holder.stdout.readline() == b"mounted\n"
        self.enter = ["nsenter", "--user", "--mount", "--preserve-credentials", f"-t{holder.pid}"]
        self.filler = Path(f"/proc/{holder.pid}/root{self.home}/filler")
        self.cleanup.callback(self.run_inside, "rm", "--all", "--force")

    def run_inside(self, *args):
        return subprocess.run([*self.enter, harness.BINARY, *args], env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=harness.COMMAND_TIMEOUT)

    def fill(self, leave=0):
        with self.filler.open("ab") as filler:
            disk = os.fstatvfs(filler.fileno())
            os.posix_fallocate(filler.fileno(), 0,
                               filler.tell() + max(disk.f_bavail * disk.f_frsize - leave, 0))


class FullDisk(harness.Case):
    def setUp(self):
        self.kb = SmallDisk()
        self.addCleanup(self.kb.close)

    def ok(self, *words):
        result = self.kb.run_inside(*words)
        self.assertEqual(result.returncode, 0, harness.describe(result))
        return result.stdout + result.stderr

    def works_or_says_full(self, *words):
        result = self.kb.run_inside(*words)
        if result.returncode != 0:
            self.assertRegex(result.stderr, "No space left|disk is full|Input/output error")
        return result.returncode == 0

    def test_a_full_disk_and_then_a_deleted_cache(self):
        for name in "box", "spare":
            self.ok("create", "shell", "--name", name)
        self.ok("exec", "box", "sh", "-c", SAVE)
        self.ok("stop", "spare")

        self.kb.fill()
        self.ok("exec", "box", "sh", "-c", "head -c 8M /dev/urandom >~/more; curl -s blocked.test")
        self.assertIn("latest changes may be lost", self.ok("stop", "box"))
        self.kb.fill()
        self.assertEqual(self.ok("ls", "--quiet").split(), ["box", "spare"])
        self.assertRegex(self.kb.run_inside("diagnose").stdout, "(?i)warn.* Data directory")
        chance = random.Random(4)
        for room in 0, *(4096 * int(1000 ** chance.random()) for _ in range(3)):
            self.kb.filler.unlink()
            self.kb.fill(leave=room)
            with self.subTest(room=room):
                created = self.works_or_says_full("create", "shell", "--name", "new")
                self.assertEqual("new" in self.ok("ls", "--quiet"), created)
                if created:
                    self.ok("rm", "--force", "new")
                self.works_or_says_full("policy", "deny", "network", f"{room}.test")
                self.works_or_says_full("settings", "set", "policy.logMaxEvents", "5000")
                self.works_or_says_full("exec", "box", "true")
                self.ok("stop", "box")
        self.kb.fill()
        self.ok("rm", "--force", "spare")
        self.kb.filler.unlink()
        self.assertEqual(self.ok("exec", "box", "cat", "/home/agent/note"), "kept\n")
        self.assertEqual(len(list(self.kb.filler.parent.glob("sandboxes/*"))), 1)

        shutil.rmtree(self.kb.cache)
        self.assertEqual(self.ok("exec", "box", "cat", "/home/agent/note"), "kept\n")
        self.ok("stop", "box")
        self.assertEqual(self.ok("exec", "box", "cat", "/home/agent/note"), "kept\n")
        # It would make the kernel again, and this test gives it no mirror.
        self.assertIn("KITBOX_MIRROR", self.kb.run_inside("create", "shell").stderr)
        self.assertEqual(self.ok("ls", "--quiet").split(), ["box"])
