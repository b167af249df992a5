"""The file server of a microVM: host edits, file semantics, read-only parts and large trees.

A guest trusts what it has seen for a day, so an edit shows only if it is told of it. The benchmark
measures how soon.
"""

import contextlib
import os
import resource
import select
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import harness

GIT = "git -c user.name=Host -c user.email=host@example.test"


def server(kb):
    """The directory in /proc of the first sandbox's kitbox-share."""
    return Path("/proc", str(min(pid for pid, command in kb.processes().items()
                                 if command.startswith("/kitbox-share"))))


def watches(kb):
    return sum(info.read_text().count("inotify wd:") for info in (server(kb) / "fdinfo").iterdir()
               if (info.parent.parent / "fd" / info.name).resolve().name.endswith("inotify"))


class Edits:
    """Each test works in a directory of its own below `top`, which `box` shares."""

    def setUp(self):
        self.place = self.top / self._testMethodName
        self.place.mkdir()
        self.addCleanup(shutil.rmtree, self.place)

    def host(self, line):
        return subprocess.run(["sh", "-ec", line], cwd=self.place, env=self.kb.env, check=True,
                              capture_output=True, text=True).stdout.strip()

    def guest(self, line, box=None, **options):
        return (box or self.box).out(f"set -e; cd {self.place}; {line}", **options)

    def agree(self, probe):
        wanted = self.host(probe)
        harness.wait_for(lambda: self.guest(probe) == wanted,
                         lambda: f"{wanted!r}, not {self.guest(probe)!r}")

    def check(self, before, edit, names):
        """Listing or opening would refresh the guest, so it only asks for attributes."""
        probe = f"stat -c '%n %i %f %h %s %y %z' {names} 2>/dev/null || true"
        self.host(before)
        self.agree(probe)
        old = self.host(probe)
        edit() if callable(edit) else self.host(edit)
        self.assertNotEqual(self.host(probe), old)
        self.agree(probe)
        self.agree("find . -name .git -prune -o -print -type f -exec cat {} + | sort")

    def test_a_write_in_place_of_the_same_size(self):
        self.check("echo old > file", "echo new 1<> file", "file")

    def test_a_rename_over_a_file(self):
        self.check("echo old > file", "echo new > next; mv next file", ". file")

    def test_a_write_just_after_the_host_has_saved_goes_to_the_new_file(self):
        self.host("echo first > file")
        shell = self.kb.start("exec", "-i", "-w", self.place, "box", "sh", "-c",
                              "while read n; do echo $n >> file; echo; done")
        self.addCleanup(shell.communicate)
        for number in range(10):
            (self.place / "next").write_text("saved\n")
            (self.place / "next").rename(self.place / "file")
            print(number, file=shell.stdin, flush=True)
            shell.stdout.readline()
            self.assertEqual((self.place / "file").read_text(), f"saved\n{number}\n")


class Watched(Edits, harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.top = cls.kb.write("project/fixed/file", "first\n").parents[1]
        cls.kb.write("project/fixed/folder/page", "")
        cls.box = cls.kb.create("box", cls.top, f"{cls.top}/fixed/file:ro",
                                f"{cls.top}/fixed/folder:ro")

    def session(self):
        """A function that runs a line in one lasting shell, and returns its one line of output."""
        shell = self.kb.start("exec", "-i", "-w", self.place, "box", "bash")
        self.addCleanup(shell.communicate)

        def ask(line):
            print(f'{line} > /tmp/said 2>&1; echo $(< /tmp/said)', file=shell.stdin, flush=True)
            self.assertTrue(select.select([shell.stdout], [], [], harness.WAIT_TIMEOUT)[0], line)
            return shell.stdout.readline().strip()
        return ask

    @contextlib.contextmanager
    def server_stopped(self):
        pid = int(server(self.kb).name)
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def test_a_removal(self):
        self.check("mkdir -p a/b; touch file a/b/c", "rm -r file a", ". file a a/b/c")

    def test_new_directories_with_files(self):
        self.check("mkdir a", "mkdir -p a/b/c; echo new > a/b/c/file", "a a/b a/b/c/file")
        self.check("true", "echo more >> a/b/c/file", "a/b/c/file")

    def test_a_directory_that_is_renamed(self):
        self.check("mkdir -p a/b; echo old > a/b/file", "mv a z", "a a/b/file z z/b/file")
        self.check("true", "echo more >> z/b/file", "z/b/file")

    def test_a_directory_that_is_made_again(self):
        self.check("mkdir a; touch a/old", "rm -r a; mkdir a; touch a/new", "a a/old a/new")
        self.check("true", "echo more > a/new", "a/new")

    def test_a_change_of_mode(self):
        self.check("mkdir a; touch file", "chmod 700 a file", "a file")

    def test_a_link_that_is_turned(self):
        self.check("ln -s old link", "ln -sfn new link", "link")
        self.agree("readlink link")

    def test_a_listing_whose_directory_keeps_its_time(self):
        self.host("touch old; touch -d @1000 .")
        self.agree("ls; ls")
        self.host("touch new; touch -d @1000 .")
        self.assertEqual(self.guest("ls"), "new\nold")

    def test_a_checkout_of_many_files(self):
        self.check(f"""git init -qb one; for n in $(seq 200); do echo one > $n; done
                       git add .; {GIT} commit -qm One; git switch -qc two
                       for n in $(seq 250); do echo two > $n; done; rm 7?
                       git add .; {GIT} commit -qm Two; git switch -q one""",
                   "git switch -q two", "$(seq 250)")
        self.assertEqual(self.guest("git status -sb"), "## two")

    def test_an_edit_whose_event_is_lost(self):
        def flood():
            limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
            with self.server_stopped():
                for number in range(limit + 2):
                    os.utime(self.place / "ab"[number % 2])
                self.host("echo more >> sub/file; rm sub/gone")
        self.check("mkdir sub; touch a b sub/file sub/gone", flood, "sub sub/file sub/gone")

    def test_an_edit_after_root_has_killed_the_process_that_listens(self):
        self.guest("pkill -KILL -x kitbox-refresh", user="root")
        self.test_a_write_in_place_of_the_same_size()

    def test_an_edit_through_a_hard_link_elsewhere(self):
        outside = self.kb.work / "linked"
        self.check(f"echo old > file; ln file {outside}", f"echo more >> {outside}", "file")

    def test_an_edit_through_a_later_hard_link_shows_on_opening(self):
        self.host("echo old > file")
        self.agree("cat file")
        self.host(f"ln file {self.kb.work}/later; echo more >> {self.kb.work}/later")
        self.agree("cat file")

    def test_edits_by_another_sandbox(self):
        other = self.kb.create("other", self.top)
        self.addCleanup(self.kb.ok, "rm", "other")
        self.check("echo old | tee one two three",
                   lambda: self.guest("echo new 1<> one; mv two four; chmod 600 three", other),
                   ". one two three four")

    def test_a_file_that_the_guest_holds_open(self):
        self.host("echo old > file; touch -d @1000 file")
        ask = self.session()
        ask("exec 3< file; true")
        read = "perl -e 'sysseek STDIN, 0, 0; sysread STDIN, $_, 99; print' <&3"
        self.assertEqual(ask(read), "old")
        for edit, wanted in (("echo new 1<> file; touch -d @1000 file", "new"),
                             ("echo more >> file", "new more"),
                             ("mv file moved; echo last >> moved", "new more last")):
            self.host(edit)
            harness.wait_for(lambda: ask(read) == wanted, wanted)
        self.host("rm moved")
        self.agree("test -e file || test -e moved || echo gone")
        self.assertEqual(ask(read), "new more last")

    def test_a_working_directory_that_the_host_moves(self):
        self.host("mkdir -p a/b")
        ask = self.session()
        ask("cd a/b")
        self.host("mv a z")
        harness.wait_for(lambda: ask("/bin/pwd") == f"{self.place}/z/b")
        self.assertEqual(ask("touch file"), "")
        self.assertEqual(self.host("ls z/b"), "file")

    def test_both_sides_append_to_one_file(self):
        ask = self.session()
        ask("exec 3>> log; echo one >&3; true")
        self.host("echo two >> log")
        ask("echo three >&3; true")
        self.assertEqual(self.host("cat log"), "one\ntwo\nthree")
        self.agree("cat log")

    def test_what_the_guest_has_seen_needs_no_server(self):
        self.host("touch file")
        ask = self.session()
        ask("test -e file; sleep 1")
        with self.server_stopped():
            self.assertEqual(ask("stat -c %s file"), "0")

    def test_files_behave_as_on_a_disk(self):
        script = """
            echo one > a; ln a b; echo two >> b; cat a; stat -c %h a b; rm b; stat -c %h a
            mkdir -p d/e; mv a d/e; mv d f; cat f/e/a; ln -s f/e/a link; cat link
            touch -h -d @5 link; touch -d @7 f/e/a; stat -c %Y link f/e/a
            truncate -s 2 link; cat link; fallocate -l 9000 big; stat -c %s big
            seq 300000 > long; cp long copy; sync copy .; sha256sum copy
            exec 3<> held; rm held; echo kept >&3; cat /dev/fd/3; stat -Lc %h /dev/fd/3
            mkfifo pipe; exec 4<> pipe; rm pipe; echo through >&4; head -n1 <&4
            stat -Lc %h /dev/fd/4; cp /bin/echo run; ./run ran; flock run echo locked
            (umask 777; echo secret > closed); stat -c %a closed; rm -f closed
            mv -n big long || true; rmdir f 2>&1 || true; mkdir many; cd many
            touch $(seq 300) "$(printf %0255d 0)"; ls | wc -l; cd ..; rm -r many
            mkdir gone; cd gone; rmdir ../gone; ls; cd ..; df . > /dev/null; ls"""
        script = f"bash -ec {shlex.quote(script)}"
        self.assertEqual(self.guest(script),
                         self.guest(f"cd $(mktemp -dp /var/tmp); {script}"))

    def test_a_read_only_file_stays_so_when_the_host_replaces_it(self):
        self.assertEqual(self.guest("cat ../fixed/file"), "first")
        self.assertIn("Read-only",
                      self.box.sh("umount fixed/file && echo x > fixed/file", user="root").stderr)
        self.host("echo second > next; mv next ../fixed/file")
        self.agree("cat ../fixed/file")
        for line in ("echo x > file", "echo x >> file", "truncate -s0 file", "chmod 777 file",
                     "touch file", "rm file", "mv file other", "echo x > new; mv new file",
                     "ln file other", "cd ..; mv fixed other"):
            with self.subTest(line):
                self.assertRegex(self.box.sh(f"cd fixed; {line}", user="root").stderr,
                                 "Read-only|busy|cross-device")
        self.assertEqual(self.host("cat ../fixed/file"), "second")
        self.host("rm ../fixed/file")
        self.agree("test -e ../fixed/file || echo gone")
        self.assertIn("busy", self.box.sh("echo x > fixed/file").stderr)

    def test_a_read_only_directory_stays_so_when_the_host_makes_it_again(self):
        self.host("cd ../fixed; rm -r folder; mkdir folder; echo new > folder/page")
        self.agree("cat ../fixed/folder/page || true")
        for line in "echo x > page", "touch new", "mkdir new", "rm page":
            self.assertIn("Read-only", self.box.sh(f"cd fixed/folder; {line}").stderr)

    def test_a_container_refuses_a_read_only_file(self):
        self.assertIn("cannot keep the single file",
                      self.kb.fails("create", "shell", self.top, "--backend", "container",
                                    f"{self.kb.write(self.place / 'file', '')}:ro"))

    def test_the_server_is_confined(self):
        status = (server(self.kb) / "status").read_text()
        self.assertIn("Seccomp:\t2", status)
        self.assertIn("CapEff:\t0000000000000002", status)
        self.assertEqual(sorted(os.listdir(server(self.kb) / "root")),
                         ["dev", "etc", "kitbox-share", "lib", "lib64", "proc", "shares", "usr"])
        self.guest("true")
        self.assertGreater(watches(self.kb), 1)


class Scarce(Edits, harness.SharedCase):
    """A user who has 300 descriptors and, in a namespace for the purpose, no inotify watches."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.top = cls.kb.write("project/readme", "").parent
        subprocess.run(
            ["unshare", "--user", "--map-current-user", "--keep-caps", "sh", "-c",
             'echo 0 > /proc/sys/user/max_inotify_watches && '
             'exec setpriv --ambient-caps=-all "$@"', "-",
             harness.BINARY, "create", "shell", cls.top, "--name", "box"],
            env=cls.kb.env, check=True, capture_output=True, timeout=harness.COMMAND_TIMEOUT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300)))
        cls.box = harness.Sandbox(cls.kb, "box")

    def test_nothing_is_watched(self):
        self.guest("true")
        self.assertEqual(watches(self.kb), 0)

    def test_a_tree_may_be_larger_and_deeper_than_the_descriptor_limit(self):
        for number in range(1200):
            self.kb.write(self.place / f"wide/{number % 100}/{number}", b"x")
        deep = "d/" * 350
        self.host(f"mkdir -p {deep}; echo bottom > {deep}file")
        self.assertEqual(self.guest(f"""cat {deep}file; find wide -type f -size 1c | wc -l
                                        mv wide moved; cat moved/*/* | wc -c; rm -r moved
                                        cat {deep}file; rm -r d"""), "bottom\n1200\n1200\nbottom")
        self.assertEqual(os.listdir(self.place), [])

    def test_too_many_open_files_are_refused_and_harm_nothing_else(self):
        self.host("touch $(seq 300)")
        said = self.guest("""perl -e 'for (1..300) { open $f[$_], "<", $_ or last } print "$!\\n";
                                      print scalar grep { -e } 1..300'""")
        self.assertEqual(said, "Too many open files in system\n300")
        self.assertEqual(self.guest("echo fine > 1; cat 1"), "fine")


if __name__ == "__main__":
    unittest.main()
