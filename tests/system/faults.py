"""What the tests of faults share: a sandbox's files and processes on the host."""

import contextlib
import json
import os
import select
import signal
import sqlite3
from pathlib import Path

import harness


def query(kb, sql, *values):
    """Runs one statement on the main database, and gives its rows."""
    with contextlib.closing(sqlite3.connect(kb.home / "kitbox.db", harness.WAIT_TIMEOUT)) as db, db:
        return db.execute(sql, values).fetchall()


def directory(kb, name):
    (identity,), = query(kb, "SELECT id FROM sandboxes WHERE name = ?", name)
    return kb.home / "sandboxes" / identity


def statuses(kb):
    return {row["name"]: row["status"] for row in kb.json("ls")}


def findings(kb):
    """What `diagnose` has against the sandboxes, as one text."""
    checks = json.loads(kb.run("diagnose", "--json").stdout)["checks"]
    return "\n".join(f"{check['status']}: {check['message']} {check['hint']}" for check in checks
                     if check["id"] == "sandboxes" and check["status"] != "pass")


def words(pid):
    """The process's arguments; none once it has ended."""
    with contextlib.suppress(OSError):
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
    return []


def family(pid):
    """The process and its descendants."""
    found = [pid]
    for member in found:
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{member}/task").glob("*/children"):
                found += map(int, children.read_text().split())
    return found


def find(place, part):
    """The pid of the "supervisor" of the sandbox in `place`, or of its program that is so named."""
    try:
        supervisor = int((place / "supervisor.lock").read_text())
    except (OSError, ValueError):
        return None
    if words(supervisor)[1:] != ["supervise", place.name]:
        return None
    if part == "supervisor":
        return supervisor
    return next((pid for pid in family(supervisor)
                 if any(Path(word).name.startswith(part) for word in words(pid)[:1])), None)


def kill(pid):
    """Sends SIGKILL, and waits for the end. False if the process had gone already."""
    try:
        with open(os.pidfd_open(pid), "rb", buffering=0) as handle:
            signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
            return bool(select.select([handle], [], [], harness.WAIT_TIMEOUT)[0])
    except ProcessLookupError:
        return False


def orphans(kb):
    """The processes that name a file of `kb`'s, and that no supervisor of a sandbox answers for."""
    suspects = kb.processes()
    for entry in Path("/proc").glob("[0-9]*"):
        command = " ".join(words(entry.name))
        if f"{kb.work}/" in command:
            suspects[int(entry.name)] = command
    for place in kb.home.glob("sandboxes/*"):
        if supervisor := find(place, "supervisor"):
            for pid in family(supervisor):
                suspects.pop(pid, None)
    return suspects
