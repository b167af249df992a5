"""kit pack, push and pull, checked by other tools, and what a guest gets of a published kit."""

import gzip
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import githost
import harness
import images
import registry
import samples
from samples import TEAM, V1, V2, V3, effective, write_notes

SET = """\
# syntax=docker/sandbox-kit:3
schemaVersion: "3"
kind: set
version: "1.0.0"
args:
  where: {default: staging, enum: [staging, production]}
kits:
  - ref: docker/sbx-kit-shell:1.0.0
  - ref: moby/billing:1.0.0
    args:
      team: payments
      stage: ${{ kit.args.where }}
"""


class Layouts(samples.Case):
    def setUp(self):
        super().setUp()
        self.hub = registry.Registry(self.kb, secure=True)
        self.hub.login()

    def push(self, kit, *flags):
        digest = self.kb.json("kit", "push", kit, self.hub.name("acme/notes:1"), *flags)["digest"]
        data = self.hub.manifest("acme/notes", "1")
        self.assertEqual(registry.digest(data), digest)
        return json.loads(data)

    def layer(self, manifest):
        return self.hub.blob("acme/notes", manifest["layers"][-1]["digest"])

    def test_the_same_kit_gives_the_same_bytes_and_skopeo_copies_it(self):
        for kit in (write_notes(self.kb, "one", V1), write_notes(self.kb, "two"),
                    str(self.kb.work / self.kb.kit("notes", V3))):
            with self.subTest(kit):
                first = self.push(kit), self.kb.json("kit", "pack", kit)
                packed = (self.kb.work / "notes.zip").read_bytes()
                for path in Path(kit).rglob("*"):
                    os.utime(path, (10 ** 9, 10 ** 9))
                self.assertEqual((self.push(kit), self.kb.json("kit", "pack", kit,
                                                               env={"TZ": "XYZ-11"})), first)
                self.assertEqual((self.kb.work / "notes.zip").read_bytes(), packed)
                subprocess.run(["skopeo", "copy", "--preserve-digests", *self.hub.flags("src-"),
                                *self.hub.flags("dest-"),
                                "docker://" + self.hub.name("acme/notes:1"),
                                "docker://" + self.hub.name("copy/notes:1")],
                               check=True, capture_output=True, env=self.kb.env)
                shutil.rmtree(self.cache)
                for other in ("./notes.zip", self.hub.name("copy/notes:1")):
                    self.assertEqual(effective(self.kb, other), effective(self.kb, kit))

    def test_v2(self):
        kit = write_notes(self.kb, "notes")
        manifest = self.push(kit)
        self.assertEqual(manifest["artifactType"], "application/vnd.docker.sandbox.kit.v2")
        self.assertEqual(self.hub.blob("acme/notes", manifest["config"]["digest"]), V2.encode())
        self.assertEqual(manifest["annotations"]["vnd.docker.sandbox.kit.name"], "notes")
        with tarfile.open(fileobj=io.BytesIO(gzip.decompress(self.layer(manifest)))) as tar:
            self.assertEqual([(e.name, e.mode, e.uid, e.mtime) for e in tar if e.isfile()],
                             [("home/agent/bin/note", 0o755, 1000, 0),
                              ("home/agent/café/data", 0o644, 1000, 0)])
        self.kb.ok("kit", "pull", self.hub.name("acme/notes:1"))
        self.assertEqual((self.kb.work / "notes-1.tar.gz").read_bytes(), self.layer(manifest))
        self.kb.ok("kit", "pull", self.hub.name("acme/notes:1"), "-o", "whole.zip")
        self.assertEqual(effective(self.kb, "whole.zip"), effective(self.kb, kit))

    def test_v3_fills_in_build_arguments_and_stages_its_files(self):
        self.kb.write("notes/docs/guide.md", "Take notes.\n")
        manifest = self.push(self.kb.kit("notes", """
            schemaVersion: 3
            kind: mixin
            args:
              release: {default: "2.98.0", pattern: '[0-9.]+', buildArg: RELEASE}
              team: {default: 7}
            provides: ["notes@${{ kit.args.release }}"]
            capabilities:
              - type: com.docker.sandbox/agent-context@1
                config: {contentFile: ./docs/guide.md}
            """), "--build-arg", "release=2.99.0")
        self.assertNotIn("artifactType", manifest)
        self.assertEqual(manifest["annotations"]["org.opencontainers.image.version"], "2.99.0")
        self.assertEqual(
            manifest["annotations"][registry.DESCRIPTOR],
            '{"schemaVersion":"3","kind":"mixin","provides":["notes@2.99.0"],"capabilities":[{'
            '"type":"com.docker.sandbox/agent-context@1","config":{"contentFile":'
            '"/usr/share/sandbox/kit/notes/guide.md"}}],"args":{"release":{"default":"2.98.0",'
            '"pattern":"[0-9.]+","buildArg":"RELEASE"},"team":{"default":"7"}}}')
        with tarfile.open(fileobj=io.BytesIO(self.layer(manifest))) as tar:
            self.assertEqual([Path(e.name).name for e in tar if e.isfile()],
                             ["guide.md", "kit.yaml"])
        self.kb.ok("kit", "pull", self.hub.name("acme/notes:1"))
        seen = subprocess.run(["skopeo", "inspect", "--raw", "oci-archive:notes-1.tar"], check=True,
                              cwd=self.kb.work, capture_output=True).stdout
        self.assertEqual(json.loads(seen), manifest)
        self.assertIn("release", self.kb.fails("kit", "push", "./notes", self.hub.name("a/b:1"),
                                               "--build-arg", "release=2.a"))
        self.assertIn("not a build argument", self.kb.fails(
            "kit", "push", "./notes", self.hub.name("a/b:1"), "--build-arg", "team=8"))

    def test_a_set_takes_a_member_by_its_digest_after_the_tag_has_moved(self):
        member = self.kb.kit("member", V3)
        digest = self.kb.json("kit", "push", member, "acme/member:1")["digest"]
        self.kb.ok("kit", "push", self.kb.kit("member", V3.replace("api.", "moved.")),
                   "acme/member:1")
        self.push(self.kb.kit("notes", f"""
            schemaVersion: "3"
            kind: set
            kits: [{{ref: "acme/member:1", digest: "{digest}", args: {{team: pay}}}}]
            """))
        text = effective(self.kb, "acme/notes:1")
        self.assertIn("api.staging.billing.test", text)
        self.assertIn("pay on staging", text)

    def test_pack_takes_a_recipes_context_without_what_is_ignored(self):
        for name in ("tool.dockerfile", "src/main.c", "src/.env", ".git/config", "out/a"):
            self.kb.write(f"tool/{name}", "FROM scratch\n")
        self.kb.write("tool/.dockerignore", b"**/.env\r\n/out\r\n")
        self.kb.ok("kit", "pack", self.kb.kit("tool", V3))
        listed = subprocess.run(["zip", "-sf", "tool.zip"], cwd=self.kb.work, text=True,
                                capture_output=True).stdout
        self.assertEqual(re.findall(r"^  (.*)", listed, re.M),
                         [".dockerignore", "src/", "src/main.c", "tool.dockerfile", "tool.yaml"])


class Guests(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.hub = registry.Registry(cls.kb)
        cls.root = registry.layer(images.programs("sh", "bash", "cat", "curl"))
        cls.hub.put_image("docker/sbx-kit-shell:1.0.0", [cls.root], {"Entrypoint": ["bash"]},
                          {"schemaVersion": "3", "kind": "workload"})

    def tearDown(self):
        self.kb.ok("rm", "--all", "--force")

    def test_four_ways_give_one_descriptor_and_the_same_files(self):
        notes, billing = write_notes(self.kb, "four/notes"), self.kb.work / "four/billing"
        self.kb.write("four/billing/billing.yaml", V3)
        host = githost.GitHost(self.kb)
        shutil.copytree(self.kb.work / "four", host.work, dirs_exist_ok=True)
        commit = host.commit()
        subprocess.run("zip -qr notes.zip notes && zip -qr billing.zip billing", shell=True,
                       cwd=billing.parent, check=True)
        self.kb.ok("kit", "push", notes, "four/notes:1")
        digest = self.kb.json("kit", "push", billing, "four/billing:1")["digest"]

        seen = []
        for i, form in enumerate(["./four/{}", "./four/{}.zip", host.https + "#dir={}",
                                  "four/{}:1"]):
            kits = [form.format(name) for name in ("notes", "billing")]
            box = self.kb.create(f"way{i}", "--kit", kits[0], "--kit", kits[1], *TEAM, "--yes")
            seen.append((effective(self.kb, *kits, *TEAM), box.out(
                "cd; for f in bin/note caf*/data billing.txt /usr/share/sandbox/kit/billing/*; do"
                " stat -c '%a %U' $f; sha256sum $f; done; note=$(bin/note); echo $note")))
        self.assertEqual(seen, [seen[0]] * 4)
        self.assertTrue(seen[0][1].endswith("noted"))

        self.assertIn(commit, self.kb.ok("inspect", "way2", "--json"))
        self.assertIn(digest, self.kb.ok("inspect", "way3", "--json"))
        host.origin.close()
        self.kb.ok("stop", "way2")
        gone = {"KITBOX_PULL_POLICY": "never", "KITBOX_KIT_ALLOWED_SOURCES": "[]"}
        self.assertEqual(harness.Sandbox(self.kb, "way2").out("~/bin/note", env=gone), "noted")

    def test_approval_is_asked_once_and_again_only_for_more(self):
        def push(tag, descriptor):
            self.kb.ok("kit", "push", self.kb.kit("asked", descriptor), f"acme/asked:{tag}")
            return "--kit", f"acme/asked:{tag}", *TEAM
        first = push(1, V3)
        message = self.kb.fails("create", "shell", *first)
        self.assertIn("+ api.staging.billing.test:443", message)
        self.assertIn("--yes", message)
        self.assertEqual(self.kb.names(), [])

        terminal = self.kb.terminal("create", "shell", "--name", "one", *first, columns=150)
        terminal.wait_for("api.staging.billing.test:443", "Use it? [y/N]")
        terminal.press("y", "Enter")
        self.assertEqual(terminal.wait_exit(), 0)
        self.kb.create("two", *push(2, V3.replace("0640", "0600")))

        wider = push(3, V3.replace('["api', '[more.test, "api'))
        message = self.kb.fails("create", "shell", *wider)
        self.assertIn("+ more.test", message)
        self.assertNotIn("billing.test", message)
        self.assertIn("+ api.production", self.kb.fails("create", "shell", *first, "--kit-arg",
                                                        "stage=production"))

    def test_a_published_workload_with_a_local_kit_and_as_a_set(self):
        billing = self.kb.kit("billing", V3)
        box = self.kb.create("local", "--kit", billing, *TEAM, "--yes",
                             workload="docker/sbx-kit-shell:1.0.0")
        self.assertEqual(box.out("cat ~/billing.txt"), "pay on staging")

        self.kb.ok("kit", "push", billing, "moby/billing:1.0.0")
        self.kb.ok("kit", "push", self.kb.kit("payments", SET), "moby/payments:1.0.0")
        manifest = json.loads(self.hub.manifest("moby/payments", "1.0.0"))
        descriptor = json.loads(manifest["annotations"][registry.DESCRIPTOR])
        self.assertEqual((descriptor["kind"], len(manifest["layers"])), ("workload", 3))
        self.assertEqual(descriptor["kits"][1]["digest"],
                         registry.digest(self.hub.manifest("moby/billing", "1.0.0")))
        box = self.kb.create("set", "--kit-arg", "where=production", "--yes",
                             workload="moby/payments:1.0.0")
        self.assertEqual(box.out("cat ~/billing.txt; echo , $BILLING_STAGE"),
                         "payments on production, production")
        self.assertIn("team", self.kb.fails("create", "moby/payments:1.0.0", *TEAM, "--yes"))

    def test_an_agent_name_is_run_extended_and_required(self):
        api = self.kb.origin("api.anthropic.com")
        self.kb.ok("secret", "set", "anthropic", stdin="real-key",
                   env={"KITBOX_SECRETS_STORE": "file"})
        call = 'curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1'
        self.hub.put_image("sbx/claude:latest", [self.root], {"Entrypoint": ["sh", "-c", call]}, {
            "schemaVersion": "3", "kind": "workload", "capabilities": [
                {"type": "com.docker.sandbox/network-policy@1",
                 "config": {"runtime": {"allow": ["api.anthropic.com:443"]}}},
                {"type": "com.docker.sandbox/credential@1",
                 "config": {"service": "anthropic", "phase": "runtime", "apiKey": {
                     "name": "ANTHROPIC_API_KEY", "proxyManaged": True,
                     "inject": [{"domain": "api.anthropic.com", "header": "x-api-key",
                                 "format": "%s"}]}}}]})
        extra = write_notes(self.kb, "extra", V2 + "requires: {agent: claude}\n")
        self.kb.write("child/spec.yaml",
                      'schemaVersion: "2"\nkind: sandbox\nname: child\nextends: claude\n')
        self.assertIn("hello", self.kb.ok("run", "claude", "--kit", extra))
        self.assertIn("hello", self.kb.ok("run", "./child"))
        self.assertEqual([seen.headers["x-api-key"] for seen in api.requests], ["real-key"] * 2)
        self.assertIn("claude", self.kb.fails("create", "shell", "--kit", extra))
