"""The workbench at 160x48, with 500 sandboxes and a million logged decisions."""

import contextlib
import fcntl
import os
import pty
import re
import select
import sqlite3
import statistics
import struct
import subprocess
import termios
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Row, harness, milliseconds, scratch_kitbox

SANDBOXES = 500
DECISIONS = 1_000_000


class Workbench:
    """The program on a bare pseudo-terminal, so that no terminal's own work is timed."""

    def __init__(self, kb: Any) -> None:
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
        self.process = subprocess.Popen([harness.BINARY], stdin=theirs, stdout=theirs, cwd=kb.work,
                                        env=kb.env | {"TERM": "xterm-256color"})
        os.close(theirs)

    def wait_for(self, text: bytes) -> None:
        seen = b""
        while text not in seen:
            if not select.select([self.fd], [], [], harness.WAIT_TIMEOUT)[0]:
                raise TimeoutError(f"{text!r} was not drawn")
            seen += os.read(self.fd, 1 << 16)

    def settle(self, seconds: float = 0.01) -> None:
        while select.select([self.fd], [], [], seconds)[0]:
            os.read(self.fd, 1 << 16)

    def key_ms(self, key: bytes) -> float:
        """From the key to the first bytes of its frame, which is fully drawn by then."""
        self.settle()
        return milliseconds(lambda: (os.write(self.fd, key), os.read(self.fd, 1 << 16)))

    def status(self, field: str) -> int:
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"^{field}:\s*(\d+)", text, re.MULTILINE)[0])

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


def populate(kb: Any) -> None:
    """Makes one real sandbox with one real decision, then multiplies both in the databases."""
    box = kb.create("box", "--cpus", 1, "--memory", "512m")
    box.sh("curl -s http://blocked.test/")
    box.wait_for_event(verdict="blocked")
    kb.ok("stop", "box")
    with contextlib.closing(sqlite3.connect(next(kb.home.rglob("log.db")))) as log, log:
        past = (int(time.time()) - 3600) * 1_000_000
        log.execute("DELETE FROM events")
        log.executemany("INSERT INTO events (time, subject_id, method, path) "
                        "VALUES (?, (SELECT min(id) FROM subjects), 'GET', ?)",
                        ((past + number, f"/{number}") for number in range(DECISIONS)))
    with contextlib.closing(sqlite3.connect(kb.home / "kitbox.db")) as store, store:
        first, _, *record = store.execute("SELECT * FROM sandboxes").fetchone()
        for number in range(1, SANDBOXES):
            copy = str(uuid.uuid4())
            store.execute(f"INSERT INTO sandboxes VALUES (?, ?{', ?' * len(record)})",
                          (copy, f"copy-{number}", *record))
            store.execute("INSERT INTO plans SELECT ?, plan FROM plans WHERE sandbox_id = ?",
                          (copy, first))


def first_frame_ms(kb: Any) -> float:
    start = time.perf_counter()
    with contextlib.closing(Workbench(kb)) as workbench:
        workbench.wait_for(b"help")
        return (time.perf_counter() - start) * 1000


def keys(workbench: Workbench, place: str, presses: list[bytes]) -> Row:
    figures = [workbench.key_ms(key) for key in presses]
    return Row(f"Key to frame {place}, 99th percentile",
               statistics.quantiles(figures, n=100)[-1], "ms", 5)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        populate(kb)
        yield Row("First frame", statistics.median(first_frame_ms(kb) for _ in range(15)), "ms", 30)
        with contextlib.closing(Workbench(kb)) as workbench:
            workbench.wait_for(b"help")
            yield keys(workbench, "in the list", [b"j"] * 300)
            os.write(workbench.fd, b"2")
            workbench.wait_for(b"blocked.test")
            yield keys(workbench, "in the log", [b"k"] * 300)

            workbench.settle(1)
            before = workbench.status("voluntary_ctxt_switches")
            time.sleep(5)
            yield Row("Wake-ups in five idle seconds",
                      workbench.status("voluntary_ctxt_switches") - before, "times", 1)

            os.write(workbench.fd, b"1c")
            workbench.wait_for(b"Access")
            workbench.settle(0.5)
            os.write(workbench.fd, b"\tbilling\r")
            workbench.wait_for(b"team")
            os.write(workbench.fd, b"\t" * 5)
            yield keys(workbench, "in the form", [b"a", b"b", b"\x7f", b"\x7f"] * 75)
            yield Row("Peak resident memory", workbench.status("VmHWM") / 1024, "MB", 40)
