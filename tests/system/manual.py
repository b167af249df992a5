"""Reads the commands in the README and docs/, and runs them as their reader would."""

import dataclasses
import os
import pty
import re
import select
import subprocess
import termios
import time

import harness

PAGES = {path.name: path for path in [harness.SOURCE / "README.md",
                                      *sorted((harness.SOURCE / "docs").glob("*.md"))]}
FENCE = r"^ *```(\w*)\n((?s:.*?))^ *```$"
SPAN = r"`(kitbox [^`]+)`"
DATA_LANGUAGES = ("", "dockerfile", "ini", "json", "yaml")
ESCAPE = r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|\(.|.)|\r"

# What a reader types on seeing each of these. The last two leave a shell and the workbench.
REPLIES = {r"\[[yY]/[nN]\]": "y\r", r"\(not shown\):": "made-up-key\r",
           r"\x1b\[\?2004h[^\n]*@[^\n]*[$#] |\n[^\n ]+ \$ (\x1b\[6n)?$": "exit\r",
           r"\x1b\[\?1049h(?s:.*)Secrets": "q"}


@dataclasses.dataclass
class Command:
    text: str
    shown: list[str] = dataclasses.field(default_factory=list)
    inline: bool = False

    def missing_from(self, output):
        """The first line shown for it that `output` lacks, in their order. Spacing is free."""
        lines = (" ".join(line.split()) for line in output.splitlines())
        for shown in filter(str.strip, self.shown):
            pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("…")))
            if shown != "…" and not any(re.fullmatch(pattern, line) for line in lines):
                return shown
        return None


def is_whole(text):
    """Whether a shell would run `text`, rather than read on."""
    parsed = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True)
    return not (parsed.returncode or parsed.stderr or text.endswith("\\"))


def read_block(language, body):
    if language not in ("sh", "console"):
        assert language in DATA_LANGUAGES, f"nothing runs a block of {language}"
        assert not re.search(r"^\s*(\$ |kitbox (?!listing)|sbx |sudo |scripts/)", body, re.M), (
            f"commands belong in an sh or console block:\n{body}")
        return []
    commands, whole = [], True
    for line in body.splitlines():
        if not whole:
            commands[-1].text += "\n" + line
        elif language == "console" and not line.startswith("$ "):
            commands[-1].shown.append(line)
            continue
        elif line.strip():
            commands.append(Command(line.removeprefix("$ ")))
        whole = is_whole(commands[-1].text)
    assert whole, f"this command has no end: {commands[-1].text}"
    return commands


def read(text):
    """The commands of a page in their order, those in sentences and tables included."""
    commands = []
    for language, body, span in re.findall(f"{FENCE}|{SPAN}", text, re.M):
        commands += ([Command(" ".join(span.replace("\\|", "|").split()), inline=True)] if span
                     else read_block(language, body))
    return commands


class Reference:
    """kitbox's commands and flags, from the man pages that it writes."""

    def __init__(self, kb):
        kb.ok("manual", kb.root / "man")
        self.pages = {path.stem: path.read_text().replace("\\-", "-")
                      for path in (kb.root / "man").glob("*.1")}

    def split(self, command):
        """The name of its man page, and the words after that name."""
        name, *rest = command.text.split()
        while rest and f"{name}-{rest[0]}" in self.pages:
            name += f"-{rest.pop(0)}"
        return name, rest

    def unknown(self, command):
        """Its words that kitbox would not know."""
        name, rest = self.split(command)
        page = self.pages[name]
        if ".SH COMMANDS" in page:
            return rest[:1]
        own = " ".join(rest).partition(" -- ")[0]
        letters = "".join(re.findall(r"(?<![\w-])-([a-z]+)", own))
        flags = re.findall(r"--[a-z][a-z-]*", own) + [f"-{letter}" for letter in letters]
        return [flag for flag in flags if not re.search(rf"(?<!-){flag}(?![\w-])", page)]

    def is_runnable(self, command):
        """In a sentence, a command with placeholders or with no operand is only mentioned."""
        rest = self.split(command)[1]
        return not command.inline or (
            any(not word.startswith("-") for word in rest)
            and not re.search(r"\b[A-Z]+\b|\.\.\.|\[-", " ".join(rest)))


class Shell:
    """One bash on a terminal, which ends with `kb`."""

    LOOP = ('while IFS= read -rd "" -u {0} line; do eval "$line" {0}<&- {1}>&-; '
            'echo $? >&{1}; done')

    def __init__(self, kb):
        self.terminal, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        (lines, self.lines), (self.codes, codes) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "bash", "-o", "pipefail", "-c", self.LOOP.format(lines, codes)],
            stdin=theirs, stdout=theirs, stderr=theirs, pass_fds=(lines, codes), cwd=kb.work,
            env=kb.env | {"TERM": "xterm-256color"})
        os.close(lines)
        os.close(codes)
        for fd in (self.terminal, theirs, self.codes):
            kb.cleanup.callback(os.close, fd)
        kb.cleanup.enter_context(self.process)
        kb.cleanup.callback(self.process.kill)
        self.input = kb.cleanup.enter_context(os.fdopen(self.lines, "w"))

    def run(self, text, replies):
        """Gives its exit code and output. A reply is keys, or a function of the text matched."""
        print(text, end="\0", file=self.input, flush=True)
        deadline = time.monotonic() + harness.COMMAND_TIMEOUT
        output, answered = b"", 0
        while True:
            ready = select.select([self.terminal, self.codes], [], [],
                                  max(0, deadline - time.monotonic()))[0]
            # Asked again, since the last output may have come between the two looks.
            if select.select([self.terminal], [], [], 0)[0] and ready:
                output += os.read(self.terminal, 1 << 16)
            else:
                code = int(os.read(self.codes, 16) or self.process.wait()) if ready else "no end"
                return code, re.sub(ESCAPE, "", output.decode(errors="replace"))
            for prompt, reply in (replies | REPLIES).items():
                if match := re.search(prompt, output[answered:].decode(errors="replace")):
                    answered = len(output)
                    keys = reply(match[0]) if callable(reply) else reply
                    os.write(self.terminal, keys.encode())

    def close(self):
        """Lets bash end by itself, and so run its traps."""
        self.input.close()
        return self.process.wait(harness.COMMAND_TIMEOUT)
