"""Kits of different schema versions in one real guest."""

import harness

OLD = """
    schemaVersion: "2"
    kind: mixin
    name: old
    mixins: ["../${{ kit.args.team }}"]
    args: {team: {required: true}}
    environment:
      variables: {TEAM: "${{ kit.args.team }}", PATH: "/home/agent/bin:$PATH"}
    setup:
      install:
        - command: echo "$(id -u) $TEAM $(/home/agent/bin/tool)" >> /var/tmp/order
      startup:
        - command: [sh, -c, 'echo "$(id -un) $TEAM $PATH" > /tmp/started']
      files:
        - {path: /home/agent/where, content: "${WORKDIR}"}
"""
NEW = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - command: echo "v3 ${TEAM-unseen} ${{ kit.env.TEAM }}" >> /var/tmp/order
"""


class Mixed(harness.Case):
    def test_v2_47_a_v2_and_a_v3_mixin_run_on_shell(self):
        old = self.kb.write("old/spec.yaml", OLD).parent
        self.kb.write("old/files/home/bin/tool", "#!/bin/sh\necho ${{ kit.args.team }}\n", 0o755)
        self.kb.write("old/files/home/bytes", b"\xff\x00\x01")
        self.kb.write("old/files/workspace/.rc", "shipped")
        self.kb.write("pay/spec.yaml", "schemaVersion: '2'\nkind: mixin\nname: chosen\n"
                      "environment: {variables: {CHOSEN: by a value}}")
        project = self.kb.write("project/readme", "").parent
        box = self.kb.create("mix", project, "--kit", old, "--kit", self.kb.kit("new", NEW),
                             "--kit-arg", "old.team=pay")

        self.assertEqual(box.out("cat /var/tmp/order"), "v3 unseen pay\n0 pay pay")
        self.assertEqual(box.out("tool"), "pay")
        self.assertEqual(box.out("echo $CHOSEN"), "by a value")
        self.assertEqual(self.kb.ok("kit", "diff", "mix"), "No differences.\n")
        self.assertIn("cannot choose", self.kb.fails("kit", "diff", "mix", "--b-arg", "team=other"))
        self.assertEqual(box.out("od -An -tx1 ~/bytes").split(), ["ff", "00", "01"])
        self.assertEqual(box.out("cat ~/where"), box.out("pwd"))
        self.assertEqual((project / ".rc").read_text(), "shipped")
        v2_49_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        harness.wait_for(lambda: box.out("cat /tmp/started || true") == f"agent pay {v2_49_path}")
