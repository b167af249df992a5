"""The first command after ten idle minutes, in several sandboxes and in as many containers."""

import statistics
import time
from collections.abc import Iterator

from bare_podman import BarePodman
from measure import Row, milliseconds, scratch_kitbox

IDLE_SECONDS = 600
EACH = 5


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        pairs = [(kb.create(f"box{number}"), BarePodman(kb, f"peer{number}"))
                 for number in range(EACH)]
        for box, peer in pairs:
            kb.ok("exec", box.name, "--", "true")
            peer.exec_ms()
        time.sleep(IDLE_SECONDS)
        ours, theirs = zip(*((milliseconds(lambda: kb.ok("exec", box.name, "--", "true")),
                              peer.exec_ms()) for box, peer in pairs))
        yield Row("`exec -- true` after ten idle minutes", statistics.median(ours), "ms", 3,
                  "`podman exec`", statistics.median(theirs))
