"""A private stand-in for Sigstore's authorities, which makes keyless bundles with no service.

It has a certificate authority, a certificate log and a timestamp authority, but no Rekor.
"""

import base64
import hashlib
import json
import struct
import subprocess
import time

ECDSA_SHA256 = bytes.fromhex("300a06082a8648ce3d040302")
ISSUER = "https://login.kits.test"


def der(tag, *parts):
    body = b"".join(parts)
    size = bytes([len(body)]) if len(body) < 128 else (
        b"\x81" + bytes([len(body)]) if len(body) < 256 else b"\x82" + struct.pack(">H", len(body)))
    return bytes([tag]) + size + body


def extension(oid, value, critical=False):
    return der(0x30, der(6, bytes.fromhex(oid)), b"\x01\x01\xff" * critical, der(4, value))


def counted(data):
    return struct.pack(">H", len(data)) + data


def encode(data):
    return base64.b64encode(data).decode()


class Sigstore:
    def __init__(self, directory):
        directory.mkdir()
        self.directory = directory
        self.keys = {}
        for name in ("ca", "log", "tsa", "leaf"):
            self.openssl(f"ecparam -name prime256v1 -genkey -noout -out {name}.key")
            self.keys[name] = self.openssl(f"pkey -in {name}.key -pubout -outform DER")
        self.openssl("req -x509 -key ca.key -subj /CN=ca -addext keyUsage=keyCertSign -out ca.pem")
        self.openssl("req -x509 -key tsa.key -subj /CN=tsa -CA ca.pem -CAkey ca.key -out tsa.pem "
                     "-addext basicConstraints=critical,CA:FALSE -addext keyUsage=digitalSignature "
                     "-addext extendedKeyUsage=critical,timeStamping")
        (directory / "tsa.cnf").write_text(
            "[tsa]\ndefault_tsa=a\n[a]\nserial=serial\nsigner_digest=sha256\ndigests=sha256\n"
            "default_policy=1.2.3.4\ness_cert_id_alg=sha256\n")
        self.log_id = hashlib.sha256(self.keys["log"]).digest()
        since = {"start": "2020-01-01T00:00:00Z"}
        self.root = directory / "root.json"
        self.root.write_text(json.dumps({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [{"certChain": self.chain("ca"), "validFor": since}],
            "timestampAuthorities": [{"certChain": self.chain("tsa", "ca"), "validFor": since}],
            "ctlogs": [{"hashAlgorithm": "SHA2_256", "logId": {"keyId": encode(self.log_id)},
                        "publicKey": {"rawBytes": encode(self.keys["log"]), "validFor": since,
                                      "keyDetails": "PKIX_ECDSA_P256_SHA_256"}}]}))

    def openssl(self, line, data=b""):
        return subprocess.run(["openssl", *line.split()], input=data, cwd=self.directory,
                              check=True, capture_output=True).stdout

    def chain(self, *names):
        certificates = [self.openssl(f"x509 -in {name}.pem -outform DER") for name in names]
        return {"certificates": [{"rawBytes": encode(data)} for data in certificates]}

    def sign(self, key, data):
        return self.openssl(f"dgst -sha256 -sign {key}.key", data)

    def certificate(self, email):
        now = int(time.time())
        times = [der(0x17, time.strftime("%y%m%d%H%M%SZ", time.gmtime(now + offset)).encode())
                 for offset in (-60, 600)]
        name = der(0x30, der(0x31, der(0x30, der(6, b"\x55\x04\x03"), der(0x0c, b"ca"))))
        extensions = [
            extension("551d0f", b"\x03\x02\x07\x80", True),
            extension("551d25", der(0x30, der(6, bytes.fromhex("2b06010505070303")))),
            extension("551d11", der(0x30, der(0x81, email.encode())), True),
            extension("2b0601040183bf300108", der(0x0c, ISSUER.encode()))]

        def body():
            return der(0x30, der(0xa0, b"\x02\x01\x02"), b"\x02\x01\x07", ECDSA_SHA256, name,
                       der(0x30, *times), der(0x30), self.keys["leaf"],
                       der(0xa3, der(0x30, *extensions)))
        stamp = struct.pack(">Q", now * 1000)
        promise = self.sign("log", b"\0\0" + stamp + b"\0\1"
                            + hashlib.sha256(self.keys["ca"]).digest() + b"\0" + counted(body())
                            + b"\0\0")
        receipt = b"\0" + self.log_id + stamp + b"\0\0\4\3" + counted(promise)
        extensions.append(extension("2b06010401d679020402", der(4, counted(counted(receipt)))))
        return der(0x30, body(), ECDSA_SHA256, der(3, b"\0", self.sign("ca", body())))

    def bundle(self, message, email):
        signature = self.sign("leaf", message)
        self.openssl("ts -query -sha256 -out query", signature)
        stamp = self.openssl("ts -reply -config tsa.cnf -queryfile query -signer tsa.pem "
                             "-inkey tsa.key")
        return json.dumps({
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {
                "certificate": {"rawBytes": encode(self.certificate(email))},
                "timestampVerificationData": {
                    "rfc3161Timestamps": [{"signedTimestamp": encode(stamp)}]}},
            "messageSignature": {
                "messageDigest": {"algorithm": "SHA2_256",
                                  "digest": encode(hashlib.sha256(message).digest())},
                "signature": encode(signature)}}).encode()
