"""HTTP rules, presets, ask mode and the organisation's file, and `policy check` against traffic."""

import json

import harness

KIT = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@2
        config:
          runtime:
            allow:
              - open.test
              - {hosts: [read.test], methods: [GET], paths: [/orders/**, /health]}
            deny:
              - {hosts: [open.test], methods: [DELETE]}
    """

HOSTS = ("open.test", "read.test", "mine.test", "none.test", "asked.test", "corp.test")


class Guest(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.origin = cls.kb.origin(*HOSTS)
        cls.local = cls.kb.origin(tls=False)
        cls.box = cls.kb.create("box", "--kit", cls.kb.kit("net", KIT))

    def rule(self, action, *args):
        self.kb.ok("policy", action, "network", *args)
        self.addCleanup(self.kb.ok, "policy", "rm", "network", *args)

    def check(self, url, method="GET"):
        result = self.kb.run("policy", "check", "http", url, "--method", method, "--sandbox", "box",
                             "--json")
        answer = json.loads(result.stdout)
        self.assertEqual(result.returncode, 0 if answer["allowed"] else 1)
        return answer

    def assertAgree(self, cases):
        """Each (method, url, reason) holds for the check, the answer and the log alike."""
        statuses = self.box.out("; ".join(
            f"curl -sk --path-as-is -o /dev/null -w '%{{http_code}} ' -X {method} '{url}'"
            for method, url, _ in cases)).split()
        events = self.box.events()[-len(cases):]
        for (method, url, reason), status, event in zip(cases, statuses, events, strict=True):
            with self.subTest(method=method, url=url):
                answer = self.check(url, method)
                self.assertEqual((answer["code"], answer.get("rule"), answer.get("origin")),
                                 (reason, event["rule"], event["origin"]))
                self.assertEqual(event["reason"], reason)
                self.assertEqual(status == "200", answer["allowed"])

    def test_the_check_agrees_with_traffic(self):
        self.rule("allow", "mine.test", "--method", "put,post", "--path", "/a/*")
        self.rule("deny", "read.test", "--path", "/orders/secret")
        local = f"host.docker.internal:{self.local.port}"
        self.rule("allow", local, "--method", "GET")
        self.assertAgree([
            ("GET", "https://open.test/", "allow-rule"),
            ("DELETE", "https://open.test/a", "deny-rule"),
            ("GET", "https://read.test/orders/7?a=b", "allow-rule"),
            ("GET", "https://read.test/health", "allow-rule"),
            ("POST", "https://read.test/orders/7", "no-rule"),
            ("GET", "https://read.test/orders/%53ecret", "deny-rule"),
            ("GET", "https://read.test/orders/../admin", "ambiguous-path"),
            ("PUT", "https://mine.test/a/b", "allow-rule"),
            ("PUT", "https://mine.test/a/b/c", "no-rule"),
            ("GET", "https://none.test/", "no-rule"),
            ("GET", f"http://{local}/", "allow-rule"),
            ("POST", f"http://{local}/", "no-rule")])

    def test_the_check_names_the_kit_and_line_or_the_command_that_allows(self):
        text = self.kb.ok("policy", "check", "network", "https://read.test/health",
                          "--sandbox", "box")
        self.assertIn("allow GET read.test/health (net.yaml:9)", text)
        denied = self.kb.run("policy", "check", "network", "none.test", "--sandbox", "box")
        self.assertEqual(denied.stdout.splitlines()[0], "Denied: none.test:443")
        self.assertIn("kitbox policy allow network --sandbox box none.test:443", denied.stdout)
        rules = self.kb.json("policy", "ls", "--source", "kit", "--decision", "deny")["rules"]
        self.assertEqual([(rule["methods"], rule["http_targets"]) for rule in rules],
                         [(["DELETE"], [{"host": "open.test", "path": "/**"}])])

    def test_a_preset_reaches_running_sandboxes_and_opens_no_loopback(self):
        self.kb.ok("policy", "init", "allow-all")
        self.addCleanup(self.kb.ok, "policy", "init", "deny-all")
        self.assertAgree([
            ("GET", "https://none.test/", "allow-rule"),
            ("DELETE", "https://open.test/", "deny-rule"),
            ("GET", f"http://host.docker.internal:{self.local.port}/", "private-address")])

    def held(self, url):
        request = self.kb.start("exec", "box", "curl", "-sk", "-o", "/dev/null",
                                "-w", "%{http_code}", url)
        [question] = harness.wait_for(lambda: self.kb.json("policy", "approval", "ls"),
                                      "a question")
        return request, question

    def test_a_held_request_goes_on_or_is_refused_as_answered(self):
        self.kb.ok("policy", "ask", "on", "--sandbox", "box")
        self.addCleanup(self.kb.ok, "policy", "ask", "off", "box")
        for url, option, status in (("https://asked.test/", "dismiss", "403"),
                                    ("https://asked.test/", "allow", "200"),
                                    ("https://read.test/denied", "deny", "403"),
                                    ("https://read.test/asked", "allow", "200")):
            request, question = self.held(url)
            self.assertEqual(self.box.out("curl -sk https://open.test/"), "hello from open.test")
            self.kb.ok("policy", "approval", "respond", question["id"], "--option", option)
            self.assertEqual(request.communicate()[0], status)
        rules = self.kb.json("policy", "ls", "--created-via", "approval")["rules"]
        self.assertEqual([rule["name"] for rule in rules],
                         ["asked.test:443", "GET read.test:443/denied", "GET read.test:443/asked"])

    def test_an_unanswered_question_ends_in_a_refusal(self):
        self.kb.ok("policy", "ask", "on", "box")
        self.addCleanup(self.kb.ok, "policy", "ask", "off", "box")
        request, _ = self.held("https://none.test/")
        self.assertEqual(request.communicate()[0], "403")
        self.assertEqual(self.kb.json("policy", "approval", "ls"), [])
        self.assertEqual(self.box.events()[-1]["reason"], "no-rule")

    def test_an_organisation_silences_other_allows_and_a_broken_file_closes_all(self):
        self.kb.ok("stop", "box")
        self.addCleanup(self.kb.ok, "stop", "box")
        self.kb.env["KITBOX_ORG_POLICY"] = str(self.kb.write("org.yaml", "allow: [corp.test]\n"))
        self.addCleanup(self.kb.env.pop, "KITBOX_ORG_POLICY", None)
        cases = [("GET", "https://corp.test/", "allow-rule"),
                 ("GET", "https://open.test/", "no-rule")]
        self.assertAgree(cases)

        # The running gateway answers, not this shell's variables nor a file that it has not read.
        del self.kb.env["KITBOX_ORG_POLICY"]
        self.kb.write("org.yaml", "allow: [open.test]\n")
        self.kb.env["KITBOX_POLICY_PRESET"] = "allow-all"
        self.addCleanup(self.kb.env.pop, "KITBOX_POLICY_PRESET")
        self.assertAgree(cases)
        self.assertTrue(self.check("https://corp.test/")["governance"]["active"])

        self.kb.write("org.yaml", "allow: [corp.test/path]\n")
        self.assertIn("org.yaml:1:9:", self.kb.fails("policy", "refresh"))
        self.box.sh("curl -s https://corp.test/")
        self.assertEqual(self.box.events()[-1]["reason"], "no-policy")
        self.assertEqual(self.check("https://corp.test/")["code"], "no-policy")


class Commands(harness.Case):
    def test_bad_http_rules_are_refused_with_the_cause(self):
        for args, cause in ((["a.test", "--method", "FETCH"], "no HTTP method"),
                            (["a.test", "--path", "v1"], "start with /"),
                            (["a.test", "--path", "/a?b=c"], "query"),
                            (["a.test", "--path", "/a/../b"], "dot segment"),
                            (["a.test", "--path", "/a**"], "whole segment"),
                            (["192.0.2.0/24", "--method", "GET"], "needs a host"),
                            (["a.test", "--protocol", "udp"], "only TCP")):
            self.assertIn(cause, self.kb.fails("policy", "allow", "network", *args))
        self.assertEqual(self.kb.json("policy", "ls")["rules"], [])
