"""Ordinary images, kits with layers, templates, `df` and `prune`."""

import gzip
import io
import json
import signal
import struct
import tarfile
import threading

import harness
import images
import registry
from images import entry, tool

# Version 2 file capabilities: CAP_DAC_OVERRIDE, permitted and effective.
CAPABILITY = struct.pack("<5I", 0x02000001, 1 << 1, 0, 0, 0)
MIXIN = {"schemaVersion": "3", "kind": "mixin"}
DECOMPOSED = "cafe\u0301"


def capable_cat():
    """A layer with a `cat` that reads anything, by a file capability."""
    output = io.BytesIO()
    content = images.busybox()["bin/busybox"][0]
    info = entry(tarfile.REGTYPE, name="opt/cat", size=len(content), pax_headers={
        "SCHILY.xattr.security.capability": CAPABILITY.decode()})
    with tarfile.open(fileobj=output, mode="w") as archive:
        archive.addfile(info, io.BytesIO(content))
    return output.getvalue()


class PlainImage(harness.SharedCase):
    """An image with no agent user, bash or CA bundle, which skopeo pushed with zstd layers."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        cls.cache = images.own_cache(kb)
        cls.hub = registry.Registry(kb)
        lower = images.busybox() | {
            "etc/passwd": b"root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh",
            "etc/secret": (b"root's\n", 0o600), "gone/file": b"", "emptied/old": b"",
            "srv/owned": entry(tarfile.DIRTYPE, uid=70000, gid=43, mode=0o2750),
            "srv/setuid": (b"x", 0o4755), "srv/twin": entry(tarfile.LNKTYPE, linkname="srv/setuid"),
            "srv/disk": entry(tarfile.BLKTYPE, devmajor=254, mode=0o666), DECOMPOSED: b"bytes"}
        upper = {".wh.gone": b"", "emptied/.wh..wh..opq": b"", "emptied/new": b""}
        cls.hub.put_image("source:1", [registry.layer(lower), registry.layer(upper), capable_cat()],
                          {"Env": ["PATH=/bin", "FROM_IMAGE=yes"], "WorkingDir": "/app"})
        tool(kb, "skopeo", "copy", *cls.hub.flags("src-"), "--dest-compress",
             "--dest-compress-format=zstd", f"docker://{cls.hub.name('source:1')}", "oci:zstd")
        cls.hub = registry.Registry(kb)
        cls.image = cls.hub.name("plain:1")
        tool(kb, "skopeo", "copy", *cls.hub.flags("dest-"), "oci:zstd", f"docker://{cls.image}")
        cls.box = kb.create("plain", "--template", cls.image)

    def check_files(self, box):
        self.assertEqual(box.out("ls /emptied /srv; ls -d /gone || true", user="root").split(),
                         ["/emptied:", "new", "/srv:", "owned", "setuid", "twin"])
        self.assertEqual(box.out("stat -c '%a %u:%g' /srv/owned; stat -c '%a %h' /srv/twin"),
                         "2750 70000:43\n4755 2")
        self.assertEqual(box.out(f"cat /{DECOMPOSED}"), "bytes")
        self.assertNotEqual(box.sh("cat /etc/secret").returncode, 0)
        self.assertEqual(box.out("/opt/cat /etc/secret"), "root's")

    def test_files_are_as_the_layers_say(self):
        self.assertIn(b"tar+zstd", self.hub.manifest("plain", "1"))
        self.check_files(self.box)

    def test_commands_get_the_config_and_an_agent_user(self):
        self.assertEqual(self.box.out("echo $(id -u) $HOME $FROM_IMAGE $PWD $PATH"),
                         "1000 /home/agent yes /app /bin")
        self.box.out("touch ~/x /tmp/x")
        self.assertIn("BEGIN CERTIFICATE", self.box.out("cat $SSL_CERT_FILE"))

    def test_run_falls_back_to_sh(self):
        self.assertEqual(self.kb.ok("run", "--name", "plain", stdin="echo $0").strip(), "sh")

    def test_sandboxes_share_the_disk_and_need_no_registry(self):
        self.hub.stop()
        self.addCleanup(self.hub.start)
        self.kb.create("second", "--template", self.image, "--pull", "never")
        self.addCleanup(self.kb.ok, "rm", "-f", "second")
        disks = {path.stat().st_ino for path in self.kb.home.glob("sandboxes/*/workload.sqfs")}
        self.assertEqual(len(disks), 1)
        self.assertIn("not in the cache", self.kb.fails(
            "create", "shell", "--template", self.hub.name("other:1"), "--pull", "never"))

    def test_a_saved_template_travels_through_both_kinds_of_archive(self):
        kb = self.kb
        project = kb.write("project/private", "the user's").parent
        box = kb.create("origin", "--template", self.image, project)
        self.addCleanup(kb.run, "rm", "-f", "origin", "copy")
        box.out("echo made > ~/made")
        old_authority = box.out("cat $SSL_CERT_FILE").splitlines()[-3]
        self.assertIn("is running", kb.fails("template", "save", "origin", "mine:1"))
        kb.ok("stop", "origin")
        saved = kb.json("template", "save", "origin", "mine:1", "-o", "mine.tar")
        self.assertEqual(kb.json("template", "ls"), [saved])
        self.assertEqual((saved["repository"], saved["tag"]), ("docker.io/library/mine", "1"))
        self.assertIn("--force", kb.fails("template", "rm", saved["id"]))
        self.assertEqual(kb.json("template", "rm", "-f", saved["id"])[0]["action"], "removed")
        self.assertEqual(kb.json("template", "ls"), [])

        tool(kb, "skopeo", "copy", "oci-archive:mine.tar", "docker-archive:docker.tar:a.test/d:2")
        tool(kb, "skopeo", "copy", "docker-archive:mine.tar", "oci-archive:oci.tar")
        self.assertIn("a.test/d:2", kb.ok("template", "load", "docker.tar"))
        self.assertIn("--tag", kb.fails("template", "load", "oci.tar"))
        kb.ok("template", "load", "oci.tar", "--tag", "a.test/o")
        self.assertEqual(len(list(kb.home.glob("templates/*.sqfs"))), 1)

        copy = kb.create("copy", "--template", "a.test/o", "--pull", "never")
        kb.ok("template", "rm", "-f", "a.test/o", "a.test/d:2")
        self.assertEqual(list(kb.home.glob("templates/*.sqfs")), [])
        self.check_files(copy)
        self.assertEqual(copy.out(f"cat ~/made; echo $FROM_IMAGE; ls {project}"), "made\nyes")
        self.assertNotIn(old_authority, copy.out("cat $SSL_CERT_FILE"))


class Refusals(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cache = images.own_cache(cls.kb)
        cls.hub = registry.Registry(cls.kb)

    def tearDown(self):
        self.assertEqual(self.kb.names(), [])
        self.assertEqual(list(self.cache.glob("disks/*.draft")), [])

    def mixin(self, name, files, config=None):
        self.hub.put_image(f"{name}:1", [registry.layer(files)], config, MIXIN)
        return ["--kit", self.hub.name(f"{name}:1")]

    def refused(self, *args):
        return self.kb.fails("create", "shell", "--yes", *args)

    def test_a_climbing_path(self):
        self.hub.put_image("climb:1", [registry.layer({"../../x": b""})])
        self.assertIn("layer 1: the path ../../x climbs",
                      self.refused("--template", self.hub.name("climb:1")))

    def test_files_that_collide(self):
        """V3-28 and V3-62."""
        message = self.refused(*self.mixin("a", {"bin/curl": b"", "home/agent/x": b""}))
        self.assertIn('kit "a": its files collide with those of kit "shell"', message)
        self.assertIn("/bin: a directory replaces a link", message)
        self.assertIn("/home/agent: its owner changes", message)
        self.assertIn('kit "c": its files collide with those of kit "b"', self.refused(
            *self.mixin("b", {"opt/x": b"b"}), *self.mixin("c", {"opt/x": b"c"})))

    def test_a_kit_that_may_not_be_pulled(self):
        self.assertIn("not in the cache", self.refused("--pull", "never", *self.mixin("f", {})))

    def test_variables_that_clash(self):
        """V3-27."""
        self.assertIn('kit "e": its image sets MODE', self.refused(
            *self.mixin("d", {"opt/d": b""}, {"Env": ["MODE=d"]}),
            *self.mixin("e", {"opt/e": b""}, {"Env": ["MODE=e"]})))

    def test_an_sbx_workload_without_bash(self):
        """CAP-26."""
        self.hub.put_image("bare:1", [registry.layer(images.busybox())], {"Cmd": ["sh"]}, {
            "schemaVersion": "3", "kind": "workload",
            "capabilities": [{"type": "com.docker.sandbox/sbx@1"}]})
        self.assertIn("needs /bin/sh and /bin/bash",
                      self.kb.fails("create", self.hub.name("bare:1"), "--yes"))

    def test_archives_that_are_unsound(self):
        manifest = json.dumps([{"Config": "link", "RepoTags": ["a:1"], "Layers": []}]).encode()
        outside = self.kb.write("outside.json", "{}")
        cases = {
            "not a sound tar archive": b"text " * 200,
            "not an image archive": registry.layer({"a": b""}),
            "climbs": registry.layer({"../manifest.json": manifest}),
            "holds a twice": registry.layer({"a": b"", "./a": b""}),
            'lacks the file "link"': registry.layer({
                "manifest.json": manifest, "link": entry(tarfile.SYMTYPE, linkname=str(outside))})}
        for words, content in cases.items():
            with self.subTest(words):
                self.kb.write("bad.tar", content)
                self.assertIn(words, self.kb.fails("template", "load", "bad.tar"))
        self.assertEqual(self.kb.json("template", "ls"), [])

    def test_an_archive_with_too_many_entries(self):
        self.kb.write("many.tar", registry.layer(
            {str(number): entry(tarfile.DIRTYPE) for number in range(10_001)}))
        self.assertIn("more than 10000 entries", self.kb.fails("template", "load", "many.tar"))

    def test_a_recipe_in_too_large_a_directory(self):
        kit = self.kb.kit("large", json.dumps(MIXIN | {"build": "FROM scratch"}))
        with self.kb.write("large/hole", "").open("wb") as hole:
            hole.truncate((1 << 30) + 1)
        self.assertIn("more than 1 GiB", self.kb.fails("kit", "build", kit))

    def test_an_interrupted_pull(self):
        self.hub.put_image("slow:1", [registry.layer({"slow": b""})])
        last = json.loads(self.hub.manifest("slow", "1"))["layers"][-1]["digest"]
        release = threading.Event()
        self.addCleanup(release.set)

        def relay(request):
            if last in request.path:
                release.wait()
            status, headers, body = self.hub.request("GET", request.path, None,
                                                     dict(request.headers))
            return status, {"Content-Type": headers["Content-Type"]}, body
        origin = harness.Origin(None, relay)
        self.addCleanup(origin.close)
        process = self.kb.start("create", "shell", "--template", f"127.0.0.1:{origin.port}/slow:1")
        harness.wait_for(lambda: any(last in request.path for request in origin.requests))
        self.assertIn("another kitbox", self.kb.fails("prune", "--cache"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)


class Packages(harness.Case):
    def test_mixins_that_installed_packages_on_another_base(self):
        """Each has its base's accounts and package list, and both have one dependency."""
        kb = self.kb
        images.own_cache(kb)
        hub = registry.Registry(kb)
        kits = []
        for number, name in enumerate(("first", "second")):
            status = "".join(f"Package: {package}\nStatus: install ok installed\nVersion: 1\n"
                             "Architecture: all\nMaintainer: m\nDescription: d\n\n"
                             for package in ("only-in-base", "common", name))
            hub.put_image(f"{name}:1", [registry.layer({
                "var/lib/dpkg/status": status.encode(), "var/log/dpkg.log": name.encode(),
                f"var/lib/dpkg/info/{name}.list": b"", "var/lib/dpkg/info/common.list": b"",
                "var/lib/apt/lists/.wh..wh..opq": b"", "usr/lib/common": b"same",
                "etc/passwd": f"root:x:0:0:::\n{name}:x:{200 + number}:0::/:\n".encode(),
                "etc/group": b"root:x:0:\nsudo:x:27:\n"} | (
                    {"etc/issue": b"mine"} if number else {}))], None, MIXIN)
            kits += ["--kit", hub.name(f"{name}:1")]
        result = kb.run("create", "shell", "--name", "box", "--yes", *kits)
        self.assertRegex(result.stderr, r'"second" changes files of kit "shell":\s+/etc/issue: rep')
        self.assertNotIn('"first" changes', result.stderr)
        output = kb.ok("exec", "box", "--", "sh", "-c", """
            cat /etc/issue; echo; id -u first; id -u second; id -Gn; sudo stat -c %a /etc/passwd
            dpkg-query -Wf '${Package} ' common first git only-in-base second; true""")
        self.assertEqual(" ".join(output.split()),
                         "mine 200 201 agent sudo docker 644 common first git second")


class Archives(harness.Case):
    def test_the_layouts_of_dockers_engine(self):
        """Before version 25, with a repeated layer as a link; and since, with blobs."""
        images.own_cache(self.kb)
        layer = registry.layer({"a": b"1"})
        config = json.dumps({"architecture": "amd64", "os": "linux", "config": {}, "rootfs": {
            "type": "layers", "diff_ids": [registry.digest(layer)] * 2}}).encode()
        blob, described = ("blobs/" + registry.digest(data).replace(":", "/")
                           for data in (layer, config))
        layouts = {
            "old:1": ("c.json", ["1/layer.tar", "2/layer.tar"], {
                "1": entry(tarfile.DIRTYPE), "1/VERSION": b"1.0", "1/json": b"{}",
                "2/layer.tar": entry(tarfile.SYMTYPE, linkname="../1/layer.tar"),
                "1/layer.tar": layer}),
            "new:1": (described, [blob, blob], {
                "blobs": entry(tarfile.DIRTYPE), blob: layer, "oci-layout": b"{}",
                "index.json": b'{"schemaVersion": 2, "manifests": null}'})}
        for name, (path, layers, files) in layouts.items():
            manifest = [{"Config": path, "RepoTags": [name], "Layers": layers}]
            self.kb.write("saved.tgz", gzip.compress(registry.layer(files | {
                path: config, "manifest.json": json.dumps(manifest).encode(),
                "repositories": b"{}"})))
            self.kb.ok("template", "load", "saved.tgz")
        self.assertEqual({row["repository"]: row["id"] for row in self.kb.json("template", "ls")},
                         {f"docker.io/library/{name}": registry.digest(config)[7:19]
                          for name in ("old", "new")})


class Space(harness.Case):
    def test_prune_frees_what_no_sandbox_needs(self):
        kb = self.kb
        cache = images.own_cache(kb)
        kb.ok("prune", "--cache")  # the links to other releases' images
        hub = registry.Registry(kb)
        files = kb.write("busybox.tar", registry.layer(images.busybox()))
        container = tool(kb, "buildah", "from", "scratch")
        tool(kb, "buildah", "add", container, files, "/")
        tool(kb, "buildah", "config", "--user", "4242", container)
        tool(kb, "buildah", "commit", "--rm", "--format=docker", *hub.flags(), container,
             f"docker://{hub.name('built:1')}")
        kit = kb.write("v2/spec.yaml", f"""
            schemaVersion: "2"
            kind: sandbox
            name: tiny
            sandbox: {{image: "{hub.name('built:1')}", entrypoint: [id, -u]}}
            """).parent
        kb.create("kept", workload=kit)
        kb.create("old", workload=kit)
        kb.ok("stop", "kept", "old")
        hub.stop()

        def usage():
            return {row["type"]: row for row in kb.json("df")}
        before = usage()
        self.assertGreater(before["downloads"]["reclaimable"], 500_000)
        self.assertEqual(before["images"]["reclaimable"], 0)
        self.assertRegex(kb.ok("df", "-v"), r"Sandboxes +2 .*\n +kept ")

        self.assertEqual([row["name"] for row in kb.json("prune", "--dry-run")["would_remove"]],
                         ["kept", "old"])
        self.assertIn("nothing was removed", kb.fails("prune"))
        self.assertIn("--filter takes", kb.fails("prune", "--filter", "until=soon"))
        for until in ("1h30m", "2020-01-01T00:00:00Z", "1600000000"):
            self.assertEqual(kb.json("prune", "-f", "--filter", f"until={until}")["removed"], [])
        self.assertEqual(usage(), before)

        kb.ok("prune", "--cache")
        self.assertEqual(usage()["downloads"]["size"], 0)
        self.assertEqual(kb.ok("run", "--name", "kept").strip(), "4242")
        kb.ok("prune", "--force")
        self.assertEqual(kb.names(), ["kept"])
        self.assertEqual(len(list(cache.glob("disks/*.sqfs"))), 1)
        kb.ok("rm", "-f", "kept")
        self.assertGreater(kb.json("prune")["cache_bytes"], 1_000_000)
        self.assertEqual(list(cache.glob("disks/*.sqfs")), [])
        for image in ("kernel", "shell"):
            self.assertEqual(len(list(cache.glob(f"images/{image}-*/*.sqfs"))), 1)
