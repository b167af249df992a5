"""The registry client, against a scripted front that stands before a real registry."""

import json
import os
import resource
import signal
import tarfile
import threading

import harness
import registry
import samples
import servers


class Client(samples.Case):
    def setUp(self):
        super().setUp()
        self.hub = registry.Registry(self.kb)
        manifest = self.hub.put_image(
            "acme/tool:1", [registry.layer({name: os.urandom(300_000)}) for name in "ab"],
            descriptor={"schemaVersion": "3", "kind": "mixin"})
        self.digest = manifest["digest"]
        self.layers = [entry["digest"] for entry in
                       json.loads(self.hub.manifest("acme/tool", "1"))["layers"]]
        self.script = lambda request: None
        self.front = self.kb.origin(
            "front.test", "auth.test", "store.test",
            respond=lambda request: self.script(request) or self.forward(request))
        self.kb.allow_source("front.test")
        self.pull = ("kit", "pull", "front.test/acme/tool:1", "-o", "tool.tar")

    def forward(self, request):
        kept = {name: request.headers[name] for name in ("Accept", "Range")
                if name in request.headers}
        status, headers, body = self.hub.request(request.method, request.path, None, kept)
        return status, {name: headers[name] for name in
                        ("Content-Type", "Content-Range", "Docker-Content-Digest")
                        if name in headers}, body

    def wants_layer(self, request):
        return request.path.endswith(self.layers[0])

    def check_pull(self):
        self.kb.ok(*self.pull)
        with tarfile.open(self.kb.work / "tool.tar") as archive:
            for name in self.layers:
                member = archive.extractfile("blobs/" + name.replace(":", "/"))
                self.assertEqual(registry.digest(member.read()), name)
        self.check_cache()

    def check_cache(self):
        for path in self.cache.glob("sources/blobs/*"):
            self.assertEqual(registry.digest(path.read_bytes()), f"sha256:{path.name}")

    def test_the_proxy_settings_apply_to_registries_and_git(self):
        kb, heads = self.kb, []

        def converse(stream):
            line, fields = servers.read_head(stream)
            heads.append((line.split()[1], fields.get("proxy-authorization")))
            stream.write(b"HTTP/1.1 200 OK\r\n\r\n")
            servers.join(stream, self.front.port)
        kb.set("proxy", f"http://alice:open%20sesame@127.0.0.1:{servers.raw(kb, converse)}")
        self.check_pull()
        self.assertEqual(heads, [])

        kb.set("network.hosts", {})
        kb.ok("prune", "--cache")
        self.check_pull()
        self.assertEqual(set(heads), {("front.test:443", f"Basic {registry.BASIC}")})
        heads.clear()
        kb.fails("kit", "inspect", "git+https://front.test/acme/kits")
        self.assertIn("/acme/kits/info/refs", self.front.requests[-1].path)
        self.assertEqual(heads[0][0], "front.test:443")

    def test_a_token_is_fetched_with_the_login_and_neither_follows_a_redirect(self):
        def script(request):
            if request.host == "auth.test":
                return '{"token": "granted"}'
            if request.host == "store.test":
                return None
            if request.headers["Authorization"] != "Bearer granted":
                return 401, {"WWW-Authenticate":
                             'Bearer realm="https://auth.test/token",service="a,b"'}, ""
            if "/blobs/" in request.path:
                return 307, {"Location": f"https://store.test{request.path}"}, ""
        self.script = script
        (self.kb.root / "auth.json").write_text(
            f'{{"auths": {{"front.test/acme": {{"auth": "{registry.BASIC}"}}}}}}')
        self.check_pull()
        [asked] = self.front.seen("auth.test")
        self.assertEqual(asked.headers["Authorization"], f"Basic {registry.BASIC}")
        self.assertEqual(asked.path, "/token?service=a%2Cb&scope=repository%3Aacme%2Ftool%3Apull")
        self.assertEqual([request.headers["Authorization"]
                          for request in self.front.seen("store.test")], [None] * 3)

    def test_a_redirect_to_plain_http_is_not_followed(self):
        plain = self.kb.origin("plain.test", tls=False)
        for target in ("plain.test", f"127.0.0.1:{plain.port}"):
            self.script = lambda request: (307, {"Location": f"http://{target}/x"}, "")
            self.assertIn("only HTTPS", self.kb.fails(*self.pull))
        self.assertEqual(plain.connections, 0)

    def test_retries_and_retry_after(self):
        self.script = lambda request: (429, {"Retry-After": "3600"}, "")
        self.assertIn("try again in 3600 seconds", self.kb.fails(*self.pull))
        self.assertEqual(len(self.front.requests), 1)
        answers = [(503, {}, ""), (429, {"Retry-After": "1"}, "")]
        self.script = lambda request: answers and answers.pop()
        self.check_pull()
        self.assertEqual(answers, [])

    def cut(self, request):
        body = self.forward(request)[2]
        return 200, {"Content-Length": len(body), "Connection": "close"}, body[:100_000]

    def ranges(self):
        return [request.headers["Range"] for request in self.front.requests
                if self.wants_layer(request)]

    def test_a_cut_download_goes_on_where_it_stopped(self):
        self.script = lambda request: (self.wants_layer(request) and "Range" not in request.headers
                                       and self.cut(request))
        self.check_pull()
        self.assertEqual(self.ranges(), [None, "bytes=100000-"])

    def test_ctrl_c_leaves_a_part_that_the_next_command_completes(self):
        self.script = lambda request: self.wants_layer(request) and (
            (503, {"Retry-After": "100"}, "") if "Range" in request.headers else self.cut(request))
        process = self.kb.start(*self.pull)
        harness.wait_for(lambda: len(self.ranges()) == 2)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        self.check_cache()
        self.script = lambda request: None
        self.check_pull()
        self.assertEqual(self.ranges(), [None, "bytes=100000-", "bytes=100000-"])

    def test_layers_come_in_parallel_and_once_for_several_commands(self):
        both = threading.Barrier(2, timeout=harness.WAIT_TIMEOUT)

        def script(request):
            if request.path.endswith(tuple(self.layers)):
                both.wait()
        self.script = script
        for process in [self.kb.start(*self.pull[:-1], f"{i}.tar") for i in range(3)]:
            self.assertEqual(process.wait(), 0, process.stderr.read())
        self.assertEqual(self.ranges(), [None])
        self.check_cache()

    def test_a_wrong_digest_is_refused_and_not_kept(self):
        for name in (self.digest, self.layers[0]):
            path = self.hub.blob_file(name)
            good = path.read_bytes()
            path.write_bytes(good.replace(b"mixin", b"mixim") if name == self.digest
                             else good[:-1] + bytes([good[-1] ^ 1]))
            self.assertIn("wrong digest", self.kb.fails(
                "kit", "pull", f"front.test/acme/tool@{self.digest}"))
            self.check_cache()
            path.write_bytes(good)
        self.check_pull()

    def test_a_write_that_fails_leaves_the_cache_sound(self):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        process = self.kb.start(*self.pull, preexec_fn=limit)
        self.assertIn("cannot write", process.communicate()[1])
        self.check_cache()
        self.check_pull()
