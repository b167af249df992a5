"""The share: a large tree beside the guest's disk and the host, host edits, and a huge tree."""

import io
import os
import resource
import statistics
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measure import Row, harness, milliseconds, race, scratch_kitbox

FILES = 50_000
HUGE_FILES = 200_000
DESCRIPTORS = 20_000
CHECKOUT_FILES = 2500
ROUNDS = 5
TIMEOUT = 3600
STATUS = "git -C tree status --porcelain"
# Says when it has seen a file, and again when that has changed. It only asks for attributes.
WATCHER = r"""$| = 1; while (<STDIN>) { chomp; $seen = "@{[(stat)[1, 2, 7]]}"; print "seen\n";
    select undef, undef, undef, 0.002 while $seen eq "@{[(stat)[1, 2, 7]]}"; print "changed\n" }"""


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


def compare(measure: str, figures: dict[str, float], bound: float) -> Iterator[Row]:
    for place, figure in figures.items():
        yield Row(f"{measure} {place}", figure, "ms")
    shared, disk, _ = figures.values()
    yield Row(f"{measure}, workspace over guest's disk", shared / disk, "x", bound)


def host_edits(kb: Any, tree: Path) -> Iterator[Row]:
    """From the end of an edit on the host until a process in the guest has seen it."""
    watcher = kb.start("exec", "-i", "box", "perl", "-e", WATCHER)

    def delay(path: Path, edit: Callable[[Path], object]) -> float:
        print(path, file=watcher.stdin, flush=True)
        watcher.stdout.readline()
        time.sleep(0.1)
        edit(path)
        return milliseconds(watcher.stdout.readline)

    def grow(path: Path) -> None:
        path.write_text(path.read_text() + "more\n")

    def replace(path: Path) -> None:
        path.with_suffix(".new").write_text("new\n")
        path.with_suffix(".new").rename(path)

    def check_out(last: Path) -> None:
        for path in many:
            path.unlink()
            path.write_text("other\n")

    def protect(last: Path) -> None:
        for path in many:
            path.chmod(0o640)

    edits: list[Callable[[Path], object]] = [grow, replace, Path.unlink, lambda p: p.chmod(0o600)]
    delays = [delay(tree / f"0/0/{number}.txt", edits[number % 4]) for number in range(40)]
    yield Row("A host edit shows, median of 40", statistics.median(delays), "ms", 1000)
    yield Row("A host edit shows, slowest of 40", max(delays), "ms", 1000)
    many = sorted((tree / "1").glob("*/*"))[:CHECKOUT_FILES]
    yield Row(f"The last of {len(many):,} replaced files shows", delay(many[-1], check_out), "ms",
              1000)
    many = list(tree.glob("[0-9]*/*/*"))
    yield Row(f"The last of {len(many):,} changes of mode shows", delay(many[-1], protect), "ms",
              1000)
    watcher.communicate()


def large_tree(kb: Any) -> Iterator[Row]:
    source = prepare(kb)
    workspace = kb.write("project/readme", "").parent
    box = kb.create("box", workspace)
    kb.ok("cp", source, "box:/var/tmp", timeout=TIMEOUT)

    def timers(command: str) -> dict[str, Callable[[], float]]:
        inside = command.format(input="/var/tmp/input")
        return {
            "in the workspace": lambda: milliseconds(lambda: box.out(inside, timeout=TIMEOUT)),
            "on the guest's disk":
                lambda: milliseconds(lambda: box.out(f"cd && {inside}", timeout=TIMEOUT)),
            "on the host": lambda: milliseconds(lambda: subprocess.run(
                command.format(input=source), shell=True, cwd=kb.work, check=True)),
        }

    def once(command: str) -> dict[str, float]:
        return {place: timer() for place, timer in timers(command).items()}

    yield from compare("untar", once("tar -xf {input}/tree.tar"), 10)
    once(f"cp -r {{input}}/git tree/.git && {STATUS}")
    yield from compare("Warm `git status`", race(ROUNDS, timers(STATUS)), 2)
    yield from host_edits(kb, workspace / "tree")
    once("find tree -size 0")
    yield from compare("`rm -rf`", once("rm -rf tree"), 4)
    kb.ok("rm", "box")


def huge_tree(kb: Any) -> Iterator[Row]:
    """More files than descriptors. The server has no privilege, whoever starts it."""
    top = kb.work / "huge"
    for number in range(HUGE_FILES):
        if number % 500 == 0:
            (top / str(number // 500)).mkdir(parents=True)
        os.mknod(top / f"{number // 500}/{number}", 0o644)
    limit = min(DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    create = kb.start("create", "shell", top, "--name", "huge",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    if create.wait() != 0:
        raise RuntimeError(create.stderr.read())

    def walk() -> None:
        found = harness.Sandbox(kb, "huge").out(
            "find . -type f -size 0 | wc -l; echo written >> 0/new; tail -n1 0/new",
            timeout=TIMEOUT)
        if found != f"{HUGE_FILES}\nwritten":
            raise RuntimeError(f"the walk gave {found!r}")

    measure = f"`find -size` on {HUGE_FILES:,} files with {limit:,} descriptors"
    yield Row(f"{measure}, first", milliseconds(walk), "ms")
    yield Row(f"{measure}, again", milliseconds(walk), "ms")
    server, = (pid for pid, line in kb.processes().items() if line.startswith("/kitbox-share"))
    yield Row("Descriptors that the server then holds", len(os.listdir(f"/proc/{server}/fd")), "",
              limit)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        yield from large_tree(kb)
        yield from huge_tree(kb)
