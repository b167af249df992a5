"""What the suites share. A suite is a module suite_NAME.py with `run() -> Iterator[Row]`."""

import contextlib
import dataclasses
import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

# The system tests' scratch homes, loopback servers and terminals serve here too.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "system"))
harness: Any = importlib.import_module("harness")
BUILD: Path = harness.BINARY.parent


@dataclasses.dataclass
class Row:
    """One figure. `target` bounds the value or, with a peer, how many times better it is."""

    measure: str
    value: float
    unit: str
    target: float | None = None
    peer: str = ""
    peer_value: float = 0
    more_is_better: bool = False

    @property
    def ratio(self) -> float:
        ours, theirs = self.value, self.peer_value
        return ours / theirs if self.more_is_better else theirs / ours

    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.peer:
            goal, met = f"{self.target:g}x", self.ratio >= self.target
        elif self.more_is_better:
            goal, met = f"{self.target:g} {self.unit} or more", self.value >= self.target
        else:
            goal, met = f"under {self.target:g} {self.unit}", self.value < self.target
        return f"{goal}: {'met' if met else 'MISSED'}"


@contextlib.contextmanager
def scratch_kitbox() -> Iterator[Any]:
    """A harness.Kitbox with default settings, cleaned up afterwards."""
    with contextlib.closing(harness.Kitbox()) as kitbox:
        yield kitbox


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def race(rounds: int, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """The median figure of each contender. They take turns, after one round that is not counted."""
    figures: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            figures[name].append(contender())
    return {name: statistics.median(values[1:]) for name, values in figures.items()}


def median_ms(rounds: int, action: Callable[[], object]) -> float:
    return race(rounds, {"": lambda: milliseconds(action)})[""]
