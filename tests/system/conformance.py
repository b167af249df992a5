"""Tests of capabilities go through tests/conformance/adapter, as the upstream suite would."""

import json
import subprocess

import harness

NAMESPACE = "com.docker.sandbox/"


def capability(name, config=None, **fields):
    return {"type": NAMESPACE + name, **({} if config is None else {"config": config}), **fields}


def mixin(kb, name, *capabilities, **fields):
    """Writes a v3 mixin, and returns its reference."""
    descriptor = {"schemaVersion": "3", "kind": "mixin", "capabilities": capabilities, **fields}
    return kb.kit(name, json.dumps(descriptor, indent=1))


class Adapter:
    def __init__(self, kb):
        self.kb = kb

    def run(self, *words, env=None):
        return subprocess.run([harness.SOURCE / "tests/conformance/adapter", *map(str, words)],
                              env=self.kb.env | {"KITBOX": str(harness.BINARY)} | (env or {}),
                              cwd=self.kb.work, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=harness.COMMAND_TIMEOUT)

    def __call__(self, *words, code=0, **options):
        """The verb's stdout or, where it is to fail with `code`, its stderr."""
        result = self.run(*words, **options)
        if result.returncode != code:
            raise AssertionError(harness.describe(result))
        return (result.stderr if code else result.stdout).strip()

    def sh(self, sandbox, line, **options):
        return self("exec", sandbox, "--", "sh", "-c", line, **options)

    def json(self, *words):
        return json.loads(self(*words))
