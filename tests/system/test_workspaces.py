"""Direct workspaces, clones and worktrees, and what `rm` will not lose."""

import os
import shlex
import subprocess
import unittest

import harness
from conformance import capability, mixin

COMMIT = "git -c user.name=Guest -c user.email=guest@example.test commit -q"


def git(kb, directory, *args):
    identity = ["-c", "user.name=Host", "-c", "user.email=host@example.test"]
    result = subprocess.run(["git", "-C", directory, *identity, *args], env=kb.env,
                            capture_output=True, encoding="utf-8", timeout=harness.COMMAND_TIMEOUT)
    if result.returncode != 0:
        raise AssertionError(harness.describe(result))
    return result.stdout.strip()


def repository(kb, name):
    top = kb.write(f"{name}/readme", "one\n").parent
    kb.write(f"{name}/.gitignore", ".env\nnode_modules\n")
    git(kb, top, "init", "-qb", "main")
    git(kb, top, "add", ".")
    git(kb, top, "commit", "-qm", "First")
    kb.write(f"{name}/.env", "KEY=private\n")
    return top


class Direct(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.top = repository(cls.kb, "mön projet 日本")
        cls.kb.write(cls.top / "docs/fixed/page", "fixed\n")
        cls.kb.write(cls.top / "node_modules/host", "")
        git(cls.kb, cls.top, "config", "core.pager", "less")
        cls.box = cls.kb.create("box", cls.top, f"{cls.top}/docs/fixed:ro",
                                "--guest-dir", "node_modules/")

    def hazards(self):
        return "\n".join(self.kb.json("diff", "box")["hazards"]).replace(f"{self.top}/", "")

    def test_everyday_git_works_and_raises_no_warning(self):
        result = self.box.sh(f"""set -e
            git init -q --bare /tmp/origin; git remote add origin /tmp/origin
            git switch -qc topic; echo two > é; git add é; {COMMIT} -m Second
            git push -qu origin topic; git config user.name Guest; git gc -q""")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(git(self.kb, self.top, "log", "-1", "--format=%s", "@{upstream}"),
                         "Second")
        self.assertEqual(self.hazards(), "")

    def test_each_way_to_make_git_run_a_program_is_reported(self):
        config = (self.top / ".git/config").read_text()
        terminal = self.kb.terminal(columns=400, rows=60)
        terminal.wait_for("box", "running")
        result = self.box.sh("""set -e
            git config core.fsmonitor false; git config 'includeIf.onbranch:x.path' ../more
            printf '[alias]\\n\\tst = !true\\n' > more
            git init -q --bare .git/objects/aside
            git init -q docs/nested; git init -q --bare .git/modules/lib
            git config -f .git/modules/lib/config filter.x.clean cat
            mkdir linked; echo 'gitdir: ../.git/modules/lib' > linked/.git
            mkdir .git/rebase-merge; echo 'exec make' > .git/rebase-merge/git-rebase-todo
            echo . > .git/commondir""")
        try:
            terminal.wait_for("! box", "core.fsmonitor=false", "commondir: sends git",
                              "a new submodule folder", "nested/.git: a nested repository")
            for report in (result.stderr, self.kb.run("diff", "box").stderr):
                for line in (".git/config: core.fsmonitor=false",
                             ".git/config: includeif.onbranch:x.path=../more",
                             "more: alias.st=!true", "docs/nested/.git: a nested repository",
                             ".git/modules/lib: a new submodule folder",
                             ".git/modules/lib/config: filter.x.clean=cat",
                             ".git/objects/aside: a nested repository",
                             "linked/.git: sends git elsewhere",
                             "git-rebase-todo: exec make",
                             ".git/commondir: sends git elsewhere"):
                    self.assertIn(line, report)
                self.assertNotIn("core.pager", report)
        finally:
            (self.top / ".git/config").write_text(config)
            self.box.sh("rm -rf more linked docs/nested .git/modules .git/commondir"
                        " .git/objects/aside .git/rebase-merge")
        terminal.wait_gone("! box")

    def test_the_workbench_warns_while_the_session_goes_on(self):
        terminal = self.kb.terminal(columns=200, rows=50)
        session = self.kb.start("exec", "-i", "box", "sh", "-c",
                                "git config core.editor vi; read -r _")
        terminal.wait_for("! box", "core.editor=vi")
        self.assertIsNone(session.poll())
        self.assertIn("core.editor=vi", self.kb.ok("diff", "--accept", "box"))
        terminal.wait_gone("! box")
        self.assertEqual(session.communicate("\n")[1], "")

    def test_a_setting_that_cannot_be_read_is_reported_without_waiting(self):
        os.mkfifo(self.top / ".git/config.worktree")
        self.addCleanup((self.top / ".git/config.worktree").unlink)
        self.assertIn("config.worktree: cannot be checked", self.box.sh("true").stderr)

    def test_owners_modes_links_and_edits_cross_both_ways(self):
        self.kb.write(self.top / "from host", "old\n", 0o750)
        (self.top / "host link").symlink_to("from host")
        self.assertEqual(self.box.out("stat -Lc '%U %a' 'host link'; cat 'host link'"),
                         "agent 750\nold")
        (self.top / "from host").write_text("newer\n")
        harness.wait_for(lambda: self.box.out("cat 'from host'") == "newer")
        self.box.out("echo ü > 'från gäst'; chmod 640 från*; ln -s /nowhere dangling", user="root")
        made = (self.top / "från gäst").stat()
        self.assertEqual((made.st_uid, made.st_mode & 0o777), (os.getuid(), 0o640))
        self.assertEqual(os.readlink(self.top / "dangling"), "/nowhere")
        self.assertIn("+ü\n", self.kb.ok("diff", "box"))

    def test_read_only_parts_can_be_neither_changed_nor_moved(self):
        for line in ("echo x > docs/fixed/page", "touch docs/fixed/new", "mv docs other",
                     "umount docs/fixed && echo x > docs/fixed/page"):
            with self.subTest(line):
                self.assertNotEqual(self.box.sh(line, user="root").returncode, 0)
        self.assertEqual(self.box.out("touch docs/new; cat .env docs/fixed/page"),
                         "KEY=private\nfixed")

    def test_a_guest_directory_stays_off_the_host_and_lasts(self):
        self.box.out("touch node_modules/guest")
        self.kb.ok("stop", "box")
        self.assertEqual(self.box.out("ls node_modules"), "guest")
        self.assertEqual(os.listdir(self.top / "node_modules"), ["host"])


class Checkouts(harness.Case):
    def setUp(self):
        super().setUp()
        self.top = repository(self.kb, "mön projet")

    def git(self, *args):
        return git(self.kb, self.top, *args)

    def test_a_clone_is_private_until_it_is_fetched(self):
        self.git("remote", "add", "origin", "https://me:token@git.test/project")
        self.git("stash", "--all")
        stashed = self.git("rev-parse", "stash^3:.env")
        self.git("stash", "apply")
        box = self.kb.create("box", self.top, "--clone")
        self.assertEqual(box.out("pwd; ls -A; git status -s; git remote get-url origin"),
                         f"{self.top}\n.git\n.gitignore\nreadme\nhttps://git.test/project")
        self.assertNotEqual(box.sh(f"git cat-file -e {stashed}").returncode, 0)

        box.out("echo two >> readme")
        self.assertIn("uncommitted changes, such as readme", self.kb.fails("rm", "box"))
        box.out(f"{COMMIT} -am Second")
        self.assertIn("+two\n", self.kb.ok("diff", "box"))
        self.assertEqual((self.top / "readme").read_text(), "one\n")
        self.kb.ok("stop", "box")
        self.assertIn("git fetch sandbox-box", self.kb.fails("rm", "box"))
        self.assertIn("git fetch sandbox-box", self.kb.run("prune", "--dry-run").stderr)

        self.git("fetch", "sandbox-box")
        self.kb.ok("rm", "box")
        self.assertEqual(self.git("remote"), "origin")
        self.assertEqual(self.git("log", "-1", "--format=%s", "sandbox-box/main"), "Second")

    def test_rm_finds_the_work_that_git_status_hides_or_that_is_on_no_branch(self):
        box = self.kb.create("box", self.top, "--clone")
        box.out("git config --global user.name G; git config --global user.email g@mail.test")
        for work, undo, reason in (
                ("git update-index --assume-unchanged readme; echo x >>readme",
                 "git update-index --no-assume-unchanged readme; git stash -q", "overlook"),
                ("true", "git stash drop", "refs/stash"),
                ("echo x >new; git add new; rm new", "git reset", "such as new"),
                ("git init -q sub; echo x >sub/f", "rm -rf sub", "such as sub/"),
                (f"git switch -qd; {COMMIT} --allow-empty -m Loose", "git switch -q main", "HEAD")):
            box.out(work)
            self.assertIn(reason, self.kb.fails("rm", "box"))
            box.out(undo)
        self.kb.ok("rm", "box")

    def test_a_worktree_has_its_own_branch(self):
        self.git("worktree", "add", "-q", "../mine")
        box = self.kb.create("box", self.top, "--branch", "fix/it")
        worktree = self.top / ".kitbox-worktrees/fix-it"
        self.assertEqual(box.out(f"pwd; git worktree prune; ls -A {shlex.quote(str(self.top))}"
                                 " | grep -v AGENTS"), f"{worktree}\n.git\n.kitbox-worktrees")
        self.assertEqual(git(self.kb, self.kb.work / "mine", "branch", "--show-current"), "mine")
        self.assertIn("core.pager=cat", box.sh("git config core.pager cat").stderr)

        box.out("echo new > file")
        self.assertEqual(self.git("status", "-s"), "")
        self.assertIn("uncommitted changes, such as file", self.kb.fails("rm", "box"))
        box.out(f"git add file && {COMMIT} -m Second")
        self.assertEqual(self.kb.ok("diff", "--name-status", "box"), "A\tfile\n")
        self.assertIn("already checked out",
                      self.kb.fails("create", "shell", self.top, "--branch", "fix/it"))

        removal = self.kb.run("rm", "box")
        self.assertEqual((removal.returncode, self.kb.names()), (0, []))
        self.assertIn("core.pager=cat", removal.stderr)
        self.assertFalse(worktree.exists())
        self.assertNotIn("fix", self.git("worktree", "list"))
        self.assertEqual(self.git("log", "-1", "--format=%s", "fix/it"), "Second")

    def test_a_fork_gets_a_clone_of_its_own(self):
        box = self.kb.create("box", self.top, "--clone")
        box.out(f"echo two >>readme; {COMMIT} -am Second; echo draft >loose")
        self.kb.ok("fork", "box", "copy")
        harness.Sandbox(self.kb, "copy").out(f"git add loose && {COMMIT} -m Third")
        self.assertEqual(box.out("git status -s"), "?? loose")
        self.assertEqual(self.kb.ok("diff", "--name-status", "copy"), "A\tloose\nM\treadme\n")
        self.git("fetch", "sandbox-copy")
        self.assertEqual(self.git("log", "--format=%s", "sandbox-copy/main"),
                         "Third\nSecond\nFirst")
        self.kb.ok("rm", "copy")
        self.assertEqual(self.git("remote"), "sandbox-box")

    def test_a_fork_gets_a_branch_of_its_own_and_inherits_the_warnings(self):
        kit = mixin(self.kb, "told", capability("lifecycle@1", {"files": [
            {"path": "/home/agent/told", "content": "${{ kit.env.WORKSPACE_DIR }}"}]}))
        box = self.kb.create("box", self.top, "--branch", "topic", "--kit", kit)
        box.out(f"{COMMIT} --allow-empty -m Second; touch loose; git config core.pager cat")
        self.assertIn("uncommitted changes", self.kb.run("fork", "box", "copy").stderr)
        here, told, log = harness.Sandbox(self.kb, "copy").out(
            f"pwd; cat ~/told; echo; {COMMIT} --allow-empty -m Third; git log --format=%s"
        ).split("\n", 2)
        self.assertRegex(here, "kitbox-worktrees/kitbox-copy-")
        self.assertEqual((told, log), (here, "Third\nSecond\nFirst"))
        self.assertEqual(self.kb.json("diff", "copy")["hazards"],
                         [f"{self.top}/.git/config: core.pager=cat"])
        self.kb.ok("rm", "copy")
        self.assertEqual(box.out("git log -1 --format=%s; git status -s"), "Second\n?? loose")

    def test_a_linked_worktree_as_the_workspace_keeps_its_pointer(self):
        self.git("worktree", "add", "-q", "../linked")
        box = self.kb.create("box", "linked", self.top)
        box.out(f"! echo 'gitdir: own' >.git && ! rm -f .git && {COMMIT} --allow-empty -m Second")
        self.assertEqual(self.git("log", "-1", "--format=%s", "linked"), "Second")

    def test_run_rm_keeps_a_sandbox_that_holds_work(self):
        self.assertIn("holds work", self.kb.fails("run", "shell", self.top, "--rm", "--branch",
                                                  "auto", "--", "-c", "touch new"))
        self.assertRegex(self.git("branch"), "kitbox/[0-9a-f]{8}")
        self.kb.ok("rm", "--force", *self.kb.names())
        self.assertEqual(sorted(os.listdir(self.top / ".kitbox-worktrees")), [".gitignore"])

    def test_what_cannot_be_set_up_is_refused(self):
        for words, reason in ((["--clone"], "needs a writable workspace"),
                              ([".", "--clone"], "main checkout"),
                              ([self.top, "--clone", "--branch", "x"], "either"),
                              ([self.top, f"{self.top}/.env:ro", "--clone"], "overlaps"),
                              ([self.top, "--branch", "a..b"], "cannot name a branch"),
                              ([self.top, "--guest-dir", "../x"], "inside")):
            self.assertIn(reason, self.kb.fails("create", "shell", *words))

    def test_the_create_form_offers_both(self):
        terminal = self.kb.terminal(columns=160, rows=40)
        terminal.wait_for("Sandboxes")
        terminal.press("c")
        terminal.wait_for("Workspace")
        terminal.press("Tab", "Tab", "Tab")
        terminal.type(str(self.top))
        terminal.wait_for("the directory itself")
        terminal.press("Tab", "Enter")
        terminal.wait_for("a private clone", "a new branch")
        terminal.type("private")
        terminal.wait_gone("a new branch")
        terminal.press("Enter")
        terminal.wait_for("--clone")


class GuestOnly(harness.Case):
    def test_rm_refuses_new_files_whether_it_runs_or_not(self):
        box = self.kb.create("box")
        box.out("mkdir deep; echo work > deep/notes")
        self.assertIn("has new or changed files", self.kb.fails("rm", "box"))
        self.kb.ok("stop", "box")
        self.assertIn("has new or changed files", self.kb.fails("rm", "box"))
        box.out("rm deep/notes")
        self.kb.ok("stop", "box")
        self.kb.ok("rm", "box")


if __name__ == "__main__":
    unittest.main()
