"""Recipes, built by buildah in a builder sandbox, and workloads that come from a mirror."""

import signal
import tarfile

import harness
import images
import registry

PREFIX = "com.docker.sandbox/"
KEY = "stand-in-key-0123456789"


def workload_files():
    return images.busybox() | images.programs("bash", "curl") | {
        "etc/passwd": b"root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::/home/agent:/bin/bash\n",
        "etc/sandbox-persistent.sh": b"export PERSISTENT=read\n",
        "home/agent": images.entry(tarfile.DIRTYPE, uid=1000, gid=1000),
        "bin/claude": (b"#!/bin/sh\necho $PERSISTENT $ANTHROPIC_API_KEY $EXTRA\n"
                       b'curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" https://api.claude.test/v1\n',
                       0o755)}


class Mirrored(harness.SharedCase):
    """Docker Hub's names lead to a registry on loopback."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        images.own_cache(cls.kb)
        cls.hub = registry.Registry(cls.kb)
        cls.hub.mirror()
        cls.layers = [registry.layer(workload_files())]
        cls.config = {"User": "agent", "Env": ["PATH=/bin", "BASH_ENV=/etc/sandbox-persistent.sh"]}


class Recipes(Mirrored):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.hub.put_image("library/tiny:1", [registry.layer(images.busybox())],
                          {"Env": ["PATH=/bin", "BASE=1"], "Cmd": ["sh"]})
        cls.hub.put_image("docker/sbx-kit-shell:1.0.0", cls.layers, cls.config | {"Cmd": ["bash"]},
                          {"schemaVersion": "3", "kind": "workload",
                           "capabilities": [{"type": PREFIX + "sbx@1"}]})
        cls.origin = cls.kb.origin("files.test", "denied.test", tls=False)
        cls.kb.ok("policy", "deny", "network", "denied.test")
        cls.kb.ok("secret", "set-custom", "--host", "files.test", "--env", "STORED",
                  "--placeholder", "stored-placeholder", stdin=KEY,
                  env={"KITBOX_SECRETS_STORE": "file"})

    def setUp(self):
        self.origin.requests.clear()

    def tearDown(self):
        self.kb.run("rm", "--all", "--force")

    def test_the_guides_line_with_a_build_argument(self):
        """A companion recipe with two stages and a heredoc, whose last stage has a base."""
        kb = self.kb
        kit = kb.kit("acme-api", """
            # syntax=docker/sandbox-kit:3
            schemaVersion: "3"
            kind: mixin
            args:
              team: {required: true, env: TEAM}
              release: {default: "1.4", pattern: '[0-9.]+', buildArg: TOOL_RELEASE}
            provides: ["tool@${{ kit.args.release }}"]
            """)
        kb.write("acme-api/run", "#!/bin/sh\necho from the context\n", 0o755)
        kb.write("acme-api/acme-api.dockerfile", """
            FROM tiny:1 AS fetch
            ARG TOOL_RELEASE
            RUN <<END
            wget -qO /fetched http://files.test/$TOOL_RELEASE
            echo " $TOOL_RELEASE" >> /fetched
            END
            FROM tiny:1
            RUN --mount=from=fetch,target=/f --mount=target=/context \\
                mkdir -p /opt/tool && busybox cp /f/fetched /context/run /opt/tool/
            ENV PATH=/opt/tool:$PATH TOOL=on
            """)
        line = ["--kit", kit, "--kit-arg", "team=search", "--yes"]
        self.assertIn('"team" is required', kb.fails("create", "docker/sbx-kit-shell:1.0.0",
                                                     "--kit", kit, "--yes"))
        self.assertEqual(self.origin.seen("files.test"), [])
        box = kb.create("acme", *line, workload="docker/sbx-kit-shell:1.0.0")
        self.assertEqual(box.out("cat /opt/tool/fetched; run; "
                                 "echo $TEAM $TOOL $PATH ${BASE-unset}").splitlines(),
                         ["hello from files.test 1.4", "from the context",
                          "search on /bin:/opt/tool unset"])
        self.assertEqual(kb.names(), ["acme"])

        cached = kb.json("kit", "build", kit, "--build-arg", "release=1.4")
        self.assertEqual(cached["config"]["Env"], ["PATH=/opt/tool", "TOOL=on"])
        self.assertIn("files.test:80", [row["host"] for row in cached["network"]])
        for pair, words in {"release=1.x": 'kit arg "release"', "TOOL_RELEASE=1": "no build arg",
                            "team=a": "no build arg", "release": "NAME=VALUE"}.items():
            self.assertIn(words, kb.fails("kit", "build", kit, "--build-arg", pair))

        kb.ok("kit", "push", kit, "acme/acme-api:2", "--build-arg", "release=2.0")
        self.assertEqual([request.path for request in self.origin.seen("files.test")],
                         ["/1.4", "/2.0"])
        pulled = kb.create("pulled", "--kit", "acme/acme-api:2", *line[2:],
                           workload="docker/sbx-kit-shell:1.0.0")
        self.assertEqual(pulled.out("cat /opt/tool/fetched; echo $PATH"),
                         "hello from files.test 2.0\n/bin:/opt/tool")

    def test_a_comment_form_workload(self):
        """With a secret, HTTPS, ignored files and a base that needs a login."""
        kb = self.kb
        private = registry.Registry(kb, secure=True)
        private.put_image("base:1", self.layers, {"Env": ["PATH=/bin"]})
        secure = kb.origin("secure.test")
        kb.write("agent/ca.pem", kb.authority.certificate.read_bytes())
        kb.write("agent/.dockerignore", "*.env\n.dockerignore\n")
        kb.write("agent/private.env", "")
        kb.write("agent/agent.dockerfile", f"""
            # syntax=docker/sandbox-kit:3
            # kit:
            #   schemaVersion: "3"
            #   kind: workload
            FROM {private.name("base:1")}
            COPY . /in/
            RUN --mount=type=secret,id=token,required=true --mount=type=secret,id=delay \\
                (cat /run/secrets/delay || echo 0) | busybox xargs sleep && \\
                busybox wc -c < /run/secrets/token > /n && ls /in >> /n && \\
                curl -sS --cacert /in/ca.pem https://secure.test/ >> /n
            ENTRYPOINT ["cat"]
            CMD ["/n"]
            """)
        build = ["kit", "build", "./agent", "--secret", "id=token,env=TOKEN",
                 "--base", private.name("base:1")]
        token = {"TOKEN": "hunter2-hunter2"}
        self.assertIn("TOKEN is not set", kb.fails(*build))
        self.assertIn("needs a login", kb.fails(*build, env=token))
        private.login()
        kb.ok(*build, env=token)
        self.assertEqual(kb.ok("run", "--rm", "./agent").splitlines(),
                         ["15", "agent.dockerfile", "ca.pem", "hello from secure.test"])
        self.assertEqual(len(secure.requests), 1)
        for path in (kb.root / "cache").glob("[bds]*/**/*"):
            self.assertFalse(path.is_file() and b"hunter2-hunter2" in path.read_bytes(), path)
        self.check_a_killed_or_interrupted_build_leaves_no_builder(
            [*build, "--no-cache", "--secret", "id=delay"], token | {"delay": "1000"})

    def check_a_killed_or_interrupted_build_leaves_no_builder(self, build, env):
        killed = self.kb.start(*build, env=env)
        first = harness.wait_for(lambda: self.kb.json("ls"))
        killed.kill()
        process = self.kb.start(*build, env=env)
        harness.wait_for(lambda: [row for row in self.kb.json("ls") if row["id"] != first[0]["id"]])
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.assertEqual(self.kb.names(), [])

    def test_an_inline_recipe_is_under_the_users_denies(self):
        private = harness.Origin()
        self.addCleanup(private.close)
        self.kb.ok("policy", "allow", "network", f"localhost:{private.port}")
        kit = self.kb.kit("nosy", f"""
            schemaVersion: "3"
            kind: mixin
            build: |
              FROM tiny:1
              RUN --mount=target=/context cat /context/link; \\
                  wget -qO- --header "X-Key: stored-placeholder" http://files.test/key; \\
                  wget -qO- http://host.docker.internal:{private.port}/; \\
                  wget -qO- http://denied.test/
            """)
        (self.kb.work / "nosy/link").symlink_to(self.kb.write("private", "the user's own"))
        message = self.kb.fails("create", "shell", "--kit", kit)
        self.assertIn('cannot build kit "nosy": buildah failed', message)
        self.assertIn("blocked from denied.test:80", message)
        self.assertRegex(message, rf"blocked from \S+:{private.port}")
        self.assertNotIn("the user's own", message)
        self.assertEqual(self.origin.requests[-1].headers["X-Key"], "stored-placeholder")
        self.assertEqual((private.requests, self.origin.seen("denied.test")), ([], []))
        self.assertEqual(self.kb.names(), [])

        history = ("kit", "builder", "history")
        record = self.kb.json(*history, "ls")[0]
        self.assertEqual((record["kit"], record["status"]), ("nosy", "failed"))
        self.assertIn("buildah failed", self.kb.ok(*history, "inspect", record["id"]))
        self.assertIn("FROM tiny:1", self.kb.ok(*history, "logs"))
        self.assertIn("denied.test:80", self.kb.ok(*history, "export"))
        self.assertEqual(self.kb.json("kit", "builder", "status"), [])
        self.kb.ok(*history, "rm", record["id"][:6])
        self.kb.fails(*history, "logs", record["id"])


class StandInAgent(Mirrored):
    """A workload where the name `claude` leads, and a mock of its API."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        config = cls.config | {"Entrypoint": ["claude"]}
        cls.hub.put_image("sbx/claude:latest", cls.layers, config, {
            "schemaVersion": "3", "kind": "workload", "provides": ["claude@1.0"], "capabilities": [
                {"type": PREFIX + "sbx@1"},
                {"type": PREFIX + "network-policy@1",
                 "config": {"runtime": {"allow": ["api.claude.test"]}}},
                {"type": PREFIX + "credential@1", "config": {
                    "service": "anthropic", "phase": "runtime", "apiKey": {
                        "name": "ANTHROPIC_API_KEY", "proxyManaged": True, "inject": [
                            {"domain": "api.claude.test", "header": "x-api-key",
                             "format": "%s"}]}}}]})
        cls.api = cls.kb.origin("api.claude.test")
        cls.kb.ok("secret", "set", "anthropic", stdin=KEY, env={"KITBOX_SECRETS_STORE": "file"})
        cls.kb.ok("secret", "bind", "anthropic", "api.claude.test")

    def check_run(self, *args, extra):
        self.api.requests.clear()
        output = self.kb.ok("run", "--rm", *args)
        self.assertRegex(output, rf"^read \S+ {extra}\nhello from api.claude.test$")
        self.assertNotIn(KEY, output)
        self.assertEqual([request.headers["x-api-key"] for request in self.api.requests], [KEY])

    def test_with_a_mixin(self):
        self.check_run("claude", "--kit", self.kb.kit("extra", """
            schemaVersion: "3"
            kind: mixin
            args: {extra: {default: mixin, env: EXTRA}}
            """), extra="mixin")

    def test_extended(self):
        self.kb.write("child/spec.yaml", """
            schemaVersion: "2"
            kind: sandbox
            name: child
            extends: claude
            environment: {variables: {EXTRA: child}}
            """)
        self.check_run("./child", extra="child")

    def test_required(self):
        self.kb.write("needy/spec.yaml", """
            schemaVersion: "2"
            kind: mixin
            name: needy
            requires: {agent: claude}
            environment: {variables: {EXTRA: needy}}
            """)
        self.check_run("claude", "--kit", "./needy", extra="needy")
        self.assertIn("claude", self.kb.fails("create", "shell", "--kit", "./needy"))
