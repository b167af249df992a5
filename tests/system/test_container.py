"""What is particular to the container backend. The suites that it shares are in tests/run.py."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tarfile
from pathlib import Path

import harness
import images
import registry
from conformance import capability, mixin

ENGINE = os.environ.get("KITBOX_CONTAINER_ENGINE") or "podman"
CONTAINER = ("--backend", "container")
KEPT_CAPABILITIES = "00000000800405fb"


def containers():
    return subprocess.run([ENGINE, "ps", "--all", "--format", "{{.Names}}"], check=True,
                          capture_output=True, text=True).stdout.split()


def owner(path):
    status = path.lstat()
    return status.st_uid, status.st_gid


class Inside(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project = cls.kb.write('a,b "c"=d/readme', "shared").parent
        cls.kb.write("manual/page", "fixed")
        subprocess.run(["git", "init", "-q", cls.project], check=True)
        cls.origin = cls.kb.origin("api.test", tls=False)
        given = json.loads(cls.kb.env["KITBOX_CONTAINER_ARGS"]) + ["--env=MARK=engine"]
        cls.box = cls.kb.create("box", cls.project, "manual:/manual:ro", *CONTAINER,
                                env={"KITBOX_CONTAINER_ARGS": json.dumps(given)})

    def refused(self, line):
        result = self.box.sh(line, user="root")
        self.assertNotEqual(result.returncode, 0, line)
        return result.stderr

    def test_each_list_shows_the_isolation(self):
        self.assertEqual(self.kb.json("inspect", "box")["backend"], "container")
        self.assertIn("container", [row["backend"] for row in self.kb.json("ls")])
        self.assertRegex(self.kb.ok("ls"), r"box +shell +running +container")
        self.assertRegex(self.kb.terminal().wait_for("● running"), r"box +● running +ctr ")

    def test_the_engine_gets_the_settings_arguments_and_commands_do_not(self):
        self.assertTrue(any("--env=MARK=engine" in line for line in self.kb.processes().values()))
        self.assertEqual(self.box.out("echo ${MARK-unset}"), "unset")

    def test_root_has_only_the_capabilities_for_its_own_files(self):
        for line in "grep ^Cap /proc/self/status", "sudo grep ^Cap /proc/self/status":
            sets = dict(map(str.split, self.box.out(line, user="root").splitlines()))
            self.assertEqual((sets["CapEff:"], sets["CapBnd:"]), (KEPT_CAPABILITIES,) * 2)
        self.assertNotEqual(int(self.box.out("head -1 /proc/self/uid_map").split()[1]), 0)
        self.assertIn("Permission denied", self.refused("ls -L /proc/1/root/ /proc/1/fd/0"))

    def test_root_cannot_undo_a_read_only_mount(self):
        for line in ("umount /manual", "umount -l .git/hooks", "mount -o remount,rw /manual",
                     "mount --bind . /mnt", "unshare --mount true", "unshare --user true"):
            self.assertRegex(self.refused(line), "permitted|denied|superuser")
        for path in "/manual/new", ".git/hooks/pre-commit":
            self.assertIn("Read-only file system", self.refused(f"touch {path}"))
        for path in ".git", ".git/hooks":
            self.assertIn("busy", self.refused(f"mv {path} {path}.old"))

    def test_no_working_directory_lies_outside_the_root(self):
        for fd in range(3, 24):
            above = self.kb.run("exec", "-w", f"/proc/self/fd/{fd}", "box", "ls",
                                *("../" * depth for depth in range(1, 16))).stdout
            self.assertFalse({"own", "layers", "shares"} <= set(above.split()), fd)
            self.kb.run("exec", "-w", f"/proc/self/fd/{fd}", "box", "touch", ".git/hooks/new")
        self.assertFalse((self.project / ".git/hooks/new").exists())

    def test_root_reaches_the_host_only_through_the_gateway(self):
        self.assertEqual(self.box.out("tail -n +3 /proc/net/dev | cut -d: -f1"), "lo")
        self.assertIn("connect", self.refused(
            f"curl -sS --noproxy '*' http://127.0.0.1:{self.origin.port}"))
        self.assertIn("Blocked by network policy",
                      self.box.out("curl -sS --noproxy '*' http://api.test", user="root"))
        self.assertEqual(self.origin.connections, 0)

    def test_what_root_makes_in_a_workspace_becomes_the_host_users(self):
        self.box.out("mkdir -p rooted/deep && touch rooted/deep/file", user="root")
        self.box.out("sudo touch sudoed && sudo chown 33:33 readme && ln -s /etc/shadow link && "
                     "sudo chown -h root link")
        for name in "rooted", "rooted/deep/file", "sudoed", "readme", "link":
            self.assertEqual(owner(self.project / name), (os.getuid(), os.getgid()), name)
        self.assertEqual(self.box.out("stat -c %U /etc/shadow"), "root")

    def test_that_also_happens_while_the_session_goes_on(self):
        session = self.kb.start("exec", "-i", "box", "sh", "-c", "sudo touch early; echo; read x")
        session.stdout.readline()
        harness.wait_for(lambda: owner(self.project / "early")[0] == os.getuid())
        session.communicate("\n")

    def test_a_fork_holds_a_writer_still_without_its_noticing(self):
        writer = self.kb.start("exec", "box", "bash", "-c", """
            trap 'echo continued' CONT; cd; echo started
            for ((n = 0; ; n++)); do [ ! -e enough ] || exit 0; echo $n >>a; echo $n >>z; done""")
        writer.stdout.readline()
        self.kb.ok("fork", "box", "copy")
        self.addCleanup(self.kb.ok, "rm", "--force", "copy")
        self.box.out("touch ~/enough")
        self.assertEqual(writer.communicate(timeout=harness.WAIT_TIMEOUT), ("", ""))
        first, second = harness.Sandbox(self.kb, "copy").out("tail -qn 1 ~/a ~/z").split()
        self.assertIn(int(first) - int(second), (0, 1))


class Around(harness.Case):
    def container(self):
        note, = self.kb.home.glob("sandboxes/*/container.name")
        self.assertIn(note.read_text(), containers())
        return note.read_text()

    def assert_gone(self, name):
        self.assertNotIn(name, containers())
        self.assertNotIn(str(self.kb.home), Path("/proc/self/mountinfo").read_text())
        self.assertEqual(self.kb.processes(), {})

    def kill(self, *words):
        for pid, command in self.kb.processes().items():
            if any(word in command for word in words):
                os.kill(pid, signal.SIGKILL)

    def test_nothing_is_left_after_a_stop_a_kill_or_a_removal(self):
        box = self.kb.create("box", ".", *CONTAINER)
        name = self.container()
        box.out("echo kept >~/file; cp /bin/true setuid; chmod u+s setuid; sleep 1000 >&- 2>&- &")
        self.kb.ok("stop", "box")
        self.assert_gone(name)
        self.assertEqual((self.kb.work / "setuid").stat().st_mode & 0o7777, 0o755)

        box.out("sleep 1000 >&- 2>&- &")
        name = self.container()
        self.kill("supervis")
        harness.wait_for(lambda: not self.kb.processes(), self.kb.processes)
        self.assert_gone(name)

        box.out("true")
        name = self.container()
        self.kill("supervis", "--rm")
        self.assertEqual(box.out("cat ~/file"), "kept")
        self.assertNotIn(name, containers())

        name = self.container()
        box.out("mkdir -m 0 /closed; mkdir /closed/deep", user="root")
        self.kb.ok("rm", "--force", "box")
        self.assert_gone(name)
        self.assertEqual(list(self.kb.home.glob("sandboxes/*")), [])

    def test_a_command_is_told_that_its_container_was_killed(self):
        box = self.kb.create("box", *CONTAINER)
        session = self.kb.start("exec", "box", "sh", "-c", "echo; sleep 1000")
        session.stdout.readline()
        subprocess.run([ENGINE, "kill", self.container()], check=True, capture_output=True)
        self.assertIn("the guest is gone", session.communicate(timeout=harness.WAIT_TIMEOUT)[1])
        self.assertEqual(box.out("echo again"), "again")

    def test_what_needs_a_kernel_is_refused_by_name(self):
        for name, config in ("dockerd@1", {}), ("privileged@1", None):
            kit = mixin(self.kb, "needs", capability(name, config))
            self.assertRegex(self.kb.fails("create", "shell", "--kit", kit, *CONTAINER),
                             f"requires com.docker.sandbox/{name}: the container backend")
        kit = mixin(self.kb, "wants", capability("privileged@1", optional=True))
        self.assertRegex(self.kb.run("create", "shell", "--kit", kit, *CONTAINER).stderr,
                         "goes without com.docker.sandbox/privileged@1: the container backend")

    def test_an_image_runs_and_is_saved_with_no_kernel_in_the_cache(self):
        cache = self.kb.root / "cache"
        self.kb.env.update(KITBOX_CACHE=str(cache), KITBOX_MIRROR="none",
                           KITBOX_BACKEND="container")
        hub = registry.Registry(self.kb)
        hub.mirror()
        files = images.busybox() | {"srv": images.entry(tarfile.DIRTYPE, uid=33, gid=44),
                                    "one": b"twice",
                                    "two": images.entry(tarfile.LNKTYPE, linkname="one")}
        hub.put_image("library/tiny:1", [registry.layer(files)], {
            "Env": ["PATH=/bin"], "Labels": {"com.docker.sandboxes.start-docker": "true"}})
        created = self.kb.run("create", "shell", "--name", "box", "--template", "tiny:1")
        self.assertEqual(created.returncode, 0, created.stderr)
        self.assertIn("start-docker is refused", created.stderr)
        self.assertEqual(list(cache.glob("images/*")), [])

        box = harness.Sandbox(self.kb, "box")
        box.out("echo saved >/srv/file", user="root")
        self.kb.ok("cp", "box:/srv/file", "copied")
        self.assertEqual((self.kb.work / "copied").read_text(), "saved\n")
        self.kb.ok("prune", "--force")
        self.assertEqual(box.out("stat -c %u:%g /srv /bin"), "33:44\n0:0")
        self.kb.ok("stop", "box")
        self.kb.ok("template", "save", "box", "mine")
        again = self.kb.create("again", "--template", "mine")
        self.assertEqual(again.out("cat /srv/file; stat -c %u:%g /srv"), "saved\n33:44")
        self.kb.ok("rm", "--all", "--force")
        self.kb.ok("prune", "--force")
        self.assertEqual(list(cache.glob("unpacked/*/")), [])

    def test_a_volume_stays_with_its_backend(self):
        kit = mixin(self.kb, "store", capability("volume@1", {"path": "/data"}))
        self.kb.create("box", "--kit", kit, *CONTAINER).out("echo kept >/data/file")
        self.kb.ok("rm", "--force", "box")
        self.assertIn("made by another backend", self.kb.fails(
            "create", "shell", "--name", "box", "--kit", kit, "--backend", "microvm"))
        self.assertEqual(self.kb.create("box", "--kit", kit, *CONTAINER).out("cat /data/*"), "kept")
        sized = mixin(self.kb, "sized", capability("volume@1", {"path": "/db", "size": "8m"}))
        self.assertIn("cannot limit the size of the volume /db",
                      self.kb.run("kit", "add", "box", sized, "--yes").stderr)

    def test_a_read_only_part_that_has_gone_is_not_left_open(self):
        fixed = self.kb.write("fixed/page", "").parent
        box = self.kb.create("box", ".", "fixed:ro", *CONTAINER)
        self.kb.ok("stop", "box")
        shutil.rmtree(fixed)
        result = box.sh("mkdir -p fixed")
        self.assertEqual((result.returncode, fixed.exists()), (125, False))
        self.assertIn(str(fixed), result.stderr)

    def test_a_socket_that_the_host_serves_at_the_start_leads_nowhere(self):
        self.kb.write("project/deep/file", "")
        self.kb.write("manual/page", "")
        served = {"project/deep/stream": socket.SOCK_STREAM, "manual/stream": socket.SOCK_STREAM,
                  "project/datagram": socket.SOCK_DGRAM}
        for name, kind in served.items():
            server = self.enterContext(socket.socket(socket.AF_UNIX, kind))
            server.bind(str(self.kb.work / name))
            if kind == socket.SOCK_STREAM:
                server.listen()
        with socket.socket(socket.AF_UNIX) as ended:
            ended.bind(str(self.kb.work / "project/stale"))

        box = self.kb.create("box", "project", "manual:ro", *CONTAINER)
        dial = "socket S, AF_UNIX, shift, 0; connect S, sockaddr_un shift or print $!"
        for name, kind in served.items():
            self.assertEqual(box.out(f"perl -MSocket -e '{dial}' {kind:d} ../{name}"),
                             "Connection refused", name)
        self.assertEqual(box.out("rm stale; ls"), "datagram\ndeep")

    def test_a_start_follows_no_link_of_the_guests_out_of_its_root(self):
        self.kb.create("box", ".", *CONTAINER)
        own, = self.kb.home.glob("sandboxes/*/container")
        before = sorted(own.iterdir())
        # Without an agent in it, each start adds to this file.
        for fd in range(7, 12):
            self.kb.run("exec", "-u", "0", "box", "ln", "-sf",
                        f"/proc/self/fd/{fd}/kitbox/own/made", "/etc/passwd")
            self.kb.ok("stop", "box")
            self.kb.run("exec", "-u", "0", "box", "true")
            self.assertEqual(sorted(own.iterdir()), before, fd)

    def test_it_is_never_a_fallback(self):
        self.assertEqual(self.kb.json("create", "shell", "--dry-run",
                                      env={"KITBOX_BACKEND": ""})["backend"], "microvm")
        self.assertIn("absent-engine is not installed", self.kb.fails(
            "create", "shell", *CONTAINER, env={"KITBOX_CONTAINER_ENGINE": "absent-engine"}))
        self.assertEqual(self.kb.names(), [])

    def test_diagnose_tries_the_engine(self):
        def checks(**env):
            result = self.kb.run("diagnose", "--json", env={"KITBOX_BACKEND": "container"} | env)
            return {check["id"]: check for check in json.loads(result.stdout)["checks"]}

        found = checks()
        self.assertEqual(found["container-engine"]["message"], shutil.which(ENGINE))
        self.assertIn(found["trial-container"]["status"], ("pass", "warn"))
        self.assertFalse({"qemu", "kitbox-share", "guest-kernel"} & set(found))

        trial = checks(KITBOX_CONTAINER_ARGS='["--no-such-flag"]')["trial-container"]
        self.assertEqual(trial["status"], "fail")
        self.assertIn("--no-such-flag", trial["message"])
        self.assertEqual(checks(KITBOX_CONTAINER_ENGINE="absent")["container-engine"]["status"],
                         "fail")
        self.assertIn("array of strings", self.kb.fails("settings", "set", "container.args", "[1]"))
