"""Runs the named suites, or all, and prints a Markdown table of each."""

import importlib
import sys
from pathlib import Path

from measure import Row


def figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def show(row: Row) -> None:
    peer = f"{row.peer}: {figure(row.peer_value, row.unit)}" if row.peer else ""
    ratio = f"{row.ratio:.2f}x" if row.peer else ""
    cells = [row.measure, figure(row.value, row.unit), peer, ratio, row.verdict()]
    print("|", " | ".join(cells), "|", flush=True)


def main(names: list[str]) -> None:
    known = sorted(path.stem.removeprefix("suite_")
                   for path in Path(__file__).parent.glob("suite_*.py"))
    if not set(names) <= set(known):
        sys.exit(f"The suites are: {' '.join(known)}")
    for name in names or known:
        print(f"\n### {name}\n\n| Measure | kitbox | Peer | Ratio | Target |\n" + "|---" * 5 + "|")
        for row in importlib.import_module(f"suite_{name}").run():
            show(row)


if __name__ == "__main__":
    main(sys.argv[1:])
