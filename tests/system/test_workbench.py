"""The workbench, driven through tmux as a user would drive it."""

import os
import re
import shlex
import signal

import harness

KIT = """
    schemaVersion: "3"
    kind: mixin
    description: Lets the agent call the shop's API
    version: "1.0.0"
    args:
      team:
        required: true
        pattern: "^[a-z]+-[0-9]+$"
        description: The team that pays
      stage:
        default: staging
        enum: [staging, production]
        env: SHOP_STAGE
    capabilities:
      - type: com.docker.sandbox/network-policy@1
        config:
          runtime:
            allow:
              - api.${{ kit.args.stage }}.shop.test:443
    """


def focus(terminal, label):
    """Tabs through the form to the field with this label."""
    def focused(screen):
        return re.search(r"│ ▸ (.{30})", screen).group(1)
    while not (before := focused(terminal.wait_for("│ ▸ "))).startswith(label):
        terminal.press("Tab")
        terminal.wait_until(lambda screen: "│ ▸ " in screen and focused(screen) != before, "Tab")


def open_form(terminal, kit):
    """Opens the create form and adds a mixin by typing its reference."""
    terminal.wait_for("c create")
    terminal.press("c")
    terminal.wait_for("New sandbox", "Access")
    terminal.wait_gone("Looking for kits")
    terminal.press("Tab")
    terminal.type(kit)
    terminal.press("Enter")


class Frame(harness.Case):
    def modes(self, terminal):
        flags = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}"
        return terminal.tmux("display", "-p", flags).strip()

    def test_without_a_terminal_it_prints_help(self):
        self.assertIn("create", self.kb.ok())

    def test_an_unknown_terminal_type_is_named(self):
        terminal = self.kb.terminal("TERM=no-such-terminal", harness.BINARY, program="env")
        self.assertEqual(terminal.wait_exit(), 1)
        terminal.wait_for('type "no-such-terminal"')

    def test_quitting_ends_with_success(self):
        terminal = self.kb.terminal()
        terminal.wait_for("No sandboxes yet")
        terminal.press("q")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_the_terminal_is_restored_after_a_signal(self):
        for number in (signal.SIGTERM, signal.SIGABRT, signal.SIGSEGV):
            with self.subTest(number.name):
                # A shell that is not interactive mends nothing by itself.
                script = 'ulimit -c 0; was=$(stty -g); "$0"; echo "code $?"; ' \
                         'test "$was" = "$(stty -g)" && echo same modes; read -r _'
                terminal = self.kb.terminal("-c", script, harness.BINARY, program="sh")
                terminal.wait_for("No sandboxes yet")
                self.assertEqual(self.modes(terminal), "1 0 1 1")
                os.kill(self.pid(), number)
                terminal.wait_for(f"code {128 + number}", "same modes")
                self.assertEqual(self.modes(terminal), "0 1 0 0")

    def pid(self):
        pid, = (pid for pid, line in self.kb.processes().items() if line == str(harness.BINARY))
        return pid

    def test_it_suspends_and_comes_back(self):
        terminal = self.kb.terminal("--norc", program="bash")
        terminal.type(f"{shlex.quote(str(harness.BINARY))}\r")
        terminal.wait_for("No sandboxes yet")
        terminal.press("C-z")
        terminal.wait_for("Stopped")
        self.assertEqual(self.modes(terminal), "0 1 0 0")
        terminal.type("fg\r")
        terminal.wait_for("No sandboxes yet")
        terminal.press("3")
        terminal.wait_for("No requests yet")
        self.assertEqual(self.modes(terminal), "1 0 1 1")

    def test_it_ends_when_its_terminal_goes(self):
        terminal = self.kb.terminal()
        terminal.wait_for("No sandboxes yet")
        pid = self.pid()
        terminal.close()
        harness.wait_for(lambda: pid not in self.kb.processes(), "the workbench to end")

    def test_a_small_window_says_so_until_it_grows(self):
        terminal = self.kb.terminal(columns=60, rows=20)
        terminal.wait_for("The window is 60x20.", "needs 80x24")
        terminal.resize(120, 30)
        self.assertEqual(len(terminal.wait_for("No sandboxes yet").splitlines()[1]), 120)

    def test_a_click_switches_views(self):
        terminal = self.kb.terminal("TERM=xterm-256color", harness.BINARY, program="env")
        column = terminal.wait_for("Network").index("Network") + 1
        terminal.type(f"\033[<0;{column};1M\033[<0;{column};1m")
        terminal.wait_for("No requests yet")

    def test_outside_utf8_everything_is_ascii(self):
        terminal = self.kb.terminal(env={"LC_ALL": "C"})
        terminal.wait_for("+ Sandboxes --")
        terminal.press("c")
        self.assertTrue(terminal.wait_for("| > Workload").isascii())

    def test_no_color_sends_no_colour(self):
        colour = r"\x1b\[[0-9;]*\b[349][0-8]\b"
        for env, expected in (({}, True), ({"NO_COLOR": "1"}, False)):
            terminal = self.kb.terminal(env=env)
            terminal.wait_for("No sandboxes yet")
            self.assertEqual(bool(re.search(colour, terminal.screen(colours=True))), expected)

    def test_each_theme_can_be_chosen_and_is_remembered(self):
        terminal = self.kb.terminal()
        terminal.wait_for("No sandboxes yet")
        seen = {terminal.screen(colours=True)}
        for name in ("light", "high-contrast", "monochrome"):
            terminal.type(f"T{name}")
            terminal.wait_for(f"> {name}")
            terminal.press("Enter")
            self.assertNotIn("✗", terminal.wait_gone("Theme"))
            seen.add(terminal.screen(colours=True))
        self.assertEqual(len(seen), 4)
        self.assertIn("monochrome", self.kb.ok("settings", "get", "workbench.theme"))

    def test_a_theme_and_keys_of_the_users_own_are_used(self):
        self.kb.write(self.kb.home / "themes" / "mine.theme", "[256]\nheading = 201\n")
        self.kb.write(self.kb.home / "keys.conf", "[sandboxes]\ncreate = n\n")
        terminal = self.kb.terminal()
        terminal.wait_for("n create")
        terminal.type("Tmine\r")
        harness.wait_for(lambda: "38;5;201" in terminal.screen(colours=True), "the theme")
        terminal.type("n")
        terminal.wait_for("New sandbox")

    def test_a_missing_theme_is_reported_and_does_not_stop_it(self):
        terminal = self.kb.terminal(env={"KITBOX_THEME": "sepia"}, columns=160)
        terminal.wait_for("No sandboxes yet", "sepia")


class Form(harness.Case):
    def form(self, descriptor=KIT):
        terminal = self.kb.terminal(columns=160, rows=48)
        open_form(terminal, self.kb.kit("shop", descriptor))
        return terminal

    def test_the_empty_workbench_offers_the_example(self):
        terminal = self.kb.terminal(columns=200, rows=48)
        terminal.wait_for("Try the example kit")
        terminal.press("Enter")
        self.assertNotIn("Problems", terminal.wait_for("examples/", "(default)", "✓ allows"))

    def test_kits_under_the_current_directory_are_offered(self):
        self.kb.kit("shop", KIT)
        terminal = self.kb.terminal(columns=160, rows=48)
        terminal.wait_for("c create")
        terminal.type("c\t\r")
        terminal.wait_for("▸ ./shop", "Lets the agent")

    def test_a_pattern_is_checked_on_each_key(self):
        terminal = self.form()
        terminal.wait_for("team *")
        terminal.press("C-s")
        terminal.wait_for("▸ team *", "team: a value is required", "The team that pays")
        terminal.type("pay")
        terminal.wait_for("not complete yet")
        terminal.type("_1")
        terminal.wait_for('cannot match from "_", character 4')
        terminal.press("BSpace", "BSpace")
        terminal.type("\033[200~-12\r\033[201~")
        screen = terminal.wait_for("▸ team *", "--kit-arg team=pay-12")
        self.assertNotIn("✗", screen)
        self.assertEqual(self.kb.names(), [])

    def test_a_paste_whose_end_comes_in_pieces_still_ends(self):
        terminal = self.form()
        terminal.wait_for("team *")
        focus(terminal, "team")
        for piece in ("\033[200~pay", *"\033[201~", "-3"):
            terminal.type(piece)
            terminal.tmux("run-shell", "sleep 0.05")
        terminal.wait_for("--kit-arg team=pay-3")

    def test_a_choice_shows_its_diff_and_the_access_that_changes(self):
        terminal = self.form()
        terminal.wait_for("staging (default)", "✓ allows api.staging.shop.test:443")
        focus(terminal, "stage")
        terminal.type("pro\r")
        screen = terminal.wait_for("▲ opens  api.production.shop.test:443",
                                   "▼ closes api.staging.shop.test:443",
                                   "--kit ./shop --kit-arg stage=production")
        self.assertRegex(screen, r"│ - +- \S*api.staging.shop.test:443")
        self.assertRegex(screen, r"│ \+ +- \S*api.production.shop.test:443\S*  ◀\sstage")

    def test_a_broken_kit_shows_its_diagnostics_until_it_is_mended(self):
        terminal = self.form(KIT.replace("kit.args.stage", "kit.args.stgae"))
        terminal.wait_for("Problems", "shop.yaml:19:", "stgae", "this kit cannot be used")
        self.kb.kit("shop", KIT)
        terminal.press("C-r")
        terminal.wait_for("team *", "Effective descriptor")

    def test_a_refused_request_keeps_the_form(self):
        terminal = self.form(KIT + "  - type: com.example/teleport@1\n")
        terminal.wait_for("team *")
        focus(terminal, "Memory")
        terminal.type("1k")
        terminal.wait_for("✗ a sandbox needs at least")
        terminal.type("\bg\ta-1")
        terminal.press("C-s")
        terminal.wait_for("Not created", "teleport", "a-1")
        self.assertEqual(self.kb.names(), [])

    def test_leaving_a_filled_form_asks_first(self):
        terminal = self.form()
        terminal.wait_for("team *")
        terminal.press("Escape")
        terminal.wait_for("Discard what you have filled in?")
        terminal.press("Enter")
        self.assertIn("team *", terminal.wait_gone("Discard"))
        terminal.press("Escape")
        terminal.wait_for("Discard")
        terminal.press("y")
        terminal.wait_for("No sandboxes yet")


class WholeJob(harness.Case):
    def curl_from_a_shell(self, terminal, host, expected):
        terminal.press("1", "x")
        terminal.wait_for("You are in sandbox shop-prod")
        terminal.type(f"clear; curl -s https://{host}/; echo; echo $SHOP_STAGE-$(id -un)\r")
        terminal.wait_for(expected, "production-agent")
        terminal.type("clear; exit\r")
        terminal.wait_for("┌ Sandboxes", "x shell")

    def test_from_the_form_to_a_blocked_request_to_allowing_it(self):
        origin = self.kb.origin("api.production.shop.test", "cdn.shop.test")
        terminal = self.kb.terminal()
        open_form(terminal, self.kb.kit("shop", KIT))
        terminal.wait_for("team *")
        for label, text in (("Name", "shop-prod"), ("CPUs", "1"), ("Memory", "512m"),
                            ("team", "pay-1"), ("stage", "pro\r")):
            focus(terminal, label)
            terminal.type(text)
        terminal.wait_for("▲ opens")
        terminal.press("C-s")
        harness.wait_for(lambda: "Creat" in (screen := terminal.screen()) and "x shell" in screen,
                         terminal.screen, timeout=harness.COMMAND_TIMEOUT)
        terminal.wait_for("▸ shop-prod", "● running", "shop.stage=production")

        self.curl_from_a_shell(terminal, "api.production.shop.test", "hello from api.production")
        self.curl_from_a_shell(terminal, "cdn.shop.test",
                               "Blocked by network policy: domain cdn.shop.test")
        self.assertEqual(origin.seen("cdn.shop.test"), [])
        terminal.wait_for("Network ●1")

        terminal.press("3")
        terminal.wait_for("✓ allowed", "✗ blocked", "1 allowed", "1 blocked",
                          "kitbox policy allow")
        terminal.press("a")
        terminal.wait_for("Allowed cdn.shop.test:443 for shop-prod.")
        self.curl_from_a_shell(terminal, "cdn.shop.test", "hello from cdn.shop.test")

    def test_esc_cancels_a_create_and_leaves_nothing(self):
        terminal = self.kb.terminal(columns=160, rows=48)
        open_form(terminal, self.kb.kit("slow", """
            schemaVersion: "3"
            kind: mixin
            capabilities:
              - type: com.docker.sandbox/lifecycle@1
                config:
                  install:
                    - command: printf 'half-%s\\n' way; sleep 600
            """))
        terminal.wait_for("sleep 600")
        focus(terminal, "Memory")
        terminal.type("512m")
        terminal.press("C-s")
        terminal.wait_for("half-way", "Esc cancel")
        terminal.press("Escape")
        terminal.wait_for("Cancelled.", "512m", "^S create")
        self.assertEqual(self.kb.names(), [])
        harness.wait_for(lambda: not any("qemu" in line for line in self.kb.processes().values()),
                         "the machine to end")


class Running(harness.SharedCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.origin = cls.kb.origin("denied.test", "global.test", tls=False)
        cls.box = cls.kb.create("box")

    def workbench(self, *keys):
        terminal = self.kb.terminal(columns=160, rows=48)
        self.addCleanup(terminal.close)
        terminal.wait_for("▸ box")
        if keys:
            terminal.press(*keys)
        return terminal

    def network(self, query):
        terminal = self.workbench("3", "/")
        terminal.type(f"{query}\r")
        terminal.wait_for("No re", "clear filter")
        return terminal

    def curl(self, *hosts):
        return self.box.out("curl -s " + " ".join(f"http://{host}/" for host in hosts))

    def test_repeats_fold_and_enter_says_why(self):
        terminal = self.network("host:again")
        self.curl("again.test", "elsewhere.test", "again.test", "again.test")
        self.assertNotIn("elsewhere", terminal.wait_for("again.test:80", "×3"))
        terminal.press("Enter")
        terminal.wait_for("box was blocked from again.test:80", "No matching allow rule",
                          "3 times since", "Esc close")

    def test_scrolling_holds_the_log_still(self):
        terminal = self.network("hold")
        self.curl("a.hold.test", "b.hold.test")
        terminal.wait_for("b.hold.test", "following")
        terminal.press("Up")
        terminal.wait_for("held")
        self.curl("c.hold.test")
        self.assertRegex(terminal.wait_for("c.hold.test", "held, 1 newer"), "▸.* a.hold.test")
        terminal.press("G")
        self.assertRegex(terminal.wait_for("following"), "▸.* c.hold.test")

    def test_a_host_can_be_allowed_everywhere(self):
        terminal = self.network("global.test")
        self.curl("global.test")
        terminal.wait_for("✗ blocked")
        terminal.press("A")
        terminal.wait_for("Allowed global.test:80 for every sandbox.")
        self.assertEqual(self.curl("global.test"), "hello from global.test")
        terminal.wait_for("global rule")

    def test_an_allowed_host_can_be_denied_and_allowed_again(self):
        self.kb.ok("policy", "allow", "network", "denied.test")
        terminal = self.network("denied.test")
        self.assertEqual(self.curl("denied.test"), "hello from denied.test")
        terminal.wait_for("✓ allowed")
        terminal.press("d")
        terminal.wait_for("Denied denied.test:80 for box.")
        self.assertIn("Blocked", self.curl("denied.test"))
        terminal.wait_for("✗ blocked")
        terminal.press("a")
        terminal.wait_for("Remove your deny rule for denied.test:80")
        terminal.press("y")
        terminal.wait_for("Allowed denied.test:80 for box.")
        self.assertEqual(self.curl("denied.test"), "hello from denied.test")

    def test_opening_the_hosts_loopback_asks_first(self):
        terminal = self.network("localhost")
        destination = f"host.docker.internal:{self.origin.port}"
        self.assertIn("Blocked", self.curl(destination))
        terminal.wait_for("✗ blocked")
        terminal.press("a")
        terminal.wait_for("its private network", "▸ No")
        terminal.press("Enter")
        terminal.wait_gone("its private network")
        self.assertIn("Blocked", self.curl(destination))
        terminal.press("a", "y")
        terminal.wait_for(f"Allowed localhost:{self.origin.port} for box.")
        self.assertIn("hello from", self.curl(destination))

    def test_stop_and_attach_starts_it_again(self):
        self.box.out("true")
        terminal = self.workbench("s")
        terminal.wait_for("○ stopped", "Stopped box.")
        terminal.press("Enter")
        terminal.wait_for("You are in sandbox box")
        terminal.type("exit 3\r")
        terminal.wait_for("● running", "ended with exit code 3")

    def test_the_list_is_live_and_removal_asks_first(self):
        terminal = self.workbench()
        self.kb.create("another")
        terminal.wait_for("  another", "▸ box")
        terminal.type("/anot\r")
        self.assertNotIn(" box ", terminal.wait_for("▸ another", "r remove"))
        terminal.press("r")
        terminal.wait_for("Remove the sandbox another?", "▸ No")
        terminal.press("Enter")
        terminal.wait_gone("Remove the sandbox")
        self.assertEqual(self.kb.names(), ["another", "box"])
        terminal.press("r", "y")
        terminal.wait_for("Removed another.", "Nothing matches.")
        self.assertEqual(self.kb.names(), ["box"])
