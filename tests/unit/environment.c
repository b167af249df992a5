/* Environment files: the schema, merging, references, and what needs approval. */
#include "support/fixture.h"

#include <glob.h>
#include <string.h>

#include "core/environment/apply.h"
#include "core/environment/format.h"
#include "core/environment/state.h"
#include "core/source/source.h"

#define HEAD "schemaVersion: \"1\"\nagent: shell\n"

typedef struct {
	Diagnostics *diagnostics;
	KitValues *arguments;
	Env *env; /* NULL if it was refused */
	GError *error;
} Loaded;

static void loaded_clear(Loaded *loaded)
{
	g_clear_pointer(&loaded->env, env_free);
	g_clear_error(&loaded->error);
	kit_values_free(loaded->arguments);
	diagnostics_free(loaded->diagnostics);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static Loaded load(const char *const *paths, const char *const *arguments)
{
	Loaded loaded = { diagnostics_new(), kit_values_load(NULL, arguments, NULL) };

	loaded.env = env_read(paths, loaded.diagnostics, &loaded.error);
	if (loaded.env &&
	    !env_resolve(loaded.env, &(EnvChoices){ loaded.arguments }, &loaded.error))
		g_clear_pointer(&loaded.env, env_free);
	return loaded;
}

static Loaded load_text(void **state, const char *text, const char *const *arguments)
{
	return load(LIST(fixture_write(*state, "app/sbxenv.yaml", text)), arguments);
}

static const Env *accepted(const Loaded *loaded)
{
	assert_string_equal(loaded->error ? loaded->error->message : "", "");
	return loaded->env;
}

static void assert_refused(const Loaded *loaded, const char *message)
{
	assert_contains(loaded->error ? loaded->error->message : "it was accepted", message);
}

static void assert_words(const char *const *words, const char *expected)
{
	g_autofree char *joined = g_strjoinv("|", (char **)words);
	assert_string_equal(joined, expected);
}

static void each_mistake_has_its_place(void **state)
{
	static const char *const cases[][2] = {
		{ HEAD "workspce: .\n", ":3:1: workspce: unknown key \"workspce\"; did you mean" },
		{ "schemaVersion: \"3\"\n", ":1:16: schemaVersion: invalid value \"3\"" },
		{ "agent: shell\n", ":1:1: the line schemaVersion: \"1\" is required" },
		{ "", ":1:1: the line schemaVersion" },
		{ "schemaVersion: \"1\"\n", "\"agent\" is required" },
		{ "- a\n", ":1:1: expected a map, found a list" },
		{ HEAD "sandboxOptions: {rootSize: 1m}\n",
		  ":3:28: sandboxOptions.rootSize: expected a size from" },
		{ HEAD "name: a_b\n", ":3:7: name: \"a_b\" cannot name a sandbox" },
		{ HEAD "workspace: \" \"\n", ":3:12: workspace: invalid value" },
		{ HEAD "workspace: {clone: true}\n", ":3:12: a workspace needs a path" },
		{ HEAD "additionalWorkspaces: [{path: a}]\n", ":3:24: further directories need" },
		{ HEAD "kits: [{args: {a: b}}]\n", ":3:8: kits[0]: \"source\" is required" },
		{ HEAD "env: {A: [1]}\n", ":3:10: env.A: expected a string, found a list" },
		{ HEAD "ports: [{sandbox: 70000}]\n", ":3:19: ports[0].sandbox: expected a whole" },
		{ HEAD "ports: [{sandbox: 1, hostIP: \"::1\", protocol: tcp4}]\n",
		  "of that family" },
		{ HEAD "sandboxOptions: {memory: 8}\n", ":3:26: a sandbox needs at least 512 MiB" },
		{ HEAD "sandboxOptions: {skills: all}\n", ":3:26: sandboxOptions.skills: \"all\"" },
		{ HEAD "secrets: {a: {value: b, command: c}}\n", "exactly one of" },
		{ HEAD "secrets: {a: {command: c, snapshot: true, refresh: 1m}}\n",
		  "cannot be both" },
		{ HEAD "registries: {r.test: {username: {value: a}}}\n", "\"secret\" is required" },
		{ HEAD "bindings: {a: {apiKey: {domains: [\"**\"]}}}\n",
		  "domains[0]: a secret goes" },
		{ HEAD "lifecycle: {postCreate: [{command: a, timeout: 5}]}\n",
		  ":3:48: lifecycle" },
		{ HEAD "mcp: {servers: [{name: a}]}\n", "either a \"url\" or a \"command\"" },
		{ HEAD "args: {a: {}}\n", "needs a \"default\" or \"required: true\"" },
		{ HEAD "args: {a: {required: true}}\n", ":3:8: args.a: a value is required" },
		{ HEAD "args: {port: {default: a}}\nname: ${{ env.args.prot }}\n",
		  ":4:7: name: the argument \"prot\" is not declared; did you mean \"port\"?" },
		{ HEAD "name: ${{ env.HOME }}\n", ":3:7: name: unknown reference" },
		{ HEAD "env: {\"${{ env.fileDir }}\": a}\n", "cannot be used in a key" },
		{ HEAD "args: {a: {default: \"${{ env.fileDir }}\"}}\n", "or under \"args\"" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Loaded) loaded = load_text(state, cases[i][0], NULL);
		assert_refused(&loaded, cases[i][1]);
	}
}

static void references_are_filled_in_once(void **state)
{
	g_auto(Loaded) loaded = load_text(
		state,
		HEAD
		"args: {port: {default: \"80\"}, text: {required: true}, kit: {default: \"\"}}\n"
		"kits:\n  - ${{ env.args.kit }}\n"
		"ports:\n  - sandbox: ${{env.args.port}}\n"
		"env:\n  A: ${{ env.args.text }}\n  B: $${{ env.args.text }} $HOME\n"
		"  C: ${{ github.sha }}\n  D:\n",
		LIST("text=a: [${{ env.fileDir }}\nB: 2"));
	const Env *env = accepted(&loaded);

	assert_int_equal(env->kits.count, 0);
	assert_string_equal(env->ports.items->spec, "80");
	assert_words(env->variables, "A=a: [${{ env.fileDir }}\nB: 2|B=${{ env.args.text }} $HOME|"
				     "C=${{ github.sha }}|D=");
	assert_string_equal(env->name, "shell-app");
}

static void given_values_are_judged(void **state)
{
	static const char *const cases[][2] = {
		{ "stage=prod", "args.stage: the value \"prod\" is not one of: test, live" },
		{ "id=7x", "args.id: the value \"7x\" does not match the pattern [0-9]+" },
		{ "stag=live", "no argument \"stag\"; did you mean \"stage\"?" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(Loaded) loaded =
			load_text(state,
				  HEAD "args:\n  stage: {default: test, enum: [test, live]}\n"
				       "  id: {default: \"1\", pattern: \"[0-9]+\"}\n",
				  LIST(cases[i][0]));
		assert_refused(&loaded, cases[i][1]);
	}
}

static void later_files_merge_over_earlier_ones(void **state)
{
	fixture_write(*state, "app/sbxenv.yaml",
		      HEAD "name: first\nworkspace: .\n"
			   "args: {stage: {required: true, enum: [test, live]}}\n"
			   "env: {A: 1, B: \"${{ env.args.stage }}\"}\n"
			   "kits: [{source: ./kit, args: {x: 1, y: 1}}]\n"
			   "ports: [{sandbox: 80, host: 8080}, {sandbox: 53, protocol: udp}]\n"
			   "secrets: {shop: {command: one, refresh: 1m}}\n"
			   "lifecycle: {initialize: [{command: one}]}\n");
	const char *own = fixture_write(
		*state, "mine/local.yaml",
		"name: second\nworkspace: {clone: true}\nargs: {stage: {default: live}}\n"
		"env: {A: 2}\nkits: [{source: ../app/kit, args: {y: 2}}, ./kit]\n"
		"ports: [{sandbox: 80, host: 9090}, {sandbox: 53}]\nsecrets: {shop: {value: two}}\n"
		"lifecycle: {initialize: [{command: two}]}\n");
	g_auto(Loaded) loaded = load(LIST(fixture_path(*state, "app"), own), NULL);
	const Env *env = accepted(&loaded);

	assert_string_equal(env->name, "second");
	assert_true(env->clone);
	assert_string_equal(env->workspace.path, fixture_path(*state, "app"));
	assert_words(env->variables, "A=2|B=live");
	assert_words(kit_find_arg(&env->declared, "stage")->choices, "test|live");
	assert_int_equal(env->kits.count, 2);
	assert_words(env->kits.items[0].values, "x=1|y=2");
	assert_string_equal(env->kits.items[1].reference, fixture_path(*state, "mine/kit"));
	assert_int_equal(env->ports.count, 3);
	assert_string_equal(env->ports.items[1].spec, "9090:80");
	assert_string_equal(env->secrets.items->text, "two");
	assert_null(env->secrets.items->refresh);
	assert_int_equal(env->commands.count, 2);
	assert_string_equal(env->commands.items[1].directory, fixture_path(*state, "app"));
}

static void a_mistake_counts_though_it_is_overridden(void **state)
{
	g_auto(Loaded) loaded =
		load(LIST(fixture_write(*state, "a.yaml", HEAD "sandboxOptions: {cpus: many}\n"),
			  fixture_write(*state, "b.yaml", "sandboxOptions: {cpus: 1}\n")),
		     NULL);
	assert_refused(&loaded, "a.yaml:3:24: sandboxOptions.cpus: expected a number");
}

static void what_cannot_be_had_is_a_warning(void **state)
{
	g_auto(Loaded) loaded = load_text(
		state,
		HEAD "sandboxOptions: {cpus: 60000, memory: 900t, gpu: true, fuse: false}\n"
		     "mcp: {servers: [{name: docs, command: serve}]}\n",
		NULL);

	assert_int_equal(accepted(&loaded)->cpus, request_default_cpus());
	assert_int_equal(loaded.env->memory, request_default_memory());
	assert_int_equal(loaded.diagnostics->warning_count, 4);
	assert_contains(loaded.diagnostics->list.items[3].message, "no MCP gateway");
}

static void a_file_cannot_lift_the_setting_never_to_pull(void **state)
{
	g_setenv("KITBOX_PULL_POLICY", "never", TRUE);
	g_auto(Loaded) loaded =
		load_text(state, HEAD "sandboxOptions: {pullPolicy: always}\n", NULL);
	g_unsetenv("KITBOX_PULL_POLICY");
	assert_int_equal(accepted(&loaded)->pull, PULL_NEVER);
}

static void no_message_quotes_a_secret(void **state)
{
	static const char *const texts[] = {
		HEAD "secrets: {shop: hunter2}\n",
		HEAD "secrets:\n  shop:\n    valeu: hunter2\n",
		HEAD "secrets:\n  shop:\n    value: hunter2: x\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_auto(Loaded) loaded = load_text(state, texts[i], NULL);
		assert_non_null(loaded.error);
		assert_null(strstr(loaded.error->message, "hunter2"));
		assert_null(strstr(loaded.diagnostics->list.items->source_line, "hunter2"));
	}
}

static void references_cannot_blow_a_file_up(void **state)
{
	g_autofree char *long_text = g_strnfill(60000, 'a');
	g_autofree char *pair = g_strconcat("a=", long_text, NULL);
	g_autoptr(GString) text = g_string_new(HEAD "args: {a: {required: true}}\ncmd:\n");

	for (int i = 0; i < 1000; i++)
		g_string_append(text, "  - ${{ env.args.a }}\n");
	g_auto(Loaded) loaded = load_text(state, text->str, LIST(pair));
	assert_refused(&loaded, "at most 512 KiB");
}

/* Approves the plan of @text, and tells whether that was needed. */
static bool asks(void **state, const char *text)
{
	g_auto(Loaded) loaded = load_text(state, text, NULL);
	g_autoptr(EnvPlan) plan = env_plan_new(accepted(&loaded), false, NULL, &loaded.error);

	accepted(&loaded);
	assert_int_equal(env_confirm(plan, NULL, NULL), !plan->needs_approval);
	assert_true(approvals_save(loaded.env, plan->manifest->commands, plan->access, NULL));
	return plan->needs_approval;
}

static void whatever_opens_needs_approval_once(void **state)
{
	static const char *const texts[] = {
		HEAD "ports: [{sandbox: 80}]\n",
		HEAD "ports: [{sandbox: 80, hostIP: 0.0.0.0}]\n",
		HEAD "secrets: {shop: {command: one}}\n",
		HEAD "secrets: {shop: {command: two}}\n",
		HEAD "registries: {r.test: {secret: {command: two}}}\n",
		HEAD "bindings: {github: {apiKey: {domains: [other.test]}}}\n",
		HEAD "sandboxOptions: {skills: readwrite}\n",
		HEAD "sandboxOptions: {template: other}\n",
		HEAD "kits: [./kit]\n",
		HEAD "lifecycle: {preRemove: [{command: one}]}\n",
		HEAD "lifecycle: {postCreate: [{command: one}]}\n",
		HEAD "lifecycle: {postCreate: [{command: \"one \"}]}\n",
		HEAD "lifecycle: {postCreate: [{command: \"one \", workdir: kit}]}\n",
	};

	fixture_write(*state, "app/kit/kit.yaml", "schemaVersion: \"3\"\nkind: mixin\n");
	assert_false(asks(state, HEAD "env: {A: b}\n"));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		assert_true(asks(state, texts[i]));
		assert_false(asks(state, texts[i]));
	}
}

static void a_changed_script_needs_approval_again(void **state)
{
	const char *text = HEAD "lifecycle:\n  initialize:\n"
				"    - command: sh \"$SBX_ENV_DIR/set up.sh\" >>log; sh b.sh\n";

	fixture_write(*state, "app/set up.sh", "one");
	assert_true(asks(state, text));
	fixture_write(*state, "app/log", "a line");
	assert_false(asks(state, text));
	fixture_write(*state, "app/set up.sh", "two");
	assert_true(asks(state, text));
	fixture_write(*state, "app/b.sh", "new");
	assert_true(asks(state, text));
}

static void a_script_is_found_after_an_interpreter_or_a_cd(void **state)
{
	static const char *const cases[][2] = { { "app/vars", ". ./vars" },
						{ "app/setup", "/bin/bash -e setup" },
						{ "app/sub/make.sh", "cd sub && sh make.sh" } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = g_strdup_printf(
			HEAD "lifecycle: {initialize: [{command: '%s'}]}\n", cases[i][1]);
		fixture_write(*state, cases[i][0], "one");
		assert_true(asks(state, text));
		assert_false(asks(state, text));
		fixture_write(*state, cases[i][0], "two");
		assert_true(asks(state, text));
	}
}

static void a_built_in_mixin_needs_approval_too(void **state)
{
	assert_false(asks(state, HEAD));
	assert_true(asks(state, HEAD "kits: [docker]\n"));
	assert_false(asks(state, HEAD "kits: [docker]\n"));
}

static void a_changed_build_needs_approval_again(void **state)
{
	fixture_write(
		*state, "app/kit/kit.yaml",
		"schemaVersion: \"3\"\nkind: mixin\nbuild: |\n  FROM scratch\n  COPY tool /\n");
	fixture_write(*state, "app/kit/tool", "one");
	assert_true(asks(state, HEAD "kits: [./kit]\n"));
	assert_false(asks(state, HEAD "kits: [./kit]\n"));
	fixture_write(*state, "app/kit/tool", "two");
	assert_true(asks(state, HEAD "kits: [./kit]\n"));
}

static void the_plan_shows_every_byte_and_no_secret(void **state)
{
	g_auto(Loaded) loaded =
		load_text(state,
			  HEAD "secrets: {shop: {value: hunter2}}\n"
			       "lifecycle: {initialize: [{command: \"a\\r\\e[2K\\u202Eb\"}]}\n",
			  NULL);
	g_autoptr(EnvPlan) plan = env_plan_new(accepted(&loaded), false, NULL, NULL);
	g_autoptr(json_t) shown = plan_diff_to_json(plan->diff);
	g_autofree char *text = json_format(shown, 0);

	assert_contains(text, "command: \\\"a\\\\r\\\\u001B[2K\\\\u202Eb\\\"");
	assert_contains(text, "sha256:f52fbd32b2b3b86f");
	assert_null(strstr(text, "hunter2"));
}

static void a_request_reads_back_from_its_file(void **state)
{
	const char *kit = fixture_path(*state, "app/kit");
	fixture_write(*state, "app/kit/kit.yaml",
		      "schemaVersion: \"3\"\nkind: mixin\nargs: {team: {required: true}}\n");
	g_autoptr(GPtrArray) kits = source_load_all(LIST(KIT_SHELL, kit), NULL, NULL, NULL);
	g_autoptr(KitValues) values =
		kit_values_load(NULL, LIST("team=no # $${{ env.fileDir }}"), NULL);
	const SandboxRequest request = { .values = values,
					 .env = LIST("A=1", "B="),
					 .ports = LIST("[::1]:80:81/udp"),
					 .name = "123",
					 .memory = REQUEST_LEAST_MEMORY };
	g_autofree char *text = env_format(&request, kits, NULL);
	g_auto(Loaded) loaded = load_text(state, text, NULL);
	const Env *env = accepted(&loaded);

	assert_string_equal(env->name, "123");
	assert_string_equal(env->kits.items->reference, kit);
	assert_words(env->kits.items->values, "team=no # $${{ env.fileDir }}");
	assert_words(env->variables, "A=1|B=");
	assert_string_equal(env->ports.items->spec, "[::1]:80:81/udp");
	assert_int_equal(env->memory, REQUEST_LEAST_MEMORY);

	assert_null(
		env_format(&(SandboxRequest){ .without = LIST("port@1") }, kits, &loaded.error));
	assert_refused(&loaded, "nothing like --without");
}

static void published_files_load(void **state)
{
	const char *corpus = g_getenv("KITBOX_TEST_CORPUS");
	if (!corpus) {
		print_message("skipped: KITBOX_TEST_CORPUS names no folder of real files\n");
		skip();
	}
	g_autofree char *pattern = g_build_filename(corpus, "sbxenv/*/*sbxenv.yaml", NULL);
	glob_t found;

	assert_int_equal(glob(pattern, GLOB_PERIOD, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_auto(Loaded) loaded = { diagnostics_new(), kit_values_new() };
		loaded.env = env_read(LIST(found.gl_pathv[i]), loaded.diagnostics, &loaded.error);
		LIST_EACH(arg, accepted(&loaded)->declared.args)
			kit_values_set(loaded.arguments, NULL, arg->name,
				       arg->required ? "value" : NULL);
		env_resolve(loaded.env, &(EnvChoices){ loaded.arguments }, &loaded.error);
		assert_non_null(accepted(&loaded)->agent);
	}
	globfree(&found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(each_mistake_has_its_place),
		fixture_test(references_are_filled_in_once),
		fixture_test(given_values_are_judged),
		fixture_test(later_files_merge_over_earlier_ones),
		fixture_test(a_mistake_counts_though_it_is_overridden),
		fixture_test(what_cannot_be_had_is_a_warning),
		fixture_test(a_file_cannot_lift_the_setting_never_to_pull),
		fixture_test(no_message_quotes_a_secret),
		fixture_test(references_cannot_blow_a_file_up),
		fixture_test(whatever_opens_needs_approval_once),
		fixture_test(a_changed_script_needs_approval_again),
		fixture_test(a_script_is_found_after_an_interpreter_or_a_cd),
		fixture_test(a_built_in_mixin_needs_approval_too),
		fixture_test(a_changed_build_needs_approval_again),
		fixture_test(the_plan_shows_every_byte_and_no_secret),
		fixture_test(a_request_reads_back_from_its_file),
		fixture_test(published_files_load),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
