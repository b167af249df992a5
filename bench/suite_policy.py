"""Decisions among 10,000 rules, and quick commands with 500 sandboxes."""

import functools
import statistics
import subprocess
from collections.abc import Iterator

from measure import BUILD, Row, median_ms, scratch_kitbox
from suite_workbench import multiply_sandboxes


def decisions() -> Iterator[Row]:
    runs = [subprocess.check_output([BUILD / "bench" / "decide"]).split() for _ in range(5)]
    for index, what in enumerate(("a connection", "an HTTP request")):
        yield Row(f"Judge {what} among 10,000 rules",
                  statistics.median(float(run[index]) for run in runs) / 1000, "µs", 2)


def run() -> Iterator[Row]:
    yield from decisions()
    with scratch_kitbox() as kb:
        kb.create("box")
        kb.ok("stop", "box")
        multiply_sandboxes(kb, next(kb.home.rglob("log.db")))
        kb.route("api.test:443", 1)
        kb.ok("policy", "init", "balanced")
        kb.ok("policy", "allow", "network", "api.test", "--sandbox", "copy-250")
        check = ("policy", "check", "network", "api.test", "--sandbox", "copy-250")
        yield Row("`policy check` with 500 sandboxes", median_ms(50, lambda: kb.ok(*check)),
                  "ms", 15)
        kit = kb.kit("kit", 'schemaVersion: "3"\nkind: mixin\n')
        for words, operands in (("ls", ()), ("version", ()), ("kit validate", (kit,))):
            command = functools.partial(kb.ok, *words.split(), *operands)
            yield Row(f"`{words}` with 500 sandboxes", median_ms(50, command), "ms", 15)
