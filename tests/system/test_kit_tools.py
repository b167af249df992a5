"""kit init, diff and migrate, and what validate and inspect add for CI and for reviewers."""

import json
import re

import harness

EXAMPLE = harness.SOURCE / "examples" / "billing-api"
OLD = """
    schemaVersion: "2"
    kind: mixin
    name: notes
    description: Keeps notes
    args:
      api-host: {default: a.test, enum: [a.test, b.test]}
      port: {default: "7070", pattern: "[0-9]+"}
      team: {required: true, pattern: "[a-z]+"}
    permissions:
      network:
        allow: ["${{ kit.args.api-host }}"]
    ports:
      - container: ${{ kit.args.port }}
    environment:
      variables: {NOTES_MODE: fast, NOTES_TEAM: "${{ kit.args.team }}"}
    setup:
      install:
        - command: echo "$NOTES_MODE $WORKSPACE_DIR"
      files:
        - {path: /home/agent/.notes, content: "team=${{ kit.args.team }}"}
"""


class Init(harness.Case):
    def test_each_starter_is_valid(self):
        for kind in ("mixin", "workload", "set"):
            self.kb.ok("kit", "init", kind, "--kind", kind)
            self.assertIn(f"kind: {kind}\n", (self.kb.work / kind / f"{kind}.yaml").read_text())
            self.assertEqual(self.kb.json("kit", "validate", "--strict", f"./{kind}")["errors"], [])
        self.kb.ok("kit", "validate", "--fail-on-warning", "./mixin")

    def test_a_name_stays_text(self):
        self.kb.ok("kit", "init", 'a: "é" #')
        self.assertEqual(self.kb.json("kit", "inspect", './a: "é" #')["kits"][0]["displayName"],
                         'a: "é" #')

    def test_nothing_is_overwritten(self):
        recipe = self.kb.write("w/w.dockerfile", "mine")
        self.assertIn("File exists", self.kb.fails("kit", "init", "w", "--kind", "workload"))
        self.assertEqual([path.read_text() for path in recipe.parent.iterdir()], ["mine"])
        self.kb.write("old/spec.yaml", OLD)
        self.assertIn("holds a kit already", self.kb.fails("kit", "init", "old"))


class Validate(harness.Case):
    def test_a_warning_fails_only_on_request(self):
        kit = self.kb.kit("k", 'schemaVersion: "3"\nkind: mixin\nargs: {spare: {}}\n')
        self.assertIn("valid, with 1 warning", self.kb.ok("kit", "validate", kit))
        self.assertIn("never used", self.kb.fails("kit", "validate", kit, "--fail-on-warning"))
        self.assertEqual(self.kb.json("kit", "validate", f"{kit}/k.yaml"), {
            "valid": True, "errors": [],
            "warnings": [{"file": "./k/k.yaml", "line": 3, "column": 8, "path": "args.spare",
                          "message": 'kit arg "spare" is never used'}]})

    def test_strict_refuses_what_sbx_would(self):
        self.kb.write("k/spec.yaml", "kind: mixin\nname: k\n")
        self.assertEqual(len(self.kb.json("kit", "validate", "./k")["warnings"]), 1)
        self.assertIn("schemaVersion", self.kb.fails("kit", "validate", "./k", "--strict"))

    def test_an_invalid_kit_always_has_an_error_to_list(self):
        verdict = json.loads(self.kb.run("kit", "validate", "./none", "--json").stdout)
        self.assertEqual([(e["file"], e["line"]) for e in verdict["errors"]], [("./none", 0)])


class Inspect(harness.Case):
    def setUp(self):
        super().setUp()
        self.kb.write("notes/spec.yaml", OLD)

    def test_an_explained_descriptor_is_still_a_kit(self):
        text = self.kb.ok("kit", "inspect", "./notes", EXAMPLE, "--explain", "--kit-arg", "team=ab")
        self.assertRegex(text, r"- a.test +# notes spec.yaml:11 \(api-host\)\n")
        self.assertRegex(text, r'mode: "0600" +# billing-api.yaml:35\n')
        self.assertRegex(text, r"content: \| +# billing-api.yaml:36 \(team, stage\)\n")
        self.kb.ok("kit", "validate", self.kb.kit("merged", text))

    def test_explain_as_json(self):
        values = self.kb.json("kit", "inspect", "./notes", "--explain")["values"]
        origin = next(value["origin"] for value in values if value["value"] == "a.test")
        self.assertEqual((origin["kit"], origin["line"], origin["argument"]),
                         ("notes", 11, "api-host"))

    def test_permissions_are_those_of_all_the_kits(self):
        surface = self.kb.json("kit", "inspect", "./notes", EXAMPLE, "--permissions")
        self.assertEqual(surface["networkRuntimeAllow"], ["a.test", "api.staging.shop.example:443"])
        self.assertEqual((surface["ports"], surface["privileged"]), (["7070/tcp"], False))
        self.assertRegex(self.kb.ok("kit", "inspect", "./notes", "--permissions"),
                         r"allow +published port 7070/tcp +notes spec.yaml:13")

    def test_a_v2_kit_has_the_shape_that_sbx_prints(self):
        report = self.kb.json("kit", "inspect", "./notes")
        self.assertEqual(report["manifest"], {"schemaVersion": "2", "kind": "mixin",
                                              "name": "notes", "description": "Keeps notes"})
        self.assertEqual(report["caps"], {"network": {"allow": ["a.test"]}})
        self.assertEqual(report["environment"]["variables"]["NOTES_MODE"], "fast")
        self.assertEqual(report["commands"]["install"][0]["command"],
                         'echo "$NOTES_MODE $WORKSPACE_DIR"')
        self.assertEqual(report["publishedPorts"][0]["container"], 7070)


class Effective(harness.Case):
    HEAD = "schemaVersion: '2'\nkind: sandbox\nname: k\n"
    OAUTH = ("sandbox: {image: i}\ncredentials: [{service: s, oauth: {tokenEndpoint: {host: a.test,"
             " path: /t}, sentinels: {accessToken: a, refreshToken: r}, %s}}]")

    def effective(self, kit, note=None):
        """Returns the descriptor, having checked that it is valid and what it says of itself."""
        for option in ("--explain", "--effective"):
            result = self.kb.run("kit", "inspect", kit, option)
            self.assertEqual(result.returncode, 0, result.stderr)
            saved = self.kb.write("e.yaml", result.stdout)
            self.assertEqual(self.kb.json("kit", "validate", saved)["errors"], [])
            if note:
                self.assertRegex(result.stdout, f"^# v3: .*{note}")
                self.assertIn(note, result.stderr)
            else:
                self.assertEqual((result.stdout[0], result.stderr), ("s", ""))
        return result.stdout

    def test_what_only_v2_can_say_is_named(self):
        cases = {
            "as plain text": "sandbox: {image: i}\nargs: {x: {required: true}}\nsetup: {install: "
                             "[command: 'a $${{ kit.args.x }} ${{ kit.env.X }} ${{ kit.y }}']}",
            "JSON or TOML": self.OAUTH % "credentialFile: {path: ~/t, template: '{{.Scopes}}'}",
            "holds the scope": self.OAUTH % "responseFields: {scope: granted}",
            "cannot stand alone": "sandbox: {image: i, command: {default: [-p], interactive: []}}",
            "written once": "sandbox: {image: i}\n"
                            "setup: {files: [{path: /home/agent/a, content: late}]}",
            "now my-s": "sandbox: {image: i}\ncredentials: [{service: My_S, apiKey: {name: A}}]",
            "unknown placeholder": self.OAUTH % "credentialFile: {path: /t, structure: "
                                                "{a: '{{.Nope}}'}}",
        }
        self.kb.write("k4/files/home/a", "early")
        texts = []
        for number, (note, text) in enumerate(cases.items()):
            self.kb.write(f"k{number}/spec.yaml", self.HEAD + text)
            texts.append(self.effective(f"./k{number}", note))
            self.assertIn(note, self.kb.ok("kit", "migrate", f"./k{number}", "--dry-run"))
        self.assertIn("a ${ { kit.args.x }} ${ { kit.env.X }} ${ { kit.y }}", texts[0])
        self.assertIn("interactive: []", texts[3])
        self.assertIn("content: late", texts[4])

    def test_a_content_file_is_never_expanded(self):
        self.kb.write("k/notes.md", "Write ${{ kit.args.x }} or ${{ kit.env.X }}.")
        self.kb.write("k/k.yaml", """
            schemaVersion: "3"
            kind: mixin
            capabilities:
              - {type: com.docker.sandbox/agent-context@1, config: {contentFile: notes.md}}
        """)
        self.assertNotIn("${{ kit.", self.effective("./k", "as plain text"))

    def test_references_are_spelt_as_in_v3(self):
        self.kb.write("k/spec.yaml", self.HEAD + "sandbox: {image: i}\n"
                      "args: {a-b: {required: true}}"
                      "\nsetup: {files: [{path: /f, content: '${WORKDIR}/${{ kit.args.a-b }}'}]}")
        self.assertIn("${{ kit.env.WORKSPACE_DIR }}/${{ kit.args.a_b }}", self.effective("./k"))

    def test_names_that_v3_cannot_spell_stay_apart(self):
        services = ["a_b", "a-b", "_a_b_", "x" * 63 + "_one", "x" * 63 + "_two"]
        self.kb.write("k/spec.yaml", self.HEAD + "sandbox: {image: i}\n"
                      "args: {a-b: {required: true}, a_b: {required: true}}\n"
                      "setup: {files: [{path: /f, content: "
                      "'${{ kit.args.a-b }} ${{ kit.args.a_b }}'}]}\ncredentials:\n" +
                      "".join(f"- {{service: {name}, apiKey: {{name: KEY{i}}}}}\n"
                              for i, name in enumerate(services)))
        text = self.effective("./k", "up to 64 lower-case")
        self.assertIn("${{ kit.args.a_b_ }} ${{ kit.args.a_b }}", text)
        self.assertEqual(set(re.findall(r"service: (\S+)", text)),
                         {"a-b", "a-b-2", "a-b-3", "x" * 63, "x" * 62 + "-2"})

    def test_v2_1_values_choose_the_name_the_parent_and_the_mixins(self):
        for name in "ab":
            self.kb.write(f"{name}/spec.yaml", self.HEAD + f"sandbox: {{image: image-{name}}}")
            self.kb.write(f"{name}m/spec.yaml", "schemaVersion: '2'\nkind: mixin\nname: m\n"
                          f"permissions: {{network: {{allow: [{name}.test]}}}}")
        self.kb.write("c/spec.yaml", """
            schemaVersion: "2"
            kind: sandbox
            name: c-${{ kit.args.x }}
            args: {x: {default: a, enum: [a, b]}, y: {required: true, enum: [a, b]}}
            extends: ../${{ kit.args.x }}
            mixins: ["../${{ kit.args.y }}m"]
        """)
        self.assertIn("waits for a value", self.kb.json("kit", "validate", "./c")["warnings"][0]
                      ["message"])
        for values in (["x=b", "y=b"], ["c-b.x=b", "c-b.y=b"]):
            given = [word for value in values for word in ("--kit-arg", value)]
            self.assertRegex(self.kb.ok("kit", "inspect", "./c", "--effective", *given),
                             r"(?s)FROM image-b.*b\.test")
            self.assertEqual(self.kb.json("kit", "validate", "./c", *given)["warnings"], [])
        self.assertRegex(self.kb.ok("kit", "diff", "./c", "--a-arg", "y=a", "--b-arg", "y=b"),
                         r"opens .*b\.test")
        self.assertIn("is not one of", self.kb.fails("kit", "inspect", "./c", "--kit-arg", "x=z"))


class Diff(harness.Case):
    def test_ends_with_what_opens_and_closes(self):
        text = self.kb.ok("kit", "diff", EXAMPLE, EXAMPLE, "--b-arg", "stage=production")
        self.assertRegex(text, r"\+ +- api.production.shop.example:443 +◀ stage\n")
        self.assertIn('team = "${{ kit.args.team }}"', text)
        self.assertRegex(text, r"opens +api.production.*\n.*closes +api.staging.*\n$")

    def test_only_widening_fails(self):
        bare = self.kb.kit("bare", 'schemaVersion: "3"\nkind: mixin\n')
        self.kb.ok("kit", "diff", EXAMPLE, bare, "--fail-on-widen")
        self.kb.ok("kit", "diff", EXAMPLE, "--b-arg", "team=ab", "--fail-on-widen")
        result = self.kb.run("kit", "diff", bare, EXAMPLE, "--fail-on-widen", "--json")
        report = json.loads(result.stdout)
        self.assertEqual((result.returncode, report["widens"], report["closes"]), (1, True, []))
        self.assertEqual([item["item"] for item in report["opens"]],
                         ["api.staging.shop.example:443"])

    def test_mistakes_are_named(self):
        self.assertIn('no sandbox or kit is called "bx"',
                      self.kb.fails("kit", "diff", "bx", "shell"))
        self.assertIn('did you mean "stage"',
                      self.kb.fails("kit", "diff", EXAMPLE, "--a-arg", "stge=staging"))

    def test_too_many_combinations_are_refused(self):
        rule = {"hosts": [f"h{i}.test" for i in range(3000)], "methods": ["GET"],
                "paths": [f"/{i}" for i in range(3000)]}
        kit = self.kb.kit("k", json.dumps({"schemaVersion": "3", "kind": "mixin", "capabilities": [
            {"type": "com.docker.sandbox/network-policy@2",
             "config": {"runtime": {"allow": [rule]}}}]}))
        self.assertIn("the HTTP rules pass 2 MiB", self.kb.fails("kit", "diff", kit))

    def test_a_sandbox_is_a_side(self):
        text = (EXAMPLE / "billing-api.yaml").read_text()
        kit = self.kb.kit("api", text)
        self.kb.create("box", "--kit", kit, "--kit-arg", "team=ab")
        self.assertEqual(self.kb.ok("kit", "diff", "box", kit, "--b-arg", "team=ab"),
                         "No differences.\n")
        self.kb.kit("api", text.replace(":443", ":8443"))
        for other, opened in ((kit, "api.staging.shop.example:8443"),
                              ("--b-arg=stage=sandbox", "api.sandbox.shop.example:443")):
            report = self.kb.json("kit", "diff", "box", other)
            self.assertEqual([item["item"] for item in report["opens"] + report["closes"]],
                             [opened, "api.staging.shop.example:443"])


class Migrate(harness.Case):
    def test_arguments_stay_arguments(self):
        old = self.kb.write("notes/spec.yaml", OLD)
        self.assertIn("same effective result", self.kb.ok("kit", "migrate", "./notes"))
        self.assertEqual(self.kb.json("kit", "inspect", "./notes")["kits"][0]["schemaVersion"], "3")
        values = ["--a-arg", "api-host=b.test", "--b-arg", "api_host=b.test"]
        for pair in ("port=80", "team=ab"):
            values += ["--a-arg", pair, "--b-arg", pair]
        self.assertEqual(self.kb.ok("kit", "diff", old, "./notes", *values), "No differences.\n")

    def test_lists_what_is_lost(self):
        self.kb.write("notes/spec.yaml", OLD.replace("fast", '"on-${{ kit.args.port }}"'))
        self.kb.write("notes/files/home/logo.png", b"\x89PNG\0")
        report = self.kb.json("kit", "migrate", "./notes", "--dry-run")
        lost = " ".join(note["message"] for note in report["notes"] if note["lost"])
        self.assertFalse(report["same"])
        self.assertIn("NOTES_MODE", lost)
        self.assertIn("logo.png", lost)
        self.assertFalse((self.kb.work / "notes" / "notes.yaml").exists())

    def test_a_number_in_a_command_stays_text(self):
        old = self.kb.write("web/spec.yaml", """
            schemaVersion: "2"
            kind: mixin
            name: web
            args: {port: {required: true, pattern: "[0-9]+"}}
            setup:
              startup: [command: [serve, --port, "${{ kit.args.port }}"]]
        """)
        self.assertIn("same effective result", self.kb.ok("kit", "migrate", "./web"))
        self.assertEqual(self.kb.ok("kit", "diff", old, "./web", "--a-arg", "port=80",
                                    "--b-arg", "port=80"), "No differences.\n")

    def test_says_why_the_rest_differs(self):
        cases = {
            "cannot stand alone": "sandbox: {image: i, command: {interactive: []}}",
            "written once": "sandbox: {image: i}\nsetup: {files: [path: /home/agent/a]}",
            "in a size": "sandbox: {image: i}\nargs: {s: {default: 1g}}\n"
                         "volumes: [{path: /v, size: '${{ kit.args.s }}'}]",
        }
        self.kb.write("k1/files/home/a", "early")
        for number, (note, text) in enumerate(cases.items()):
            self.kb.write(f"k{number}/spec.yaml",
                          "schemaVersion: '2'\nkind: sandbox\nname: k\n" + text)
            self.assertIn(note, self.kb.ok("kit", "migrate", f"./k{number}", "--dry-run"))

    def test_the_effective_form_is_valid_too(self):
        self.kb.write("notes/spec.yaml", OLD)
        self.kb.write("notes/files/workspace/.rc", "shipped")
        text = self.kb.ok("kit", "inspect", "shell", "./notes", "--effective")
        self.assertTrue(self.kb.json("kit", "validate", self.kb.write("e.yaml", text))["valid"])

    def test_an_image_becomes_a_recipe(self):
        self.kb.write("bot/spec.yaml", """
            schemaVersion: "1"
            kind: agent
            name: bot
            agent: {image: "r.test/bot:1", entrypoint: {run: [bot, 'a "b"'], args: [--go]}}
        """)
        self.kb.ok("kit", "migrate", "./bot")
        self.assertEqual((self.kb.work / "bot" / "bot.dockerfile").read_text(),
                         'FROM r.test/bot:1\nENTRYPOINT ["bot", "a \\"b\\""]\nCMD ["--go"]\n')

    def test_nothing_is_overwritten(self):
        old = self.kb.write("notes/spec.yaml", OLD)
        mine = self.kb.write("notes/notes.yaml", "mine")
        self.assertIn("File exists", self.kb.fails("kit", "migrate", old))
        self.assertEqual(mine.read_text(), "mine")
        self.assertIn("already", self.kb.fails("kit", "migrate", EXAMPLE))
