"""Real servers on loopback for the gateway's tests, and the host's own programs for a guest."""

import contextlib
import getpass
import os
import re
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

import harness

PYTHON = "/usr/bin/python3"
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"


def directory(kb):
    return Path(tempfile.mkdtemp(dir=kb.root))


def start(kb, port, program, *args):
    """Runs a server until `kb` is closed. Returns its port once it listens."""
    log = directory(kb) / "log"
    with log.open("w") as output:
        process = subprocess.Popen([shutil.which(program, path=SEARCH_PATH) or program,
                                    *map(str, args)], env=kb.env, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output)
    kb.cleanup.enter_context(process)
    kb.cleanup.callback(process.terminate)
    harness.wait_for(lambda: process.poll() is not None or harness.is_listening(port), program)
    assert process.poll() is None, log.read_text()
    return port


def nginx(kb, hosts, server, tls="ssl"):
    """`server` is the rest of its one server block; `tls` may also be "ssl http2" or ""."""
    place, port = directory(kb), harness.free_port()
    certificate, key = kb.authority.issue(hosts)
    scratch = "".join(f"{kind}_temp_path {place};"
                      for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (place / "conf").write_text(f"""
        daemon off; master_process off; pid {place}/pid; events {{}}
        http {{
            access_log off; keepalive_requests 100000000; client_max_body_size 0; {scratch}
            server {{
                listen 127.0.0.1:{port} {tls};
                ssl_certificate {certificate}; ssl_certificate_key {key};
                ssl_protocols TLSv1.2 TLSv1.3;
                {server}
            }}
        }}""")
    return start(kb, port, "nginx", "-e", "stderr", "-p", place, "-c", place / "conf")


def nghttpd(kb, host, root, *options):
    """Speaks only HTTP/2."""
    port = harness.free_port()
    certificate, key = kb.authority.issue([host])
    return start(kb, port, "nghttpd", "-a", "127.0.0.1", "-d", root, *options, port, key,
                 certificate)


def script(kb, host, program, option, text):
    """Runs a server's source, whose last arguments are its port, certificate and key."""
    port = harness.free_port()
    return start(kb, port, program, option, text, port, *kb.authority.issue([host]))


def sshd(kb, key):
    """Writes a private key to `key`, and answers whoever has it with "hello over ssh"."""
    place, port = directory(kb), harness.free_port()
    for path in (key, place / "host"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={key}.pub", "StrictModes=no",
               "PidFile=none", "ForceCommand=echo hello over ssh",
               f"AllowUsers={getpass.getuser()}"]
    return start(kb, port, "sshd", "-De", "-f", "/dev/null", "-h", place / "host",
                 *(f"-o{option}" for option in options))


def git_backend(root):
    """An Origin's respond() that serves the repositories in `root`."""
    def respond(request):
        path, _, query = request.path.partition("?")
        env = {"GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "tester",
               "PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": request.method,
               "CONTENT_TYPE": request.headers.get("Content-Type", ""),
               "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
               "PATH": os.environ["PATH"]}
        output = subprocess.run(["git", "http-backend"], input=request.body, env=env,
                                capture_output=True, check=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), body
    return respond


def raw(kb, converse, host=None):
    """Calls converse(stream) with each connection, as an unbuffered file; inside TLS as `host`."""
    context = kb.authority.server_context([host]) if host else None

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            try:
                self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                end = context.wrap_socket(self.request, server_side=True) if host else self.request
                with end, end.makefile("rwb", buffering=0) as stream:
                    converse(stream)
            except OSError:
                pass  # Tests hang up on purpose.

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    kb.cleanup.callback(server.server_close)
    kb.cleanup.callback(server.shutdown)
    return server.server_address[1]


def join(stream, port):
    """Copies both ways between `stream` and a loopback port, until that closes."""
    def send():
        with contextlib.suppress(OSError, ValueError):
            while piece := stream.read(4096):
                server.sendall(piece)
            server.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", port)) as server:
        threading.Thread(target=send, daemon=True).start()
        while piece := server.recv(4096):
            stream.write(piece)


def read_head(stream):
    """The request line and the fields, by lower-case name."""
    start_line, *lines = (line.decode().strip() for line in iter(
        lambda: stream.readline() or b"\r\n", b"\r\n"))
    return start_line, {name.lower(): value.strip()
                        for name, _, value in (line.partition(":") for line in lines)}


def lend(place, program, *modules):
    """Copies a program, with the libraries that it and `modules` load, for a guest to run.

    Returns the command. A guest brings its own C library, which is no older.
    """
    libraries = place / "lib"
    libraries.mkdir(parents=True, exist_ok=True)
    listing = subprocess.run(["ldd", program, *modules], capture_output=True, text=True).stdout
    for path in set(re.findall(r"=> (/\S+)", listing)):
        if not re.search(r"/lib(c|m|dl|rt|pthread)\.so", path):
            shutil.copy(path, libraries)
    return f"env LD_LIBRARY_PATH={libraries} {shutil.copy(program, place)}"


def lend_python(place):
    """Debian's Python, with its websockets package."""
    home = Path(subprocess.check_output([PYTHON, "-c", "import os; print(os.__file__)"],
                                        text=True).strip()).parent
    copy = shutil.copytree(home, place / "lib" / home.name,
                           ignore=shutil.ignore_patterns("test", "config-*", "sitecustomize*"))
    shutil.copytree("/usr/lib/python3/dist-packages/websockets", copy / "websockets")
    command = lend(place, PYTHON, *copy.glob("lib-dynload/_[sh][sa][ls]*.so"))
    return f"PYTHONHOME={place} {command}"


def lend_node(place):
    """Debian's Node reads a few of its own modules from /usr/share, so the command links them."""
    command = lend(place, shutil.which("node"))
    for name in ("acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici"):
        if (module := Path("/usr/share/nodejs", name)).exists():
            shutil.copytree(module, place / "nodejs" / name)
    return f"sudo ln -sfn {place}/nodejs /usr/share/nodejs && {command}"
