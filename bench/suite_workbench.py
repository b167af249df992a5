"""The workbench at 160x48, with 500 sandboxes, each with a log, and a million decisions in one."""

import contextlib
import datetime
import fcntl
import multiprocessing
import os
import pty
import re
import select
import shutil
import sqlite3
import statistics
import string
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
HOUR = 3_600_000_000  # microseconds
FLOOD_PER_SECOND = 10_000
FLOOD_BATCHES_PER_SECOND = 250  # as the supervisor gathers them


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

    def answer_ms(self, keys: bytes, text: bytes) -> float:
        """From the keys to the text that answers them."""
        start = time.perf_counter()
        os.write(self.fd, keys)
        self.wait_for(text)
        return (time.perf_counter() - start) * 1000

    def status(self, field: str) -> int:
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"^{field}:\s*(\d+)", text, re.MULTILINE)[0])

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


def block_to_screen_ms(kb: Any, box: Any) -> float:
    """From the gateway's decision about a real request to its row on the screen."""
    figures = []
    with contextlib.closing(Workbench(kb)) as workbench:
        workbench.answer_ms(b"3", b"blocked.test")
        for start in range(15):
            # No letter stays in its place, so that the whole name is sent to the terminal.
            name = string.ascii_lowercase[start:start + 8]
            workbench.settle(0.1)
            guest = kb.start("exec", box.name, "--", "curl", "-s", f"http://{name}.test/")
            workbench.wait_for(name.encode())
            seen = time.time()
            guest.wait()
            decided = datetime.datetime.fromisoformat(box.events(host=f"{name}.test")[0]["time"])
            figures.append((seen - decided.timestamp()) * 1000)
    return statistics.median(figures)


def wake_ups(workbench: Workbench, seconds: int) -> int:
    before = workbench.status("voluntary_ctxt_switches")
    time.sleep(seconds)
    return workbench.status("voluntary_ctxt_switches") - before


def wake_ups_beside_a_sandbox(kb: Any) -> Row:
    """In the list, once the running sandbox's figures have come to rest."""
    with contextlib.closing(Workbench(kb)) as workbench:
        workbench.wait_for(b"iB")
        workbench.settle(15)
        return Row("Wake-ups in 30 seconds beside an idle sandbox", wake_ups(workbench, 30),
                   "times", 1)


def multiply_sandboxes(kb: Any, log: Path) -> None:
    """Copies the one sandbox's record, and its short log."""
    with contextlib.closing(sqlite3.connect(kb.home / "kitbox.db")) as store, store:
        first, _, *record = store.execute("SELECT * FROM sandboxes").fetchone()
        for number in range(1, SANDBOXES):
            copy = str(uuid.uuid4())
            store.execute(f"INSERT INTO sandboxes VALUES (?, ?{', ?' * len(record)})",
                          (copy, f"copy-{number}", *record))
            store.execute("INSERT INTO plans SELECT ?, plan FROM plans WHERE sandbox_id = ?",
                          (copy, first))
            log.parent.with_name(copy).mkdir()
            then = time.time() - HOUR / 1e6
            os.utime(shutil.copy(log, log.parent.with_name(copy)), (then, then))


def add_decisions(log: sqlite3.Connection, count: int, age: int = 0) -> None:
    """Repeats the first subject's decision, each time with another path."""
    now = time.time_ns() // 1000 - age
    with log:
        log.executemany("INSERT INTO events (time, subject_id, method, path, duration) "
                        "VALUES (?, 1, 'GET', ?, 0)",
                        ((now + number, f"/v1/{now + number:x}") for number in range(count)))
        log.execute("UPDATE subjects SET count = count + ?, last_seen = ?, "
                    "last_event = (SELECT max(id) FROM events) WHERE id = 1", (count, now + count))


def flood(home: Path, path: Path) -> None:
    """Writes and announces as a supervisor does. An emulated guest cannot ask this fast."""
    log = sqlite3.connect(path)
    log.execute("PRAGMA synchronous = NORMAL")
    notice = home / "changes" / f"l{path.parent.name}"
    due = time.monotonic()
    while True:
        add_decisions(log, FLOOD_PER_SECOND // FLOOD_BATCHES_PER_SECOND)
        notice.write_bytes(b"")
        notice.unlink()
        due += 1 / FLOOD_BATCHES_PER_SECOND
        time.sleep(max(due - time.monotonic(), 0))


def filter_ms(workbench: Workbench, query: bytes) -> float:
    """For a query that only the oldest decisions match."""
    figures = []
    for _ in range(7):
        workbench.settle(0.3)
        figures.append(workbench.answer_ms(b"/\033[200~" + query + b"\033[201~", b"needle"))
        os.write(workbench.fd, b"\x15\r")
    return statistics.median(figures)


def keys_in_a_flood(workbench: Workbench, home: Path, log: Path) -> Row:
    writer = multiprocessing.Process(target=flood, args=(home, log), daemon=True)
    writer.start()
    figures = []
    for answer in (b"held", b"following") * 150:
        time.sleep(0.02)
        workbench.settle(0)
        figures.append(workbench.answer_ms(b"f", answer))
    writer.kill()
    writer.join()
    return percentile("while 10,000 decisions a second arrive", figures)


def first_frame_ms(kb: Any) -> float:
    start = time.perf_counter()
    with contextlib.closing(Workbench(kb)) as workbench:
        workbench.wait_for(b"help")
        return (time.perf_counter() - start) * 1000


def percentile(place: str, figures: list[float]) -> Row:
    return Row(f"Key to frame {place}, 99th percentile",
               statistics.quantiles(figures, n=100)[-1], "ms", 5)


def keys(workbench: Workbench, place: str, presses: list[bytes]) -> Row:
    return percentile(place, [workbench.key_ms(key) for key in presses])


def use(workbench: Workbench, home: Path, log: Path) -> Iterator[Row]:
    workbench.wait_for(b"help")
    yield keys(workbench, "in the list", [b"j"] * 300)
    yield Row("First rows of the log", workbench.answer_ms(b"3", b"blocked.test"), "ms")
    workbench.settle(1)
    yield keys(workbench, "in the log", [b"k"] * 300)
    yield Row("Filtering by host", filter_ms(workbench, b"sandbox:box host:rare"), "ms", 100)
    yield Row("Filtering by any text", filter_ms(workbench, b"sandbox:box eedl"), "ms", 100)
    yield Row("Filtering by any text, in all 500 logs", filter_ms(workbench, b"eedl"), "ms", 100)

    workbench.settle(2)
    yield Row("Wake-ups in five idle seconds", wake_ups(workbench, 5), "times", 1)
    yield keys_in_a_flood(workbench, home, log)

    workbench.answer_ms(b"1c", b"Access")
    workbench.settle(0.5)
    workbench.answer_ms(b"\tbilling\r", b"team")
    os.write(workbench.fd, b"\t" * 5)
    yield keys(workbench, "in the form", [b"a", b"b", b"\x7f", b"\x7f"] * 75)
    yield Row("Peak resident memory", workbench.status("VmHWM") / 1024, "MB", 40)


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        box = kb.create("box")
        box.sh("curl -s http://blocked.test/ http://rare.test/needle")
        yield Row("A blocked request, to the screen", block_to_screen_ms(kb, box), "ms", 50)
        yield wake_ups_beside_a_sandbox(kb)
        kb.ok("stop", "box")
        path = next(kb.home.rglob("log.db"))
        # With nothing in the last minute, no bar moves.
        with contextlib.closing(sqlite3.connect(path)) as log, log:
            log.execute("UPDATE events SET time = time - ?", (HOUR,))
            log.execute("UPDATE subjects SET first_seen = first_seen - ?1, "
                        "last_seen = last_seen - ?1", (HOUR,))
        multiply_sandboxes(kb, path)
        with contextlib.closing(sqlite3.connect(path)) as log:
            add_decisions(log, DECISIONS, age=HOUR // 2)
        yield Row("First frame", statistics.median(first_frame_ms(kb) for _ in range(15)), "ms", 30)
        with contextlib.closing(Workbench(kb)) as workbench:
            yield from use(workbench, kb.home, path)
