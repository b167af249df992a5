"""Debian's docker-registry on loopback, and images made by hand to put in it.

    hub = registry.Registry(kb)                  # plain HTTP, open to all
    hub.mirror()                                 # the first one is Docker Hub's mirror already
    hub.put_image("acme/tool:1", [registry.layer({"bin/tool": (b"#!/bin/sh\\n", 0o755)})])
    kb.ok("kit", "inspect", "acme/tool:1")       # or hub.name("acme/tool:1")

    private = registry.Registry(kb, secure=True) # TLS and a password
    private.login()
"""

import base64
import gzip
import hashlib
import http.client
import io
import json
import ssl
import subprocess
import tarfile
import tempfile
import urllib.parse
from pathlib import Path

import harness

USER, PASSWORD = "alice", "open sesame"
BASIC = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
DESCRIPTOR = "vnd.docker.sandbox.kit.descriptor"


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def layer(files):
    """A tar of {path: bytes, (bytes, mode), or a TarInfo without content}."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for path, value in files.items():
            if isinstance(value, tarfile.TarInfo):
                value.name = path
                archive.addfile(value)
                continue
            entry = tarfile.TarInfo(path)
            content, entry.mode = value if isinstance(value, tuple) else (value, 0o644)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return output.getvalue()


class Registry:
    """One registry, which ends with `kb`. `host` is "127.0.0.1:PORT", an allowed source."""

    def __init__(self, kb, secure=False, auth=None):
        """`secure` adds TLS and a password. `auth` replaces that section of the configuration."""
        self.kb = kb
        self.directory = Path(tempfile.mkdtemp(prefix="registry-", dir=kb.root))
        self.port = harness.free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.log = self.directory / "log"
        self.context = None
        self.headers = {}
        self.config = {
            "version": "0.1", "log": {"level": "error"}, "http": {"addr": self.host},
            "storage": {"filesystem": {"rootdirectory": str(self.directory / "data")}}}
        if secure:
            self._secure()
        if auth:
            self.config["auth"] = auth
        kb.cleanup.callback(self.stop)
        self.start()
        if not kb.ok("settings", "get", "platform.images.registryMirror").strip():
            self.mirror()  # so that no short name can reach the real Docker Hub
        kb.allow_source(self.host)

    def _secure(self):
        certificate, key = self.kb.authority.issue(["127.0.0.1"])
        passwords = self.directory / "htpasswd"
        subprocess.run(["htpasswd", "-cbB", "-C", "4", passwords, USER, PASSWORD], check=True,
                       capture_output=True)
        self.config["http"]["tls"] = {"certificate": str(certificate), "key": str(key)}
        self.config["auth"] = {"htpasswd": {"realm": "test", "path": str(passwords)}}
        self.context = ssl.create_default_context(cafile=self.kb.authority.certificate)
        self.headers = {"Authorization": f"Basic {BASIC}"}
        (self.directory / "ca.crt").write_bytes(self.kb.authority.certificate.read_bytes())

    def start(self):
        path = self.directory / "config.yml"
        path.write_text(json.dumps(self.config))
        with self.log.open("a") as log:
            self.process = subprocess.Popen(["docker-registry", "serve", path], stdout=log,
                                            stderr=log, stdin=subprocess.DEVNULL)
        harness.wait_for(lambda: harness.is_listening(self.port), self.log.read_text)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def name(self, short):
        return f"{self.host}/{short}"

    def mirror(self):
        self.kb.set("platform.images.registryMirror", self.host)

    def login(self, password=PASSWORD):
        """Writes the credential where `docker login` would, in the scratch directory."""
        path = Path(self.kb.env["DOCKER_CONFIG"]) / "config.json"
        path.parent.mkdir(exist_ok=True)
        auth = base64.b64encode(f"{USER}:{password}".encode()).decode()
        path.write_text(json.dumps({"auths": {self.host: {"auth": auth}}}))

    def flags(self, prefix=""):
        """What skopeo, buildah and podman need to reach it. A prefix is "src-" or "dest-"."""
        if not self.context:
            return [f"--{prefix}tls-verify=false"]
        return [f"--{prefix}cert-dir={self.directory}", f"--{prefix}creds={USER}:{PASSWORD}"]

    def request(self, method, path, body=None, headers=None):
        """Returns the status, headers and body."""
        connection = (http.client.HTTPSConnection(self.host, context=self.context)
                      if self.context else http.client.HTTPConnection(self.host))
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def _ok(self, *args):
        status, headers, body = self.request(*args)
        assert status < 300, (args[:2], status, body)
        return headers, body

    def put_blob(self, repository, data, media_type):
        """Returns its descriptor, as the other put_ methods do."""
        headers, _ = self._ok("POST", f"/v2/{repository}/blobs/uploads/")
        place = urllib.parse.urlsplit(headers["Location"])
        self._ok("PUT", f"{place.path}?{place.query}&digest={digest(data)}", data)
        return {"mediaType": media_type, "digest": digest(data), "size": len(data)}

    def put_manifest(self, short, manifest):
        """`short` is "repository:tag", or a repository to store it by digest alone."""
        repository, _, tag = short.partition(":")
        data = json.dumps({"schemaVersion": 2, "mediaType": MANIFEST} | manifest).encode()
        media_type = manifest.get("mediaType", MANIFEST)
        self._ok("PUT", f"/v2/{repository}/manifests/{tag or digest(data)}", data,
                 {"Content-Type": media_type})
        return {"mediaType": media_type, "digest": digest(data), "size": len(data)}

    def put_image(self, short, layers, config=None, descriptor=None, architecture="amd64"):
        """`layers` are tars, `config` has Cmd, Env and so on, and a `descriptor` makes a kit."""
        repository = short.partition(":")[0]
        image = {"architecture": architecture, "os": "linux", "config": config or {},
                 "rootfs": {"type": "layers", "diff_ids": [digest(tar) for tar in layers]}}
        return self.put_manifest(short, {
            "config": self.put_blob(repository, json.dumps(image).encode(), CONFIG),
            "layers": [self.put_blob(repository, gzip.compress(tar, 1, mtime=0), LAYER)
                       for tar in layers],
            "annotations": {DESCRIPTOR: json.dumps(descriptor)} if descriptor else {}})

    def manifest(self, repository, version):
        """The bytes of the manifest with this tag or digest."""
        return self._ok("GET", f"/v2/{repository}/manifests/{version}", None,
                        {"Accept": f"{MANIFEST}, {INDEX}"})[1]

    def blob(self, repository, name):
        return self._ok("GET", f"/v2/{repository}/blobs/{name}")[1]

    def blob_file(self, name):
        """Where the registry keeps a blob, for a test that damages it."""
        code = name.removeprefix("sha256:")
        return self.directory / f"data/docker/registry/v2/blobs/sha256/{code[:2]}/{code}/data"
