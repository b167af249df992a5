"""The gateway, driven from the host side of its channel, beside other proxies."""

import functools
import importlib
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from measure import BUILD, Row, harness, race, scratch_kitbox

servers: Any = importlib.import_module("servers")

SECRET = "the-real-key-0123456789"
HOSTS = ["127.0.0.1"]
SECONDS = 2
Way = tuple[str, object]


def squid(kb: Any) -> Way:
    # Started by root, it becomes another user, who cannot enter the scratch home.
    place = Path(kb.cleanup.enter_context(tempfile.TemporaryDirectory()))
    place.chmod(0o777)
    port = harness.free_port()
    (place / "conf").write_text(
        f"http_port 127.0.0.1:{port}\nhttp_access allow all\ncache deny all\npid_filename none\n"
        f"access_log stdio:{place}/log\nbuffered_logs on\ncache_log /dev/null\npinger_enable off\n"
        "visible_hostname bench\ndns_nameservers 127.0.0.1\nshutdown_lifetime 0 seconds\n")
    return "proxy", servers.start(kb, port, "squid", "-N", "-f", place / "conf")


def tinyproxy(kb: Any) -> Way:
    # The others log each request. This one would wait for the disk after every line.
    port = harness.free_port()
    conf = kb.write("tinyproxy.conf", f"Listen 127.0.0.1\nPort {port}\nLogLevel Critical\n")
    return "proxy", servers.start(kb, port, "tinyproxy", "-d", "-c", conf)


def mitmproxy(kb: Any) -> Way:
    port = harness.free_port()
    return "proxy", servers.start(
        kb, port, "mitmdump", "--listen-host", "127.0.0.1", "-p", port,
        "--set", f"confdir={servers.directory(kb)}",
        "--set", f"ssl_verify_upstream_trusted_ca={kb.authority.certificate}",
        "--modify-headers", f"/~q/Authorization/Bearer {SECRET}")


def rates(kb: Any, ways: Mapping[str, Way], *job: object) -> dict[str, float]:
    def rate(way: Way) -> float:
        words = [BUILD / "bench" / "gateway_load", *way, *job, SECONDS]
        return float(subprocess.check_output([str(word) for word in words], env=kb.env,
                                             timeout=60))
    return race(3, {name: functools.partial(rate, way) for name, way in ways.items()})


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        root = kb.write("www/bytes", bytes(64 << 20)).parent
        small = "location /requests { %s return 200 " + "x" * 100 + "; }"
        site = f"root {root}; sendfile on; {small % ''}"
        plain, secure = (servers.nginx(kb, HOSTS, site, tls) for tls in ("", "ssl"))
        keyed = servers.nginx(
            kb, HOSTS, small % f'if ($http_authorization != "Bearer {SECRET}") {{ return 401; }}')

        kb.ok("policy", "allow", "network", *(f"127.0.0.1:{at}" for at in (plain, secure, keyed)))
        kb.ok("secret", "set-custom", "--host", f"127.0.0.1:{keyed}", "--env", "KEY",
              "--placeholder", "stand-in-for-the-key", "--value-stdin", stdin=SECRET,
              env={"KITBOX_SECRETS_STORE": "file"})
        kb.create("box")
        kb.ok("stop", "box")
        ours: dict[str, Way] = {"kitbox": ("sandbox", "box")}
        peers = {"squid": squid(kb), "tinyproxy": tinyproxy(kb), "mitmproxy": mitmproxy(kb)}

        figures = rates(kb, ours | peers, "plain", "requests", plain)
        for peer in peers:
            yield Row("Small HTTP requests, 32 connections", figures["kitbox"], "/s", 2, peer,
                      figures[peer], more_is_better=True)

        figures = rates(kb, ours | {"mitmproxy": peers["mitmproxy"]}, "tls", "requests", keyed)
        yield Row("The same in inspected TLS, with a secret", figures["kitbox"], "/s", 10,
                  "mitmproxy", figures["mitmproxy"], more_is_better=True)

        tunnels = {"direct": ("direct", "-"), "squid": peers["squid"],
                   "tinyproxy": peers["tinyproxy"]}
        for kind, name, port in (("tls", "TLS", secure), ("plain", "plain TCP", plain)):
            figures = rates(kb, ours | tunnels, kind, "bytes", port)
            for peer in tunnels:
                yield Row(f"One download in a tunnel, {name}", figures["kitbox"] / 1e6, "MB/s",
                          0.8 if peer == "direct" else None, peer, figures[peer] / 1e6,
                          more_is_better=True)
