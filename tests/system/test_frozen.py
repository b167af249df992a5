"""Guests that no longer run: nothing waits for them, and the user is told."""

import os
import signal
import time

import faults
import harness
from conformance import mixin


class Frozen(harness.SharedCase):
    """It takes a guest 12 s to count as frozen, so each test's is frozen ahead, all at once."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        kb = cls.kb
        kit = mixin(kb, "tool", args={"stage": {"default": "one", "env": "STAGE"}})
        cls.well = kb.create("well")
        kb.create("thawed").out("date -s '-1 day'", user="root")  # as if the host had slept
        kb.create("stopped").out("echo kept >~/note && sync ~/note ~")
        kb.create("removed", "--kit", kit)
        cls.machines = {name: faults.find(faults.directory(kb, name), "qemu-system")
                        for name in ("thawed", "stopped", "removed")}
        for pid in cls.machines.values():
            os.kill(pid, signal.SIGSTOP)
        expected = dict.fromkeys(cls.machines, "unresponsive") | {"well": "running"}
        harness.wait_for(lambda: faults.statuses(kb) == expected, lambda: faults.statuses(kb))

    def test_it_is_shown_and_found_until_it_runs_again_with_the_right_time(self):
        self.assertRegex(self.kb.ok("ls"), "thawed .* unresponsive")
        self.assertEqual(self.kb.json("inspect", "thawed")["status"], "unresponsive")
        self.assertIn("warn: sandbox 'thawed' does not answer Run: kitbox stop thawed",
                      faults.findings(self.kb))
        workbench = self.kb.terminal(columns=120)
        workbench.wait_for("thawed", "no reply")
        workbench.press("j", "j", "j", "Tab", "?")
        workbench.wait_for("Keys")
        workbench.close()
        waiting = self.kb.start("exec", "thawed", "echo", "late")
        self.assertIn("'thawed' does not answer", waiting.stderr.readline())

        os.kill(self.machines["thawed"], signal.SIGCONT)
        self.assertEqual(waiting.communicate(timeout=harness.COMMAND_TIMEOUT)[0], "late\n")
        harness.wait_for(lambda: faults.statuses(self.kb)["thawed"] == "running")
        harness.wait_for(lambda: "thawed" not in faults.findings(self.kb))
        harness.wait_for(
            lambda: abs(int(self.kb.ok("exec", "thawed", "date", "+%s")) - time.time()) < 4)

    def test_stop_gives_up_on_it_with_a_warning(self):
        result = self.kb.run("stop", "stopped")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "warning: .*'stopped'.*latest changes may be lost")
        self.assertEqual(faults.words(self.machines["stopped"]), [])
        self.assertEqual(self.kb.ok("exec", "stopped", "cat", "/home/agent/note"), "kept\n")
        self.assertNotIn("warning", self.kb.run("stop", "stopped").stderr)

    def test_rm_needs_force_and_does_not_wait_for_a_change_that_is_stuck(self):
        self.assertIn("does not answer", self.kb.fails("rm", "removed"))
        change = self.kb.start("kit", "apply", "removed", "--yes", "--kit-arg", "stage=two")
        harness.wait_for(lambda: faults.query(self.kb, "SELECT 1 FROM changes WHERE begun"))
        self.kb.ok("rm", "--force", "removed", timeout=harness.WAIT_TIMEOUT)
        self.assertEqual(change.wait(harness.WAIT_TIMEOUT), 1)
        self.assertNotIn("removed", self.kb.names())
        self.assertEqual(faults.words(self.machines["removed"]), [])

    def test_a_frozen_supervisor_is_found_and_stopped_in_good_order(self):
        self.well.out("echo unsynced >~/note")
        os.kill(faults.find(faults.directory(self.kb, "well"), "supervisor"), signal.SIGSTOP)
        self.assertIn("'well' does not answer", faults.findings(self.kb))
        self.assertNotIn("warning", self.kb.run("stop", "well").stderr)
        self.assertEqual(faults.statuses(self.kb)["well"], "stopped")
        self.assertEqual(self.well.out("cat ~/note"), "unsynced")
