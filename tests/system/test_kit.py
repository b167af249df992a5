"""kit validate and kit inspect."""

import json

import harness

EXAMPLE = harness.SOURCE / "examples" / "billing-api"
BROKEN = """
    schemaVersion: "3"
    kind: mixin
    descripton: "é \\e[31m"
    args: {stage: {default: a}}
    author: ${{ kit.args.stge }}
"""


class Validate(harness.Case):
    def test_a_required_argument_may_stay_unanswered(self):
        self.assertIn("is valid", self.kb.ok("kit", "validate", EXAMPLE, "shell"))
        self.assertEqual(self.kb.json("kit", "validate", EXAMPLE),
                         {"valid": True, "errors": [], "warnings": []})

    def test_given_values_are_checked(self):
        self.assertIn('value "prod" is not one of [sandbox staging production]',
                      self.kb.fails("kit", "validate", EXAMPLE, "--kit-arg", "stage=prod"))

    def test_each_error_shows_its_line(self):
        text = self.kb.fails("kit", "validate", self.kb.kit("k", BROKEN))
        self.assertIn('./k/k.yaml:3:1: descripton: unknown key "descripton"', text)
        self.assertIn("    5 | author: ${{ kit.args.stge }}\n      |         ^\n", text)
        self.assertIn("has 2 errors", text)

    def test_json_has_a_verdict_for_each_kit(self):
        result = self.kb.run("kit", "validate", EXAMPLE, self.kb.kit("k", BROKEN), "./no", "--json")
        good, broken, missing = json.loads(result.stdout)
        self.assertEqual((result.returncode, good["valid"], broken["valid"]), (1, True, False))
        self.assertEqual([(e["line"], e["column"]) for e in broken["errors"]], [(3, 1), (5, 9)])
        self.assertIn("No such file", missing["error"])


class Inspect(harness.Case):
    def test_shows_arguments_and_access_with_origins(self):
        text = self.kb.ok("kit", "inspect", EXAMPLE, "--kit-arg", "stage=production")
        self.assertRegex(text, r"team +\(required\)")
        self.assertRegex(text, r"allow +api.production.shop.example:443 +billing-api.yaml:\d+")

    def test_json_describes_the_arguments(self):
        report = self.kb.json("kit", "inspect", EXAMPLE)
        self.assertEqual(report["kits"][0]["args"]["stage"]["value"], "staging")
        self.assertEqual(report["rules"][0]["origin"]["argument"], "stage")

    def test_a_file_saved_on_windows_means_the_same(self):
        text = (EXAMPLE / "billing-api.yaml").read_text()
        self.kb.write("k/k.yaml", ("\ufeff---\n" + text).replace("\n", "\r\n").encode())
        args = self.kb.write("args", "\ufeffteam=invoices \r\n".encode())
        effective = self.kb.ok("kit", "inspect", "--effective", "./k", "--kit-args-file", args)
        self.assertIn('team = "invoices"\n', effective)
        self.assertEqual(effective, self.kb.ok("kit", "inspect", "--effective", EXAMPLE,
                                               "--kit-arg", "team=invoices"))

    def test_a_kit_cannot_write_to_the_terminal(self):
        kit = self.kb.kit("k", BROKEN.replace("descripton", "description").replace("stge", "stage"))
        text = self.kb.ok("kit", "inspect", kit)
        self.assertIn("[31m", text)
        self.assertNotIn("\x1b", text)
