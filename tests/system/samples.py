"""Kits that the tests of sources, publishing and signing share."""

import harness

V3 = """\
# syntax=docker/sandbox-kit:3
schemaVersion: "3"
kind: mixin
displayName: Billing <API>
version: 1.10
args:
  team: {required: true, pattern: "^[a-z]+$"}
  stage: {default: staging, enum: [staging, production], env: BILLING_STAGE}
capabilities:
  # Only one stage at a time.
  - type: com.docker.sandbox/network-policy@1
    config:
      runtime:
        allow: ["api.${{ kit.args.stage }}.billing.test:443"]
  - type: com.docker.sandbox/lifecycle@1
    config:
      files:
        - path: /home/agent/billing.txt
          mode: "0640"
          content: "${{ kit.args.team }} on ${{ kit.args.stage }}"
"""

V2 = """\
schemaVersion: "2"
kind: mixin
name: notes
description: Notes
permissions:
  network:
    allow: [notes.test]
"""

V1 = """\
schemaVersion: "1"
kind: mixin
name: notes
network:
  allowedDomains: [notes.test]
"""

TEAM = ("--kit-arg", "team=pay")


def write_notes(kb, directory, spec=V2):
    kb.write(f"{directory}/spec.yaml", spec)
    kb.write(f"{directory}/files/home/bin/note", b"#!/bin/sh\necho noted\n", 0o755)
    kb.write(f"{directory}/files/home/café/data", bytes(range(256)))
    return str(kb.work / directory)


def effective(kb, *args, **options):
    return kb.ok("kit", "inspect", "--effective", *args, **options)


class Case(harness.Case):
    """With a cache of its own, and so no guest."""

    def setUp(self):
        super().setUp()
        self.cache = self.kb.root / "cache"
        self.kb.env["KITBOX_CACHE"] = str(self.cache)
