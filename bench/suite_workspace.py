"""A 50,000-file tree in the workspace, beside the guest's own disk and the host."""

import io
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Row, milliseconds, scratch_kitbox

FILES = 50_000
TIMEOUT = 3600
STATUS = "git -C tree status --porcelain"
# The measure, its command, and how many times the guest's disk it may take. None is not timed.
STEPS: list[tuple[str | None, str, float]] = [
    ("untar", "tar -xf {archive}", 10),
    (None, f"cp -r {{repository}} tree/.git && {STATUS} && {STATUS}", 0),
    ("Warm `git status`", STATUS, 2),
    ("`rm -rf`", "rm -rf tree", 4),
]


def prepare(kb: Any) -> Path:
    """A directory with the tree as an archive, and its packed repository."""
    place: Path = kb.work / "input"
    place.mkdir()
    with tarfile.open(place / "tree.tar", "w") as archive:
        for number in range(FILES):
            content = f"file {number}\n".encode() * 40
            member = tarfile.TarInfo(f"tree/{number // 2500}/{number // 50}/{number}.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    subprocess.run("tar -xf tree.tar && cd tree && git init -q && git add . && "
                   "git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.test "
                   "commit -qm Tree && git gc -q && mv .git ../git && cd .. && rm -r tree",
                   shell=True, cwd=place, check=True)
    return place


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        source = prepare(kb)
        workspace = kb.write("project/readme", "").parent
        box = kb.create("box", workspace)
        kb.ok("cp", source, "box:/var/tmp", timeout=TIMEOUT)

        for measure, command, bound in STEPS:
            inside = command.format(archive="/var/tmp/input/tree.tar",
                                    repository="/var/tmp/input/git")
            outside = command.format(archive=source / "tree.tar", repository=source / "git")
            shared = milliseconds(lambda: box.out(inside, timeout=TIMEOUT))
            disk = milliseconds(lambda: box.out(f"cd && {inside}", timeout=TIMEOUT))
            host = milliseconds(
                lambda: subprocess.run(outside, shell=True, cwd=kb.work, check=True))
            if measure:
                yield Row(f"{measure} in the workspace", shared, "ms")
                yield Row(f"{measure} on the guest's disk", disk, "ms")
                yield Row(f"{measure} on the host", host, "ms")
                yield Row(f"{measure}, workspace over guest's disk", shared / disk, "x", bound)
