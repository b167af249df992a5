"""Getting a sandbox, and running commands in it."""

from collections.abc import Iterator
from typing import Any

from bare_qemu import BareQemu
from measure import Row, median_ms, milliseconds, race, scratch_kitbox

BARE = "bare QEMU boot"


def starts(kb: Any) -> Iterator[Row]:
    kit = kb.kit("api", """
        schemaVersion: "3"
        kind: mixin
        args: {stage: {default: test, env: STAGE}}
        capabilities:
          - type: com.docker.sandbox/network-policy@1
            config: {runtime: {allow: ["api.${{ kit.args.stage }}.test"]}}
          - type: com.docker.sandbox/lifecycle@1
            config: {files: [{path: /home/agent/.config/api, content: "${{ kit.args.stage }}"}]}
        """)
    project = kb.write("project/readme", "").parent

    def create_ms(*workspace: object) -> float:
        taken = milliseconds(lambda: (kb.create("new", "--kit", kit, *workspace),
                                      kb.ok("exec", "new", "--", "true")))
        kb.ok("rm", "--force", "new")
        return taken

    def restart_ms() -> float:
        taken = milliseconds(lambda: kb.ok("exec", "old", "--", "true"))
        kb.ok("stop", "old")
        return taken

    kb.create("old", "--kit", kit)
    bare = BareQemu(next(kb.home.rglob("vmlinux")), kb.root)
    figures = race(15, {BARE: bare.boot_ms,
                        "`create` through the first `exec`": create_ms,
                        "The same with a workspace": lambda: create_ms(project),
                        "`exec` on a stopped sandbox": restart_ms})
    peer = figures.pop(BARE)
    for measure, value in figures.items():
        yield Row(measure, value, "ms", 0.5, BARE, peer)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        yield from starts(kb)
        yield Row("`exec -- true`", median_ms(50, lambda: kb.ok("exec", "old", "--", "true")), "ms")
