"""Loading and planning kits. Real kits are read from the folder in KITBOX_TEST_CORPUS."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD, Row, race


def microseconds(action: str, rounds: int, files: list[Path]) -> float:
    output = subprocess.check_output([BUILD / "bench" / "kit_load", action, str(rounds), *files])
    return statistics.median(float(line) for line in output.split())


def mixin(folder: Path, name: str, size: int) -> Path:
    """A kit with `size` rules, hooks and files, each holding an argument."""
    items = [f"{name}-{i}-${{{{ kit.args.stage }}}}" for i in range(size)]
    policy = {"runtime": {"allow": [f"{item}.test" for item in items]}}
    lifecycle = {"install": [{"command": f"echo {item}"} for item in items],
                 "files": [{"path": f"/etc/{item}", "content": item} for item in items]}
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({
        "schemaVersion": "3", "kind": "mixin",
        "args": {"stage": {"default": "test", "pattern": "[a-z]+"}},
        "capabilities": [{"type": "com.docker.sandbox/network-policy@1", "config": policy},
                         {"type": "com.docker.sandbox/lifecycle@1", "config": lifecycle}]}))
    return path


def run() -> Iterator[Row]:
    if corpus := os.environ.get("KITBOX_TEST_CORPUS"):
        files = sorted(Path(corpus).glob("v[123]/*/*.y*ml"))
        yield Row("Load and validate a real kit", microseconds("load", 201, files), "µs", 50)
    else:
        print("Real kits are not timed: KITBOX_TEST_CORPUS is not set.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kits = [mixin(folder, f"kit{i}", 10) for i in range(200)]
        small, large = mixin(folder, "few", 100), mixin(folder, "all", 1000)
        times = race(9, {"twenty": lambda: microseconds("plan", 101, kits[:20]),
                         "all": lambda: microseconds("plan", 101, kits),
                         "small": lambda: microseconds("load", 101, [small]),
                         "large": lambda: microseconds("load", 101, [large])})
        yield Row("Plan 20 kits", times["twenty"] / 1000, "ms", 2)
        yield Row("Plan ten times the kits", times["all"] / times["twenty"], "times", 12)
        yield Row("Load ten times the descriptor", times["large"] / times["small"], "times", 12)
