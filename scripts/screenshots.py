#!/usr/bin/env python3
"""Usage: scripts/screenshots.py [--all DIRECTORY]

Drives the built workbench in tmux, against real sandboxes and a loopback server, and writes the
README's pictures to docs/screenshots/. With --all, writes every view in every theme, at 80x24 and
160x48, to DIRECTORY instead.
"""

import contextlib
import dataclasses
import html
import importlib
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(SOURCE / "tests" / "system"))
harness: Any = importlib.import_module("harness")

README_VIEWS = ("create", "terminal", "network")
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 8
BASIC = ("000000 cd3131 0dbc79 c5c510 2472c8 bc3fbc 11a8cd e5e5e5 "
         "666666 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db ffffff").split()
FOREGROUND, BACKGROUND = "d0d0d0", "1c1c1c"
BOLD, DIM, UNDERLINE, REVERSE = 1, 2, 4, 7
# Fonts leave gaps in these, so they are drawn as lines: left, right, up and down from the middle.
LINES = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu"}
STROKES = {"l": f"h-{CELL_WIDTH / 2}", "r": f"h{CELL_WIDTH / 2}",
           "u": f"v-{CELL_HEIGHT / 2}", "d": f"v{CELL_HEIGHT / 2}"}

AGENT_KIT = """
    schemaVersion: "3"
    kind: workload
    description: The team's coding agent
    version: "2.1.0"
    """
TOOLS_KIT = """
    schemaVersion: "3"
    kind: mixin
    description: Prepares the invoice tools
    version: "0.3.0"
    capabilities:
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - description: Make the cache
              command: mkdir -pv /var/cache/invoices
    """


def palette(number: int) -> str:
    if number < 16:
        return BASIC[number]
    if number >= 232:
        return f"{8 + (number - 232) * 10:02x}" * 3
    levels = [(number - 16) // step % 6 for step in (36, 6, 1)]
    return "".join(f"{level and 55 + level * 40:02x}" for level in levels)


@dataclasses.dataclass(frozen=True)
class Look:
    ink: str = FOREGROUND
    paper: str = BACKGROUND
    flags: frozenset[int] = frozenset()

    def after(self, codes: Iterator[int]) -> "Look":
        """The look once an SGR sequence has been applied."""
        ink, paper, flags = self.ink, self.paper, self.flags
        for code in codes:
            kind, digit = divmod(code, 10)
            if code == 0:
                ink, paper, flags = FOREGROUND, BACKGROUND, frozenset()
            elif kind == 0:
                flags |= {code}
            elif digit == 9:
                ink, paper = (FOREGROUND, paper) if kind == 3 else (ink, BACKGROUND)
            else:
                number = (next(codes), next(codes))[1] if digit == 8 else digit + 8 * (kind >= 9)
                ink, paper = (palette(number), paper) if kind in (3, 9) else (ink, palette(number))
        return Look(ink, paper, flags)


def draw_run(text: str, column: int, row: int, look: Look) -> Iterator[str]:
    ink, paper = (look.paper, look.ink) if REVERSE in look.flags else (look.ink, look.paper)
    left, top = column * CELL_WIDTH, row * CELL_HEIGHT
    faint = ' opacity=".6"' * (DIM in look.flags)
    style = (faint + ' font-weight="bold"' * (BOLD in look.flags)
             + ' text-decoration="underline"' * (UNDERLINE in look.flags))
    if paper != BACKGROUND:
        yield (f'<rect x="{left}" y="{top}" width="{len(text) * CELL_WIDTH}" '
               f'height="{CELL_HEIGHT}" fill="#{paper}"/>')
    for match in re.finditer(r"─+|[!-~]+|\S", text):
        word, x = match[0], left + match.start() * CELL_WIDTH
        middle = f"M{x + CELL_WIDTH / 2} {top + CELL_HEIGHT / 2}"
        if word[0] in LINES:
            path = "".join(middle + STROKES[way] for way in LINES[word[0]])
            yield f'<path d="{path}h{(len(word) - 1) * CELL_WIDTH}" stroke="#{ink}"{faint}/>'
        else:
            yield (f'<text x="{x}" y="{top + 14}" textLength="{len(word) * CELL_WIDTH}" '
                   f'fill="#{ink}"{style}>{html.escape(word)}</text>')


def to_svg(capture: str, columns: int, rows: int) -> str:
    width, height = columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             f'viewBox="-{MARGIN} -{MARGIN} {width} {height}" font-size="15" '
             'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
             f'<rect x="-{MARGIN}" y="-{MARGIN}" width="100%" height="100%" rx="6" '
             f'fill="#{BACKGROUND}"/>']
    look = Look()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([0-9;]*)m|([^\x1b]+)", line):
            if text:
                parts.extend(draw_run(text, column, row, look))
                column += len(text)
            else:
                look = look.after(int(code or 0) for code in codes.split(";"))
    return "\n".join([*parts, "</svg>\n"])


def prepare(kb: Any) -> None:
    """Two sandboxes from the example kit, with a workspace, a secret and some traffic."""
    project = kb.work / "billing"
    shutil.copytree(SOURCE / "examples" / "billing-api", kb.work / "billing-api")
    kb.kit("tools", TOOLS_KIT)
    kb.kit("agent", AGENT_KIT)
    kb.write("agent/agent.dockerfile", "FROM registry.example/agent\n")
    kb.write("billing/rates.py", "VAT = 0.19\n")
    subprocess.run("git init -qb main && git add . && git -c user.name=a -c user.email=a@a.test "
                   "commit -qm Start", shell=True, check=True, cwd=project)
    kb.write("billing/rates.py", "VAT = 0.20\n")
    kb.origin("api.production.shop.example", "api.staging.shop.example",
              respond=lambda request: '{"status": "ok"}\n')
    kb.ok("secret", "set", "github", stdin="not-a-real-token")
    for stage in ("staging", "production"):
        box = kb.create(f"billing-{stage[:4]}", f"{project}:/billing",
                        "--kit", "./billing-api", "--kit", "./tools",
                        "--kit-arg", "team=invoices", "--kit-arg", f"stage={stage}")
        box.sh(f"curl -s https://api.{stage}.shop.example/v1/health "
               "'http://telemetry.shop.example/v2/events?[1-6]' "
               "https://api.sandbox.shop.example/ http://updates.vendor.test/latest")
    kb.ok("policy", "deny", "network", "*.vendor.test")
    kb.ok("policy", "ask", "on", "billing-prod")
    # With this for a home, the workspace shows as ~/billing.
    kb.env.update(HOME=str(kb.work), XDG_CACHE_HOME=kb.env.get("XDG_CACHE_HOME")
                  or str(Path.home() / ".cache"))


def author(step: Callable[..., None], terminal: Any) -> None:
    """From the Kits view to the authoring screens of the selected kit, and back."""
    def back(*awaited: str, name: str = "") -> None:
        terminal.press("Escape")
        step("", *awaited, name=name)

    step("e", "Outline", "No problems")
    step("jjjj", "▸  api.", name="author")
    step("mshop\rbrand" + "\t" * 7, "▸ [x]", "+ ", name="make-argument")
    back("Outline")
    step("aCredential\rshop\t\tSHOP_TOKEN\tshop.example", "--env SHOP_TOKEN", "- shop.example:443",
         name="credential")
    back("Outline")
    step("l", "▸ team", name="learn")
    back("Outline")
    step("p", "Done", name="replay")
    back("Outline")
    back("┌ Kits")


def tour(terminal: Any, shoot: Callable[[str], None]) -> None:
    def step(keys: str, *awaited: str, name: str = "") -> None:
        terminal.type(keys)
        terminal.wait_for(*awaited)
        if name:
            shoot(name)

    step("", "team=invoices", "% ", name="sandboxes")
    step("]", "Make the cache", name="hooks")
    step("]", "rates.py", name="changes")
    step("]", "schemaVersion", name="descriptor")
    step("]t", "agent@")
    for prompts, line in enumerate(("curl https://api.production.shop.example/v1/health",
                                    "curl -sI http://updates.vendor.test/latest | head -1"), 2):
        terminal.type(f"{line}\r")
        terminal.wait_until(lambda screen: screen.count("agent@") == prompts, "the prompt")
    step("curl https://cdn.shop.example/logo.png\r", "? waiting")
    step("\x1d", "refuse once", name="terminal")
    step("3", "? waiting", "telemetry", name="network")
    step("x", "following")
    terminal.wait_gone("? waiting")
    step("h", "COUNT", name="hosts")
    step("1\x1d", "to the log")
    step("exit 0\r", "┌ Sandboxes")
    step("2", "▸ ./agent")
    step("j", "▸ ./billing-api", "Arguments", name="kits")
    author(step, terminal)
    step("d", "Change side B")
    step("stage=prod\r", "▲ opens", name="diff")
    terminal.press("Escape")
    terminal.wait_for("┌ Kits")
    step("\r", "▸ team")
    # The built-in workload would show this machine's package mirror.
    step("\x1b[Z" * 7 + "./agent\r", "./agent")
    terminal.wait_gone("loading")
    step("\t" * 7, "▸ team")
    step("payroll\t\r", "type to narrow")
    step("\x0e", "▲ opens", name="create")
    step("\r\x14", "┌ Hosts")
    step("4", "*.vendor.test", name="rules")
    step("aapi.example.com", "New rule", "api.example.com", name="new-rule")
    terminal.press("Escape")
    terminal.wait_gone("New rule")
    step("5", "github", name="secrets")
    step("?", "┌ Keys", name="help")


def photograph(kb: Any, theme: str, columns: int, rows: int) -> dict[str, str]:
    """The tmux capture of each view, by name."""
    captures = {}
    with contextlib.closing(kb.terminal(columns=columns, rows=rows,
                                        env={"KITBOX_THEME": theme})) as terminal:
        def shoot(name: str) -> None:
            captures[name] = terminal.tmux("capture-pane", "-p", "-e", "-N")
        tour(terminal, shoot)
    return captures


def write_readme_pictures(kb: Any) -> None:
    directory = SOURCE / "docs" / "screenshots"
    directory.mkdir(exist_ok=True)
    captures = photograph(kb, "dark", 104, 26)
    private = [str(kb.root), str(SOURCE),
               *re.findall(r"([\w.-]+):\d+", kb.ok("kit", "inspect", "shell", "--permissions"))]
    for name in README_VIEWS:
        if any(text in captures[name] for text in private):
            sys.exit(f"The {name} view shows a path or the mirror of this machine.")
        (directory / f"{name}.svg").write_text(to_svg(captures[name], 104, 26))


def write_all(kb: Any, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for theme in sorted(path.stem for path in (SOURCE / "themes").glob("*.theme")):
        for columns, rows in ((80, 24), (160, 48)):
            for name, capture in photograph(kb, theme, columns, rows).items():
                picture = directory / f"{theme}-{columns}-{name}.svg"
                picture.write_text(to_svg(capture, columns, rows))


def main(arguments: list[str]) -> None:
    if arguments and (len(arguments) != 2 or arguments[0] != "--all"):
        sys.exit(__doc__)
    with contextlib.closing(harness.Kitbox()) as kb:
        prepare(kb)
        if arguments:
            write_all(kb, Path(arguments[1]))
        else:
            write_readme_pictures(kb)


if __name__ == "__main__":
    main(sys.argv[1:])
