"""Creating sandboxes: a configurable kit, refusals, and creates that do not finish."""

import json
import os
import shutil
import signal
import tempfile
import unittest
from pathlib import Path

import harness

WEATHER = """
    schemaVersion: "3"
    kind: mixin
    args:
      station:
        required: true
        pattern: "[a-z]+"
      region:
        default: north
        enum: [north, south]
        env: WEATHER_REGION
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          runtime:
            allow:
              - ${{ kit.args.region }}.weather.test:443
      - type: com.docker.sandbox/lifecycle@1
        config:
          files:
            - path: /home/agent/.config/weather/feed
              mode: "0600"
              content: ${{ kit.args.station }} in the ${{ kit.args.region }}
"""

INSTALLING = """
    schemaVersion: "3"
    kind: mixin
    capabilities:
      - type: com.docker.sandbox/lifecycle@1
        config:
          install:
            - command: %s
"""

SMALL = ("--cpus", "1", "--memory", "512m")


class CreateCase(harness.Case):
    def assert_nothing_left(self):
        """Looks before `ls`, which would sweep."""
        self.assertEqual(self.kb.processes(), {})
        # The logs of a hook that failed are kept.
        self.assertEqual([path for path in self.kb.home.glob("sandboxes/*/*")
                          if path.name != "hooks" and not path.name.startswith("log.")], [])
        self.assertEqual(self.kb.names(), [])


class ConfigurableKit(CreateCase):
    def test_each_sandbox_gets_its_own_values(self):
        origin = self.kb.origin("north.weather.test", "south.weather.test")
        kit = self.kb.kit("weather", WEATHER)

        said = self.kb.ok("create", "shell", "--name", "one", "--kit", kit, *SMALL,
                          "--kit-arg", "station=harbour")
        self.assertIn("weather.region=north (default)", said)
        self.assertTrue(said.endswith("✓ Created sandbox one\n"), said)
        one = harness.Sandbox(self.kb, "one")
        self.assertEqual(one.out("cat ~/.config/weather/feed"), "harbour in the north")
        self.assertEqual(one.out("stat -c '%U %a' ~/.config/weather/feed"), "agent 600")
        self.assertEqual(one.out("printenv WEATHER_REGION"), "north")
        self.assertNotIn("harbour", one.out("env"))
        self.assertIn("${{ kit.args.region }}",
                      one.out("cat /usr/share/sandbox/kit/weather/kit.yaml"))
        self.assertEqual(one.out("curl -sS https://north.weather.test"),
                         "hello from north.weather.test")
        self.assertRegex(one.out("curl -sS https://south.weather.test"),
                         r"^Blocked by network policy: domain south\.weather\.test")
        self.assertEqual(origin.seen("south.weather.test"), [])

        self.kb.write("answers", "weather.station=summit\nweather.region=north\n")
        two = self.kb.create("two", "--kit", kit, "--kit-args-file", "answers", *SMALL,
                             "--kit-arg", "weather.region=south", "--kit-arg", "region=north")
        self.assertEqual(two.out("cat ~/.config/weather/feed"), "summit in the south")
        self.assertEqual(two.out("curl -sS https://south.weather.test"),
                         "hello from south.weather.test")
        self.assertEqual(self.kb.json("inspect", "two")["kit_args"],
                         {"weather.station": "summit", "weather.region": "south"})

        attach = ("run", "--name", "one", "--kit", kit, "--kit-arg")
        self.assertEqual(self.kb.ok(*attach, "region=north", "--", "echo", "in"), "in\n")
        self.assertIn("not created with --kit-arg region=south",
                      self.kb.fails(*attach, "region=south"))

        self.assertEqual(self.kb.ok("rm", "one", "two"),
                         "✓ Removed sandbox one\n✓ Removed sandbox two\n")
        self.assert_nothing_left()

    def test_refusals_create_nothing(self):
        weather = ("--kit", self.kb.kit("weather", WEATHER))
        answered = (*weather, "--kit-arg", "station=a")
        typo = self.kb.kit("typo", WEATHER.replace("args.station", "args.statoin"))
        broken = self.kb.kit("broken", WEATHER.replace("capabilities", "capabilites"))
        for words, message in (
            (weather, 'kit arg "station" is required and no value was supplied'),
            ((*weather, "--kit-arg", "station=A1"), 'kit arg "station"'),
            ((*answered, "--kit-arg", "region=east"),
             r'kit arg "region": value "east" is not one of \[north south\]'),
            ((*answered, "--kit-arg", "regoin=north"), "regoin"),
            (("--kit", typo), r"typo\.yaml:\d+:\d+: .*statoin"),
            (("--kit", broken), r"broken\.yaml:11:1: .*capabilites"),
            (("--kit", "./absent"), "absent"),
            (("--kit-args-file", "absent"), "absent"),
            (("--env-file", "absent"), "cannot read absent"),
            (("--name", "a_b"), "cannot name a sandbox"),
            (("--cpus", "60000"), "cannot have 60000 CPUs"),
            (("--memory", "8"), "at least 512 MiB"),
            (("--memory", "1p"), "this host has"),
            (("--memory", "lots"), "is not a size"),
            (("--backend", "hypercar"), "hypercar"),
            (("absent",), "workspace absent: No such file"),
            (("..",), "kitbox's own files"),
        ):
            with self.subTest(words=words):
                self.assertRegex(self.kb.fails("create", "shell", *words), message)
                self.assert_nothing_left()


class UnfinishedCreate(CreateCase):
    def start_stuck(self):
        """A create whose install hook is running, and will not end."""
        marker = self.kb.work / "installing"
        kit = self.kb.kit("stuck", INSTALLING % f"touch {marker}; sleep 1000")
        process = self.kb.start("create", "shell", ".", "--name", "box", "--kit", kit, *SMALL)
        harness.wait_for(lambda: marker.exists() or process.poll() is not None, "the hook",
                         harness.COMMAND_TIMEOUT)
        self.assertIsNone(process.poll())
        return process

    def test_a_failed_hook_is_reported_and_leaves_nothing(self):
        kit = self.kb.kit("failing", INSTALLING % "echo out of $((6 * 7)) >&2; exit 3")
        message = self.kb.fails("create", "shell", "--kit", kit, *SMALL)
        self.assertRegex(message, r"(?s)error: .*failing.*out of 42")
        self.assert_nothing_left()

    def test_an_interrupted_create_leaves_nothing(self):
        process = self.start_stuck()
        self.assertEqual(self.kb.names(), [])
        self.assertIn("already exists", self.kb.fails("create", "shell", "--name", "box"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(harness.WAIT_TIMEOUT), 130)
        self.assert_nothing_left()

    def test_the_supervisor_clears_up_after_a_killed_create(self):
        self.start_stuck().kill()
        harness.wait_for(lambda: not self.kb.processes(), self.kb.processes)
        self.assert_nothing_left()

    def test_the_next_command_clears_up_when_the_supervisor_was_killed_too(self):
        process = self.start_stuck()
        process.send_signal(signal.SIGSTOP)
        supervisor, = (pid for pid, line in self.kb.processes().items() if " supervise " in line)
        os.kill(supervisor, signal.SIGKILL)
        process.kill()
        harness.wait_for(lambda: not self.kb.processes(), self.kb.processes)
        self.assertEqual(self.kb.names(), [])
        self.assert_nothing_left()

    def test_of_many_creates_with_one_name_one_wins(self):
        racers = [self.kb.start("create", "shell", "--name", "box", "--json", *SMALL)
                  for _ in range(8)]
        outcomes = sorted(racer.communicate(timeout=harness.COMMAND_TIMEOUT) for racer in racers)
        for _, problem in outcomes[:-1]:
            self.assertIn("sandbox 'box' already exists", problem)
        self.assertEqual([path.name for path in self.kb.home.glob("sandboxes/*")],
                         [json.loads(outcomes[-1][0])["id"]])
        self.assertEqual(harness.Sandbox(self.kb, "box").out("hostname"), "box")


class OwnFiles(harness.Case):
    @harness.microvm_only("each run would unpack one more image into the shared cache")
    def test_a_cache_on_another_file_system_is_copied_once(self):
        memory = Path("/dev/shm")
        if (not os.access(memory, os.W_OK) or shutil.disk_usage(memory).free < 600 << 20
                or memory.stat().st_dev == self.kb.root.stat().st_dev):
            raise unittest.SkipTest("needs 600 MiB in /dev/shm, as a second file system")
        self.kb.home.symlink_to(self.kb.cleanup.enter_context(
            tempfile.TemporaryDirectory(dir=memory)))
        self.addCleanup(self.kb.run, "rm", "--all", "--force")

        first = self.kb.run("create", "shell", "--name", "one", *SMALL)
        self.assertIn("Copying", first.stderr)
        second = self.kb.run("create", "shell", "--name", "two", *SMALL)
        self.assertNotIn("Copying", second.stderr)
        self.assertEqual(self.kb.names(), ["one", "two"])
        images = [path.stat() for path in self.kb.home.glob("sandboxes/*/workload.sqfs")]
        self.assertEqual([image.st_nlink for image in images], [3, 3])
