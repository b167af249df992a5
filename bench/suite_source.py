"""How long a kit that is in the cache takes to resolve."""

import importlib
import shutil
from collections.abc import Callable, Iterator
from typing import Any

from measure import Row, milliseconds, race, scratch_kitbox

githost: Any = importlib.import_module("githost")
registry: Any = importlib.import_module("registry")
samples: Any = importlib.import_module("samples")
ROUNDS = 100


def run() -> Iterator[Row]:
    with scratch_kitbox() as kb:
        kb.env["KITBOX_CACHE"] = str(kb.root / "cache")
        registry.Registry(kb)
        host = githost.GitHost(kb)
        digest = kb.json("kit", "push", kb.kit("billing", samples.V3), "acme/billing:1")["digest"]
        shutil.copytree(kb.work / "billing", host.work / "billing")
        commit = host.commit()

        def timed(*args: str, **env: str) -> Callable[[], float]:
            return lambda: milliseconds(lambda: kb.ok(*args, env=env))

        validate = ("kit", "validate")
        checked = "tag, looked up again on loopback"
        times = race(ROUNDS, {
            "start": timed("version"),
            "digest": timed(*validate, f"acme/billing@{digest}"),
            "commit": timed(*validate, f"{host.https}#ref={commit}&dir=billing"),
            "tag": timed(*validate, "acme/billing:1", KITBOX_PULL_POLICY="missing"),
            checked: timed(*validate, "acme/billing:1")})
        start = times.pop("start")
        yield Row("All of `kit validate` for a cached digest", times["digest"], "ms")
        for name, value in times.items():
            yield Row(f"Resolve a cached {name}, beyond the program's start", value - start, "ms",
                      None if name == checked else 5)
