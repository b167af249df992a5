"""Getting a sandbox, and running commands in it."""

import functools
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bare_podman import BarePodman
from bare_qemu import BareQemu
from measure import Row, median_ms, milliseconds, race, scratch_kitbox

BARE = "bare QEMU boot"
GIGABYTE = 10**9
CROWD = 20
WARMED_MB = 6000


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

    def create_ms(*more: object) -> float:
        taken = milliseconds(lambda: (kb.create("new", "--kit", kit, *more),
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
                        "The same with 1 GiB, not 4": lambda: create_ms("--memory", "1g"),
                        "`exec` on a stopped sandbox": restart_ms})
    peer = figures.pop(BARE)
    for measure, value in figures.items():
        yield Row(measure, value, "ms", None if "same" in measure else 5, BARE, peer)


def commands(kb: Any) -> Iterator[Row]:
    figures = race(30, {"ours": lambda: milliseconds(lambda: kb.ok("exec", "old", "--", "true")),
                        "peer": BarePodman(kb).exec_ms})
    yield Row("`exec -- true`", figures["ours"], "ms", 3, "`podman exec`", figures["peer"])


def transfers(kb: Any) -> Iterator[Row]:
    def rate(*args: object) -> float:
        def transfer() -> None:
            process = kb.start(*args, stdout=subprocess.DEVNULL)
            if process.wait() != 0:
                raise RuntimeError(process.stderr.read())
        return GIGABYTE / 1000 / median_ms(2, transfer)

    data = kb.write("data", os.urandom(GIGABYTE // 100) * 100)
    for measure, args in (("`cp` of 1 GB into the guest", ("cp", data, "old:/var/tmp")),
                          ("`cp` of 1 GB out of it", ("cp", "old:/var/tmp/data", data)),
                          ("`exec` output, 1 GB", ("exec", "old", "cat", "/var/tmp/data"))):
        yield Row(measure, rate(*args), "MB/s", 150, more_is_better=True)
    largest = max(field_mb(pid, "status", "VmHWM") for pid, command in kb.processes().items()
                  if " supervise " in command)
    yield Row("The supervisor's peak memory meanwhile", largest, "MB")


def field_mb(pid: int, file: str, name: str) -> float:
    text = Path(f"/proc/{pid}/{file}").read_text()
    return int(re.findall(rf"^{name}:\s+(\d+) kB", text, re.MULTILINE)[0]) * 1024 / 1e6


def pss_mb(kb: Any) -> float:
    return sum(field_mb(pid, "smaps_rollup", "Pss") for pid in kb.processes())


def whole_mb(kb: Any) -> float:
    return float(kb.json("inspect", "idle")["memory_used"]) / 1e6


def cpu_seconds(kb: Any) -> float:
    return sum(int(task.read_text().split()[0]) for pid in kb.processes()
               for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def idling(kb: Any) -> Iterator[Row]:
    box = kb.create("idle")
    box.out("true")
    time.sleep(5)
    before = cpu_seconds(kb)
    time.sleep(20)
    yield Row("A new idle sandbox: CPU", (cpu_seconds(kb) - before) / 20 * 100, "% of a core", 1.5)
    fresh = pss_mb(kb)
    yield Row("Its proportional set size", fresh, "MB", 150)
    whole = whole_mb(kb)
    yield Row("Its memory with the guest's pages that no process has touched", whole, "MB")
    box.out(f"dd if=/dev/zero of=/dev/null bs={GIGABYTE} count=1 iflag=fullblock")
    time.sleep(60)
    yield Row("Growth of the former, a minute after freeing 1 GB", pss_mb(kb) - fresh, "MB", 50)
    yield Row("Growth of the latter", whole_mb(kb) - whole, "MB")


def crowd(kb: Any) -> Iterator[Row]:
    """A virtual host may be much slower to hand out memory that it has not used lately."""
    def creates() -> float:
        times = [milliseconds(functools.partial(kb.create, f"box{n}")) for n in range(CROWD)]
        kb.ok("rm", "--force", *(f"box{n}" for n in range(CROWD)))
        return statistics.median(times[-3:]) / statistics.median(times[:3])

    kb.create("first")
    yield Row("20 creates left running: the last three over the first three", creates(),
              "times", 1.25)
    with open(os.memfd_create("filler"), "wb", buffering=0) as filler:
        filler.writelines([bytes(10**6)] * WARMED_MB)
    yield Row("The same in memory that the host has just used", creates(), "times", 1.25)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        yield from starts(kb)
        yield from commands(kb)
        yield from transfers(kb)
    for measures in idling, crowd:
        with scratch_kitbox() as kb:
            yield from measures(kb)
