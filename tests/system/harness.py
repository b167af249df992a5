"""What every system test builds on: a scratch kitbox, loopback origins and a terminal.

    class Greeting(harness.SharedCase):
        @classmethod
        def setUpClass(cls):
            super().setUpClass()
            cls.origin = cls.kb.origin("api.test")
            cls.box = cls.kb.create("box")

        def test_runs_as_agent(self):
            self.assertEqual(self.box.out("id -un"), "agent")

Run one file, class or test with `scripts/test NAME[.Class[.test]]`, for tests/system/test_NAME.py.
The files in BOTH_BACKENDS of tests/run.py run a second time, with KITBOX_BACKEND=container.
"""

import atexit
import contextlib
import dataclasses
import http.client
import http.server
import json
import os
import resource
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import textwrap
import threading
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("KITBOX") or SOURCE / "build" / "kitbox").resolve()
BACKEND = os.environ.get("KITBOX_BACKEND") or "microvm"
MICROVM = BACKEND == "microvm"

# Only a hang should reach these, even on a loaded machine.
COMMAND_TIMEOUT = 300
WAIT_TIMEOUT = 60


def wait_for(condition, what="the condition", timeout=WAIT_TIMEOUT):
    """Returns the first true value of condition(). `what` is text, or a function giving it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(0.03)
    return value


def microvm_only(reason):
    """Marks a test or a class that a container cannot pass."""
    return unittest.skipUnless(MICROVM, f"microVM only: {reason}")


def engine_arguments():
    """What podman needs on a host with no systemd, old cgroups and limits that cannot rise."""
    if os.environ.get("KITBOX_CONTAINER_ENGINE") or not shutil.which("podman"):
        return []
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return ["--runtime=runc", "--cgroup-manager=cgroupfs", f"--ulimit=nofile={files}",
            "--ulimit=nproc=4096"]


def free_port():
    """A loopback TCP port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def describe(result):
    return (f"{result.args} exited with {result.returncode}\n"
            f"stdout: {result.stdout[-2000:]}\nstderr: {result.stderr[-2000:]}")


class Kitbox:
    """The binary with a KITBOX_HOME (`home`) and working directory (`work`) of its own.

    The cache stays the user's, so that the kernel and the image are made once.
    """

    def __init__(self):
        self.cleanup = contextlib.ExitStack()
        self.root = Path(tempfile.mkdtemp(prefix="kitbox-")).resolve()
        self.home = self.root / "home"
        self.work = self.root / "work"
        self.work.mkdir()
        self.env = {name: value for name, value in os.environ.items()
                    if not name.lower().endswith("_proxy")
                    and name not in ("TMUX", "LANGUAGE", "NO_COLOR", "SSH_AUTH_SOCK")}
        self.env.update(KITBOX_HOME=str(self.home), LC_ALL="C.UTF-8")
        # Nothing is fetched until a test has a source of its own; see allow_source().
        self.env.update(KITBOX_PULL_POLICY="never")
        # No test reads the user's registry logins.
        self.env.update(DOCKER_CONFIG=str(self.root / "docker"),
                        REGISTRY_AUTH_FILE=str(self.root / "auth.json"))
        # Nor does any reach the user's keyring.
        self.env.update(DBUS_SESSION_BUS_ADDRESS=f"unix:path={self.root}/bus")
        self.env.setdefault("KITBOX_CONTAINER_ARGS", json.dumps(engine_arguments()))
        self.routes = {}
        self.sources = ["docker.io/"]
        self._authority = None
        # unittest skips its clean-up when it is interrupted.
        atexit.register(self.close)

    def close(self):
        """Ends whatever was started through this object, and removes its files."""
        atexit.unregister(self.close)
        try:
            self.cleanup.close()
            if self.home.exists():
                self.run("rm", "--all", "--force")
                # A container's volumes and layers hold files that only kitbox can remove.
                caches = [path.parent for path in self.root.glob("*/unpacked")]
                if any(self.home.glob("volumes/*/*/data")):
                    caches.append(self.root / "cache")
                for cache in caches:
                    self.run("prune", "--force", env={"KITBOX_CACHE": str(cache)})
        finally:
            for pid in self.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            shutil.rmtree(self.root, ignore_errors=True)

    def run(self, *args, stdin="", env=None, cwd=None, timeout=COMMAND_TIMEOUT):
        """Runs kitbox to its end. The output is bytes if `stdin` is, and text otherwise."""
        text = {} if isinstance(stdin, bytes) else {"encoding": "utf-8", "errors": "replace"}
        return subprocess.run([str(BINARY), *map(str, args)], input=stdin, cwd=cwd or self.work,
                              env=self.env | (env or {}), capture_output=True, timeout=timeout,
                              start_new_session=True, **text)

    def ok(self, *args, **options):
        """Runs a command that must succeed, and returns its stdout."""
        result = self.run(*args, **options)
        if result.returncode != 0:
            raise AssertionError(describe(result))
        return result.stdout

    def fails(self, *args, code=1, **options):
        """Runs a command that must exit with `code`, and returns its stderr."""
        result = self.run(*args, **options)
        if result.returncode != code:
            raise AssertionError(f"expected exit code {code}, but {describe(result)}")
        return result.stderr

    def json(self, *args, **options):
        """Runs a command with --json appended, and returns what it printed, parsed."""
        return json.loads(self.ok(*args, "--json", **options))

    def start(self, *args, env=None, **options):
        """Starts kitbox and returns its Popen, by default with text pipes for all streams."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults = {"cwd": self.work, "text": True, "start_new_session": True, **pipes}
        process = subprocess.Popen([str(BINARY), *map(str, args)], env=self.env | (env or {}),
                                   **(defaults | options))
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def write(self, name, content, mode=0o644):
        """Writes bytes, or text with its common indentation removed, below `work`."""
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        path.write_bytes(content)
        path.chmod(mode)
        return path

    def kit(self, name, descriptor):
        """Writes the v3 kit NAME/NAME.yaml, and returns the reference to give to --kit."""
        self.write(f"{name}/{name}.yaml", descriptor)
        return f"./{name}"

    def set(self, key, value):
        """Changes a setting. A value other than text or a path is given as JSON."""
        self.ok("settings", "set", key,
                value if isinstance(value, (str, Path)) else json.dumps(value))

    def allow_source(self, prefix):
        self.env.pop("KITBOX_PULL_POLICY", None)
        self.sources.append(prefix)
        self.set("kit.allowedSources", self.sources)

    def create(self, name, *args, workload="shell", **options):
        self.ok("create", workload, "--name", name, *args, **options)
        return Sandbox(self, name)

    def names(self):
        """The names of the listed sandboxes, sorted."""
        return sorted(row["name"] for row in self.json("ls"))

    def processes(self):
        """Maps pid to command line for the live processes that belong to this home.

        Those have it in their environment or arguments, or descend from one that has.
        """
        home = os.fsencode(self.home)
        commands, parents, ours = {}, {}, set()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                pid = int(entry.name)
                command = (entry / "cmdline").read_bytes()
                if not command:
                    continue
                commands[pid] = os.fsdecode(command).replace("\0", " ").strip()
                parents[pid] = int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1])
                if home in command or home in (entry / "environ").read_bytes():
                    ours.add(pid)
        while children := {pid for pid, parent in parents.items() if parent in ours} - ours:
            ours |= children
        return {pid: commands[pid] for pid in ours}

    @property
    def authority(self):
        """A test CA, which the first use makes and sets as tls.extraCAFile."""
        if not self._authority:
            self._authority = Authority(self.root / "authority")
            self.set("tls.extraCAFile", self._authority.certificate)
        return self._authority

    def route(self, destination, port):
        """Adds "name:port" to network.hosts, leading to `port` on loopback."""
        self.routes[destination] = f"127.0.0.1:{port}"
        self.set("network.hosts", self.routes)

    def origin(self, *hosts, tls=True, port=None, respond=None):
        """Starts an Origin that kitbox reaches, and trusts, as each of `hosts`.

        Call it before creating the sandboxes that use it. `port` is the one that guests ask for.
        """
        origin = Origin(self.authority.server_context(hosts) if tls else None, respond)
        self.cleanup.callback(origin.close)
        for host in hosts:
            self.route(f"{host}:{port or (443 if tls else 80)}", origin.port)
        return origin

    def terminal(self, *args, columns=80, rows=24, env=None, program=BINARY):
        """Runs kitbox, or another program, in a Terminal."""
        terminal = Terminal(Path(tempfile.mkdtemp(dir=self.root)), self.env | (env or {}))
        self.cleanup.callback(terminal.close)
        terminal.start([str(program), *map(str, args)], self.work, columns, rows)
        return terminal


@dataclasses.dataclass
class Sandbox:
    kb: Kitbox
    name: str

    def _exec(self, line, user, options):
        flags = (["-u", user] if user else []) + (["-i"] if "stdin" in options else [])
        return ["exec", *flags, self.name, "--", "sh", "-c", line]

    def sh(self, line, user=None, **options):
        """Runs a shell line in the guest, and returns the result."""
        return self.kb.run(*self._exec(line, user, options), **options)

    def out(self, line, user=None, **options):
        """Runs a shell line that must succeed, and returns its stdout, stripped."""
        return self.kb.ok(*self._exec(line, user, options), **options).strip()

    def events(self, **fields):
        """The logged decisions whose fields have the given values."""
        lines = self.kb.ok("policy", "log", self.name, "--events").splitlines()
        return [event for event in map(json.loads, lines) if fields.items() <= event.items()]

    def wait_for_event(self, **fields):
        """The latest such decision, once there is one."""
        return wait_for(lambda: self.events(**fields), lambda: f"{fields} in {self.events()}")[-1]


class Authority:
    """A certificate authority in a directory. `certificate` is its PEM file."""

    def __init__(self, directory):
        directory.mkdir()
        self.directory = directory
        self.certificate, self.key = self._make("Test CA", "-addext", "keyUsage=keyCertSign")

    def _make(self, name, *options):
        place = Path(tempfile.mkdtemp(dir=self.directory))
        certificate, key = place / "certificate.pem", place / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-days", "3", "-subj", f"/CN={name}", "-noenc",
                        "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                        "-out", certificate, "-keyout", key, *options],
                       check=True, capture_output=True)
        return certificate, key

    def issue(self, hosts, *options):
        """The certificate and key files of a server with these names and IPv4 addresses."""
        names = [("IP:" if host.replace(".", "").isdigit() else "DNS:") + host for host in hosts]
        return self._make("Test server", "-CA", self.certificate, "-CAkey", self.key,
                          "-addext", "basicConstraints=critical,CA:FALSE",
                          "-addext", f"subjectAltName={','.join(names)}", *options)

    def server_context(self, hosts):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*self.issue(hosts))
        return context


@dataclasses.dataclass
class Request:
    method: str
    path: str
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def host(self):
        return self.headers.get("Host", "").partition(":")[0]


class _Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = bytearray()
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return bytes(body)

    def _answer(self):
        request = Request(self.command, self.path, self.headers, self._read_body())
        self.server.requests.append(request)
        answer = self.server.respond(request)
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        body = body.encode() if isinstance(body, str) else body
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _answer

    def log_message(self, *_):
        """The test reads Origin.requests instead."""


class Origin(http.server.ThreadingHTTPServer):
    """An HTTP server on loopback, with TLS if given a context.

    `requests` holds each Request and `connections` counts accepted connections. respond(request)
    gives a body or (status, headers, body); the default body is "hello from HOST".
    """

    request_queue_size = 256

    def __init__(self, context=None, respond=None):
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.context = context
        self.respond = respond or (lambda request: f"hello from {request.host}")
        self.port = self.server_address[1]
        self.requests = []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def finish_request(self, request, client_address):
        # Tests hang up and refuse certificates on purpose.
        with contextlib.suppress(OSError):
            if self.context:
                request = self.context.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, client_address)

    def seen(self, host):
        return [request for request in self.requests if request.host == host]

    def close(self):
        self.shutdown()
        self.server_close()


class Terminal:
    """One program in a tmux server of its own. The screen stays readable after it exits."""

    def __init__(self, directory, env):
        self.directory = directory
        self.env = env

    def tmux(self, *args):
        return subprocess.run(["tmux", "-u", "-S", self.directory / "socket", *map(str, args)],
                              env=self.env, check=True, capture_output=True, encoding="utf-8",
                              timeout=WAIT_TIMEOUT).stdout

    def start(self, argv, cwd, columns, rows):
        config = self.directory / "tmux.conf"
        config.write_text("set -g status off\nset -g remain-on-exit on\nset -s escape-time 0\n"
                          "set -g remain-on-exit-format ''\n"
                          "set -g default-terminal tmux-256color\n")
        # tmux gives a lone word to a shell; after env, the words stay as they are.
        self.tmux("-f", config, "new-session", "-d", "-x", columns, "-y", rows, "-c", cwd,
                  "env", *argv)

    def press(self, *keys):
        """Sends keys by their tmux names, such as "Enter", "C-s", "Down" or "a"."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def wait_until(self, condition, what):
        """Returns the first screen for which condition(screen) holds."""
        def matching():
            screen = self.screen()
            return condition(screen) and screen
        return wait_for(matching, lambda: f"{what}; the screen is:\n{self.screen()}")

    def wait_for(self, *texts):
        return self.wait_until(lambda screen: all(text in screen for text in texts), texts)

    def wait_gone(self, text):
        return self.wait_until(lambda screen: text not in screen, f"{text!r} to go")

    def wait_exit(self):
        """The program's exit code, once it has ended by itself."""
        def status():
            pid, _, code = self.tmux("display", "-p", "#{pid} #{pane_dead_status}").partition(" ")
            # tmux can miss the signal of its child's end, and then never collects the code.
            os.kill(int(pid), signal.SIGCHLD)
            return code.strip()
        return int(wait_for(status, lambda: f"the exit; the screen is:\n{self.screen()}"))

    def close(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.tmux("kill-server")


class Case(unittest.TestCase):
    """Each test has a fresh Kitbox, `self.kb`."""

    maxDiff = None

    def setUp(self):
        self.kb = Kitbox()
        self.addCleanup(self.kb.close)


class SharedCase(unittest.TestCase):
    """The tests of the class share one Kitbox, `kb`, and so can share a sandbox."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.kb = Kitbox()
        cls.addClassCleanup(cls.kb.close)
