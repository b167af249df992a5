"""A git repository served on loopback, by git's own HTTP backend behind TLS and by sshd."""

import getpass
import os
import subprocess
import tempfile
from pathlib import Path

import harness
import registry


class GitHost:
    """Files go in `work`. `https` and `ssh()` are references to it, and allowed sources."""

    def __init__(self, kb):
        self.kb = kb
        self.root = Path(tempfile.mkdtemp(prefix="git-", dir=kb.root))
        self.work = self.root / "acme" / "kits"
        self.work.mkdir(parents=True)
        config = self.root / "gitconfig"
        config.write_text("[user]\nname = Test\nemail = test@kits.test\n")
        kb.env.update(GIT_CONFIG_GLOBAL=str(config), GIT_CONFIG_NOSYSTEM="1")
        self.git("init", "--quiet", "--initial-branch=main")
        self.needs_login = False
        self.origin = harness.Origin(kb.authority.server_context(["127.0.0.1"]), self._respond)
        kb.cleanup.callback(self.origin.close)
        self.host = f"127.0.0.1:{self.origin.port}"
        self.https = f"git+https://{self.host}/acme/kits"
        kb.allow_source(self.host)

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.work, env=self.kb.env, check=True,
                              capture_output=True, text=True).stdout.strip()

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change")
        return self.git("rev-parse", "HEAD")

    def _respond(self, request):
        if self.needs_login and request.headers["Authorization"] != f"Basic {registry.BASIC}":
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, ""
        path, _, query = request.path.partition("?")
        env = self.kb.env | {
            "GIT_PROJECT_ROOT": str(self.root), "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path,
            "QUERY_STRING": query, "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "")}
        output = subprocess.run(["git", "http-backend"], input=request.body, env=env,
                                capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, body

    def ssh(self):
        """Starts sshd for the current user, with keys made for the occasion."""
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.root / name],
                           check=True)
        port = harness.free_port()
        (self.root / "known").write_text(
            f"[127.0.0.1]:{port} {(self.root / 'host.pub').read_text()}")
        (self.root / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self.root}/host\nPidFile none\n"
            f"AuthorizedKeysFile {self.root}/user.pub\nStrictModes no\nUsePAM yes\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n")
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # which its service would have made
        log = self.root / "sshd.log"
        log.touch()
        server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", self.root / "sshd_config",
                                   "-E", log])
        self.kb.cleanup.enter_context(server)
        self.kb.cleanup.callback(server.kill)
        harness.wait_for(lambda: harness.is_listening(port), log.read_text)
        self.kb.env["GIT_SSH_COMMAND"] = (
            f"ssh -F /dev/null -i {self.root}/user -o IdentitiesOnly=yes "
            f"-o UserKnownHostsFile={self.root}/known")
        self.kb.allow_source(f"127.0.0.1:{port}")
        return f"git+ssh://{getpass.getuser()}@127.0.0.1:{port}{self.work}"
