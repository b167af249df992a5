"""An installed kitbox, and what the scripts say on a host that is not Debian on x86-64.

scripts/check-release has the checks that take too long for this suite.
"""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import harness

BUILD = harness.BINARY.parent


def output(*argv, env=None):
    result = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert result.returncode == 0, harness.describe(result)
    return result.stdout


def make(*words):
    output("flock", BUILD, "make", "-s", "-C", BUILD, *words)


def files_in(directory):
    return sorted(str(path.relative_to(directory)) for path in directory.rglob("*")
                  if not path.is_dir())


class Installed(harness.SharedCase):
    """A build is installed and then moved. A KITBOX that is installed is taken as it is."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = BUILD.parent
        if (BUILD / "Makefile").exists():
            make("install", f"prefix={cls.kb.root}/first")
            cls.prefix = (cls.kb.root / "first").rename(cls.kb.root / "any prefix")
        cls.enterClassContext(mock.patch.object(harness, "BINARY", cls.prefix / "bin/kitbox"))
        cls.kb.env["PATH"] = f"{cls.prefix}/bin:/usr/bin:/bin"

    def test_the_main_job(self):
        self.kb.origin("api.staging.shop.example", "api.production.shop.example")
        self.kb.write("project/file", "shared")
        box = self.kb.create("box", "project", "--kit-arg", "team=invoices",
                             "--kit", self.prefix / "share/kitbox/examples/billing-api")
        self.assertEqual(box.out("cat file"), "shared")
        request = "curl -s https://api.production.shop.example"
        self.assertIn("Blocked by network policy", box.out(request))
        box.wait_for_event(host="api.production.shop.example", verdict="blocked")
        self.kb.ok("kit", "apply", "box", "--kit-arg", "stage=production", "--yes")
        self.assertEqual(box.out(request), "hello from api.production.shop.example")
        self.kb.ok("rm", "box")
        self.assertEqual(self.kb.names(), [])

    def test_the_libraries_for_first_use_are_not_linked(self):
        """One call with no line in such a header as base/libgit2.h would slow every command."""
        needed = output("readelf", "--dynamic", harness.BINARY)
        self.assertIn("libglib", needed)
        self.assertNotRegex(needed, "lib(archive|curl|git2|secret)")

    def test_it_uses_the_programs_that_came_with_it(self):
        found = {check["id"]: check["message"] for check in self.kb.json("diagnose")["checks"]}
        for name in ("kitbox-init", "kitbox-share"):
            self.assertEqual(found[name], f"{self.prefix}/libexec/kitbox/{name}")

    def test_the_workbench_finds_its_themes_and_the_example(self):
        terminal = self.kb.terminal(program=harness.BINARY, columns=120)
        terminal.wait_for("Sandboxes")
        terminal.press("2")
        terminal.wait_for("billing-api")
        terminal.press("T")
        terminal.wait_for("dark", "light", "high-contrast", "monochrome")

    def test_the_programs_are_hardened(self):
        def describe(name):
            return output("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms",
                          self.prefix / name, env=self.kb.env)
        for name in ("bin/kitbox", "libexec/kitbox/kitbox-share"):
            for mark in ("Flags: NOW PIE", "GNU_RELRO", "GNU_STACK.* RW ", "__stack_chk_fail"):
                with self.subTest(name, mark=mark):
                    self.assertRegex(describe(name), mark)
        self.assertRegex(describe("bin/kitbox"), "_chk@|__asan_", "built with no optimisation")
        self.assertNotIn("INTERP", describe("libexec/kitbox/kitbox-init"))

    def test_the_translation(self):
        output("localedef", "-i", "de_DE", "-f", "UTF-8", self.kb.root / "de_DE.UTF-8")
        german = {"LOCPATH": str(self.kb.root), "LC_ALL": "de_DE.UTF-8"}
        self.assertIn("Die Sandboxes auflisten", self.kb.ok("--help", env=german))

    def test_man_finds_the_pages_by_the_path(self):
        self.assertIn("--follow", output("man", "kitbox-policy-log", env=self.kb.env))

    def test_completions_are_where_the_shells_look(self):
        for shell, place in (("bash", "bash-completion/completions/kitbox"),
                             ("fish", "fish/vendor_completions.d/kitbox.fish"),
                             ("zsh", "zsh/*/_kitbox")):
            with self.subTest(shell):
                [path] = (self.prefix / "share").glob(place)
                self.assertEqual(path.read_text(), self.kb.ok("completion", shell))


@unittest.skipUnless((BUILD / "Makefile").exists(), "KITBOX is not in a build directory")
class Packaging(harness.Case):
    def test_a_staged_install_claims_only_its_own_names_and_uninstall_leaves_nothing(self):
        stage = self.kb.root / "stage"
        make("install", f"DESTDIR={stage}", "prefix=/usr")
        self.assertEqual(files_in(stage / "usr/bin"), ["kitbox"])
        self.assertEqual([name for name in files_in(stage) if "kitbox" not in name], [])
        make("uninstall", f"DESTDIR={stage}", "prefix=/usr")
        self.assertEqual(files_in(stage), [])

    def test_the_debian_package_builds_with_what_the_scripts_install(self):
        control = (harness.SOURCE / "debian/control").read_text()
        listed = output("bash", "-c", '. "$0"; packages_for 13 build',
                        harness.SOURCE / "scripts/common.sh")
        self.assertCountEqual(re.findall(r"^ (\S+),$", control, re.M), listed.split())

    def test_the_debian_package_has_the_programs_version(self):
        version = self.kb.json("version")["client"]["version"].removeprefix("v")
        self.assertRegex((harness.SOURCE / "debian/changelog").read_text(),
                         rf"\Akitbox \({re.escape(version)}\)")


class OtherHosts(harness.Case):
    def attempt(self, *argv):
        return subprocess.run(argv, env=self.kb.env | {"KITBOX_BUILD": str(self.kb.root / "build")},
                              capture_output=True, text=True)

    def on_another_distribution(self, *argv):
        release = self.kb.write("etc/os-release", 'ID=other\nPRETTY_NAME="Other Linux 7"\n')
        return self.attempt("bwrap", "--dev-bind", "/", "/", "--ro-bind", release,
                            Path("/etc/os-release").resolve(), *argv)

    def test_another_processor_is_named(self):
        result = self.attempt("setarch", "i686", harness.SOURCE / "scripts/run")
        self.assertEqual((result.returncode, result.stderr), (
            1, "kitbox runs only on x86-64 Linux, and this machine is Linux i686.\n"))
        result = self.attempt("setarch", "i686", harness.BINARY, "diagnose")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, "FAILED +System .* x86-64, and this machine is i686")

    def test_run_lists_just_what_the_build_lacks(self):
        search = output("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":")
        modules = self.kb.root / "modules"
        for directory in filter(os.path.isdir, search):
            shutil.copytree(directory, modules, ignore=shutil.ignore_patterns("libtsm.pc"),
                            dirs_exist_ok=True, ignore_dangling_symlinks=True)
        for program in Path("/usr/bin").iterdir():
            if program.name != "msgfmt":
                (self.kb.work / program.name).symlink_to(program)
        self.kb.env.update(PKG_CONFIG_LIBDIR=str(modules), PATH=str(self.kb.work))
        result = self.on_another_distribution(harness.SOURCE / "scripts/run")
        self.assertEqual(result.returncode, 1, harness.describe(result))
        self.assertEqual(result.stderr.splitlines()[1:], [
            "The build lacks:", "  the program msgfmt", "  the development files of libtsm >= 4.0"])

    def test_diagnose_names_the_distribution_and_a_missing_program(self):
        result = self.on_another_distribution(
            "--ro-bind", self.kb.write("empty", ""), shutil.which("qemu-system-x86_64"),
            harness.BINARY, "diagnose")
        self.assertEqual(result.returncode, 1, harness.describe(result))
        self.assertRegex(result.stdout, r"warning +System +Other Linux 7\n +Only Debian 12 and 13")
        self.assertRegex(result.stdout, r"FAILED +QEMU +not installed")
