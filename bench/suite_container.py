"""Commands in a sandbox of the container backend, beside podman's in a plain container."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Row, harness, median_ms, milliseconds, race, scratch_kitbox


def podman(*args: object) -> None:
    subprocess.run(["podman", *map(str, args)], check=True, capture_output=True)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        kb.env.update(KITBOX_BACKEND="container", KITBOX_CONTAINER_ENGINE="podman")
        kb.create("box", ".")
        busybox = kb.write("root/bin/true", Path("/bin/busybox").read_bytes(), 0o755)
        busybox.with_name("sleep").symlink_to("true")
        peer = f"peer-{kb.root.name}"
        podman("run", *harness.engine_arguments(), "--detach", f"--name={peer}", "--network=none",
               "--rootfs", busybox.parents[1], "sleep", 600)
        kb.cleanup.callback(podman, "rm", "--force", "--time=0", peer)

        times = race(30, {"ours": lambda: milliseconds(lambda: kb.ok("exec", "box", "--", "true")),
                          peer: lambda: milliseconds(lambda: podman("exec", peer, "true"))})
        yield Row("`exec -- true` in a container", times["ours"], "ms", 5, "`podman exec`",
                  times[peer])

        def restart() -> None:
            kb.ok("stop", "box")
            kb.ok("exec", "box", "--", "true")

        yield Row("`stop`, then start and first command", median_ms(5, restart), "ms")
