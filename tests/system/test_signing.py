"""kit sign and kit verify, and kit.requireSignature."""

import base64
import hashlib
import json
import shutil
import subprocess
import unittest

import githost
import registry
import samples
import sigstore
from samples import V3

BUNDLE = "kitbox.sig.bundle"
needs_cosign = unittest.skipUnless(shutil.which("cosign"), "cosign is not installed")


class Case(samples.Case):
    def setUp(self):
        super().setUp()
        for name in ("ours", "theirs"):
            subprocess.run(f"openssl ecparam -name prime256v1 -genkey -out {name}.key && "
                           f"openssl pkey -in {name}.key -pubout -out {name}.pub", shell=True,
                           cwd=self.kb.work, check=True)
        self.kit = self.kb.kit("billing", V3)
        self.script = self.kb.write("billing/bin/run", "echo one\n", 0o755)
        self.bundle = self.kb.work / "billing" / BUNDLE
        # Whatever cosign might ask of Sigstore ends at this server, which refuses it.
        proxy = f"http://127.0.0.1:{self.kb.origin('proxy.test', tls=False).port}"
        self.kb.env.update(HOME=str(self.kb.root), HTTPS_PROXY=proxy, HTTP_PROXY=proxy,
                           NO_PROXY="127.0.0.1")

    def listing(self):
        return self.kb.ok("kit", "sign", "--listing", self.kit).encode()


class Keys(Case):
    def refusal(self, kit, key="ours.pub"):
        return self.kb.fails("kit", "verify", kit, "--key", key)

    def test_any_change_to_a_directory_fails(self):
        self.assertIn("not signed", self.refusal(self.kit))
        self.assertEqual(self.listing().decode().splitlines()[::2], [
            "kitbox listing 1", f"0755 {registry.digest(self.script.read_bytes())} bin/run"])
        self.kb.ok("kit", "sign", self.kit, "--key", "ours.key")
        self.kb.ok("kit", "verify", self.kit, "--key", "ours.pub")
        self.assertIn("not made by the key", self.refusal(self.kit, "theirs.pub"))
        for name, content, mode in [("run", "echo onf\n", 0o755), ("run", "echo one\n", 0o644),
                                    ("new", "", 0o644)]:
            changed = self.kb.write(f"billing/bin/{name}", content, mode)
            self.assertIn("has changed", self.refusal(self.kit))
            changed.unlink()
            self.kb.write("billing/bin/run", "echo one\n", 0o755)

        # The digest in a bundle proves nothing by itself.
        self.script.write_text("echo two\n")
        forged = json.loads(self.bundle.read_text())
        forged["messageSignature"]["messageDigest"]["digest"] = base64.b64encode(
            hashlib.sha256(self.listing()).digest()).decode()
        self.bundle.write_text(json.dumps(forged))
        self.assertIn("not made by the key", self.refusal(self.kit))

    def test_git(self):
        self.kb.ok("kit", "sign", self.kit, "--key", "ours.key")
        host = githost.GitHost(self.kb)
        shutil.copytree(self.kb.work / "billing", host.work / "billing")
        host.commit()
        self.kb.ok("kit", "verify", f"{host.https}#dir=billing", "--key", "ours.pub")
        (host.work / "billing/bin/run").write_text("echo onf\n")
        host.commit()
        self.assertIn("has changed", self.refusal(f"{host.https}#dir=billing"))

    def test_a_commit_cannot_hide_files_from_the_listing(self):
        self.kb.ok("kit", "sign", self.kit, "--key", "ours.key")
        host = githost.GitHost(self.kb)
        shutil.copytree(self.kb.work / "billing", host.work, dirs_exist_ok=True)
        host.commit()
        listing = host.git("ls-tree", "HEAD")
        hidden = f"040000 tree {host.git('rev-parse', 'HEAD:bin')}\t.git"
        tree = subprocess.check_output(["git", "mktree"], input=f"{listing}\n{hidden}\n",
                                       cwd=host.work, text=True).strip()
        host.git("update-ref", "HEAD", host.git("commit-tree", "-m", "Hide", tree))
        self.assertIn('cannot hold ".git"', self.refusal(host.https))

    def test_a_registry(self):
        hub = registry.Registry(self.kb)
        name = "acme/billing:1"
        first = self.kb.json("kit", "push", self.kit, name, "--sign", "--key", "ours.key")["digest"]
        self.assertIn("not made by the key", self.refusal(name, "theirs.pub"))
        self.kb.ok("kit", "sign", name, "--key", "theirs.key")
        shutil.rmtree(self.cache)
        for key in ("ours.pub", "theirs.pub"):
            self.assertEqual(self.kb.json("kit", "verify", name, "--key", key)["pin"], first)

        self.kb.kit("billing", V3.replace("0640", "0644"))
        second = self.kb.json("kit", "push", self.kit, name)["digest"]
        self.assertIn("not signed", self.refusal(name))
        referrers = json.loads(hub.manifest("acme/billing", first.replace(":", "-")))
        hub.put_manifest(f"acme/billing:{second.replace(':', '-')}", referrers)
        self.assertIn("has changed", self.refusal(name))
        hub.stop()
        self.kb.ok("kit", "verify", f"acme/billing@{first}", "--key", "ours.pub")

    def test_provenance(self):
        kb, hub, name = self.kb, registry.Registry(self.kb), "acme/billing:1"
        commit = subprocess.run(
            "git init -q; git -c user.name=T -c user.email=t@a.test commit -q --allow-empty -m A; "
            "git rev-parse HEAD", shell=True, cwd=kb.work, capture_output=True, text=True).stdout
        for _ in range(2):
            first = kb.json("kit", "push", self.kit, name)["digest"]
        [entry] = kb.json("kit", "provenance", name)
        self.assertEqual(f"sha256:{entry['statement']['subject'][0]['digest']['sha256']}", first)
        self.assertRegex(kb.ok("kit", "provenance", name), f'(?s)^UNSIGNED.*"{commit.strip()}"')
        kb.fails("kit", "provenance", name, "--key", "ours.pub")

        kb.ok("kit", "push", self.kit, name, "--sign", "--key", "ours.key")
        self.assertRegex(kb.ok("kit", "provenance", name, "--key", "ours.pub"), "^VERIFIED")
        self.assertIn("that signer", kb.fails("kit", "provenance", name, "--key", "theirs.pub"))

        kb.kit("billing", V3.replace("0640", "0644"))
        second = kb.json("kit", "push", self.kit, name)["digest"]
        referrers = json.loads(hub.manifest("acme/billing", first.replace(":", "-")))
        hub.put_manifest(f"acme/billing:{second.replace(':', '-')}", referrers)
        self.assertIn("no provenance", kb.fails("kit", "provenance", name, "--key", "ours.pub"))

    def test_require_signature(self):
        registry.Registry(self.kb)
        self.kb.set("kit.requireSignature", "true")
        self.kb.ok("kit", "pack", self.kit)
        self.kb.ok("kit", "push", self.kit, "acme/billing:1")
        for kit in (self.kit, "acme/billing:1"):
            self.assertIn("not signed", self.kb.fails("create", "shell", "--kit", kit))
            self.kb.ok("kit", "sign", kit, "--key", "ours.key")
            self.assertIn("no key is trusted", self.kb.fails("kit", "inspect", kit))
        self.kb.set("kit.trustedSigners", [{"key": str(self.kb.work / name)}
                                           for name in ("theirs.pub", "ours.pub")])
        self.kb.ok("kit", "inspect", self.kit, "shell")
        self.kb.ok("kit", "inspect", "acme/billing:1")
        self.assertIn("cannot carry a signature", self.kb.fails("kit", "inspect", "billing.zip"))
        self.bundle.rename(self.bundle.with_name("kit.sig.bundle"))
        self.assertIn("cannot be verified", self.kb.fails("kit", "inspect", self.kit))

    def test_a_key_that_others_can_read_is_refused(self):
        (self.kb.work / "ours.key").chmod(0o644)
        self.assertIn("chmod 600", self.kb.fails("kit", "sign", self.kit, "--key", "ours.key"))

    @needs_cosign
    def test_cosign_verifies_our_bundle(self):
        root = sigstore.Sigstore(self.kb.root / "sigstore").root
        self.kb.ok("kit", "sign", self.kit, "--key", "ours.key")
        for message, code in [(self.listing(), 0), (self.listing() + b" ", 1)]:
            result = subprocess.run(
                ["cosign", "verify-blob", "--new-bundle-format", "--insecure-ignore-tlog",
                 "--trusted-root", root, "--key", "ours.pub", "--bundle", self.bundle,
                 self.kb.write("message", message)],
                cwd=self.kb.work, env=self.kb.env, capture_output=True, text=True)
            self.assertEqual(result.returncode, code, result.stderr)


class Keyless(Case):
    def setUp(self):
        super().setUp()
        self.sigstore = sigstore.Sigstore(self.kb.root / "sigstore")
        self.kb.set("kit.trustedRoot", self.sigstore.root)
        self.bundle.write_bytes(self.sigstore.bundle(self.listing(), "ann@kits.test"))

    def verify(self, identity="ann@kits.test", issuer=sigstore.ISSUER):
        return ("kit", "verify", self.kit, "--certificate-identity", identity,
                "--certificate-oidc-issuer", issuer, "--insecure-ignore-tlog")

    @needs_cosign
    def test_identity_issuer_log_and_content_are_all_checked(self):
        self.assertIn("ann@kits.test", self.kb.ok(*self.verify()))
        for command in (self.verify(identity="bob@kits.test"), self.verify()[:-1],
                        self.verify(issuer="https://other.test")):
            self.assertIn("cosign failed", self.kb.fails(*command))
        self.script.write_text("echo onf\n")
        self.assertIn("has changed", self.kb.fails(*self.verify()))

    def test_without_cosign_nothing_passes(self):
        bare = {"PATH": str(self.kb.work)}
        self.assertIn("cosign", self.kb.fails(*self.verify(), env=bare))
        self.assertIn("cosign", self.kb.fails("kit", "sign", self.kit, env=bare))

    @needs_cosign
    def test_signing_that_cannot_reach_sigstore_changes_nothing(self):
        before = self.bundle.read_bytes()
        message = self.kb.fails("kit", "sign", self.kit, "--identity-token", "a.b.c")
        self.assertIn("cosign failed", message)
        self.assertNotIn("unknown flag", message)
        self.assertEqual(self.bundle.read_bytes(), before)
