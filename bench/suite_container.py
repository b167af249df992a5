"""Commands in a sandbox of the container backend, beside podman's in a plain container."""

from collections.abc import Iterator

from bare_podman import BarePodman
from measure import Row, median_ms, milliseconds, race, scratch_kitbox


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        kb.env.update(KITBOX_BACKEND="container", KITBOX_CONTAINER_ENGINE="podman")
        kb.create("box", ".")
        times = race(30, {"ours": lambda: milliseconds(lambda: kb.ok("exec", "box", "--", "true")),
                          "peer": BarePodman(kb).exec_ms})
        yield Row("`exec -- true` in a container", times["ours"], "ms", 5, "`podman exec`",
                  times["peer"])

        def restart() -> None:
            kb.ok("stop", "box")
            kb.ok("exec", "box", "--", "true")

        yield Row("`stop`, then start and first command", median_ms(5, restart), "ms")
