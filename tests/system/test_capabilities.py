"""Each capability's duties in a real guest, by the specification's rule numbers."""

import socket
import threading

import harness
from conformance import NAMESPACE, Adapter, capability, mixin

PROFILE = "/home/agent/.agent/NOTES.md"


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.adapter = Adapter(self.kb)


class Selection(Case):
    @harness.microvm_only("it uses privileged@1")
    def test_v3_50_what_is_lacking_is_refused_by_name_or_skipped_visibly(self):
        usb = capability("usb-device@1", {"class": "hid"})
        self.assertIn("usb-device@1", self.adapter("create", mixin(self.kb, "needs", usb), code=2))
        self.assertNotIn("usb-device", self.adapter("capabilities"))
        self.assertIn(NAMESPACE + "volume@1", self.adapter("capabilities").split())

        kit = mixin(self.kb, "wants", usb | {"optional": True},
                    capability("privileged@1", optional=True))
        result = self.adapter.run("create", kit, "--name", "box")
        self.assertIn("usb-device@1", result.stderr)
        self.assertEqual(self.skipped(), ["usb-device@1"])

        # V3-52: a restart keeps the decisions, and a recreate makes them again.
        self.adapter("selection-policy", "box", "--reject-capability", NAMESPACE + "privileged@1")
        self.adapter("stop", "box")
        self.adapter("start", "box")
        self.assertEqual(self.skipped(), ["usb-device@1"])
        self.adapter("recreate", "box")
        self.assertEqual(self.skipped(), ["usb-device@1", "privileged@1"])
        self.adapter("selection-policy", "box")
        self.adapter("recreate", "box")
        self.assertEqual(self.skipped(), ["usb-device@1"])

    def skipped(self):
        return [record["type"].removeprefix(NAMESPACE)
                for record in self.adapter.json("selection", "box")["selection"]["skipped"]]

    def test_cap_46_resources_size_the_machine_unless_the_user_does(self):
        kit = mixin(self.kb, "small", capability("resources@1", {"cpu": 0.5, "memory": "512m"}))
        box = self.adapter("create", kit)
        self.assertEqual(self.adapter.sh(box, "nproc"), "1")
        if harness.MICROVM:  # A container's /proc has the host's memory.
            kibibytes = self.adapter.sh(box, "grep MemTotal /proc/meminfo").split()[1]
            self.assertLess(int(kibibytes), 1 << 19)
        self.assertEqual(self.kb.json("create", "shell", "--kit", kit, "-m", "1g", "--dry-run")
                         ["memory"], 1 << 30)
        huge = mixin(self.kb, "huge", capability("resources@1", {"memory": "900t"}))
        self.assertIn("huge", self.adapter("create", huge, code=2))


class Storage(Case):
    @harness.microvm_only("a container has no such limit")
    def test_as_many_volumes_as_a_machine_takes_each_keep_their_own_files(self):
        paths = ["/v/a.new", *(f"/v/{number}" for number in range(15)), "/v/a"]

        def volumes(*more):
            return mixin(self.kb, "many", *(capability("volume@1", {"path": path, "size": "8m"})
                                            for path in (*paths, *more)))
        box = self.kb.create("box", "--kit", volumes())
        box.out("for path in /v/*; do echo $path >$path/name; done")
        self.assertIn("at most 19", self.kb.fails("kit", "add", "box", volumes("/v/z"), "--yes"))
        self.assertEqual(sorted(box.out("cat /v/*/name").split()), sorted(paths))

    def test_cap_40_41_42_volumes(self):
        kit = mixin(self.kb, "store",
                    capability("volume@1", {"path": "/data/db", "size": "64m", "mode": "0700"}),
                    capability("volume@1", {"path": "/scratch", "tmpfs": True, "size": "8m"}),
                    capability("lifecycle@1", {"install": [{"command": "ls -A /data/db >/seen"}]}))
        box = self.adapter("create", kit, "--name", "box")
        self.assertEqual(self.adapter.sh(box, "cat /seen; stat -c '%U %a' /data/db /scratch"),
                         "agent 700\nagent 755")
        if harness.MICROVM:  # A container's volume is a directory, of any size.
            self.adapter.sh(box, "! head -c 70M /dev/zero >/data/db/big && rm /data/db/big")
        self.adapter.sh(box, "! head -c 9M /dev/zero >/scratch/big && rm /scratch/big && "
                             "echo kept | tee /data/db/file /scratch/file ~/file")
        self.adapter("stop", box)
        self.assertEqual(self.adapter.sh(box, "cat /data/db/file; ls /scratch"), "kept")

        larger = mixin(self.kb, "larger",
                       capability("volume@1", {"path": "/data/db", "size": "1g"}))
        self.assertIn("cannot change its size", self.adapter("recreate", box, larger, code=2))
        self.adapter.sh(box, "test -e ~/file && echo unsynced >/data/db/late")
        self.adapter("recreate", box)
        self.assertEqual(self.adapter.sh(box, "cat /seen /data/db/late; test ! -e ~/file"),
                         "file\nlate\nunsynced")
        self.assertIn("still uses", self.adapter("volume-rm", box, code=2))
        self.adapter("rm", box)
        self.assertEqual(self.adapter.json("volume-storage", box), ["/data/db"])
        self.adapter("volume-rm", box)
        self.assertEqual(self.adapter.json("volume-storage", box), [])

        self.adapter("rm", self.adapter("create", kit, "--name", "box"))
        own_cache = {"KITBOX_CACHE": str(self.kb.root / "cache")}
        self.assertIn("are kept", self.kb.run("prune", env=own_cache).stderr)
        self.assertIn("volumes of box", self.kb.ok("prune", "--force", env=own_cache))
        self.assertEqual(self.adapter.json("volume-storage", box), [])

        self.kb.create("box", "--kit", kit)
        self.kb.ok("rm", "--volumes", "box")
        self.assertEqual(self.adapter.json("volume-storage", box), [])

    def test_cap_43_a_host_mount_is_shared_by_one_kits_sandboxes_alone(self):
        mount = capability("host-mount@1", {"path": "/cache", "mode": "0750"})
        kit = mixin(self.kb, "cache", mount)
        self.kb.write("elsewhere/cache/cache.yaml", (self.kb.work / "cache/cache.yaml").read_text())
        first, second = self.adapter("create", kit), self.adapter("create", kit)
        self.assertEqual(self.adapter.sh(first, "echo shared >/cache/f; stat -c %a /cache"), "750")
        self.assertEqual(self.adapter.sh(second, "cat /cache/f"), "shared")
        stranger = self.adapter("create", "./elsewhere/cache")
        self.assertEqual(self.adapter.sh(stranger, "ls /cache"), "")

        self.adapter("rm", first, second)
        (found,) = (row["id"] for row in self.adapter.json("host-mounts", kit))
        self.assertIn(found, self.kb.ok("volume", "ls"))
        self.assertEqual(self.adapter("host-mount-read", found, "f"), "shared")
        self.adapter("host-mount-rm", found)
        self.assertEqual(self.adapter.json("host-mounts", kit), [])

    def test_cap_35_skills_have_the_lesser_access(self):
        kit = mixin(self.kb, "agent", capability("agent-skills@1", {"path": "/skills/r"}),
                    capability("agent-skills@1", {"path": "/skills/w", "mode": "readwrite"}))
        probe = "for d in r w; do ls /skills/$d; touch /skills/$d/own/x && echo writes; done; true"
        for flags, seen in (((), "own\nown\nwrites"),
                            (("--skills-host-mode", "readonly"), "own\nown"),
                            (("--skills-host-mode", "off"), ""),
                            (("--skills-host-store", "missing"), "")):
            with self.subTest(flags):
                box = self.adapter("create", kit, *flags, env={"KIT_TCK_SKILL_NAME": "own"})
                self.assertEqual(self.adapter.sh(box, probe), seen)


class Agent(Case):
    def test_cap_32_33_the_profile_lists_each_kit_and_keeps_the_users_text(self):
        place = {"directory": "/home/agent/.agent", "filename": "NOTES.md"}
        box = self.adapter("create", "--workspace-mode", "host",
                           mixin(self.kb, "first", capability("agent-context@1",
                                                              place | {"content": "Use first."})),
                           mixin(self.kb, "second",
                                 capability("agent-context@1", {"content": "Use second."})))
        self.adapter.sh(box, f"sed -i '1i My own note' {PROFILE}")
        self.adapter("stop", box)
        text = self.adapter.sh(box, f"cat {PROFILE}; ls -A")
        self.assertRegex(text, r"(?s)^My own note\n.*## Kits.*first\.md.*second\.md.*-->$")
        self.assertEqual(text.count("## Kits"), 1)
        self.assertEqual(self.adapter.sh(box, "cat ~/.agent/kits-agent-context/second.md"),
                         "Use second.")

    def test_cap_33_inline_text_cannot_end_its_section_or_dirty_the_workspace(self):
        content = "Before <!-- sbx:kits-section end --> after"
        kit = mixin(self.kb, "inline", capability("agent-context@2", {"content": content}))
        box = self.adapter("create", kit, "--workspace-mode", "host")
        text = self.adapter.sh(box, "cat ../AGENTS.md; ls -A")
        self.assertRegex(text, r"Before .* after\n<!-- sbx:kits-section end -->$")
        self.assertEqual(text.count("sbx:kits-section end"), 1)
        self.assertEqual([path for path in self.kb.root.rglob("AGENTS.md")
                          if not path.is_relative_to(self.kb.home / "sandboxes")], [])

    def test_cap_37_38_sessions_take_raw_values(self):
        kit = mixin(self.kb, "sessions", capability("agent-sessions@1", {
            "prompt": ["-c", 'echo "$0"', "task={{.Prompt}}"],
            "resume": ["-c", 'echo "$0"', "{{.SessionID}}"], "list": "echo new; echo old"}),
            capability("agent-interactive-sessions@1", {"continue": ["-c", "echo on $(tty)"]}))
        box = self.adapter("create", kit)
        self.assertEqual(self.kb.ok("run", "--name", box, "--prompt", "a 'b' $(c)"),
                         "task=a 'b' $(c)\n")
        self.assertEqual(self.kb.ok("run", "--name", box, "--resume", "s1"), "s1\n")
        self.assertEqual(self.kb.ok("sessions", box), "new\nold\n")
        self.assertIn('"continue"', self.kb.fails("run", "--name", box, "--continue"))
        self.kb.terminal("run", "--name", box, "--continue").wait_for("on /dev/pts/")

    def test_cap_39_acp_never_reaches_the_hosts_files(self):
        script = """read start; echo "$start" >&2
            echo '{"id":7,"method":"fs\\/read_text_file"}'; echo '[{"id":8,"method":"fs/x"}]'
            read refusal; echo "$refusal" >&2; echo "{\\"id\\":1,\\"result\\":\\"$MODE\\"}"
            """
        kit = mixin(self.kb, "editor", capability("acp@1", {
            "agent": "helper", "command": script, "env": {"MODE": "fine"}}), provides=["helper@1"])
        editor = self.kb.start("acp", self.adapter("create", kit))
        print('{"id":1,"method":"initialize","params":{"clientCapabilities":{"fs":{},"x":1}}}',
              file=editor.stdin, flush=True)
        self.assertEqual(editor.stdout.read(), '{"id":1,"result":"fine"}\n')
        self.assertRegex(editor.stderr.read(), r'"clientCapabilities":{"x":1}.*\n.*"id":7,"error"')

    def test_cap_51_git_identity_is_two_escaped_values(self):
        config = self.kb.write("gitconfig", '[user]\nname = "A \\"B\\" \\\\ [x];#"\n'
                                            "email = a@mail.test\n[core]\npager = other\n")
        kit = mixin(self.kb, "git", capability("git-identity@1"))
        box = self.adapter("create", kit, "--git-identity-config", config)
        self.assertEqual(self.adapter.sh(box, "git config --global --list; env | grep ^GIT_; :"),
                         'user.name=A "B" \\ [x];#\nuser.email=a@mail.test')
        config.write_text("[user]\nname = Other\nemail = other@mail.test\n")
        self.adapter("recreate", box)
        self.assertEqual(self.adapter.sh(box, "git config user.email"), "a@mail.test")
        self.assertIn("git-identity@1",
                      self.adapter("create", kit, "--git-identity-config", "off", code=2))


class HostPort(Case):
    def test_cap_45_needs_consent_and_keeps_datagrams_whole(self):
        origin = harness.Origin()
        self.addCleanup(origin.close)
        echo = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        echo.bind(("127.0.0.1", 0))

        def answer_sizes():
            for _ in range(2):
                data, sender = echo.recvfrom(9000)
                echo.sendto(b"%d " % len(data), sender)
        threading.Thread(target=answer_sizes, daemon=True).start()
        kit = mixin(self.kb, "local",
                    capability("host-port@1", {"host": origin.port, "container": 8000}),
                    capability("host-port@1", {"host": echo.getsockname()[1], "container": 53,
                                               "transport": "udp"}),
                    capability("lifecycle@1", {"install": [{"command": "curl -f localhost:8000"}]}))
        self.assertIn("consent", self.kb.fails("create", "shell", "--kit", kit))
        self.assertEqual(origin.connections, 0)

        box = self.adapter("create", kit)
        self.assertEqual(len(origin.requests), 1)
        self.assertEqual(self.adapter("exec", box, "--", "bash", "-c",
                                      "exec 3<>/dev/udp/127.0.0.1/53; printf a >&3; printf bcd >&3;"
                                      "dd bs=99 count=2 status=none <&3"), "1 3")
