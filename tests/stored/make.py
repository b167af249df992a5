#!/usr/bin/env python3
"""Usage: tests/stored/make.py NAME

Writes tests/stored/NAME.tar.xz: a home made by the built kitbox, which test_stored.py opens. Make
one for each release that stores anything new, and never change one that was released.
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(HERE.parent / "system"))

import faults  # noqa: E402
import harness  # noqa: E402
import images  # noqa: E402
import registry  # noqa: E402
from conformance import capability, mixin  # noqa: E402

# The test puts today's kernel and image in their place.
LEFT_OUT = ("kernel", "*.sqfs", "./assets", "./reserve", "*.sock", "shares")


def make_workload(kb):
    """Not `shell`, whose rules would name this machine's mirror."""
    hub = registry.Registry(kb)
    hub.put_image("small:1", [registry.layer(images.busybox() | {
        "etc/passwd": b"root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::/home/agent:/bin/sh\n",
        "etc/group": b"root:x:0:\nagent:x:1000:\n", "etc/ssl/certs/ca-certificates.crt": b"\n"})],
        {"Env": ["PATH=/usr/bin:/bin"], "Cmd": ["sh"]})
    kb.write("small/spec.yaml", f"""
        schemaVersion: "2"
        kind: sandbox
        name: small
        sandbox:
          image: {hub.name("small:1")}
          entrypoint: [sh]
        """)
    return "./small"


def fill(kb):
    kb.env.update(GIT_CONFIG_GLOBAL="/dev/null", GIT_CONFIG_NOSYSTEM="1")
    images.own_cache(kb)
    workload = make_workload(kb)
    tool = mixin(
        kb, "tool",
        capability("network-policy@1", {"runtime": {"allow": ["${{ kit.args.stage }}.test"]}}),
        capability("volume@1", {"path": "/data", "size": "8m"}),
        capability("lifecycle@1", {"install": [{"command": "echo installed >>/installed"}],
                                   "startup": [{"command": ["sh", "-c", "echo >>/tmp/started"]}]}),
        args={"stage": {"required": True, "env": "STAGE"}})
    small = ("--cpus", "1", "--memory", "512m")
    kb.set("policy.logMaxEvents", 5000)
    kb.ok("policy", "allow", "network", "global.test")
    kb.ok("secret", "set-custom", "--host", "global.test", "--env", "TOKEN", stdin="made-up")
    box = kb.create("box", *small, "--kit", tool, "--kit-arg", "stage=kit", "-e", "MINE=yes",
                    "-p", "8080", "--yes", workload=workload)
    kb.ok("policy", "deny", "network", "denied.test", "--sandbox", "box")
    box.out("echo disk >/note; echo volume >/data/note; wget -q http://denied.test; :", user="root")
    box.wait_for_event(host="denied.test")
    kb.create("shared", *small, f"{kb.write('project/file', '').parent}:ro", workload=workload)
    kb.ok("stop", "box", "shared")
    (faults.directory(kb, "shared") / "disk.ext4").unlink()
    for setting in "platform.images.registryMirror", "kit.allowedSources":
        kb.ok("settings", "unset", setting)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    kb = harness.Kitbox()
    fill(kb)
    subprocess.run(["tar", "--create", "--sparse", "--xz", "--sort=name", "--owner=0", "--group=0",
                    "--numeric-owner", *(f"--exclude={name}" for name in LEFT_OUT),
                    "--file", HERE / f"{sys.argv[1]}.tar.xz", "-C", kb.home, "."], check=True)


if __name__ == "__main__":
    main()
