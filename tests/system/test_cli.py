"""The command line itself, and settings. Nothing here boots a guest."""

import json
import os
import re
import signal

import harness


class CommandLine(harness.Case):
    def test_every_command_has_help_that_fits_a_terminal(self):
        pending, seen = [[]], []
        while pending:
            path = pending.pop()
            seen.append(" ".join(path))
            text = self.kb.ok(*path, "--help")
            self.assertTrue(text.startswith(" ".join(["Usage: kitbox", *path])), text)
            self.assertEqual(self.kb.ok("help", *path), text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80, text)
            commands = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
            pending += [[*path, name] for name in re.findall(r"^  (\S+)", commands, re.M)]
        self.assertIn("settings unset", seen)
        self.assertNotIn("supervise", seen)

    def test_no_arguments_without_a_terminal_give_help(self):
        self.assertEqual(self.kb.ok(), self.kb.ok("--help"))

    def test_version(self):
        version = self.kb.json("version")["client"]["version"]
        self.assertRegex(version, r"^\d+\.\d+\.\d+$")
        self.assertEqual(self.kb.ok("version"), f"kitbox {version}\n")
        self.assertEqual(self.kb.ok("--version"), f"kitbox {version}\n")

    def test_mistakes_go_to_stderr_with_a_suggestion(self):
        result = self.kb.run("craete")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn('did you mean "create"?', result.stderr)
        self.assertIn("did you mean --name?", self.kb.fails("create", "shell", "--nmae", "x"))
        self.assertIn("only one of", self.kb.fails("ls", "--json", "-q"))

    def test_errors_carry_no_escape_sequences(self):
        self.assertEqual(self.kb.fails("inspect", "a\x1b[2Jb"),
                         "error: sandbox 'a[2Jb' not found\n")

    def test_a_missing_sandbox_is_named(self):
        for words in (["stop", "no"], ["rm", "no"], ["run", "--name", "no"]):
            self.assertIn("sandbox 'no' not found", self.kb.fails(*words))
        self.assertIn("sandbox 'no' not found", self.kb.fails("exec", "no", "id", code=125))

    def test_an_empty_home(self):
        self.assertEqual(self.kb.json("ls"), [])
        self.assertEqual(self.kb.ok("ls", "-q"), "")
        self.assertEqual(self.kb.json("rm", "--all"), [])
        self.assertIn("--all", self.kb.fails("rm"))

    def test_a_closed_pipe_ends_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        process = self.kb.start("--help", stdout=writer)
        os.close(writer)
        self.assertEqual((process.stderr.read(), process.wait()), ("", 128 + signal.SIGPIPE))

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            process = self.kb.start("version", stdout=full)
        self.assertIn("No space left", process.stderr.read())
        self.assertEqual(process.wait(), 1)


class Settings(harness.Case):
    def row(self, key, **options):
        row = self.kb.json("settings", "get", key, **options)
        self.assertIn(row, self.kb.json("settings", "ls", **options))
        return row["value"], row["source"]

    def test_a_variable_beats_the_stored_value_which_beats_the_default(self):
        key = "network.privateDomains"
        self.assertEqual(self.row(key), ([], "default"))
        self.kb.set(key, ["**.corp.test"])
        self.assertEqual(self.row(key), (["**.corp.test"], "override"))
        self.assertEqual(self.kb.ok("settings", "get", key), '["**.corp.test"]\n')
        self.assertEqual(self.row(key, env={"KITBOX_NETWORK_PRIVATE_DOMAINS": '["a.test"]'}),
                         (["a.test"], "envvar"))
        self.kb.ok("settings", "unset", key)
        self.assertEqual(self.row(key), ([], "default"))

    def test_bad_values_are_refused_and_not_stored(self):
        self.kb.write("empty.pem", "no certificate")
        for key, value, message in (
            ("backend", "hypercar", "hypercar"),
            ("network.hosts", "{", "invalid JSON at line 1"),
            ("network.hosts", "[]", "expected a JSON object"),
            ("network.hosts", '{"a.test": "127.0.0.1:1"}', '"a.test" is not NAME:PORT'),
            ("network.hosts", '{"a.test:80": "127.0.0.1"}', "must lead to ADDRESS:PORT"),
            ("network.privateDomains", "[1]", "array of strings"),
            ("network.privateDomains", '["**"]', "is not a domain"),
            ("tls.extraCAFile", "missing.pem", "No such file"),
            ("tls.extraCAFile", "empty.pem", "holds no PEM certificate"),
            ("network.host", "{}", 'did you mean "network.hosts"?'),
        ):
            with self.subTest(key=key, value=value):
                self.assertIn(message, self.kb.fails("settings", "set", key, value))
        self.assertNotIn("override", {row["source"] for row in self.kb.json("settings", "ls")})
        self.assertIn("KITBOX_NETWORK_HOSTS: ",
                      self.kb.fails("settings", "ls", env={"KITBOX_NETWORK_HOSTS": "7"}))

    def test_a_relative_path_is_stored_whole(self):
        path = self.kb.write("ca.pem", self.kb.authority.certificate.read_bytes())
        self.kb.set("tls.extraCAFile", "ca.pem")
        self.assertEqual(self.kb.ok("settings", "get", "tls.extraCAFile", cwd="/"), f"{path}\n")

    def test_writers_keep_each_other_and_unknown_keys(self):
        self.kb.home.mkdir()
        file = self.kb.home / "settings.json"
        file.write_text('{"from.later": 1}')
        values = {"backend": "microvm", "network.hosts": "{}", "network.privateDomains": "[]"}
        writers = [self.kb.start("settings", "set", *pair) for pair in values.items()]
        self.assertEqual([writer.wait() for writer in writers], [0, 0, 0])
        self.assertEqual(set(json.loads(file.read_text())), {"from.later", *values})

    def test_a_broken_file_is_named_and_left_alone(self):
        self.kb.home.mkdir()
        file = self.kb.home / "settings.json"
        file.write_text('{"backend": "microvm",\n}')
        self.assertIn("settings.json: invalid JSON at line 2",
                      self.kb.fails("settings", "set", "backend", "microvm"))
        self.assertEqual(file.read_text(), '{"backend": "microvm",\n}')
