"""The peer for commands: a plain podman container that holds only BusyBox."""

import subprocess
from pathlib import Path
from typing import Any

from measure import harness, milliseconds


def podman(*args: object) -> None:
    subprocess.run(["podman", *map(str, args)], check=True, capture_output=True)


class BarePodman:
    """It runs until `kb` is closed."""

    def __init__(self, kb: Any, name: str = "peer") -> None:
        busybox = kb.write(f"{name}/bin/true", Path("/bin/busybox").read_bytes(), 0o755)
        busybox.with_name("sleep").symlink_to("true")
        self.name = f"{name}-{kb.root.name}"
        podman("run", *harness.engine_arguments(), "--detach", f"--name={self.name}",
               "--network=none", "--rootfs", busybox.parents[1], "sleep", 3600)
        kb.cleanup.callback(podman, "rm", "--force", "--time=0", self.name)

    def exec_ms(self) -> float:
        return milliseconds(lambda: podman("exec", self.name, "true"))
