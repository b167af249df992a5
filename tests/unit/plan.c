/* Planning: values, composition, the stored form and diffs. */
#include "support/fixture.h"

#include "core/kit/diff.h"
#include "core/kit/effective.h"

#define HEAD "schemaVersion: \"3\"\nkind: mixin\n"
#define NETWORK(config) "- {type: com.docker.sandbox/network-policy@1, config: " config "}\n"
#define LIFECYCLE(config) "- {type: com.docker.sandbox/lifecycle@1, config: " config "}\n"
#define WITH(entries) HEAD "capabilities:\n" entries
#define WITH_X(entries) WITH(entries) "args: {x: {}}\n"

static const char shop[] = HEAD "args:\n"
				"  team: {required: true, pattern: '[a-z]+'}\n"
				"  stage: {default: dev, enum: [dev, live], env: STAGE}\n"
				"capabilities:\n"
				"- type: com.docker.sandbox/network-policy@1\n"
				"  config:\n"
				"    runtime:\n"
				"      allow: ['${{ kit.args.stage }}.shop.test:443']\n"
				"- type: com.docker.sandbox/lifecycle@1\n"
				"  config:\n"
				"    install: [{command: echo $HOME, env: [STAGE]}]\n"
				"    startup: [{command: [a]}, {command: [b], background: true}]\n"
				"    files:\n"
				"    - path: /etc/shop\n"
				"      mode: '0600'\n"
				"      content: |\n"
				"        team=${{kit.args.team}}\n"
				"        stage=${{ kit.args.stage }}\n";

/* Plans shell and @texts, which are the kits called a, b and so on. */
static Plan *make(const char *const *texts, const char *const *pairs, PlanMode mode, GError **error)
{
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(KitValues) values = kit_values_load(NULL, pairs, NULL);

	g_ptr_array_add(kits, kit_shell(NULL, NULL));
	for (int i = 0; texts[i]; i++) {
		g_autofree char *handle = g_strdup_printf("%c", 'a' + i);
		g_autofree char *file = g_strconcat(handle, ".yaml", NULL);
		g_autoptr(GError) problem = NULL;
		Kit *kit = kit_decode(&(KitSource){ handle, file, handle, file, texts[i] }, NULL,
				      &problem);
		if (!kit)
			fail_msg("%s", problem->message);
		g_ptr_array_insert(kits, 0, kit);
	}
	return plan_new(kits, values, mode, error);
}

static void refused(const char *const *texts, const char *const *pairs, const char *message)
{
	g_autoptr(GError) error = NULL;

	assert_null(make(texts, pairs, PLAN_CREATE, &error));
	assert_contains(error->message, message);
}

static void values_reach_rules_files_and_variables(void **state)
{
	g_autoptr(Plan) plan = make(LIST(shop), LIST("team=pay"), PLAN_CREATE, NULL);
	const PlanRule *rule = plan->rules.items;
	const PlanFile *files = plan->files.items;

	assert_true(g_strv_equal(plan->launch_terminal, LIST("bash", "-l")));
	assert_string_equal(rule->host, "dev.shop.test:443");
	assert_int_equal(rule->phase, KIT_PHASE_RUNTIME);
	assert_int_equal(rule->origin.line, 10);
	assert_string_equal(rule->origin.argument, "stage");
	assert_int_equal(plan->environment.count, 1);
	assert_string_equal(plan->environment.items[0].value, "dev");
	assert_string_equal(files[0].path, "/usr/share/sandbox/kit/a/kit.yaml");
	assert_string_equal(files[0].content, shop);
	assert_true(files[0].root_owned && !files[1].root_owned);
	assert_string_equal(files[1].content, "team=pay\nstage=dev\n");
	assert_int_equal(files[1].mode, 0600);
}

static void cap_22_hooks_get_their_defaults(void **state)
{
	g_autoptr(Plan) plan = make(LIST(shop), LIST("team=pay"), PLAN_CREATE, NULL);
	const PlanHook *install = plan->install.items, *startup = plan->startup.items;

	assert_true(g_strv_equal(install->argv, LIST("sh", "-c", "echo $HOME")));
	assert_string_equal(install->user, "root");
	assert_true(install->filter_env && g_strv_equal(install->env, LIST("STAGE")));
	assert_string_equal(startup->user, "agent");
	assert_true(startup[0].blocks_agent && !startup[1].blocks_agent);
	assert_int_equal(startup[1].index, 1);
}

static void v3_35_bad_values_are_refused(void **state)
{
	refused(LIST(shop), LIST("stage=prod"),
		"kit \"a\": kit arg \"team\" is required and no value was supplied\n"
		"kit \"a\": kit arg \"stage\": value \"prod\" is not one of [dev live]");
	refused(LIST(shop), LIST("team=pay\n"), "\"\\n\" does not fit at character 4");
	refused(LIST(shop), LIST("team=a", "stge=b"), "not declared; did you mean \"stage\"?");
	refused(LIST(shop), LIST("team=a", "z.team=b"), "no kit is called \"z\"");
	refused(LIST(WITH_X("")), LIST("x=${{ kit.env.A }}"), "cannot hold");
	refused(LIST(HEAD "args: {x: {buildArg: X}}"), LIST("x=1"), "when the kit is built");
	refused(LIST(HEAD "args: {x: {default: c, enum: [d]}}"), NULL, "\"c\" is not one of");
	refused(LIST(WITH_X(LIFECYCLE("{install: [command: 'a ${{ kit.args.x }}']}"))), NULL,
		"has no value and no default");
}

static void v3_38_a_value_adds_no_structure(void **state)
{
	const char *pair = "x='}]}\n- type: a/b@1 # $X ${{ other }}";
	g_autoptr(Plan) plan =
		make(LIST(WITH_X(LIFECYCLE("{files: [{path: /f, content: '${{ kit.args.x }}'}]}"))),
		     LIST(pair), PLAN_CREATE, NULL);

	assert_string_equal(plan->files.items[1].content, pair + 2);
	assert_int_equal(plan->skipped.count, 0);
}

static void v3_39_a_lone_reference_takes_its_values_type(void **state)
{
	const char *const *text =
		LIST(WITH_X(LIFECYCLE("{install: [command: '${{kit.args.x}}']}")));
	const char *const *flag =
		LIST(WITH_X(LIFECYCLE("{files: [{path: /f, overwrite: '${{kit.args.x}}'}]}")));

	for (const char *const *pair = LIST("x=443", "x=-2", "x=0.25", "x=true"); *pair; pair++)
		refused(text, LIST(*pair), "takes its value's type");
	for (const char *const *pair = LIST("x=2.0", "x=08", "x=+1", "x=1e3", "x=True", "x=");
	     *pair; pair++) {
		g_autoptr(Plan) plan = make(text, LIST(*pair), PLAN_CREATE, NULL);
		assert_string_equal(plan->install.items[0].argv[2], *pair + 2);
	}
	g_autoptr(Plan) plan = make(flag, LIST("x=false"), PLAN_CREATE, NULL);
	assert_false(plan->files.items[1].overwrite);
}

static void v3_41_expanded_configs_are_checked(void **state)
{
	g_autofree char *large = g_strdup_printf("x=%060000d", 0);
	const char *repeats = WITH_X(LIFECYCLE("{interactive: [&r '${{kit.args.x}}', *r, *r, *r, "
					       "*r, *r, *r, *r, *r, *r]}"));

	refused(LIST(WITH_X(NETWORK("{runtime: {}, '${{kit.args.x}}': {}}"))), LIST("x=runtime"),
		"two keys both expand");
	refused(LIST(WITH_X(LIFECYCLE("{files: [path: '${{kit.args.x}}']}"))), LIST("x=here"),
		"must be absolute");
	refused(LIST(repeats), LIST(large), "past 512 KiB");
}

static void v3_50_what_is_not_provided_is_refused_or_skipped(void **state)
{
	const char *optional = WITH(
		"- {type: a.test/one@1, optional: true}\n"
		"- group:\n    optional: true\n    capabilities:\n"
		"    - type: a.test/two@1\n"
		"    " NETWORK("{runtime: {allow: [no.test]}}") "- group:\n    capabilities:\n"
								"    " NETWORK(
									"{runtime: {allow: "
									"[yes.test, 'a b']}}"));
	g_autoptr(Plan) plan = make(LIST(optional), NULL, PLAN_CREATE, NULL);

	assert_int_equal(plan->skipped.count, 4);
	assert_int_equal(plan->rules.count, 1);
	assert_string_equal(plan->rules.items[0].host, "yes.test");
	refused(LIST(WITH("- type: com.docker.sandbox/gpu@1")), NULL,
		"a.yaml:4:3: required capability com.docker.sandbox/gpu@1 is not supported");
	refused(LIST(WITH(NETWORK("{runtime: {deny: ['a b']}}"))), NULL, "cannot be enforced");
	refused(LIST(WITH(LIFECYCLE("{install: [command: '${{kit.env.A}}']}"))), NULL,
		"A is not set");
	refused(LIST(HEAD "requires: [node]"), NULL, "which no other kit provides");
}

static void v3_25_kits_compose_in_reference_order(void **state)
{
	const char *hook = WITH_X(LIFECYCLE("{install: [command: 'to ${{ kit.args.x }}']}"));
	const char *variable = HEAD "args: {x: {env: X}}";
	const char *file = WITH(LIFECYCLE("{files: [path: /f]}"));
	g_autoptr(Plan) plan = make(LIST(hook, hook), LIST("a.x=one", "x=all"), PLAN_CREATE, NULL);

	assert_string_equal(plan->install.items[0].argv[2], "to one");
	assert_string_equal(plan->install.items[1].argv[2], "to all");
	assert_int_equal(plan->install.items[1].index, 0);
	refused(LIST(variable, variable), LIST("a.x=1", "b.x=2"), "X gets a different value");
	refused(LIST(file, file), NULL, "/f is also written by a.yaml:4");
}

static void a_preview_keeps_what_is_unanswered(void **state)
{
	g_autoptr(Plan) plan = make(LIST(shop), LIST("stage=li", "other=1"), PLAN_PREVIEW, NULL);

	assert_string_equal(plan->rules.items[0].host, "${{ kit.args.stage }}.shop.test:443");
	assert_string_equal(plan->environment.items[0].value, "${{ kit.args.stage }}");
	assert_contains(plan->files.items[1].content, "team=${{kit.args.team}}\n");
	assert_null(make(LIST(shop), LIST("stage=li"), PLAN_CHECK, NULL));
}

static void shell_allows_only_its_mirror(void **state)
{
	static const char *const cases[][2] = {
		{ "http://mirror.test/debian", "mirror.test:80" },
		{ "https://me:secret@mirror.test/debian", "mirror.test:443" },
		{ "http://[2001:db8::1]:3142/", "[2001:db8::1]:3142" },
		{ "file:///srv/debian", NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) kits = kit_array_new();
		g_ptr_array_add(kits, kit_shell(cases[i][0], NULL));
		g_autoptr(Plan) plan = plan_new(kits, NULL, PLAN_CREATE, NULL);
		assert_int_equal(plan->rules.count, cases[i][1] ? 2 : 0);
		LIST_EACH(rule, plan->rules) {
			assert_string_equal(rule->host, cases[i][1]);
			assert_int_equal(rule->phase, rule - plan->rules.items);
		}
	}
}

static void a_stored_plan_reads_back_and_plans_again(void **state)
{
	g_autoptr(Plan) plan = make(LIST(shop), LIST("team=pay"), PLAN_CREATE, NULL);
	g_autoptr(json_t) stored = plan_to_json(plan);
	g_autoptr(json_t) extended = json_deep_copy(stored);

	json_object_set_new(extended, "addedLater", json_true());
	g_autoptr(Plan) loaded = plan_from_json(extended, NULL);
	g_autoptr(json_t) rewritten = plan_to_json(loaded);
	assert_true(json_equal(stored, rewritten));
	assert_int_equal(loaded->files.items[1].size, plan->files.items[1].size);

	g_autoptr(GPtrArray) kits = plan_kits(loaded, NULL);
	g_autoptr(KitValues) values = plan_values(loaded);
	g_autoptr(Plan) again = plan_new(kits, values, PLAN_CREATE, NULL);
	g_autoptr(json_t) replanned = plan_to_json(again);
	assert_true(json_equal(stored, replanned));
}

static void a_damaged_or_newer_plan_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"format\": 2}", "newer kitbox" },
		{ "[]", "damaged at \"format\"" },
		{ "{\"format\": 1, \"rules\": [{\"phase\": \"runtime\"}]}", "damaged at \"host\"" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(json_t) json = json_parse(cases[i][0], NULL);
		g_autoptr(GError) error = NULL;
		assert_null(plan_from_json(json, &error));
		assert_contains(error->message, cases[i][1]);
	}
}

static void a_diff_names_the_argument_behind_each_line(void **state)
{
	g_autoptr(Plan) before = make(LIST(shop), NULL, PLAN_PREVIEW, NULL);
	g_autoptr(Plan) after =
		make(LIST(shop), LIST("team=pay", "stage=live"), PLAN_PREVIEW, NULL);
	g_autoptr(PlanDiff) diff = plan_diff(before, after);
	g_autoptr(GString) changes = g_string_new(NULL);

	LIST_EACH(line, diff->lines)
		if (line->kind != DIFF_SAME)
			g_string_append_printf(changes, "%c%s <%s\n", " -+"[line->kind],
					       line -> text + strspn(line->text, " -"),
					       line -> argument);
	assert_string_equal(changes->str, "-default: dev <stage\n+default: live <stage\n"
					  "-dev.shop.test:443 <stage\n+live.shop.test:443 <stage\n"
					  "-team=${{kit.args.team}} <team\n-stage=dev <stage\n"
					  "+team=pay <team\n+stage=live <stage\n");
	assert_int_equal(diff->access.count, 2);
	assert_true(diff->access.items[0].opens && !diff->access.items[1].opens);
	assert_string_equal(diff->access.items[0].permission.item, "live.shop.test:443");
}

static void reordering_is_no_change_and_a_lost_deny_opens(void **state)
{
	g_autoptr(Plan) first = make(LIST(WITH(NETWORK("{runtime: {deny: [a.test, b.test]}}"))),
				     NULL, PLAN_CREATE, NULL);
	g_autoptr(Plan) second =
		make(LIST(WITH(NETWORK("{runtime: {deny: [b.test, a.test, b.test]}}"))), NULL,
		     PLAN_CREATE, NULL);
	g_autoptr(Plan) none = make(LIST(HEAD), NULL, PLAN_CREATE, NULL);
	g_autoptr(PlanDiff) same = plan_diff(first, second);
	g_autoptr(PlanDiff) lost = plan_diff(second, none);
	g_autoptr(PlanDiff) whole = plan_diff(NULL, first);

	assert_int_equal(same->changed_lines + same->access.count, 0);
	assert_int_equal(lost->access.count, 2);
	assert_true(lost->access.items[0].opens);
	assert_int_equal(whole->changed_lines, whole->lines.count);
}

static void the_effective_descriptor_is_a_kit_that_means_the_same(void **state)
{
	g_autoptr(Plan) plan = make(LIST(shop), LIST("team=pay"), PLAN_CREATE, NULL);
	g_autofree char *text = plan_effective_yaml(plan);
	g_autoptr(GString) mixin = g_string_new(text);

	g_string_replace(mixin, "kind: workload", "kind: mixin", 1);
	g_autoptr(Plan) again = make(LIST(mixin->str), NULL, PLAN_CREATE, NULL);
	g_autofree char *second = plan_effective_yaml(again);
	assert_string_equal(text, second);
}

static void joined_args_files_may_each_have_a_byte_order_mark(void **state)
{
	const char *path =
		fixture_write(*state, "args", "\ufeffteam=a\n\ufeff# b\n\ufeffstage=c\n");
	g_autoptr(KitValues) values = kit_values_load(LIST(path), NULL, NULL);
	assert_int_equal(kit_values_count(values), 2);
	assert_string_equal(kit_values_get(values, "kit", "stage"), "c");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_reach_rules_files_and_variables),
		fixture_test(joined_args_files_may_each_have_a_byte_order_mark),
		cmocka_unit_test(cap_22_hooks_get_their_defaults),
		cmocka_unit_test(v3_35_bad_values_are_refused),
		cmocka_unit_test(v3_38_a_value_adds_no_structure),
		cmocka_unit_test(v3_39_a_lone_reference_takes_its_values_type),
		cmocka_unit_test(v3_41_expanded_configs_are_checked),
		cmocka_unit_test(v3_50_what_is_not_provided_is_refused_or_skipped),
		cmocka_unit_test(v3_25_kits_compose_in_reference_order),
		cmocka_unit_test(a_preview_keeps_what_is_unanswered),
		cmocka_unit_test(shell_allows_only_its_mirror),
		cmocka_unit_test(a_stored_plan_reads_back_and_plans_again),
		cmocka_unit_test(a_damaged_or_newer_plan_is_refused),
		cmocka_unit_test(a_diff_names_the_argument_behind_each_line),
		cmocka_unit_test(reordering_is_no_change_and_a_lost_deny_opens),
		cmocka_unit_test(the_effective_descriptor_is_a_kit_that_means_the_same),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
