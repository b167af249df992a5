/* Version 3: relations, merging, authoring forms, sets, and seeded properties. */
#include "support/kits.h"

#include "core/kit/effective.h"
#include "core/kit/expand.h"
#include "core/kit/relation.h"

#define HEAD "schemaVersion: '3'\nkind: mixin\n"
#define ENTRY(type, config) "- {type: com.docker.sandbox/" type ", config: " config "}\n"
#define WITH(type, config) HEAD "capabilities:\n" ENTRY(type, config)

enum {
	SEED = 3,
	ROUNDS = 300
};

static void v3_14_to_19_names_and_versions(void **state)
{
	assert_true(version_compare("3.1", "3.1.0") < 0 && version_compare("3.01", "3.1") == 0);
	assert_true(version_compare("1.9", "1.10") < 0 && version_compare("1.10-a", "1.9") < 0);
	kits_refused(STRINGS(HEAD "provides: [one/label]"), "a name is written");
	kits_refused(STRINGS(HEAD "provides: [deb/curl]"), "not from authors");
	kits_refused(STRINGS(HEAD "requires: ['a >= 1,']"), "a requirement is written");
	kits_refused(STRINGS(HEAD "requires: ['a > 4, < 4.-']"), "no version can meet");
	kits_refused(STRINGS(HEAD "requires: ['a < 0']"), "no version can meet");
}

#define HOOK(order, word)                                                                          \
	"- {type: com.docker.sandbox/lifecycle@1, " order "config: {startup: [command: [" word     \
	"]]}}\n"

static void cap_2_order_moves_hooks_across_kits(void **state)
{
	g_autoptr(Plan) plan = kits_plan(
		STRINGS(HEAD "capabilities:\n" HOOK("order: 1001, ", "d") HOOK("", "b"),
			HEAD "capabilities:\n" HOOK("order: 1000, ", "c") HOOK("order: -1, ", "a")),
		NULL);

	assert_int_equal(plan->startup.count, 4);
	for (size_t i = 0; i < plan->startup.count; i++)
		assert_int_equal(*plan->startup.items[i].argv[0], "abcd"[i]);
	kits_refused(STRINGS(HEAD "provides: [x]\ncapabilities:\n" HOOK("", "a"),
			     HEAD "requires: [x]\ncapabilities:\n" HOOK("order: 1, ", "b")),
		     "in a kit that it depends on");
	kits_refused(STRINGS(HEAD "capabilities:\n" HOOK("order: '1', ", "a")), "whole number");
	kits_refused(STRINGS(HEAD "capabilities:\n" HOOK("order: 2147483648, ", "a")), "32 bits");
}

static void v3_24_and_25_providers_come_first(void **state)
{
	const char *node = HEAD "version: '22.1'\nprovides: [com.docker.kit/node]";
	g_autoptr(Plan) plan = kits_plan(
		STRINGS(HEAD "requires: ['node >= 20, < 23']", HEAD "integrates: [absent]", node),
		NULL);

	assert_strings(plan->order, "b c a shell");
	kits_refused(STRINGS(node, node), "also provides");
	kits_refused(STRINGS(HEAD "integrates: [node=20]", node), "provides version 22.1");
	kits_refused(STRINGS(HEAD "conflicts: [node]", node), "conflicts with");
	kits_refused(
		STRINGS(HEAD "provides: [x]\nrequires: [y]", HEAD "provides: [y]\nrequires: [x]"),
		"cycle");
}

static void v3_12_and_59_a_comment_form_builds_with_its_arguments(void **state)
{
	g_autoptr(Plan) plan = kits_plan(
		STRINGS("# syntax=docker/sandbox-kit:3\r\n# kit:\r\n#   schemaVersion: '3'\r\n#\r\n"
			"#   kind: workload\r\n#   args: {v: {default: '4', buildArg: V}}\r\nFROM "
			"base\r\n"),
		NULL);

	assert_true(plan->layers.items->base);
	assert_contains(plan->layers.items->recipe, "FROM base");
	assert_strings(plan->layers.items->build_args, "V=4");
	kits_refused(STRINGS("# kit:\n#   schemaVersion: '3'\n#   kind: mixin\n#   oops: 1\n"),
		     "a.yaml:4:5");
	kits_refused(STRINGS("# kit:\n#   schemaVersion: '3'\n#   kind: mixin\nRUN \xff"),
		     "not UTF-8");
}

static void v3_86_a_published_kit_loads_from_json(void **state)
{
	KitSource source = { "r.test/a:v2.5",
			     NULL,
			     "a",
			     "a",
			     "{\"schemaVersion\":\"3\",\"kind\":\"workload\",\"version\":\"1\","
			     "\"provides\":[\"a\",\"deb/git@2\"]}",
			     .published = true };
	g_autoptr(Kit) kit = kit_decode(&source, NULL, NULL);

	assert_string_equal(kit->relations.items[0].version, "2.5");
	source.text = "{\"schemaVersion\":\"3\",\"kind\":\"set\"}";
	assert_null(kit_decode(&source, NULL, NULL));
}

static void cap_4_to_52_configs_are_checked(void **state)
{
	kits_refused(STRINGS(WITH("network-policy@2",
				  "{runtime: {allow: [{hosts: ['*.a.test'], methods: [GET]}]}}")),
		     "without \"*\"");
	kits_refused(STRINGS(WITH("network-policy@2",
				  "{runtime: {deny: [{hosts: [a.test], paths: [/]}]}}")),
		     "needs \"methods\"");
	kits_refused(STRINGS(WITH("network-policy@1", "{}") ENTRY("network-policy@2", "{}")),
		     "already declared");
	kits_refused(STRINGS(WITH("credential@1", "{service: s, phase: runtime}")),
		     "needs \"apiKey\"");
	kits_refused(STRINGS(WITH("credential@1", "{service: s, phase: runtime, apiKey: {inject: "
						  "[{domain: a.test, scheme: bearer}]}}")),
		     "no kit allows");
	kits_refused(STRINGS(WITH("privileged@1", "{}")), "has no config");
	kits_refused(STRINGS(WITH("port@1", "{container: 70000}")), "from 1 to 65535");
	kits_refused(STRINGS(WITH("agent-context@1", "{filename: A.md}")),
		     "only with a \"directory\"");
	kits_refused(STRINGS(WITH("agent-sessions@1", "{prompt: [-p]}")), "{{.Prompt}}");
	kits_refused(STRINGS(WITH("ssh-agent@1", "{phase: runtime, sign: [git]}")),
		     "unrestricted: false");
	kits_refused(STRINGS(WITH("host-mount@1", "{path: /a/../b}")), "this path cannot");
}

static void v3_53_entries_merge_by_their_types_rules(void **state)
{
#define SSH(list) ENTRY("ssh-agent@1", "{phase: runtime, unrestricted: false, sign: " list "}")
	const char *volume = WITH("volume@1", "{path: /d/, size: 2g}") SSH("[git]")
		ENTRY("port@1", "{container: 80}");
	g_autoptr(Plan) plan = kits_plan(
		STRINGS(volume, WITH("volume@1", "{path: /d, size: 2048m}") SSH("[file, git]")
					ENTRY("port@1", "{container: 80}")),
		NULL);

	assert_int_equal(plan->volumes.count, 1);
	assert_int_equal(plan->ports.count, 1);
	assert_strings(plan->ssh_agents.items->sign, "git file");
	kits_refused(STRINGS(volume, WITH("volume@1", "{path: /d}")),
		     "conflicts with what a.yaml:4");
	kits_refused(STRINGS(volume, WITH("host-mount@1", "{path: /d}")), "conflicts");
}

static void cap_34_a_sandbox_has_one_version_of_context(void **state)
{
	const char *both =
		HEAD "capabilities:\n"
		     "- {type: com.docker.sandbox/agent-context@1, optional: true, config: &c "
		     "{content: x}}\n"
		     "- {type: com.docker.sandbox/agent-context@2, optional: true, config: *c}\n";
	g_autoptr(Plan) indexed = kits_plan(STRINGS(both), NULL);
	g_autoptr(Plan) inlined =
		kits_plan(STRINGS(both, WITH("agent-context@2", "{content: y}")), NULL);

	assert_true(indexed->instructions.count == 1 && !indexed->instructions.items->inlined);
	assert_true(inlined->instructions.count == 2 && inlined->instructions.items->inlined);
	kits_refused(STRINGS(WITH("agent-context@1", "{content: x}"),
			     WITH("agent-context@2", "{content: y}")),
		     "this sandbox uses");
}

static void v3_43_kit_env_reads_the_final_environment(void **state)
{
	const char *path = fixture_write(
		*state, "a.yaml",
		WITH("lifecycle@1",
		     "{interactive: ['${{kit.env.A}}', '${{kit.env.B}}', '${{kit.env.C}}', "
		     "'${{kit.env.WORKSPACE_DIR}}']}") "args: {b: {default: '2', env: B}, c: "
						       "{default: arg, env: C}}");
	const PlanContext context = { "/w", .image_env = STRINGS("A=1", "B=image"),
				      .overrides = STRINGS("C=3") };
	g_autoptr(Plan) plan = kits_plan_file(path, NULL, &context);

	assert_strings(plan->interactive, "1 2 3 /w");
}

static void v3_77_and_78_a_set_pins_and_re_exports(void **state)
{
#define SET(arg, values)                                                                           \
	"schemaVersion: '3'\nkind: set\nargs: {zone: " arg                                         \
	"}\nkits: [{ref: ./m.yaml, args: " values "}]"
	fixture_write(*state, "m.yaml",
		      WITH("lifecycle@1", "{interactive: ['${{kit.args.team}}', "
					  "'${{kit.args.region}}']}") "args: {team: {required: "
								      "true}, region: {default: "
								      "eu, enum: [eu, us]}}");

	const char *path = fixture_write(*state, "s.yaml",
					 SET("{default: eu, enum: [eu, us]}",
					     "{team: pay, region: '${{ kit.args.zone }}'}"));
	g_autoptr(Plan) plan = kits_plan_file(path, STRINGS("zone=us"), NULL);
	g_autoptr(GError) error = NULL;

	assert_strings(plan->interactive, "pay us");
	assert_strings(plan->order, "m s");
	fixture_write(*state, "s.yaml", SET("{default: eu}", "{region: '${{ kit.args.zone }}'}"));
	assert_null(kits_load(path, false, NULL, &error));
	assert_contains(error->message, "the pattern or the choices");
	assert_contains(error->message, "requires \"team\"");
}

static void assert_same_shape(const YamlNode *a, const YamlNode *b)
{
	assert_int_equal(a->children.count, b->children.count);
	assert_int_equal(MAX(a->kind, YAML_STRING), MAX(b->kind, YAML_STRING));
	for (size_t i = 0; i < a->children.count; i++)
		assert_same_shape(a->children.items[i], b->children.items[i]);
}

static void v3_38_and_v2_38_no_value_changes_a_documents_shape(void **state)
{
	static const char *const pieces[] = { "\n", ": ", "- ", "[",	"]",  "{", "}",	  ",",
					      "#",  "'",  "\"", "&a ",	"*a", "|", "---", "<<",
					      " ",  "x",  "7",	"null", "\\", "é" };
	static const char *const texts[] = {
		WITH("other@1",
		     "{a: ['${{kit.args.x}}', {b: 'c ${{kit.args.x}}'}]}") "description: "
									   "${{kit.args.x}}\nargs: "
									   "{x: {}}",
		"schemaVersion: '2'\nkind: mixin\nname: a\nargs: {x: {default: a}}\nsetup:\n  "
		"files:\n  - path: /a\n    content: ${{kit.args.x}}\n",
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(Kit) kit = kit_decode(
			&(KitSource){ "a", NULL, "a", "a", texts[round % 2] }, NULL, NULL);
		g_autoptr(Diagnostics) diagnostics = diagnostics_new();
		g_autoptr(GString) value = g_string_new(NULL);
		for (int left = g_rand_int_range(random, 0, 8); left > 0; left--)
			g_string_append(value,
					pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);

		Expander expander = { &(Decoder){ kit, kit->arena, diagnostics },
				      STRINGS(value->str), true };
		const YamlNode *expanded = expand_tree(&expander, &(Place){ kit->root });
		assert_ptr_not_equal(expanded, kit->root);
		assert_same_shape(kit->root, expanded);
	}
}

static char *describe(const GPtrArray *kits)
{
	g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CHECK, NULL);
	return plan_effective_yaml(plan);
}

static void v3_25_the_command_lines_order_never_matters(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GPtrArray) kits = kit_array_new(), shuffled = kit_array_new();
		for (int i = 0; i < 8; i++) {
			g_autofree char *name = g_strdup_printf("%u-%d", g_rand_int(random), i);
			g_autofree char *text = g_strdup_printf(
				WITH("lifecycle@1",
				     "{install: [command: run %d]}") "provides: [k%d]\nintegrates: "
								     "[k%d]",
				i, i, g_rand_int_range(random, 0, i + 1));
			Kit *kit = kit_decode(&(KitSource){ name, NULL, name, name, text }, NULL,
					      NULL);
			g_ptr_array_add(kits, kit);
			g_ptr_array_insert(shuffled, g_rand_int_range(random, 0, i + 1),
					   kit_ref(kit));
		}

		g_autofree char *first = describe(kits), *second = describe(shuffled);
		assert_contains(first, "run 7");
		assert_string_equal(first, second);
	}
}

static void v3_88_an_undeclared_reference_has_its_path(void **state)
{
	kits_refused(STRINGS(WITH("lifecycle@1",
				  "{install: [command: a, command: 'b ${{kit.args.x}}']}")),
		     "capabilities[0].config.install[1].command: kit arg \"x\"");
	kits_refused(STRINGS(HEAD "# ${{kit.args.x}}"), ":3:3: kit arg \"x\"");
}

static void v3_59_build_arguments_fill_display_text(void **state)
{
	const char *text =
		HEAD "displayName: Tool ${{ kit.args.v }}\nargs: {v: {default: '2', buildArg: V}}";
	g_autoptr(Kit) kit = kit_decode(&(KitSource){ "k", NULL, "k", "k.yaml", text }, NULL, NULL);

	assert_string_equal(kit->display_name, "Tool 2");
}

static void a_build_value_adds_no_line_to_the_effective_recipe(void **state)
{
	g_autoptr(Plan) plan = kits_plan(
		STRINGS(HEAD
			"build: FROM scratch\nargs: {v: {default: \"1\\nRUN x\", buildArg: V}}"),
		NULL);
	g_autofree char *text = plan_effective_yaml(plan);

	assert_contains(text, "# --build-arg \"V=1\\nRUN x\"\n");
}

static void cap_18_placeholders_are_checked(void **state)
{
#define STRUCTURE(text)                                                                            \
	WITH("credential@1", "{service: s, phase: runtime, oauth: {credentialFile: {path: /f, "    \
			     "structure: {a: '" text "'}}}}")
	kits_refused(STRINGS(STRUCTURE("x {{ .AccesToken }}")), "did you mean {{.AccessToken}}");
	g_autoptr(Plan) plan = kits_plan(STRINGS(STRUCTURE("{{.Scopes}} {{.IDToken}}")), NULL);
	assert_int_equal(plan->credentials.count, 1);
}

/* @count items, each @before, a number and @after, between @head and @tail. */
static char *repeated(const char *head, const char *before, unsigned count, const char *after,
		      const char *tail)
{
	GString *text = g_string_new(head);

	for (unsigned i = 0; i < count; i++)
		g_string_append_printf(text, "%s%u%s", before, i, after);
	return g_string_free(g_string_append(text, tail), FALSE);
}

static void v3_73_a_large_descriptor_warns(void **state)
{
	g_autofree char *text = repeated(HEAD, "# comment ", 5000, "\n", "");
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();

	kit_free(kits_load(fixture_write(*state, "k.yaml", text), true, diagnostics, NULL));
	assert_int_equal(diagnostics->error_count, 0);
	assert_int_equal(diagnostics->warning_count, 1);
	assert_contains(diagnostics->list.items->message, "64 KiB");
}

static void lists_that_would_multiply_are_bounded(void **state)
{
	g_autofree char *args = repeated(HEAD "args:\n", " a", 1001, ": {}\n", "");
	g_autofree char *choices = repeated(HEAD "args: {a: {enum: [", "v", 1001, ",", "]}}");
	g_autofree char *uses =
		repeated(HEAD "capabilities:\n",
			 "- group: {capabilities: [{type: com.docker.sandbox/ssh-agent@1, config: "
			 "{phase: runtime, unrestricted: false, sign: [n",
			 1002, "]}}]}\n", "");
	g_autofree char *hooks =
		repeated("schemaVersion: '2'\nkind: mixin\nname: a\nsetup: {install: [",
			 "command: a", 600, ",", "]}\nenvironment: {variables: {");
	g_autofree char *variables = repeated(hooks, "NAME", 600, ": a,", "}}");

	kits_refused(STRINGS(args), "at most 1000 arguments");
	kits_refused(STRINGS(choices), "at most 1000 values");
	kits_refused(STRINGS(uses), "at most 1000 uses");
	kits_refused(STRINGS(variables), "hooks pass 2 MiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(v3_14_to_19_names_and_versions),
		cmocka_unit_test(cap_2_order_moves_hooks_across_kits),
		cmocka_unit_test(v3_24_and_25_providers_come_first),
		cmocka_unit_test(v3_12_and_59_a_comment_form_builds_with_its_arguments),
		cmocka_unit_test(v3_86_a_published_kit_loads_from_json),
		cmocka_unit_test(cap_4_to_52_configs_are_checked),
		cmocka_unit_test(v3_53_entries_merge_by_their_types_rules),
		cmocka_unit_test(cap_34_a_sandbox_has_one_version_of_context),
		fixture_test(v3_43_kit_env_reads_the_final_environment),
		fixture_test(v3_77_and_78_a_set_pins_and_re_exports),
		cmocka_unit_test(v3_38_and_v2_38_no_value_changes_a_documents_shape),
		cmocka_unit_test(v3_88_an_undeclared_reference_has_its_path),
		cmocka_unit_test(v3_59_build_arguments_fill_display_text),
		cmocka_unit_test(a_build_value_adds_no_line_to_the_effective_recipe),
		cmocka_unit_test(cap_18_placeholders_are_checked),
		fixture_test(v3_73_a_large_descriptor_warns),
		cmocka_unit_test(lists_that_would_multiply_are_bounded),
		cmocka_unit_test(v3_25_the_command_lines_order_never_matters),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
