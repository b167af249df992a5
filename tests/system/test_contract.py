"""The capabilities that need an image, sbx@1 and agent-skill@1, by the specification's rules."""

import tarfile

import harness
import images
import registry
from conformance import Adapter, capability, mixin

PASSWD = b"""root:x:0:0::/root:/bin/sh
not an account
dev:x:abc:7::/wrong:/bin/sh
dev:x:4294967295:7::/wrong:/bin/sh
dev:x:1234:1235::/home/dev:/bin/bash
77:x:5:5::/named:/bin/sh
homeless:x:6:6::relative:/bin/sh
"""
REPORT = 'echo $$ $(id -u):$(id -g) $HOME $GREETING'


class Case(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.adapter = Adapter(cls.kb)
        cls.hub = registry.Registry(cls.kb)

    def publish(self, name, kind, files, config, *capabilities):
        self.hub.put_image(f"{name}:1", [registry.layer(files)], config,
                           {"schemaVersion": "3", "kind": kind, "capabilities": capabilities})
        return self.hub.name(f"{name}:1")


class Sbx(Case):
    def workload(self, name, user, changes=None, directory="/home/dev"):
        base = images.busybox() | images.programs("bash") | {
            "etc/passwd": PASSWD, "etc/group": b"broken\nstaff:x:50:\n",
            "home/dev": images.entry(tarfile.DIRTYPE, uid=1234),
            "etc/sandbox-persistent.sh": b"export GREETING=sourced\n"}
        config = {"User": user, "Entrypoint": ["sh", "-c", REPORT], "WorkingDir": directory,
                  "Env": ["SANDBOX_NAME=image", "SANDBOX_ID=image", "WORKSPACE_DIR=image"]}
        return self.publish(name, "workload", base | (changes or {}), config, capability("sbx@1"))

    def test_cap_26_what_is_refused(self):
        self.assertIn("sbx@1", self.adapter("create", mixin(self.kb, "m", capability("sbx@1")),
                                            "shell", code=1))
        for number, user in enumerate(("", "absent", "77", "homeless", "4294967295", "dev:absent",
                                       "dev:4294967295", ":staff")):
            with self.subTest(user):
                self.assertIn("needs a USER",
                              self.adapter("create", self.workload(f"user{number}", user), code=2))
        private = self.workload("private", "dev", {"bin/bash": (b"", 0o700)})
        self.assertIn("needs /bin/sh and /bin/bash", self.adapter("create", private, code=2))

    def test_cap_26_27_the_agent_is_the_images_user_under_bash_and_not_process_1(self):
        for name, user, ids in (("named", "dev", "1234:1235"),
                                ("grouped", "1234:staff", "1234:50")):
            with self.subTest(user):
                box = self.adapter("create", self.workload(name, user))
                pid, *rest = self.kb.ok("run", "--name", box).split()
                self.assertGreater(int(pid), 1)
                self.assertEqual(rest, [ids, "/home/dev", "sourced"])
                self.assertEqual(self.adapter.sh(box, "pwd"), "/home/dev")

    def test_cap_28_identity_outranks_other_sources(self):
        show = "echo $SANDBOX_NAME $IS_SANDBOX ${WORKSPACE_DIR-unset} $SANDBOX_ID"
        hooks = mixin(self.kb, "hooks", capability("lifecycle@1", {"install": [
            {"command": f"{show} >/listed", "env": ["SANDBOX_NAME"]}]}))
        words = ("create", self.workload("identity", "dev"), hooks, "--name", "box")
        self.adapter(*words, "--env", "IS_SANDBOX=0")
        first = self.adapter.sh("box", show)
        self.assertRegex(first, r"^box 1 unset [0-9a-f-]{36}$")
        self.adapter("stop", "box")
        self.assertEqual(self.adapter.sh("box", f"{show}; cat /listed"), f"{first}\nbox unset")
        self.adapter("recreate", "box")
        self.assertEqual(self.adapter("exec", "box", "--env", "SANDBOX_ID=mine", "--env",
                                      "WORKSPACE_DIR=/", "--", "sh", "-c", show), first)

        self.adapter("rm", "box")
        self.adapter(*words, "--workspace-mode", "host")
        directory, _, _, workspace, identity = self.adapter.sh("box", f"pwd; {show}").split()
        self.assertEqual(workspace, directory)
        self.assertNotEqual(workspace, "/home/dev", "a workspace must not hide the home")
        self.assertNotIn(identity, first)

    @harness.microvm_only("it keeps a single file read-only")
    def test_cap_27_the_workspace_is_at_the_working_directory_and_stays_clean(self):
        work = "/home/dev/work"
        kit = mixin(self.kb, "guest",
                    capability("agent-context@2", {"directory": work, "filename": "AGENTS.md",
                                                   "content": "Be brief."}),
                    capability("volume@1", {"path": f"{work}/cache", "size": "8m"}),
                    capability("lifecycle@1", {
                        "install": [{"command": "touch leavings"}],
                        "files": [{"path": "/home/dev/told",
                                   "content": "${{ kit.env.WORKSPACE_DIR }}"}]}))
        top = self.kb.write("project/ro/readme", "mine").parents[1]
        workload = self.workload("placed", "dev", directory=f"{work}/")
        box = self.kb.create("placed", top, f"{top}/ro:ro", "--guest-dir", "deps", "--kit", kit,
                             "--yes", workload=workload)
        for _ in "created", "restarted":
            self.assertEqual(box.out("pwd; echo $WORKSPACE_DIR; "
                                     f"cat ~/told ro/readme {top}/ro/readme"),
                             f"{work}\n{work}\n{work}minemine")
            box.out("touch new cache/kept deps/kept && ! rm ro/readme && grep brief ../AGENTS.md")
            self.kb.ok("stop", "placed")
        self.assertEqual(sorted(path.name for path in top.rglob("*")),
                         ["cache", "deps", "new", "readme", "ro"])
        self.assertIn(work, self.kb.ok("inspect", "placed"))

        chosen = self.kb.create("chosen", f"{top}:/mnt/own", "--yes", workload=workload)
        self.assertEqual(chosen.out(f"pwd; ls {work}"), "/mnt/own")


class Launch(Case):
    def test_v2_21_50_entrypoint_arguments_and_resources_of_a_version_2_kit(self):
        self.hub.put_image("library/plain:1", [registry.layer(images.busybox())])
        self.kb.write("old/spec.yaml", """
            schemaVersion: "2"
            kind: sandbox
            name: old
            sandbox:
              image: "plain:1"
              entrypoint: [echo, fixed]
              command: {default: [batch], interactive: [chat]}
              resources: {memory: 768m}
            """)
        self.assertEqual(self.kb.json("create", "./old", "--yes", "--dry-run")["memory"], 768 << 20)
        spec = self.kb.work / "old/spec.yaml"
        spec.write_text(spec.read_text().replace("resources", "# resources"))
        box = self.adapter("create", "./old")
        for words, said in ((), "batch"), (("-x",), "batch -x"), (("own", "a b"), "own a b"):
            self.assertEqual(self.kb.ok("run", "--name", box, "--", *words), f"fixed {said}\n")
        self.kb.terminal("run", "--name", box).wait_for("fixed chat")


class Skill(Case):
    def setUp(self):
        self.places = mixin(self.kb, "places", capability("agent-skills@1", {"path": "/skills/a"}),
                            capability("agent-skills@1", {"path": "/skills/b",
                                                          "mode": "readwrite"}))

    def skill(self, kit, files, **config):
        placed = {f"opt/{kit}/{path}": text for path, text in files.items()}
        return self.publish(kit, "mixin", placed, {},
                            capability("agent-skill@1", {"path": f"/opt/{kit}", **config}))

    def test_cap_36_the_tree_shows_in_every_path_at_each_start_and_not_on_the_host(self):
        review = self.skill("review", {"SKILL.md": b"Review.\n",
                                       "bin/run": (b"#!/bin/sh\necho ran\n", 0o755)})
        renamed = self.skill("other", {"SKILL.md": b"Other.\n"}, name="Second.1")
        box = self.adapter("create", self.places, review, renamed,
                           env={"KIT_TCK_SKILL_NAME": "own"})
        for _ in range(2):
            self.assertEqual(
                self.adapter.sh(box, "for d in a b; do cat /skills/$d/*/SKILL.md; "
                                     "/skills/$d/review/bin/run; done"),
                "\n".join(["Other.\n# own\nReview.\nran"] * 2))
            self.adapter("stop", box)
        self.assertEqual([path.name for path in (self.kb.home / "skills").iterdir()], ["own"])

    def test_cap_36_what_cannot_be_satisfied(self):
        sound = self.skill("sound", {"SKILL.md": b"Sound.\n"}, name="own")
        self.assertIn("where the agent looks", self.adapter("create", sound, code=2))
        self.assertIn("a skill of that name", self.adapter(
            "create", self.places, sound, code=2, env={"KIT_TCK_SKILL_NAME": "own"}))
        twins = [self.skill(kit, {"SKILL.md": b"Twin.\n"}, name="twin") for kit in ("one", "two")]
        self.assertIn("twin", self.adapter("create", self.places, *twins, code=2))
        self.assertIn("no /opt/hollow/SKILL.md", self.adapter(
            "create", self.places, self.skill("hollow", {"README": b"x"}), code=1))
