"""The SSH agent relay, with a real agent and a real sshd (CAP-52 to CAP-55)."""

import getpass
import os
import subprocess

import harness
from conformance import Adapter, capability, mixin

SIGN = "echo text | ssh-keygen -q -Y sign -f ~/key.pub -n {} >/dev/null"


class SshAgent(harness.SharedCase):
    @classmethod
    def spawn(cls, *argv):
        process = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        cls.addClassCleanup(process.wait)
        cls.addClassCleanup(process.kill)

    @classmethod
    def key(cls, name, kind):
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", cls.kb.root / name],
                       check=True)
        return cls.kb.root / name

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.adapter = Adapter(cls.kb)
        cls.socket = cls.kb.root / "agent"
        cls.spawn("ssh-agent", "-D", "-a", cls.socket)
        harness.wait_for(cls.socket.exists)
        cls.identity = cls.key("identity", "ed25519")
        subprocess.run(["ssh-add", "-q", cls.identity], env={"SSH_AUTH_SOCK": cls.socket},
                       check=True)

    def start_sshd(self, *host_keys):
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        port, pid = harness.free_port(), self.kb.root / "sshd.pid"
        self.spawn("/usr/sbin/sshd", "-D", "-f", "/dev/null", "-p", str(port),
                   *(f"-h{key}" for key in host_keys), "-oListenAddress=127.0.0.1",
                   f"-oAuthorizedKeysFile={self.identity}.pub", "-oStrictModes=no",
                   "-oPasswordAuthentication=no", "-oForceCommand=echo welcome", f"-oPidFile={pid}")
        harness.wait_for(pid.exists)
        return port

    def test_nothing_is_relayed_without_consent(self):
        env = {"SSH_AUTH_SOCK": str(self.socket)}
        asks = mixin(self.kb, "asks", capability("ssh-agent@1", {"phase": "runtime"}))
        self.assertIn("--ssh-agent", self.kb.fails("create", "shell", "--kit", asks, env=env))
        self.assertIn("no SSH agent", self.adapter("create", asks, code=2))

        self.kb.write("old/spec.yaml", 'schemaVersion: "2"\nkind: mixin\nname: old\n'
                                       "setup: {install: [{command: 'ssh-add -l || true'}]}\n")
        result = self.kb.run("create", "shell", "--name", "old", "--kit", "./old", "--yes", env=env)
        self.assertIn("--ssh-agent", result.stderr)
        self.kb.fails("exec", "old", "test", "-e", "/run/ssh-agent.sock")

        screen = self.kb.terminal("create", "shell", "--name", "offered", "--kit", "./old", env=env,
                                  columns=200)
        screen.wait_for("uses your SSH agent")
        screen.type("y\r")
        self.assertEqual(screen.wait_exit(), 0)
        self.kb.ok("exec", "offered", "ssh-add", "-l")

    def test_cap_54_the_flag_grants_listing_and_signing_but_no_changes(self):
        box = self.kb.create("flag", "--ssh-agent", env={"SSH_AUTH_SOCK": str(self.socket)})
        self.assertEqual(box.sh("ssh-add -D").returncode, 1)
        box.out("ssh-keygen -qN '' -t ed25519 -f ~/own && ! ssh-add ~/own")
        self.assertEqual(box.out("ssh-add -L | tee ~/key.pub"),
                         self.identity.with_suffix(".pub").read_text().strip())
        box.out(SIGN.format("anything"))

    def test_cap_54_an_install_grant_ends_with_the_install(self):
        kit = mixin(self.kb, "early", capability("ssh-agent@1", {"phase": "install"}),
                    capability("lifecycle@1", {"install": [{"command": "ssh-add -l",
                                                            "env": ["SSH_AUTH_SOCK"]}]}))
        box = self.adapter("create", kit, "--ssh-agent", self.socket)
        self.assertIn("refused", self.adapter.sh(box, "ssh-add -l", code=1))

    def test_a_restricted_grant_whose_group_is_skipped_leaves_no_grant(self):
        self.kb.set("git.identity", False)
        kit = mixin(self.kb, "group", {"group": {"name": "git", "optional": True, "capabilities": [
            capability("ssh-agent@1", {"phase": "runtime", "unrestricted": False, "sign": ["git"]}),
            capability("git-identity@1")]}})
        box = self.kb.create("grouped", "--kit", kit, "--yes",
                             env={"SSH_AUTH_SOCK": str(self.socket)})
        self.assertEqual(box.sh("test -e /run/ssh-agent.sock").returncode, 1)

    def test_cap_53_55_restricted_grants_sign_only_what_they_list(self):
        keys = {kind: self.key(f"host-{kind}", kind) for kind in ("ed25519", "ecdsa", "rsa")}
        stranger = self.kb.root / "stranger"
        subprocess.run(["ssh-keygen", "-q", "-t", "ecdsa", "-b", "384", "-N", "", "-f", stranger],
                       check=True)
        self.kb.route("git.test:22", self.start_sshd(*keys.values(), stranger))
        known = self.kb.write("known", "".join(f"git.test {key.with_suffix('.pub').read_text()}"
                                               for key in keys.values()))
        user = getpass.getuser()

        def create(target):
            grant = {"phase": "runtime", "unrestricted": False}
            signer = mixin(self.kb, "signer", capability("ssh-agent@1", grant | {"sign": ["git"]}))
            kit = mixin(self.kb, "narrow",
                        capability("ssh-agent@1", grant | {"authenticate": [target]}),
                        capability("network-policy@1", {"runtime": {"allow": ["git.test:22"]}}))
            return self.adapter("create", kit, signer, "--ssh-agent", self.socket,
                                "--ssh-known-hosts", known)

        def login(algorithm):
            return (f"ssh -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null "
                    f"-oKexAlgorithms=curve25519-sha256 -oHostKeyAlgorithms={algorithm} "
                    f"{user}@git.test")

        box = create(f"{user}@git.test")
        self.adapter.sh(box, "ssh-add -L >~/key.pub && " + SIGN.format("git"))
        self.assertIn("refused", self.adapter.sh(box, SIGN.format("file"), code=255))
        for algorithm in "ssh-ed25519", "ecdsa-sha2-nistp256", "rsa-sha2-512":
            self.assertEqual(self.adapter.sh(box, login(algorithm)), "welcome")
        self.assertIn("agent refused", self.adapter.sh(box, login("ecdsa-sha2-nistp384"), code=255))
        self.assertIn("agent refused",
                      self.adapter.sh(create("another@git.test"), login("ssh-ed25519"), code=255))
