"""Environment files: sandboxes made from sbxenv.yaml, changed in place, and what needs approval."""

import json
import shutil
import subprocess
import textwrap

import harness
import images
import registry
from test_workbench import focus, open_form

HEAD = 'schemaVersion: "1"\nagent: shell\n'

SHOP = """
    schemaVersion: "3"
    kind: mixin
    args:
      team: {required: true, pattern: "[a-z]+"}
      stage: {default: test, enum: [test, live], env: SHOP_STAGE}
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          runtime:
            allow: ["${{ kit.args.stage }}.shop.test:443"]
      - type: com.docker.sandbox/lifecycle@1
        config:
          files:
            - path: /home/agent/shop.txt
              content: "${{ kit.args.team }} on ${{ kit.args.stage }}"
    """

CACHE = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - {type: com.docker.sandbox/host-mount@1, config: {path: /cache}}
      - type: com.docker.sandbox/network-policy@1
        config: {runtime: {allow: ["test.shop.test:443"]}}
      - type: com.docker.sandbox/credential@1
        config:
          service: shop
          phase: runtime
          apiKey:
            name: SHOP_KEY
            proxyManaged: true
            inject: [{domain: test.shop.test, header: X-Key, format: "%s"}]
    """

STAGED = """
    name: shop
    workspace: .
    args:
      stage: {default: test, enum: [test, live], description: Where orders go}
      team: {required: true, pattern: "[a-z]+"}
    kits:
      - source: ./shop
        args: {team: "${{ env.args.team }}", stage: "${{ env.args.stage }}"}
    """


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        # The user's defaults are in the home directory, and the cache must stay where it is.
        cache = self.kb.env.get("XDG_CACHE_HOME") or f"{self.kb.env['HOME']}/.cache"
        self.user = self.kb.root / "user"
        self.user.mkdir()
        self.kb.env.update(XDG_CACHE_HOME=cache, HOME=str(self.user), SHELL="/bin/sh")

    def file(self, text, name="sbxenv.yaml"):
        return self.kb.write(name, HEAD + textwrap.dedent(text))

    def out(self, line, *flags):
        return self.kb.ok("env", "exec", *flags, "--", "sh", "-c", line).strip()

    def refused(self, *args):
        """Runs a command that must stop for want of approval, and returns what it showed."""
        shown = self.kb.fails("env", *args)
        self.assertIn("needs your approval", shown)
        self.assertIn("--yes", shown)
        return shown

    def log(self):
        path = self.kb.work / "log"
        return path.read_text().splitlines() if path.exists() else []


class Planning(Case):
    def test_an_error_has_its_line_and_a_caret(self):
        self.file("ports:\n  - sandbox: 80\n    hots: 80\n")
        self.assertEqual(self.kb.fails("env", "plan"), textwrap.dedent("""\
            error: sbxenv.yaml:5:5: ports[0].hots: unknown key "hots"; did you mean "host"?
                5 |     hots: 80
                  |     ^
            """))
        self.file("workspace: absent\n")
        self.assertRegex(self.kb.fails("env", "create", "--yes"),
                         r"sbxenv.yaml:3:12: .*absent does not exist\n.*\n.* {11}\^")

    def test_a_missing_file_is_named(self):
        self.assertIn("there is no sbxenv.yaml in", self.kb.fails("env", "plan"))
        self.file("", ".sbxenv.yaml")
        self.assertIn("to use .sbxenv.yaml, give its path", self.kb.fails("env", "plan"))
        self.assertEqual(self.kb.json("env", "plan", ".sbxenv.yaml")["name"], "shell-work")

    def test_the_users_defaults_lie_under_the_project_unless_a_path_is_given(self):
        defaults = self.user / ".sbxenv.yaml"
        defaults.write_text("workspace: ${{ env.projectDir }}\nenv: {A: mine, B: mine}\n")
        self.file("env: {B: ours}\n")
        plan = self.kb.ok("env", "plan")
        self.assertIn("+     - A=mine\n+     - B=ours\n", plan)
        self.assertIn(f"workspace {self.kb.work} ", plan)
        self.assertNotIn("mine", self.kb.ok("env", "plan", "."))

        defaults.write_text("name: all\nworkspace: .\n")
        refusal = self.kb.fails("env", "plan")
        self.assertIn("cannot have a name", refusal)
        self.assertIn("can only share ${{ env.projectDir }}", refusal)

    def test_flags_beat_argument_files_and_the_kits_values(self):
        self.kb.kit("shop", SHOP)
        self.file(STAGED)
        self.kb.write("live.args", "# for release\nstage=live\nteam=web\n")
        plan = ("env", "plan", "--env-args-file", "live.args")
        self.assertIn("web on live", self.kb.ok(*plan))
        self.assertIn("ops on live", self.kb.ok(*plan, "--env-arg", "team=ops"))
        self.assertIn("web on test", self.kb.ok(*plan, "--kit-arg", "stage=test"))
        self.assertIn("--env-arg team=VALUE", self.kb.fails("env", "plan"))
        self.assertIn("NAME=VALUE", self.kb.fails("env", "plan", "--env-arg", "team"))

    def test_a_terminal_asks_for_a_required_argument(self):
        self.kb.kit("shop", SHOP)
        self.file(STAGED)
        terminal = self.kb.terminal("env", "plan", rows=70)
        terminal.wait_for("team")
        terminal.type("web\r")
        terminal.wait_for("web on test")

    def test_arguments_are_completed(self):
        self.file(STAGED)
        self.assertIn("stage=live", self.kb.ok("complete", "kitbox env run --env-arg stage=l"))

    def test_a_secrets_script_is_kept_from_the_guest(self):
        self.kb.write("token.sh", "echo key")
        self.file("""
            workspace: .
            secrets:
              shop:
                command: sh ${{ env.fileDir }}/token.sh
            """)
        self.assertIn("token.sh: now denied",
                      self.kb.ok("env", "plan", env={"KITBOX_BACKEND": "microvm"}))
        self.assertIn("could change a script",
                      self.kb.fails("env", "plan", env={"KITBOX_BACKEND": "container"}))

    def test_clone_is_switched_either_way(self):
        self.file("workspace: {path: ., clone: true}\n")
        self.assertIn("(clone)", self.kb.ok("env", "plan"))
        self.assertNotIn("(clone)", self.kb.ok("env", "plan", "--clone=false"))
        self.file("workspace: .\n")
        self.assertIn("(clone)", self.kb.ok("env", "plan", "--clone"))

    def test_nothing_runs_before_approval(self):
        touch = f"echo ran >>{self.kb.work}/log"
        self.file(f"""
            secrets: {{shop: {{command: "{touch}"}}}}
            registries: {{registry.test: {{secret: {{command: "{touch}"}}}}}}
            bindings: {{shop: {{apiKey: {{domains: [other.test]}}}}}}
            lifecycle: {{initialize: [{{command: "{touch}"}}]}}
            mcp: {{servers: [{{name: docs, command: "{touch}"}}]}}
            """)
        planned = self.kb.run("env", "plan", "--json")
        self.assertIn('no MCP gateway, so the server "docs"', planned.stderr)
        self.assertTrue(json.loads(planned.stdout)["needsApproval"])
        self.assertIn(touch, self.refused("create"))
        self.refused("run", "-d", "--skip-host-commands")

        terminal = self.kb.terminal("env", "run", columns=120, rows=60)
        terminal.wait_for("host command initialize", "Approve this for shell-work? [y/N]")
        terminal.press("Enter")
        self.assertEqual(terminal.wait_exit(), 1)
        self.assertEqual((self.log(), self.kb.names()), ([], []))
        self.assertNotIn("other.test", self.kb.ok("secret", "bind"))

    def test_approval_is_remembered_until_the_command_changes(self):
        def fail_with(word):
            self.file(f"lifecycle: {{initialize: [{{command: echo {word} >>log; exit 3}}]}}\n")
        fail_with("one")
        self.assertIn("exit code 3", self.kb.fails("env", "create", "--auto-approve"))
        self.refused("create")
        self.kb.fails("env", "create", "--yes")
        self.kb.fails("env", "create")
        self.assertEqual(self.log(), ["one"] * 3)

        self.kb.env["KITBOX_ENV_REMEMBER_HOST_COMMANDS"] = "false"
        self.refused("create")
        del self.kb.env["KITBOX_ENV_REMEMBER_HOST_COMMANDS"]
        fail_with("two")
        self.refused("create")
        self.assertEqual((self.log(), self.kb.names()), (["one"] * 3, []))

    def test_what_runs_is_what_was_shown(self):
        self.file("lifecycle: {initialize: [{command: echo shown >>log; false}]}\n")
        terminal = self.kb.terminal("env", "create", rows=50)
        terminal.wait_for("[y/N]")
        self.file("lifecycle: {initialize: [{command: echo swapped >>log; false}]}\n")
        terminal.type("y\r")
        terminal.wait_exit()
        self.assertEqual(self.log(), ["shown"])

        self.kb.write("setup.sh", "echo shown >>log")
        self.file("lifecycle: {initialize: [{command: sh setup.sh}]}\n")
        terminal = self.kb.terminal("env", "create", columns=160, rows=50)
        terminal.wait_for("[y/N]")
        self.kb.write("setup.sh", "echo swapped >>log")
        terminal.type("y\r")
        terminal.wait_for("has changed since you approved")
        self.assertEqual(self.log(), ["shown"])

    def test_each_script_is_checked_just_before_it_runs(self):
        second = f"{{command: sh {self.kb.work}/second.sh}}"
        self.kb.write("other", f"echo swapped >>{self.kb.work}/log; echo key")
        for rest in (f"lifecycle: {{initialize: [{{command: sh first.sh}}, {second}]}}",
                     "lifecycle: {initialize: [{command: sh first.sh}]}\n"
                     f"registries: {{registry.test: {{secret: {second}}}}}"):
            self.kb.write("first.sh", "cp other second.sh")
            self.kb.write("second.sh", "echo key")
            self.file(rest)
            terminal = self.kb.terminal("env", "create", columns=200, rows=60)
            terminal.wait_for("[y/N]")
            terminal.type("y\r")
            terminal.wait_for("has changed since you approved")
            terminal.type("n\r")
            self.assertEqual((terminal.wait_exit(), self.log()), (1, []))

    def test_a_secrets_command_is_asked_about_each_time_if_so_set(self):
        self.file("registries: {registry.test: {secret: {command: exit 3}}}\n")
        self.assertIn("exit code 3", self.kb.fails("env", "create", "--yes"))
        self.assertIn("exit code 3", self.kb.fails("env", "create"))
        self.kb.env["KITBOX_ENV_REMEMBER_HOST_COMMANDS"] = "false"
        self.refused("create")

    def test_values_choose_a_kits_parent_and_mixins(self):
        head = "schemaVersion: '2'\n"
        for name in "ab":
            self.kb.write(f"{name}/spec.yaml", head + f"kind: sandbox\nname: {name}\n"
                          f"sandbox: {{image: image-{name}}}")
            self.kb.write(f"{name}m/spec.yaml", head + "kind: mixin\nname: m\n"
                          f"permissions: {{network: {{allow: [{name}.test]}}}}")
        self.kb.write("c/spec.yaml", head + textwrap.dedent("""\
            kind: sandbox
            name: c
            args: {x: {default: a, enum: [a, b]}, y: {required: true, enum: [a, b]}}
            extends: ../${{ kit.args.x }}
            mixins: ["../${{ kit.args.y }}m"]
            """))
        self.kb.write("sbxenv.yaml", 'schemaVersion: "1"\nagent: c\n'
                      "kits: [{source: ./c, args: {x: b, y: b}}]\n")
        for flags, mixin in (((), "b"), (("--kit-arg", "y=a"), "a")):
            plan = self.kb.ok("env", "plan", *flags)
            self.assertIn("FROM image-b", plan)
            self.assertRegex(plan, rf"opens .*{mixin}\.test")
            self.assertRegex(plan, rf"opens .*{self.kb.work}/{mixin}m")

    def test_what_a_first_command_brings_is_asked_about_too(self):
        (self.kb.root / "private").mkdir()
        self.file("""
            workspace: app
            lifecycle: {initialize: [{command: ln -s ../private app}]}
            """)
        terminal = self.kb.terminal("env", "create", columns=160, rows=60)
        terminal.wait_for("app does not exist yet", "[y/N]")
        terminal.type("y\r")
        terminal.wait_for("now also asks for", f"+ workspace {self.kb.root}/private")
        terminal.type("n\r")
        self.assertEqual((terminal.wait_exit(), self.kb.names()), (1, []))

    def test_a_command_is_ended_at_its_timeout(self):
        self.file("""
            lifecycle:
              initialize:
                - {name: Wait, command: sleep 1000, timeout: 200ms}
                - {command: echo next >>log}
            """)
        self.assertIn('initialize "Wait" did not end within 200ms',
                      self.kb.fails("env", "create", "--yes"))
        self.assertEqual(self.log(), [])


class Sandboxes(Case):
    def test_a_published_workload_and_a_local_kit_with_values(self):
        hub = registry.Registry(self.kb, secure=True)
        root = registry.layer(images.programs("sh", "bash", "cat"))
        hub.put_image("acme/base-shell:1.0.0", [root], {"Entrypoint": ["bash"]},
                      {"schemaVersion": "3", "kind": "workload"})
        self.kb.kit("shop", SHOP)
        self.kb.write("sbxenv.yaml", f"""
            schemaVersion: "1"
            name: shop-orders
            agent: base-shell
            kits:
              - {hub.name("acme/base-shell:1.0.0")}
              - source: ./shop
                args:
                  team: orders
                  stage: live
            workspace: .
            cmd: [-c, cat ~/shop.txt]
            registries:
              {hub.host}:
                username: {{value: {registry.USER}}}
                secret: {{command: echo {registry.PASSWORD}}}
            """)
        self.assertEqual(self.kb.ok("env", "run", "--yes"), "orders on live")
        hub.stop()
        self.assertEqual(self.kb.ok("env", "run", "--", "-c", "echo $SHOP_STAGE $PWD"),
                         f"live {self.kb.work}\n")
        if self.kb.json("ls")[0]["backend"] == "microvm":
            self.assertIn("Read-only", self.kb.fails("env", "exec", "--", "bash", "-c",
                                                     "echo >>sbxenv.yaml"))
        self.assertIn("up to date", self.kb.ok("env", "plan"))
        self.kb.ok("env", "rm")
        self.assertIn("sandbox 'shop-orders' not found",
                      self.kb.fails("env", "exec", "--", "id", code=125))

    def test_a_changed_file_applies_in_place(self):
        api = self.kb.origin("test.shop.test", "live.shop.test")
        self.kb.write("docs/readme", "read me")
        self.kb.write("store/kept", "kept")
        self.kb.work /= "app"
        self.kb.kit("shop", SHOP)
        self.kb.kit("cache", CACHE)
        port = harness.free_port()
        team = ("--env-arg", "team=web")
        base = textwrap.dedent(STAGED) + "  - ./cache\nmounts: {/cache: ../store}\n"
        bound = "bindings: {shop: {apiKey: {domains: [test.shop.test]}}}\n"

        def key():
            self.out("curl -sS https://test.shop.test", *team)
            return api.requests[-1].headers["X-Key"]

        def sandbox():
            return self.kb.json("ls")[0]

        self.file(base + bound + "secrets: {shop: {value: first}}\nenv: {A: one}\n")
        made = self.kb.json("env", "create", *team, "--yes")["id"]
        self.assertEqual(self.out("echo mine >~/mine; echo $A; cat /cache/kept", *team),
                         "one\nkept")
        self.assertEqual(key(), "first")

        with self.subTest("what opens nothing needs no answer"):
            self.file(base + bound + "secrets: {shop: {value: first}}\nenv: {A: two}\n")
            self.assertIn("Changed", self.kb.ok("env", "create", "--env-arg", "team=ops"))
            self.assertEqual(self.out("echo $A; cat ~/shop.txt", *team), "two\nops on test")

        with self.subTest("a secret and a port"):
            self.file(base + bound + "secrets: {shop: {command: echo second, snapshot: true}}\n"
                      f"ports: [{{sandbox: 3000, host: {port}}}]\n")
            self.assertIn(f"published port {port}:3000", self.refused("create", *team))
            self.assertEqual((key(), harness.is_listening(port)), ("first", False))
            self.kb.ok("env", "create", *team, "--yes")
            self.assertEqual((key(), harness.is_listening(port)), ("second", True))

        with self.subTest("a host, in the words of kit diff"):
            live = (*team, "--env-arg", "stage=live")
            theirs = self.kb.ok("kit", "apply", "shop", "--kit-arg", "stage=live", "--dry-run")
            self.assertRegex(theirs, "▲ opens +live.shop.test:443")
            self.assertIn(theirs, self.refused("run", "-d", *live))
            self.assertNotIn("hello", self.out("curl -s https://live.shop.test || true", *team))

        with self.subTest("a directory, while the secret and the port go"):
            self.kb.ok("stop", "shop")
            self.kb.ok("mount", "shop", "../store:/by-hand")
            self.file(textwrap.dedent(STAGED) + bound +
                      "additionalWorkspaces: [{path: ../docs, readOnly: true, target: /docs}]\n")
            self.assertIn("/docs:ro", self.refused("create", *live))
            self.kb.ok("env", "create", *live, "--yes")
            self.assertEqual(
                self.out("cat ~/mine /docs/readme /by-hand/kept; touch /docs/x || echo;"
                         "ls /cache/kept; curl -s https://live.shop.test", *team),
                "mine\nread mekept\nhello from live.shop.test")
            self.assertEqual((sandbox()["id"], harness.is_listening(port)), (made, False))
            self.assertNotIn("shop", self.kb.ok("secret", "ls"))

        with self.subTest("what a sandbox keeps for life"):
            self.kb.write("other.yaml", "workspace: ../docs\n")
            self.assertIn("keeps its first workspace",
                          self.kb.fails("env", "create", ".", "other.yaml", *live, "--yes"))

        with self.subTest("another project's file"):
            self.file("name: shop\n", "elsewhere/sbxenv.yaml")
            self.assertIn("belongs to the environment in",
                          self.kb.fails("env", "rm", "elsewhere", "--force"))

        self.kb.ok("env", "rm", *team, "--prune-bindings")
        self.assertNotIn("shop.test", self.kb.ok("secret", "bind"))

    def test_host_commands_around_a_sandbox_that_can_write_its_file(self):
        self.file("""
            workspace: .
            env: {A: guest}
            sandboxOptions: {writableEnvFiles: true}
            lifecycle:
              initialize:
                - command: echo $SBX_LIFECYCLE_PHASE $SBX_SANDBOX_NAME $SBX_AGENT $A >>log
              postCreate:
                - command: test -e ready && sbx exec $SBX_SANDBOX_NAME id -un >>log
              preRemove:
                - command: echo leaving >>log; false
            """)
        first = "initialize shell-work shell"
        self.assertIn("tries this again", self.kb.fails("env", "create", "--yes"))
        self.kb.write("ready", "")
        self.kb.ok("env", "run", "-d")
        self.kb.ok("env", "run", "-d")
        self.kb.ok("env", "run", "-d", "--skip-host-commands")
        self.assertEqual(self.log(), [first, first, "agent", first])

        self.out("sed -i s/leaving/escaped/ sbxenv.yaml")
        self.assertIn("escaped", self.refused("run", "-d"))
        self.assertIn("escaped", self.refused("rm", "--force"))
        self.out("sed -i s/escaped/leaving/ sbxenv.yaml")
        removal = self.kb.run("env", "rm", "--force")
        self.assertRegex(removal.stderr, "warning: preRemove .* failed with exit code 1")
        self.assertEqual((self.log()[4:], self.kb.names()), (["leaving"], []))

    @harness.microvm_only("a container has no disks, and guards no single file")
    def test_a_machines_sizes_and_the_files_that_it_guards(self):
        def sized(options, script):
            self.kb.write(script, "true")
            self.file(f"workspace: ..\nkits: [../disk]\nsandboxOptions: {options}\n"
                      f"lifecycle: {{preRemove: [{{command: sh {script}, workdir: ..}}]}}\n",
                      "env/sbxenv.yaml")

        def writable():
            return box.out("mkdir -p env; for f in env/sbxenv.yaml env/leave.sh env/other; do "
                           "if (: >>$f) 2>/dev/null; then echo $f; fi; done")

        self.kb.kit("disk", """
            schemaVersion: "3"
            kind: mixin
            capabilities: [{type: com.docker.sandbox/dockerd@1, config: {autoStart: false}}]
            """)
        sized("{rootSize: 1g, dockerSize: 2g}", "env/leave.sh")
        self.kb.ok("env", "create", "env", "--yes")
        box = harness.Sandbox(self.kb, "shell-work")
        _, root, docker = box.out("df -m --output=size / /var/lib/docker").split()
        self.assertEqual([round(int(size) / 1024) for size in (root, docker)], [1, 2])
        self.assertEqual(writable(), "env/other")
        self.assertNotIn("restarts", self.kb.ok("env", "plan", "env", "--skip-host-commands"))

        with self.subTest("deleted"):
            self.kb.ok("stop", box.name)
            shutil.rmtree(self.kb.work / "env")
            self.assertEqual(writable(), "env/other")

        with self.subTest("resized in place, with another script"):
            sized("{rootSize: 2g, cpus: 1, memory: 512m}", "env/other")
            self.assertIn("A disk keeps its size", self.kb.ok("env", "plan", "env"))
            self.kb.ok("env", "create", "env", "--yes")
            self.assertEqual(writable(), "env/leave.sh")
            self.assertEqual(box.out("nproc"), "1")
            self.assertIn(int(box.out("grep MemTotal /proc/meminfo").split()[1]) >> 10,
                          range(400, 513))

    def test_a_clone_with_a_referenced_secret_is_attached_on_a_terminal(self):
        api = self.kb.origin("test.shop.test")
        self.kb.write("../bin/op", f'#!/bin/sh\necho "$@" >>{self.kb.root}/asked; echo key\n',
                      0o755)
        self.kb.env["PATH"] = f"{self.kb.root}/bin:{self.kb.env['PATH']}"
        self.kb.kit("cache", CACHE)
        self.file("""
            workspace: {path: ., clone: true}
            kits: [./cache]
            secrets: {shop: {ref: "op://team/shop/key"}}
            bindings: {shop: {apiKey: {domains: [test.shop.test]}}}
            """)
        for words in ("init -q", "add .", "-c user.name=A -c user.email=a@b.test commit -qm One"):
            subprocess.run(["git", *words.split()], cwd=self.kb.work, check=True)

        terminal = self.kb.terminal("env", "run", columns=160, rows=90)
        terminal.wait_for("(clone)", "op://team/shop/key", "[y/N]")
        self.assertFalse((self.kb.root / "asked").exists())
        terminal.type("y\r")
        terminal.wait_for("agent@shell-work")
        terminal.type("touch made; curl -s https://test.shop.test; git log --format=at-%s | cat\r")
        terminal.wait_for("hello from test.shop.test", "at-One")
        terminal.type("exit 7\r")
        self.assertEqual(terminal.wait_exit(), 7)
        self.assertEqual(api.requests[-1].headers["X-Key"], "key")
        self.assertIn("read op://team/shop/key", (self.kb.root / "asked").read_text())
        self.assertFalse((self.kb.work / "made").exists())


class Workbench(Case):
    def test_the_files_arguments_are_a_form_beside_its_plan(self):
        self.kb.kit("shop", SHOP)
        self.file(textwrap.dedent(STAGED) +
                  f"lifecycle: {{postCreate: [{{command: true {'x ' * 30}; echo made >>log}}]}}\n")
        terminal = self.kb.terminal()
        terminal.wait_for("Use this directory's sbxenv.yaml")
        terminal.press("E")
        terminal.wait_for("Where orders go", "team *", "The plan shows once")
        terminal.type("live\r")
        terminal.wait_until(lambda screen: "test (default)" not in screen, "the choice")
        terminal.press("Tab")
        terminal.type("web")
        terminal.wait_for("This creates sandbox shop", "live.shop.test:443", "team=web")
        terminal.press("C-s")
        terminal.wait_for("Approve this for shop?", "host command postCreate", ">>log")
        terminal.press("y")
        terminal.wait_for("Created shop.")
        self.assertEqual(harness.Sandbox(self.kb, "shop").out("cat ~/shop.txt"), "web on live")
        self.assertEqual(self.log(), ["made"])

    def test_a_broken_file_is_shown_until_it_is_mended(self):
        self.file("workspce: .\n")
        terminal = self.kb.terminal()
        terminal.wait_for("E env file")
        terminal.press("E")
        terminal.wait_for("Problems", "sbxenv.yaml:3:1")
        self.file("workspace: .\n")
        terminal.press("C-r")
        terminal.wait_for("This creates sandbox shell-work")

    def test_a_filled_create_form_is_saved_as_a_file(self):
        terminal = self.kb.terminal()
        self.assertNotIn("env file", terminal.wait_for("No sandboxes yet"))
        open_form(terminal, self.kb.kit("shop", SHOP))
        terminal.wait_for("team *")
        for label, text in (("Workspace", "."), ("team", "web")):
            focus(terminal, label)
            terminal.type(text)
        terminal.press("F5")
        terminal.wait_for("Saved as sbxenv.yaml")
        self.assertEqual((self.kb.work / "sbxenv.yaml").read_text(), HEAD + textwrap.dedent("""\
            kits:
              - source: "./shop"
                args:
                  team: web
            workspace: "."
            """))
        self.assertIn("web on test", self.kb.ok("env", "plan"))
        terminal.press("F5")
        terminal.wait_for("sbxenv.yaml exists. Replace it?")
