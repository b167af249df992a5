"""Real clients in a guest, through the gateway, to real servers on loopback."""

import base64
import getpass
import gzip
import hashlib
import json
import os
import re
import subprocess
import threading
from pathlib import Path

import harness
import servers

SECRET = "sk-live-4f1d9c7e2b6a8035"
SENTINEL = "proxy-managed"

# Hosts under *.read.test have an HTTP rule and those in KEYED a credential, so both are inspected.
KEYED = ["api", "echo", "ws", "grpc", "untrusted", "drip", "ssh"]
KIT = f"""
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/network-policy@2
        config:
          runtime:
            allow: ["*.read.test", "*.open.test", git.test,
                    {", ".join(f"{name}.test" for name in KEYED)}]
            deny: [{{hosts: ["*.read.test"], methods: [ANY], paths: [/private/**]}}]
      - type: com.docker.sandbox/credential@1
        config:
          service: shop
          phase: runtime
          apiKey:
            name: SHOP_KEY
            proxyManaged: true
            inject:
              - {{domain: git.test, scheme: basic, username: robot}}
    """ + "".join(f"""\
          - {{domain: {name}.test, header: Authorization, format: "Bearer %s"}}
    """ for name in KEYED)

WEBSOCKET_SERVER = """
import asyncio, ssl, sys, websockets
async def echo(socket):
    await socket.send("you sent " + socket.request_headers.get("Authorization", "nothing"))
    async for message in socket:
        await socket.send(message)
async def main(port, certificate, key):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    async with websockets.serve(echo, "127.0.0.1", int(port), ssl=context):
        await asyncio.Future()
asyncio.run(main(*sys.argv[1:]))
"""

PYTHON_CLIENT = """
import asyncio, os, urllib.request, websockets
print(urllib.request.urlopen("https://api.test/python").read().decode())
async def talk(host):
    async with websockets.connect(f"wss://{host}/", open_timeout=None) as socket:
        print(await socket.recv())
        for message in ("short", os.urandom(300), os.urandom(200000), ""):
            await socket.send(message)
            assert await socket.recv() == message
        await (await socket.ping())
for host in ("ws.test", "ws.read.test"):
    asyncio.run(talk(host))
"""

# Answers each piece of a request as it comes, as a two-way gRPC call does.
STREAM_SERVER = """
const fs = require("fs"), [port, cert, key] = process.argv.slice(-3);
const options = {cert: fs.readFileSync(cert), key: fs.readFileSync(key), maxSessionMemory: 1000};
require("http2").createSecureServer(options)
  .on("stream", (stream, head) => {
    stream.on("error", () => {});
    if (head[":path"] == "/busy")
      return stream.close(7);
    const type = {":status": 200, "content-type": "application/grpc"};
    if (head[":path"] == "/missing")
      return stream.respond({...type, "grpc-status": 12}, {endStream: true});
    stream.respond(type, {waitForTrailers: true});
    if (head[":path"] == "/flood")
      return stream.write(Buffer.alloc(64 << 20));
    if (head[":path"] == "/broken")
      return stream.write("half", () => stream.close(2));
    let sum = "none";
    stream.on("trailers", fields => sum = fields.sum).on("data", data => stream.write(data));
    stream.on("end", () => stream.end()).on("wantTrailers", () =>
      stream.sendTrailers({"grpc-status": 0, sum, te2: head.te, key: head.authorization}));
  }).listen(port, "127.0.0.1");
"""

NODE_CLIENT = """
const {once} = require("events"), seen = {};
const session = require("http2").connect("https://grpc.test");
const call = (path, options, more) =>
  session.request({":method": "POST", ":path": path, te: "trailers", ...more}, options);
(async () => {
  const [answer] = await once(require("https").get("https://api.test/node"), "response");
  seen.https = String((await once(answer, "data"))[0]);

  const stalled = call("/flood").pause();
  await once(stalled, "response");
  const talk = call("/talk", {waitForTrailers: true});
  talk.on("wantTrailers", () => talk.sendTrailers({sum: "3"}));
  seen.replies = [];
  for (const word of ["one", "two", "three"]) {
    talk.write(word);
    seen.replies.push(String((await once(talk, "data"))[0]));
  }
  [seen.trailers] = await once(talk.end(), "trailers");

  const [head, flags] = await once(call("/missing"), "response");
  seen.missing = [head["grpc-status"], flags & 1];
  seen.broken = (await once(call("/broken").resume(), "error"))[0].code;
  seen.busy = (await once(call("/busy"), "error"))[0].message.split(" ").pop();
  const fronted = call("/talk", {}, {":authority": "api.test"});
  seen.fronted = (await once(fronted, "response"))[0][":status"];
  console.log(JSON.stringify(seen));
  process.exit();
})();
"""


def greet(request):
    if request.body:
        return hashlib.sha256(request.body).hexdigest()
    return f"hello {request.host}"


def echo(request):
    key = request.headers["Authorization"]
    if request.path == "/gzip":
        return 200, {"Content-Encoding": "gzip"}, gzip.compress(key.encode())
    return 200, {"X-Echo": key}, f"{key}, {request.headers['Accept-Encoding']}"


def count_upload(stream):
    _, fields = servers.read_head(stream)
    if "expect" in fields:
        stream.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    left = int(fields["content-length"])
    while left and (piece := stream.read(min(left, 1 << 20))):
        left -= len(piece)
    stream.write(b"HTTP/1.0 200 OK\r\n\r\nmissing %d" % left)


class Base(harness.SharedCase):
    """A sandbox with the kit, whose secret is stored and bound."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.share = cls.kb.write("share/readme", "").parent
        cls.api = cls.kb.origin("api.test", "a.open.test", "b.open.test", "a.read.test",
                                "blocked.test", respond=greet)
        cls.kb.ok("secret", "set", "shop", stdin=SECRET, env={"KITBOX_SECRETS_STORE": "file"})
        cls.kb.ok("secret", "bind", "shop", "git.test", *(f"{name}.test" for name in KEYED))
        cls.box = cls.kb.create("box", cls.share, "--kit", cls.kb.kit("shop", KIT))
        cls.box.out("{ cat; echo $PROXY_CA_CERT_B64 | base64 -d; } > /tmp/roots",
                    stdin=cls.kb.authority.certificate.read_text())

    def curl(self, arguments):
        """With two roots, since reading the system's takes an emulated guest most of its time."""
        return self.box.out(f"curl -sS --cacert /tmp/roots {arguments}")

    def start(self, line):
        """A shell line in the guest, whose stdin and stdout the test holds."""
        return self.kb.start("exec", "-i", "box", "--", "sh", "-c", line)

    def serve(self, host, converse):
        self.kb.route(f"{host}:443", servers.raw(self.kb, converse, host))


class Traffic(Base):
    def test_tls_is_ended_only_where_it_must_be(self):
        for host, ended in (("a.open.test", False), ("a.read.test", True), ("api.test", True),
                            ("blocked.test", True)):
            for way in ("", "--noproxy '*'"):
                with self.subTest(host=host, way=way):
                    answer = self.curl(f"{way} -w '\\n%{{certs}}' https://{host}/")
                    self.assertEqual("kitbox sandbox CA" in answer, ended)
                    self.assertEqual(answer.startswith("hello"), host != "blocked.test")
        self.assertEqual(self.api.seen("blocked.test"), [])
        self.assertEqual([(event["proxy_type"], event["program"])
                          for event in self.box.events(host="a.open.test", verdict="allowed")][-2:],
                         [("forward-bypass", "curl"), ("transparent", "curl")])

    def test_a_server_that_cannot_be_verified_gets_nothing(self):
        stranger = harness.Origin(harness.Authority(self.kb.root / "stranger")
                                  .server_context(["untrusted.test"]))
        self.addCleanup(stranger.close)
        for port, cause in ((stranger.port, "unable to get local issuer"),
                            (self.api.port, "hostname mismatch")):
            self.kb.route("untrusted.test:443", port)
            self.assertRegex(self.curl("-w '%{http_code}' https://untrusted.test/"),
                             f"{cause}.*\n502")
            event = self.box.events(host="untrusted.test")[-1]
            self.assertIn(cause, event["failure"])
            self.assertEqual(event["credential"], "insecure")
        self.assertEqual(stranger.requests + self.api.seen("untrusted.test"), [])

    def test_another_name_cannot_hide_behind_an_allowed_one(self):
        for arguments in ("--connect-to ::b.open.test: https://hidden.test/",
                          "--noproxy '*' --connect-to ::b.open.test: https://hidden.test/",
                          "--connect-to ::api.test: https://hidden.test/",
                          "--http1.1 -H 'Host: hidden.test' https://api.test/",
                          "--http2 -H 'Host: hidden.test' https://api.test/",
                          "--noproxy '*' -H 'Host: hidden.test' http://b.open.test/"):
            with self.subTest(arguments):
                self.assertRegex(self.curl(f"-w '%{{http_code}}' {arguments}"),
                                 "^Blocked.*\n.*\n403")
        self.assertEqual(len(self.box.events(reason="wrong-name", verdict="blocked")), 6)
        self.assertEqual(self.api.seen("hidden.test"), [])

    def test_path_rules_cannot_be_dodged(self):
        paths = ("/private/a", "/x/../private/a", "/%70rivate/a", "//private/a",
                 "/x/%2e%2e/private")
        urls = " ".join(f"https://a.read.test{path} -o /dev/null" for path in paths)
        for version in ("--http1.1", "--http2"):
            codes = self.curl(f"{version} --path-as-is -w '%{{http_code}} ' {urls}")
            self.assertEqual(codes.split(), ["403"] * len(paths))
        self.assertFalse([seen for seen in self.api.requests if "rivate" in seen.path])
        self.assertEqual(len(self.box.events(host="a.read.test", verdict="blocked")),
                         2 * len(paths))

    def test_clients_and_servers_of_either_version_work_together(self):
        data = os.urandom(1 << 20)
        root = self.kb.write("www/file", data).parent
        site = f"root {root}; location /who {{ return 200 '$server_protocol:$connection '; }}"
        self.kb.route("one.read.test:443", servers.nginx(self.kb, ["one.read.test"], site))
        self.kb.route("two.read.test:443",
                      servers.nginx(self.kb, ["two.read.test"], site, "ssl http2"))
        self.kb.route("only.read.test:443", servers.nghttpd(self.kb, "only.read.test", root,
                                                            "--trailer", "x-sum: 7"))
        for option, version in (("--http1.1", "1.1"), ("--http2", "2")):
            urls = " ".join(f"https://{name}.read.test/file -o /tmp/{name}"
                            for name in ("one", "two", "only"))
            versions = self.curl(f"{option} -D /tmp/heads -w '%{{http_version}} ' {urls}")
            self.assertEqual(versions.split(), [version] * 3)
            self.assertEqual(self.box.out("md5sum /tmp/one /tmp/two /tmp/only").split()[::2],
                             [hashlib.md5(data).hexdigest()] * 3)
            self.assertIn("x-sum: 7", self.box.out("cat /tmp/heads"))
            self.assertIn("content-length: 1048576",
                          self.curl(f"{option} -I https://two.read.test/file").lower())
            for name, spoken in (("one", "HTTP/1.1"), ("two", "HTTP/2.0")):
                answers = self.curl(f"{option} 'https://{name}.read.test/who?[1-5]'").split()
                self.assertEqual(answers, [answers[0]] * 5, "one connection serves them all")
                self.assertTrue(answers[0].startswith(spoken))
        answers = self.curl("--no-progress-meter -Z 'https://two.read.test/who?[1-40]'").split()
        self.assertEqual(answers, [answers[0]] * 40)
        event = self.box.events(host="only.read.test")[-1]
        self.assertEqual([event[key] for key in ("method", "path", "status", "received")],
                         ["GET", "/file", 200, len(data)])
        self.assertGreater(event["duration_us"], 0)

    def test_targets_and_uploads_pass_byte_for_byte(self):
        data = os.urandom(2 << 20)
        (self.share / "upload").write_bytes(data)
        for version in ("--http1.1", "--http2"):
            for source in ("upload", "- < upload"):
                answer = self.curl(f"{version} -g 'https://api.test/a%2fb//c?x=[%7e]+' -T {source}")
                self.assertEqual(answer, hashlib.sha256(data).hexdigest())
                self.assertEqual(self.api.requests[-1].path, "/a%2fb//c?x=[%7e]+")

    def peak_memory(self):
        [pid] = [pid for pid, line in self.kb.processes().items()
                 if line.startswith((str(harness.BINARY), "kitbox")) and "supervis" in line]
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10

    def test_large_uploads_continue_and_take_no_memory(self):
        self.kb.route("big.read.test:80", servers.raw(self.kb, count_upload))
        self.serve("big.read.test", count_upload)
        self.curl("https://a.read.test/")
        before = self.peak_memory()
        for size, options in (("1G", "http://big.read.test/"),
                              ("32M", "--http2 https://big.read.test/")):
            answer = self.box.out(f"truncate -s {size} /dev/shm/big && curl -sSi -T /dev/shm/big"
                                  f" -H Expect:100-continue --expect100-timeout 600 {options}")
            self.assertRegex(answer, r"(?s)HTTP/[.12]+ 100.*missing 0$")
        self.assertEqual(self.box.events(host="big.read.test")[0]["sent"], 1 << 30)
        self.assertLess(self.peak_memory() - before, 16 << 20)

    def test_a_new_deny_ends_a_live_stream(self):
        def trickle(stream):
            servers.read_head(stream)
            stream.write(b"HTTP/1.1 200 OK\r\n\r\nfirst\n")
            stream.read(1)
        self.serve("live.read.test", trickle)
        curl = self.start("curl -sSN https://live.read.test/events")
        self.assertEqual(curl.stdout.readline(), "first\n")
        self.kb.ok("policy", "deny", "network", "live.read.test", "--path", "/events")
        self.assertNotEqual(curl.wait(harness.WAIT_TIMEOUT), 0)
        self.assertIn("no longer allows", self.box.events(host="live.read.test")[0]["failure"])

    def test_a_held_request_goes_on_when_it_is_allowed(self):
        origin = self.kb.origin("asked.test", tls=False, respond=greet)
        self.kb.ok("policy", "ask", "on", "box")
        self.addCleanup(self.kb.ok, "policy", "ask", "off", "box")
        curl = self.start("curl -sS -d body http://asked.test/")
        harness.wait_for(lambda: "asked.test" in self.kb.ok("policy", "approval", "ls"),
                         "the question")
        self.assertEqual(self.curl("https://a.read.test/"), "hello a.read.test")
        self.kb.ok("policy", "allow", "network", "asked.test")
        self.assertEqual(curl.stdout.read(), hashlib.sha256(b"body").hexdigest())
        self.assertEqual(len(origin.requests), 1)

    def test_plain_tcp_works_by_name(self):
        def speak_first(stream):
            stream.write(b"220 ready\n")
            stream.write(stream.readline().upper())
        port = servers.raw(self.kb, speak_first)
        hosts = ("mail.open.test", "ssh.test", "mail.read.test", "mail.test")
        for host in hosts:
            self.kb.route(f"{host}:25", port)
        self.kb.ok("policy", "allow", "network", f"localhost:{port}")
        talk = "bash -c 'exec 3<>/dev/tcp/{} && head -1 <&3 && echo quit >&3 && cat <&3'"
        for place in ("mail.open.test/25", "ssh.test/25", f"host.docker.internal/{port}"):
            self.assertEqual(self.box.out(talk.format(place)), "220 ready\nQUIT")
        for host, reason in (("mail.read.test", "needs-http"), ("mail.test", "no-rule")):
            heard = self.box.out(f"bash -c 'exec 3<>/dev/tcp/{host}/25; echo 1 >&3; cat <&3'")
            self.assertEqual(heard, "")
            self.assertEqual([event["reason"] for event in self.box.events(host=host)], [reason])
        event = self.box.wait_for_event(host="mail.open.test", sent=5, received=15)
        self.assertEqual(event["proxy_type"], "transparent")

    def test_ssh_reaches_a_host_that_has_a_credential(self):
        self.kb.route("ssh.test:22", servers.sshd(self.kb, self.share / "key"))
        self.assertEqual(self.box.out("install -m 600 key /tmp/key && ssh -n -i /tmp/key"
                                      f" -o StrictHostKeyChecking=no {getpass.getuser()}@ssh.test"),
                         "hello over ssh")
        self.assertEqual(self.box.events(host="ssh.test", port=22)[0]["program"], "ssh")

    def test_apt_fetches_from_an_inspected_host(self):
        control = ("Package: greeting\nVersion: 1\nArchitecture: all\nMaintainer: x\n"
                   "Description: x\n")
        self.kb.write("deb/DEBIAN/control", control).parent.chmod(0o755)
        self.kb.write("deb/usr/share/greeting", "from apt")
        package = self.kb.write("repo/greeting.deb", b"")
        subprocess.run(["dpkg-deb", "-b", "deb", package], cwd=self.kb.work, check=True,
                       capture_output=True)
        self.kb.write("repo/Packages",
                      f"{control}Filename: greeting.deb\nSize: {package.stat().st_size}\n"
                      f"SHA256: {hashlib.sha256(package.read_bytes()).hexdigest()}\n")
        self.kb.route("apt.read.test:443",
                      servers.nginx(self.kb, ["apt.read.test"], f"root {package.parent};"))
        self.box.out("cd /etc/apt && rm -f sources.list.d/* &&"
                     " echo 'deb [trusted=yes] https://apt.read.test/ /' > sources.list &&"
                     " apt-get update && cd /tmp && apt-get download greeting &&"
                     " dpkg-deb -x greeting_*.deb /", "root")
        self.assertEqual(self.box.out("cat /usr/share/greeting"), "from apt")

    def test_the_upstream_proxy_carries_all_but_loopback(self):
        place, port = servers.directory(self.kb), harness.free_port()
        origin = self.kb.origin(tls=False)
        far = harness.Origin(self.kb.authority.server_context(["far.read.test"]))
        self.addCleanup(far.close)
        hops = []

        # tinyproxy hands everything on to this one, so that no name is looked up.
        def last_hop(stream):
            hops.append(servers.read_head(stream)[0])
            if hops[-1].startswith("GET"):
                stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nfar")
            elif ":25 " in hops[-1]:
                stream.write(b"HTTP/1.1 200 OK\r\n\r\n220 far\n")
            else:
                stream.write(b"HTTP/1.1 200 OK\r\n\r\n")
                servers.join(stream, far.port)
        (place / "conf").write_text(f'Listen 127.0.0.1\nPort {port}\nBasicAuth me s3cret\n'
                                    f"Upstream http 127.0.0.1:{servers.raw(self.kb, last_hop)}\n")
        servers.start(self.kb, port, "tinyproxy", "-d", "-c", place / "conf")
        self.kb.set("proxy", f"http://me:s3cret@127.0.0.1:{port}")
        self.addCleanup(self.kb.ok, "settings", "unset", "proxy")
        self.kb.ok("policy", "allow", "network", f"localhost:{origin.port}")

        self.assertEqual(self.curl("http://far.open.test/page"), "far")
        self.assertEqual(self.box.out("bash -c 'head -1 </dev/tcp/far.open.test/25'"), "220 far")
        self.assertEqual(self.curl("https://far.read.test/"), "hello from far.read.test")
        self.assertIn("Blocked", self.curl("http://far.test/"))
        self.assertEqual(self.curl(f"http://host.docker.internal:{origin.port}/"),
                         "hello from localhost")
        self.assertEqual([hop.split()[:2] for hop in hops],
                         [["GET", "http://far.open.test:80/page"], ["CONNECT", "far.open.test:25"],
                          ["CONNECT", "far.read.test:443"]])
        self.kb.set("proxy", f"127.0.0.1:{port}")
        self.assertIn("the upstream proxy answered 407", self.curl("https://far.read.test/"))
        self.kb.set("proxy", f"https://127.0.0.1:{servers.raw(self.kb, last_hop, '127.0.0.1')}")
        self.assertEqual(self.curl("http://far.open.test/page"), "far")


class Secrets(Base):
    def test_programs_that_ignore_the_proxy_get_the_credential_too(self):
        for options in ("--http1.1", "--http2", "--noproxy '*' --http1.1", "--noproxy '*'"):
            self.curl(f'{options} -H "Authorization: Bearer $SHOP_KEY" https://api.test/sent?q=1')
            self.assertEqual(self.api.requests[-1].headers.get_all("Authorization"),
                             [f"Bearer {SECRET}"])
        self.assertEqual([event["credential"] for event in self.box.events(path="/sent")],
                         ["injected"] * 4)

    def test_plain_http_gets_a_secret_only_on_loopback(self):
        plain = self.kb.origin("api.test", tls=False)
        self.curl("http://api.test/")
        self.assertIsNone(plain.requests[-1].headers["Authorization"])
        self.assertEqual(self.box.events(host="api.test", port=80)[-1]["credential"], "insecure")

        self.kb.ok("secret", "set-custom", "--host", f"localhost:{plain.port}", "--env", "LOCAL",
                   "--placeholder", "local-placeholder", "--value-stdin", stdin="local-secret",
                   env={"KITBOX_SECRETS_STORE": "file"})
        self.kb.ok("policy", "allow", "network", f"localhost:{plain.port}")
        for way in ("", "--noproxy '*'"):
            self.curl(f"{way} -H 'X-Key: a local-placeholder'"
                      f" http://host.docker.internal:{plain.port}/")
            self.assertEqual(plain.requests[-1].headers["X-Key"], "a local-secret")

    def test_a_changed_secret_applies_on_an_open_connection(self):
        def change(request):
            if request.path == "/1":
                self.kb.ok("secret", "set", "shop", "--sandbox", "box", stdin="second-secret",
                           env={"KITBOX_SECRETS_STORE": "file"})
            elif request.path == "/2":
                self.kb.ok("secret", "rm", "shop", "--sandbox", "box", "--force")
            return ""
        origin = self.kb.origin("echo.test", respond=change)
        self.assertEqual(self.curl("-w '%{num_connects}' 'https://echo.test/[1-3]'"), "100")
        self.assertEqual([seen.headers["Authorization"].split()[1] for seen in origin.requests],
                         [SECRET, "second-secret", SECRET])

    def test_an_echo_is_scrubbed_or_refused(self):
        self.kb.origin("echo.test", respond=echo)
        for version in ("--http1.0", "--http1.1", "--http2"):
            answer = self.curl(f"{version} -i --compressed https://echo.test/")
            self.assertIn(f"x-echo: bearer {SENTINEL}\n", answer.lower())
            self.assertTrue(answer.endswith(f"\n\nBearer {SENTINEL}, identity"), answer)
        self.assertRegex(self.curl("-w '%{http_code}' https://echo.test/gzip"), "compressed.*\n502")

    def test_events_stay_live_while_a_split_secret_is_scrubbed(self):
        heard = threading.Semaphore(0)

        def drip(stream):
            key = servers.read_head(stream)[1]["authorization"].encode()
            stream.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                         b"Transfer-Encoding: chunked\r\n\r\n")
            for piece in (b"data: one\n" + key[:15], key[15:] + b"\n", b""):
                stream.write(b"%x\r\n%s\r\n" % (len(piece), piece))
                if piece:
                    heard.acquire()
        self.serve("drip.test", drip)
        for version in ("--http1.1", "--http2"):
            curl = self.start(f"curl -sSN {version} https://drip.test/")
            for line in ("data: one\n", f"Bearer {SENTINEL}\n"):
                self.assertEqual(curl.stdout.readline(), line)
                heard.release()
            self.assertEqual(curl.wait(harness.WAIT_TIMEOUT), 0)

    def test_git_pushes_and_clones_with_basic_credentials(self):
        root = servers.directory(self.kb)
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", root / "r.git"], check=True)
        origin = self.kb.origin("git.test", respond=servers.git_backend(root))
        self.box.out("cd /tmp && git init -qb main a && head -c 1500000 /dev/urandom > a/file &&"
                     " git -C a add . &&"
                     " git -C a -c user.name=a -c user.email=a@a.test commit -qm a &&"
                     " git -C a push -q https://git.test/r.git main &&"
                     " git clone -q https://git.test/r.git b && cmp a/file b/file")
        basic = base64.b64encode(f"robot:{SECRET}".encode()).decode()
        self.assertEqual({seen.headers["Authorization"] for seen in origin.requests},
                         {f"Basic {basic}"})
        origin.respond = echo
        self.assertNotIn(basic, self.curl("-i https://git.test/"))

    def test_python_trusts_the_gateway_and_speaks_websocket(self):
        for host in ("ws.test", "ws.read.test"):
            self.kb.route(f"{host}:443",
                          servers.script(self.kb, host, servers.PYTHON, "-c", WEBSOCKET_SERVER))
        python = servers.lend_python(self.share / "python")
        self.assertEqual(self.box.out(f"{python} -", stdin=PYTHON_CLIENT).splitlines(),
                         ["hello api.test", f"you sent Bearer {SENTINEL}", "you sent nothing"])

    def test_node_trusts_the_gateway_and_streams_both_ways(self):
        self.kb.route("grpc.test:443",
                      servers.script(self.kb, "grpc.test", "node", "-e", STREAM_SERVER))
        node = servers.lend_node(self.share / "node")
        self.assertEqual(json.loads(self.box.out(f"{node} -", stdin=NODE_CLIENT)), {
            "https": "hello api.test",
            "replies": ["one", "two", "three"],
            "trailers": {"grpc-status": "0", "sum": "3", "te2": "trailers",
                         "key": f"Bearer {SENTINEL}"},
            "missing": ["12", 1],
            "broken": "ERR_HTTP2_STREAM_ERROR",
            "busy": "NGHTTP2_REFUSED_STREAM",
            "fronted": 403,
        })

    def test_a_used_secret_is_nowhere_in_the_guest_or_the_logs(self):
        self.kb.origin("echo.test", respond=echo)
        self.box.out("curl -sSi https://echo.test/marked-by-the-test | tee ~/answer /tmp/answer")
        self.assertIn(SENTINEL, self.box.out("cat ~/answer"))
        self.box.out("echo marked-by-the-test > ~/mark && sync")
        running = self.box.out("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; dmesg;"
                               " grep -ra '' /tmp/answer /run /dev/shm; true", "root")
        self.assertIn(f"SHOP_KEY={SENTINEL}", running)
        shown = running + json.dumps(self.box.events()) + " ".join(self.kb.processes().values())
        self.assertNotIn(SECRET, shown)

        # All that the guest ever wrote is in its disk file, which is beside the logs.
        place = next(self.kb.home.rglob("authority.pem")).parent
        self.assertGreaterEqual(len(files_with(place, b"marked-by-the-test")), 2)
        for form in (SECRET.encode(), base64.b64encode(f"robot:{SECRET}".encode())):
            self.assertEqual(files_with(place, form), [])


def written_parts(path):
    """The parts of a sparse file that are not holes."""
    with path.open("rb", buffering=0) as file:
        end = 0
        while True:
            try:
                start = file.seek(end, os.SEEK_DATA)
            except OSError:
                return
            end = file.seek(start, os.SEEK_HOLE)
            yield os.pread(file.fileno(), end - start, start)


def files_with(place, text):
    return [path for path in place.rglob("*")
            if path.is_file() and any(text in part for part in written_parts(path))]
