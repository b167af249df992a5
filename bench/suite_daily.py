"""The commands of a working day, each on a small input and a large one. None has a peer."""

import contextlib
import dataclasses
import functools
import os
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

from measure import Row, milliseconds, race, scratch_kitbox
from suite_workbench import Workbench

ROUNDS = 3


@dataclasses.dataclass
class Size:
    name: str
    hosts: int
    kit_files: int
    workspace_files: int


SIZES = (Size("small", 3, 2, 20), Size("large", 2000, 200, 10_000))


def write_kit(kb: Any, size: Size) -> str:
    """A v2 kit, as most published ones are."""
    hosts = "".join(f"      - h{n}.${{{{ kit.args.stage }}}}.test\n" for n in range(size.hosts))
    kb.write("kit/spec.yaml", 'schemaVersion: "2"\nkind: mixin\nname: tools\n'
             "args:\n  stage: {default: a, enum: [a, b]}\n"
             f"permissions:\n  network:\n    allow:\n{hosts}")
    for number in range(size.kit_files):
        kb.write(f"kit/files/home/.config/tools/{number}", f"setting = {number}\n" * 50)
    return "./kit"


def write_repository(kb: Any, size: Size) -> str:
    for number in range(size.workspace_files):
        kb.write(f"project/{number % 97}/{number}.txt", f"line {number}\n" * 20)
    git = ["git", "-C", kb.work / "project", "-c", "user.name=B", "-c", "user.email=b@b.test"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    kb.write("project/0/0.txt", "changed\n")
    return "project"


def time_cycle(kb: Any, size: Size, cycle: dict[str, tuple[str, ...]]) -> Iterator[Row]:
    """Runs the commands in turn, round after round. Those with a blank title only tidy up."""
    def timer(words: tuple[str, ...]) -> Callable[[], float]:
        return functools.partial(milliseconds, lambda: kb.ok(*words, "--yes", stdin="value"))

    figures = race(ROUNDS, {title: timer(words) for title, words in cycle.items()})
    for title, figure in figures.items():
        if not title.isspace():
            yield Row(f"`{title}`, {size.name}", figure, "ms")


def create_in_workbench_ms(kb: Any, kit: str) -> float:
    """From the key that sends the form to the sandbox in the list."""
    with contextlib.closing(Workbench(kb)) as workbench:
        workbench.wait_for(b"help")
        workbench.answer_ms(b"c", b"Access")
        workbench.settle(0.5)
        os.write(workbench.fd, b"\t" + kit.encode() + b"\r")
        workbench.settle(0.5)
        taken = workbench.answer_ms(b"\x13", b"running")
    kb.ok("rm", "--all", "--force")
    return taken


def day(kb: Any, size: Size) -> Iterator[Row]:
    kit, project = write_kit(kb, size), write_repository(kb, size)
    kb.write("sbxenv.yaml", f'schemaVersion: "1"\nname: team\nagent: shell\nkits: [{kit}]\n')
    yield from time_cycle(kb, size, {
        "kit validate": ("kit", "validate", kit),
        "kit inspect --effective": ("kit", "inspect", "--effective", kit),
        "kit diff": ("kit", "diff", kit, kit, "--b-arg", "stage=b"),
        "kit pack": ("kit", "pack", kit),
        "kit test": ("kit", "test", kit),
        "env plan": ("env", "plan"),
        "env create": ("env", "create"),
        "env rm": ("env", "rm", "--force"),
        "create --clone": ("create", "shell", project, "--name", "clone", "--clone"),
        " ": ("rm", "--force", "clone"),
        "create": ("create", "shell", project, "--name", "box"),
        "kit add": ("kit", "add", "box", kit),
        "kit apply": ("kit", "apply", "box", "--kit-arg", "stage=b"),
        "policy allow": ("policy", "allow", "network", "one.test", "--sandbox", "box"),
        "policy ls": ("policy", "ls", "box"),
        "secret set": ("secret", "set", "github", "--sandbox", "box"),
        "port publish": ("port", "publish", "box", "8080"),
        "diff": ("diff", "box"),
        "cp of the workspace's tree": ("cp", project, "box:/var/tmp"),
        "fork": ("fork", "box", "twin"),
        "kit rm": ("kit", "rm", "box", "tools"),
        "stop": ("stop", "box"),
        "rm": ("rm", "--force", "twin"),
        "  ": ("rm", "--force", "box")})
    (kb.work / "sbxenv.yaml").unlink()
    figures = race(ROUNDS, {"": lambda: create_in_workbench_ms(kb, kit)})
    yield Row(f"Create with the kit in the workbench, {size.name}", figures[""], "ms")


def run() -> Iterator[Row]:
    for size in SIZES:
        with scratch_kitbox() as kb:
            yield from day(kb, size)
