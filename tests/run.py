"""Runs cmocka programs and system test files side by side, and counts their cases.

scripts/test is the way in.
"""

import argparse
import concurrent.futures
import dataclasses
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent
SUITE_TIMEOUT = 1800
# These run on microVMs, and again on containers, as "NAME@container".
BOTH_BACKENDS = ["build", "capabilities", "change", "contract", "create", "daily", "exec",
                 "gateway", "hooks", "isolation", "lifecycle", "network", "secrets", "ssh_agent",
                 "workspaces"]


@dataclasses.dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skips: list[str] = dataclasses.field(default_factory=list)

    def add(self, other):
        self.passed += other.passed
        self.failed += other.failed
        self.skips += other.skips

    def __str__(self):
        return f"{self.passed} passed, {self.failed} failed, {len(self.skips)} skipped"


def execute(argv, build, **variables):
    """Gives the exit code and the output. That goes to a file, which a stray child cannot hold."""
    env = os.environ | {"srcdir": str(TESTS.parent), "G_SLICE": "always-malloc"} | variables
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(argv, cwd=build, env=env, stdin=subprocess.DEVNULL, stdout=log,
                                   stderr=log)
        # An interrupt lets the tests clean up.
        for stop, timeout in ((signal.SIGINT, SUITE_TIMEOUT), (signal.SIGKILL, 60)):
            try:
                process.wait(timeout)
            except subprocess.TimeoutExpired:
                print(f"Timed out; sending {stop.name}", file=log, flush=True)
                process.send_signal(stop)
        code = process.wait()
        log.seek(0)
        return code, log.read()


def run_unit(program, build):
    code, output = execute([build / program], build, CMOCKA_MESSAGE_OUTPUT="SUBUNIT")
    started, passed, skips = (re.findall(rf"\b{word}: (.+)$", output, re.MULTILINE)
                              for word in ("^test", "success", "skip"))
    failed = max(0, len(started) - len(passed) - len(skips))
    tally = Tally(len(passed), failed, skips)
    return code, re.sub(r"^test: (.+)\nsuccess: \1\n", "", output, flags=re.MULTILINE), tally


def sanitizer_options(place):
    """Sends each process's report to a file in `place`, since nobody reads a supervisor's stderr.

    GCC's UBSan writes only to stderr, so it aborts, and ASan then reports where.
    """
    own = {"ASAN_OPTIONS": "handle_abort=1", "UBSAN_OPTIONS": "abort_on_error=1"}
    return {name: f"{os.environ.get(name, '')}:{options}:log_path={place}/report"
            for name, options in own.items()}


def run_system(label, build):
    name, _, backend = label.partition("@")
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryDirectory() as place:
        code, output = execute([sys.executable, "-B", __file__, "--report", report.name, name],
                               build, KITBOX=os.environ.get("KITBOX") or str(build / "kitbox"),
                               KITBOX_BACKEND=backend, **sanitizer_options(place))
        tally = Tally(**json.loads(report.read() or "{}"))
        # One that is killed during its leak check leaves a note, which is no finding.
        texts = [file.read_text(errors="replace") for file in sorted(Path(place).iterdir())]
        findings = [text for text in texts if re.search(r"ERROR: \w+Sanitizer|runtime error", text)]
        if findings:
            tally.failed += 1
            output += f"{len(findings)} sanitizer reports; the first:\n" + "\n".join(findings[:5])
        return code, output, tally


def cases_of(suite):
    for item in suite:
        yield from cases_of(item) if isinstance(item, unittest.TestSuite) else [item]


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


def report_system(name, report):
    """Runs system tests in this process. A case that neither passed nor was skipped has failed."""
    sys.path.insert(0, str(TESTS / "system"))
    suite = unittest.defaultTestLoader.loadTestsFromName(name)
    names = [case.id() for case in cases_of(suite)]
    result = unittest.TextTestRunner(verbosity=0, resultclass=Result).run(suite)

    skips = {}
    for test, reason in result.skipped:
        # A whole class or module is skipped under a name such as "setUpClass (module.Class)".
        scope = re.sub(r"^setUp\w+ \((.*)\)$", r"\1", getattr(test, "test_case", test).id())
        skips |= {case: f"{case}: {reason}" for case in names if f"{case}.".startswith(f"{scope}.")}
    tally = Tally(result.passed, len(names) - result.passed - len(skips), list(skips.values()))
    report.write_text(json.dumps(dataclasses.asdict(tally)))
    return 0 if result.wasSuccessful() else 1


def run_suite(runner, name, build):
    start = time.monotonic()
    code, output, tally = runner(name, build)
    if not tally.failed and (code != 0 or not (tally.passed or tally.skips)):
        tally.failed = 1
        output += f"Exit code {code}, after {tally.passed} cases had passed.\n"
    lines = [f"{'FAIL' if tally.failed else 'ok  '}  {name}  "
             f"({tally}; {time.monotonic() - start:.1f} s)"]
    lines += [f"      skipped {skip}" for skip in tally.skips]
    if tally.failed:
        lines.append(output)
    return tally, "\n".join(lines)


def select(options):
    """The unit test programs and the system tests that the command line asks for."""
    units = [] if options.system else options.programs.split()
    # The largest files are likely to take longest, so they start first.
    files = sorted((TESTS / "system").glob("test_*.py"), key=lambda file: -file.stat().st_size)
    systems = [] if options.unit else [file.stem for file in files]
    if not options.names:
        return units, systems

    chosen_units, chosen_systems = [], []
    for given in options.names:
        name = re.sub(r"^(.*/)?(test_)?|\.(c|py)$", "", given)
        unit = [program for program in units if Path(program).name == name]
        system = [f"test_{name}"] if f"test_{name.partition('.')[0]}" in systems else []
        if not unit and not system:
            sys.exit(f"No test is called {given}.")
        chosen_units += unit
        chosen_systems += system
    return chosen_units, chosen_systems


def on_backends(systems, backend):
    """Each system test once for each backend that it runs on, or for the one that is asked for."""
    if backend == "microvm":
        return systems
    again = [f"{name}@container" for name in systems
             if name.partition(".")[0].removeprefix("test_") in BOTH_BACKENDS]
    return again if backend else systems + again


def main():
    parser = argparse.ArgumentParser(prog="scripts/test")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--unit", action="store_true")
    kind.add_argument("--system", action="store_true")
    parser.add_argument("--backend", choices=["microvm", "container"])
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--programs", help=argparse.SUPPRESS)
    parser.add_argument("--needs", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--report", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="NAME[.Class[.test]]")
    options = parser.parse_args()
    if options.report:
        return report_system(options.names[0], options.report)

    units, systems = select(options)
    systems = on_backends(systems, options.backend)
    if options.needs:
        print(" ".join(systems), " ".join(units), sep="\n")
        return 0

    total = Tally()
    suites = [(run_system, name) for name in systems] + [(run_unit, name) for name in units]
    pool = concurrent.futures.ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0))))
    try:
        running = [pool.submit(run_suite, *suite, options.build) for suite in suites]
        for done in concurrent.futures.as_completed(running):
            tally, text = done.result()
            total.add(tally)
            print(text, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(total)
    return 1 if total.failed or not total.passed else 0


if __name__ == "__main__":
    sys.exit(main())
