"""One sandbox of many kits, in which the capabilities must keep their duties side by side."""

import json

import harness
from conformance import NAMESPACE, Adapter, capability, mixin

SECRET = "made-up-for-the-suite"
PROFILE = "/home/agent/.agent/NOTES.md"
PLATFORM = {"PATH", "HOME", "HOSTNAME", "PWD", "USER", "LOGNAME", "LANG", "BASH_ENV"}

LOOK = ("git config -f /home/agent/.gitconfig user.name; grep -c '^## Kits' " + PROFILE + ";"
        "ls /skills; ls /home/agent/made 2>/dev/null; findmnt -no FSTYPE /data;"
        "for host in early late; do curl -fs $host.test && echo; done; true")

V2 = """
schemaVersion: "2"
kind: mixin
name: two
volumes: [{path: /two, size: 8m, mode: "0750"}, {path: /two-ram, type: tmpfs}]
ports: [{container: 7002}]
security: {privileged: true}
agentInstructions: {content: Use two.}
"""

V1 = """
schemaVersion: "1"
kind: mixin
name: one
network: {allowedDomains: [one.test]}
memory: Use one.
commands:
  install: [{command: "id -un >/one"}]
  initFiles: [{path: /home/agent/one, content: "at ${WORKDIR}"}]
  startup: [{command: [touch, /tmp/one]}]
"""


def context(version, **config):
    return capability(f"agent-context@{version}", config, optional=True)


class Composed(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        cls.web = kb.origin("early.test", "late.test", "one.test", "wild.test", "a.wild.test",
                            "b.wild.test", "a.a.wild.test", tls=False)
        cls.api = kb.origin("api.test", "shop.test")
        first = mixin(
            kb, "first",
            capability("network-policy@1", {
                "install": {"allow": ["early.test"]},
                "runtime": {"allow": ["late.test", "*.wild.test", "api.test"]}}),
            capability("credential@1", {"service": "kit-tck", "phase": "runtime", "apiKey": {
                "name": "KEY", "proxyManaged": True,
                "inject": [{"domain": "api.test", "header": "X-Key", "format": "key %s"}]}}),
            capability("credential@1", {"service": "unbound", "phase": "runtime",
                                        "apiKey": {"name": "UNBOUND", "proxyManaged": True}},
                       optional=True),
            capability("volume@1", {"path": "/data", "size": "8m"}),
            capability("agent-skills@1", {"path": "/skills"}),
            capability("kit-registry@1", optional=True), capability("long-running@1"),
            context(1, directory="/home/agent/.agent", filename="NOTES.md", content="Use first."),
            context(2, content="Never shown."),
            capability("lifecycle@1", {
                "install": [{"command": LOOK}, {"command": "env | cut -d= -f1"},
                            {"command": "echo $SBX_CRED_KIT_TCK_MODE ${KEY-unset}",
                             "env": ["SBX_CRED_KIT_TCK_MODE", "KEY"]}],
                "files": [{"path": "/home/agent/made", "content": "new"},
                          {"path": "/etc/debian_version", "content": "new", "overwrite": False}],
                "startup": [{"command": LOOK}]}))
        second = mixin(
            kb, "second",
            capability("network-policy@2", {"runtime": {
                "allow": [{"hosts": ["shop.test"], "methods": ["GET"], "paths": ["/orders/**"]}],
                "deny": ["b.wild.test",
                         {"hosts": ["api.test"], "methods": ["DELETE"]}]}}),
            capability("volume@1", {"path": "/data/", "size": "8192k"}),
            capability("agent-context@1", {"directory": "/home/agent/.second", "filename": "B.md"}),
            capability("lifecycle@1", {"startup": [{"command": "echo again >>~/repeats"}] * 2}))
        old = [kb.write(f"{name}/spec.yaml", text).parent for name, text in (("two", V2),
                                                                             ("one", V1))]
        identity = kb.write("gitconfig", "[user]\nname = Ann\nemail = ann@mail.test\n")
        cls.adapter = Adapter(kb)
        cls.adapter("create", first, second, *old, "--name", "box", "--workspace-mode", "cloned",
                    "--git-identity-config", identity,
                    env={"KIT_TCK_BOUND_SECRET": SECRET, "KIT_TCK_SKILL_NAME": "own"})
        cls.box = harness.Sandbox(kb, "box")
        cls.said = [hook["output"] for hook in kb.json("logs", "box") if hook["kit"] == "first"]

    def sh(self, line):
        return self.adapter.sh("box", line)

    def statuses(self, *requests):
        return self.sh("".join(f"curl -so /dev/null -w '%{{http_code}} ' {request};"
                               for request in requests)).split()

    def skipped(self):
        return [record["type"].removeprefix(NAMESPACE)
                for record in self.adapter.json("selection", "box")["selection"]["skipped"]]

    def test_cap_1_10_51_each_stage_finds_the_earlier_ones_and_its_own_network(self):
        self.assertEqual(self.said[0], "Ann\n1\nown\next4\nhello from early.test\n")
        self.assertEqual(self.said[-1],
                         "Ann\n1\nown\n/home/agent/made\next4\nhello from late.test\n")

    def test_cap_5_6_11_hosts_match_by_label_and_one_kits_deny_beats_anothers_allow(self):
        self.assertEqual(self.statuses("A.Wild.test", "wild.test", "a.a.wild.test", "b.wild.test"),
                         ["200", "403", "403", "403"])

    def test_cap_7_8_9_bounded_rules_judge_each_request(self):
        self.assertEqual(self.statuses("https://shop.test/orders/1/2?x=/y", "https://shop.test/own",
                                       "-XPOST https://shop.test/orders/1",
                                       "-XPUT https://api.test/", "-XDELETE https://api.test/"),
                         ["200", "403", "403", "200", "403"])
        self.assertEqual([request.path for request in self.api.seen("shop.test")],
                         ["/orders/1/2?x=/y"])
        self.box.wait_for_event(host="shop.test", verdict="blocked")

    def test_cap_15_16_17_19_58_the_secret_is_added_outside_and_only_in_its_phase(self):
        self.assertEqual(self.said[2], "apikey unset\n")
        self.assertEqual(self.sh('curl -fs https://api.test/key -H "X-Key: $KEY" >&2; '
                                 "echo $KEY $SBX_CRED_UNBOUND_MODE"), "proxy-managed none")
        self.assertEqual([request.headers["X-Key"] for request in self.api.requests
                          if request.path == "/key"], [f"key {SECRET}"])
        self.assertNotIn(SECRET, self.sh("sudo cat /proc/1/environ; env"))

    def test_cap_21_25_hooks_keep_repeats_and_a_file_may_yield(self):
        self.assertEqual(self.sh("cat ~/repeats; stat -c %U ~/made; test -w ~/made"),
                         "again\nagain\nagent")
        self.assertNotEqual(self.sh("cat /etc/debian_version"), "new")

    def test_cap_24_29_a_hook_has_the_platforms_variables_alone(self):
        network = {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
                   "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT",
                   "PROXY_CA_CERT_B64", "NODE_USE_ENV_PROXY", "JAVA_TOOL_OPTIONS"}
        self.assertEqual(set(self.said[1].split()) - PLATFORM, network)
        self.assertLess(network, set(self.sh("env | cut -d= -f1").split()))

    def test_cap_31_34_every_destination_is_written_in_one_version(self):
        for profile in PROFILE, "~/.second/B.md":
            self.assertEqual(self.sh(f"cat $(grep -o '/home.*md' {profile})"),
                             "Use first.Use two.Use one.")
        self.assertIn("agent-context@2", self.skipped())
        self.assertEqual(self.sh(f"git status --short; ! grep Never {PROFILE}"), "")

    def test_cap_41_equal_volumes_are_one(self):
        self.assertEqual(self.sh("grep -c ' /data ' /proc/mounts"), "1")

    def test_cap_47_49_privileged_and_long_running(self):
        self.assertTrue(self.adapter.json("selection", "box")["surface"]["privileged"])
        self.sh("sudo mount -t tmpfs none /mnt")
        self.adapter("wait-idle", "box")
        self.assertEqual(self.adapter("status", "box"), "running")

    def test_cap_50_the_kit_registry_is_skipped_or_refused_by_name(self):
        self.assertIn("kit-registry@1", self.skipped())
        needy = mixin(self.kb, "needy", capability("kit-registry@1"))
        self.assertIn("kit-registry@1", self.adapter("create", needy, code=2))

    def test_cap_56_57_the_adapters_own_verbs(self):
        result = self.adapter.run("exec", "box", "--cwd", "/tmp", "--env", "A=b", "--", "sh", "-c",
                                  "echo $PWD $A $(id -un); test -t 1 || exit 7")
        self.assertEqual((result.returncode, result.stdout), (7, "/tmp b agent\n"))
        self.assertEqual(self.adapter("create", "--workspace-mode", "internal", code=2),
                         "unsupported workspace mode: internal")

    def test_v2_25_30_ports_and_volumes_of_a_version_2_kit(self):
        self.assertEqual(self.sh("stat -c '%U %a' /two; findmnt -no FSTYPE /two;"
                                 "findmnt -no FSTYPE /two-ram"), "agent 750\next4\ntmpfs")
        self.assertEqual([(port["host_ip"], port["sandbox_port"])
                          for port in self.kb.json("port", "ls", "box")], [("127.0.0.1", 7002)])

    def test_a_version_1_kit_has_its_hooks_files_and_rules(self):
        self.assertEqual(self.sh("cat /one ~/one; curl -fs one.test"),
                         f"root\nat {self.sh('pwd')}hello from one.test")
        harness.wait_for(lambda: self.box.sh("test -e /tmp/one").returncode == 0)

    def test_each_descriptor_is_staged(self):
        staged = json.loads(self.sh("cat /usr/share/sandbox/kit/second/kit.yaml"))
        self.assertEqual(staged, json.loads((self.kb.work / "second/second.yaml").read_text()))
