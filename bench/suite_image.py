"""From a registry on loopback to an image that can run."""

import importlib
import shutil
import subprocess
from collections.abc import Iterator
from typing import Any

from measure import Row, milliseconds, race, scratch_kitbox

images: Any = importlib.import_module("images")
registry: Any = importlib.import_module("registry")
PEER = "`podman pull`"


def push(kb: Any, hub: Any) -> tuple[str, int]:
    """Pushes the files of the shell image as one gzip layer, and gives its name and size."""
    tar = subprocess.run(["sqfs2tar", kb.json("setup")["shell"]], check=True,
                         capture_output=True).stdout
    container = images.tool(kb, "buildah", "from", "scratch")
    images.tool(kb, "buildah", "add", container, kb.write("root.tar", tar), "/")
    name: str = hub.name("debian:1")
    images.tool(kb, "buildah", "commit", "--rm", *hub.flags(), container, f"docker://{name}")
    return name, len(tar)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        cache = images.own_cache(kb)
        hub = registry.Registry(kb)
        name, size = push(kb, hub)
        store = kb.root / "podman"
        podman = ["podman", "--root", store, "--runroot", kb.root / "podman-run",
                  "--storage-driver", "overlay", "--storage-opt", "overlay.skip_mount_home=true"]

        def empty() -> None:
            for directory in (cache / "sources", cache / "disks"):
                shutil.rmtree(directory, ignore_errors=True)
            subprocess.run([*podman, "rmi", "--all", "--force"], check=True, capture_output=True)
            subprocess.run(["sync"], check=True)

        def ours() -> float:
            """A dry run stops where podman does: with the image ready, and nothing started."""
            empty()
            return milliseconds(lambda: kb.ok("create", "shell", "--template", name, "--dry-run"))

        def theirs() -> float:
            empty()
            return milliseconds(lambda: subprocess.run(
                [*podman, "pull", "--quiet", *hub.flags(), name], check=True, capture_output=True))

        figures = race(5, {"ours": ours, PEER: theirs})
        empty()
        yield Row(f"Pull a {size / 1e6:.0f} MB image and make its disk", figures["ours"], "ms", 2,
                  PEER, figures[PEER])
