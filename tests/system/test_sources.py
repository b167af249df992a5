"""Kits from zips, git and registries, up to the point where a guest would boot."""

import io
import json
import os
import shutil
import stat
import subprocess
import warnings
import zipfile

import githost
import harness
import registry
import samples
from samples import TEAM, V3, effective

BARE = {"schemaVersion": "3", "kind": "mixin"}


class Zips(samples.Case):
    def archive(self, entries):
        """Each entry is a name, content and mode."""
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name, content, mode in [("k.yaml", V3, stat.S_IFREG), *entries]:
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (mode | 0o644) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
        return self.kb.write("k.zip", output.getvalue())

    def test_zip_with_or_without_a_wrapping_folder(self):
        expected = effective(self.kb, self.kb.kit("billing", V3), *TEAM)
        self.kb.write("__MACOSX/billing/._billing.yaml", b"\0\5")
        subprocess.run("zip -qr wrapped.zip billing __MACOSX; cd billing; zip -qr ../flat.zip .;"
                       "zip -qr - . | cat >../streamed.zip", shell=True, cwd=self.kb.work,
                       check=True)
        for name in ("./wrapped.zip", "flat.zip", "streamed.zip"):
            self.assertEqual(effective(self.kb, name, "--kit-arg", "billing.team=pay"), expected)

    def test_bad_archives_are_refused_and_leave_nothing(self):
        file, link = stat.S_IFREG, stat.S_IFLNK
        for message, entries in [
                ("climbs out", [("../out", "x", file)]),
                ("climbs out", [(f"{self.kb.root}/out", "x", file)]),
                ("there twice", [("a", "1", file), ("./a", "2", file)]),
                ("leaves the kit", [("a", "../out", link)]),
                ("leaves the kit", [("d/up", "..", link), ("a", "d/up/..", link)]),
                ("a file or link too", [("a", ".", link), ("a/b", "x", file)]),
                ("not a file, link or directory", [("a", "", stat.S_IFCHR)]),
                ("limit of 256 MiB", [("a", bytes(257 << 20), file)])]:
            with self.subTest(message):
                self.assertIn(message, self.kb.fails("kit", "inspect", self.archive(entries)))
        whole = self.archive([]).read_bytes()
        self.assertIn("not a sound archive",
                      self.kb.fails("kit", "inspect", self.kb.write("cut.zip", whole[:-30])))
        self.assertEqual(list(self.cache.glob("sources/*/*")), [])
        self.assertFalse((self.kb.root / "out").exists())

    def test_local_kits_can_be_turned_off(self):
        self.kb.set("kit.allowLocalKits", "false")
        for kit in (self.archive([]), self.kb.kit("billing", V3)):
            self.assertIn("kitbox settings set kit.allowLocalKits true",
                          self.kb.fails("kit", "inspect", kit))
        self.kb.ok("kit", "inspect", "shell")


class Git(samples.Case):
    def setUp(self):
        super().setUp()
        self.host = githost.GitHost(self.kb)
        self.file = self.host.work / "kits/billing/billing.yaml"
        self.file.parent.mkdir(parents=True)
        self.file.write_text(V3)
        self.first = self.host.commit()
        self.host.git("tag", "--annotate", "--message=One", "v1")
        self.file.write_text(V3.replace("billing.test", "second.test"))
        self.host.commit()

    def read(self, fragment="", base=None):
        return effective(self.kb, f"{base or self.host.https}#dir=kits%2Fbilling{fragment}", *TEAM)

    def test_branches_tags_and_commits(self):
        for ref in (self.first[:9], self.first, "v1", "refs/tags/v1"):
            shutil.rmtree(self.cache, ignore_errors=True)
            self.assertIn("billing.test", self.read(f"&ref={ref}"))
        self.assertIn("second.test", self.read())
        self.file.write_text(V3.replace("billing.test", "third.test"))
        self.host.commit()
        self.assertIn("third.test", self.read("&ref=main"))

    def test_a_fetch_past_the_limit_is_refused_and_leaves_nothing(self):
        for number in range(3):
            (self.host.work / f"noise{number}").write_bytes(os.urandom(1 << 19))
        commit = self.host.commit()
        self.kb.set("kit.gitFetchLimit", 1)
        for ref in ("main", commit, commit[:9]):
            message = self.kb.fails("kit", "inspect", f"{self.host.https}#ref={ref}")
            self.assertIn("limit of 1 MiB; the setting kit.gitFetchLimit", message)
        self.assertEqual(list(self.cache.rglob("*pack_*")), [])
        self.kb.set("kit.gitFetchLimit", 2)
        self.assertIn("second.test", self.read())

    def test_ssh(self):
        self.assertIn("billing.test", self.read("&ref=v1", self.host.ssh()))

    def test_the_users_credential_helper_is_used(self):
        self.host.needs_login = True
        self.kb.fails("kit", "inspect", f"{self.host.https}#dir=kits/billing")
        self.host.git("config", "--global", "credential.helper",
                      f"!echo username={registry.USER}; echo 'password={registry.PASSWORD}'; :")
        self.assertIn("second.test", self.read())
        message = self.kb.fails("kit", "inspect", f"git+https://al:hunter2@{self.host.host}/a/b")
        self.assertIn("cannot hold a password", message)
        self.assertNotIn("hunter2", message)

    def test_what_is_unknown_lists_what_exists(self):
        for fragment, listed in [("ref=v9", "main, v1"), ("dir=kits/biling", "kits/billing"),
                                 ("ref=main", "dir=: kits/billing"), ("dir=../x", "climbs out"),
                                 ("branch=main", "ref=REF&dir=DIR")]:
            self.assertIn(listed, self.kb.fails("kit", "inspect", f"{self.host.https}#{fragment}"))

    def test_offline(self):
        expected = self.read("&ref=v1"), self.read(f"&ref={self.first}")
        seen = len(self.host.origin.requests)
        self.read(f"&ref={self.first}")
        self.assertEqual(len(self.host.origin.requests), seen)
        self.host.origin.close()
        self.assertEqual((self.read("&ref=v1"), self.read(f"&ref={self.first}")), expected)

    def test_a_source_is_refused_before_any_traffic_with_a_command_that_allows_it(self):
        self.kb.set("kit.allowedSources", [f"{self.host.host}/acme/kit"])
        message = self.kb.fails("kit", "inspect", self.host.https)
        self.assertEqual(self.host.origin.connections, 0)
        subprocess.run(f"{harness.BINARY} {message.partition('allow it: kitbox')[2]}", shell=True,
                       env=self.kb.env, check=True)
        self.assertIn("second.test", self.read())


class Registries(samples.Case):
    def put(self, hub, short, **fields):
        return hub.put_image(short, [registry.layer({"a": b"a"})], descriptor=BARE | fields)

    def test_short_names_follow_moving_tags_and_work_offline(self):
        hub = registry.Registry(self.kb)
        first = self.put(hub, "acme/tool:1", description="first")["digest"]
        self.assertIn("first", self.kb.ok("kit", "inspect", "acme/tool:1"))
        self.put(hub, "acme/tool:1", description="second")
        self.assertIn("first", self.kb.ok("kit", "inspect", "acme/tool:1",
                                          env={"KITBOX_PULL_POLICY": "missing"}))
        self.assertIn("second", self.kb.ok("kit", "inspect", "oci://docker.io/acme/tool:1"))
        self.assertIn("its tags are: 1", self.kb.fails("kit", "inspect", "acme/tool:2"))
        hub.stop()
        result = self.kb.run("kit", "inspect", "acme/tool:1")
        self.assertIn("second", result.stdout)
        self.assertIn("using the cached copy", result.stderr)
        result = self.kb.run("kit", "inspect", f"acme/tool@{first}")
        self.assertEqual((result.stderr, "first" in result.stdout), ("", True))

    def test_shortcuts(self):
        hub = registry.Registry(self.kb)
        self.put(hub, "sbx/codex:latest", description="published")
        self.put(hub, "acme/own:2", description="our own")
        self.assertIn("published", self.kb.ok("kit", "inspect", "codex"))
        self.kb.set("kit.shortcuts.codex", "acme/own:2")
        self.assertEqual(self.kb.ok("settings", "get", "kit.shortcuts.codex"), "acme/own:2\n")
        self.assertIn("our own", self.kb.ok("kit", "inspect", "codex"))
        self.kb.ok("settings", "unset", "kit.shortcuts.codex")
        self.assertIn("published", self.kb.ok("kit", "inspect", "codex"))

    def test_an_index_gives_this_platform_and_a_plain_image_is_called_that(self):
        hub = registry.Registry(self.kb)
        entries = [self.put(hub, "acme/multi", description=f"for {name}")
                   | {"platform": {"os": "linux", "architecture": name}}
                   for name in ("arm64", "amd64")]
        hub.put_manifest("acme/multi:both", {"mediaType": registry.INDEX, "manifests": entries})
        hub.put_manifest("acme/multi:arm", {"mediaType": registry.INDEX, "manifests": entries[:1]})
        hub.put_image("acme/plain:1", [registry.layer({"a": b"a"})])
        self.assertIn("for amd64", self.kb.ok("kit", "inspect", "acme/multi:both"))
        self.assertIn("but for: linux/arm64", self.kb.fails("kit", "inspect", "acme/multi:arm"))
        self.assertIn("a plain image, not a kit", self.kb.fails("kit", "inspect", "acme/plain:1"))

    def test_tls_and_each_place_for_a_login(self):
        private = registry.Registry(self.kb, secure=True)
        self.put(private, "acme/tool:1")
        inspect = ("kit", "inspect", private.name("acme/tool:1"))
        self.assertIn("needs a login", self.kb.fails(*inspect))
        private.login("wrong")
        self.assertIn("your login gives no such access", self.kb.fails(*inspect))
        private.login()
        self.kb.ok(*inspect)

        docker = self.kb.root / "docker/config.json"
        docker.rename(self.kb.env["REGISTRY_AUTH_FILE"])
        self.kb.ok(*inspect)
        (self.kb.root / "auth.json").unlink()
        answer = json.dumps({"Username": registry.USER, "Secret": registry.PASSWORD})
        self.kb.write("bin/docker-credential-own",
                      f"#!/bin/sh\n[ \"$(cat)\" = {private.host} ] && echo '{answer}'\n", 0o755)
        docker.write_text(json.dumps({"credsStore": "own"}))
        self.kb.ok(*inspect, env={"PATH": f"{self.kb.work}/bin:{self.kb.env['PATH']}"})

        self.kb.ok("settings", "unset", "tls.extraCAFile")
        self.assertIn("cannot trust 127.0.0.1", self.kb.fails(*inspect))

    def test_plain_http_is_for_loopback_only(self):
        self.assertIn("loopback", self.kb.fails("settings", "set", "platform.images.registryMirror",
                                                "http://mirror.test"))
