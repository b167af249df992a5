/* Versions 1 and 2, alone and mixed with version 3. */
#include "support/kits.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/kit/oauth_file.h"

#define MIXIN(name) "schemaVersion: '2'\nkind: mixin\nname: " name "\n"
#define SANDBOX(name) "schemaVersion: '2'\nkind: sandbox\nname: " name "\n"
#define V1 "schemaVersion: '1'\nkind: mixin\nname: one\n"
#define X(value) "args: {x: {default: '" value "'}}\n"

static void load_refused(const char *path, bool strict, const char *message)
{
	g_autoptr(GError) error = NULL;

	assert_null(kits_load(path, strict, NULL, &error));
	assert_contains(error->message, message);
}

static void v2_2_and_105_older_forms_load_unless_strict(void **state)
{
	static const char *const cases[][2] = {
		{ "setup: {install: [command: make]}", "add the line schemaVersion: \"2\"" },
		{ MIXIN("a") "commands: {install: [command: make]}", "write \"setup\"" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *path = fixture_write(*state, "spec.yaml", cases[i][0]);
		g_autoptr(Plan) plan = kits_plan_file(path, NULL, NULL);
		assert_strings(plan->install.items->argv, "sh -c make");
		load_refused(path, true, cases[i][1]);
	}
}

static void v2_3_to_34_mistakes_are_named(void **state)
{
	kits_refused(STRINGS(MIXIN("a") "network: {}"), "write \"permissions.network\"");
	kits_refused(STRINGS(V1 "setup: {}"), "write \"commands\"");
	kits_refused(STRINGS(MIXIN("A")), "lower-case");
	kits_refused(STRINGS(MIXIN("a") "sandbox: {image: i}"), "a mixin cannot have");
	kits_refused(STRINGS(SANDBOX("a")), "needs an image");
	kits_refused(STRINGS(MIXIN("a") "setup: {startup: [command: serve]}"), "expected a list");
	kits_refused(STRINGS(MIXIN("a") "ports: [container: '80']"), "expected a number");
	kits_refused(STRINGS(MIXIN("a") "args: {x: {}}"), "needs a \"default\"");
	kits_refused(STRINGS(MIXIN("a") "args: {x: {default: b, pattern: a}}"), "does not match");
}

static void v2_37_to_39_references_expand_in_scalars(void **state)
{
	g_autoptr(Plan) plan = kits_plan(
		STRINGS(MIXIN("a") X("80") "ports:\n- container: ${{kit.args.x}}\n"
					   "environment: {variables: {A: '$${{ kit.args.x }} ${{ "
					   "github.sha }}', B: 1.20, C: }}"),
		STRINGS("a.x=81"));

	assert_int_equal(plan->ports.items->container, 81);
	assert_string_equal(plan->environment.items[0].value,
			    "${{ kit.args.x }} ${{ github.sha }}");
	assert_string_equal(plan->environment.items[1].value, "1.20");
	assert_string_equal(plan->environment.items[2].value, "");
	kits_refused(STRINGS(MIXIN("a") "description: ${{ kit.args.y }}"), "not declared");
	kits_refused(STRINGS(MIXIN("a") X("1") "environment: {variables: {'${{kit.args.x}}': a}}"),
		     "in a key");
}

static void v2_40_to_47_files_keep_bytes_and_modes_when_stored(void **state)
{
	static const char bytes[] = "\xff\0${{ kit.args.x }}\0";
	const char *path = fixture_write(
		*state, "spec.yaml",
		MIXIN("a") X("v") "setup: {files: [{path: /f, content: '${WORKDIR}/x'}]}");
	const char *tool = fixture_write(*state, "files/home/bin/tool", "");

	assert_true(g_file_set_contents(tool, bytes, sizeof(bytes) - 1, NULL));
	assert_int_equal(chmod(tool, 04755), 0);
	fixture_write(*state, "files/workspace/.rc", "${WORKDIR}");

	g_autoptr(Plan) first = kits_plan_file(path, NULL, &(PlanContext){ "/w" });
	g_autoptr(json_t) stored = plan_to_json(first);
	g_autoptr(Plan) restored = plan_from_json(stored, NULL);
	g_autoptr(GPtrArray) kits = plan_kits(restored, NULL);
	g_autoptr(Plan) plan = plan_new_in(kits, NULL, PLAN_CHECK, &restored->context, NULL);
	const PlanFile *file = kits_find_file(plan, "/home/agent/bin/tool");

	assert_int_equal(file->size, 4);
	assert_memory_equal(file->content, "\xff\0v\0", 4);
	assert_int_equal(file->mode, 0755);
	assert_int_equal(file->stage, PLAN_FILE_BEFORE_INSTALL);
	assert_string_equal(kits_find_file(plan, "/f")->content, "/w/x");
	assert_string_equal(kits_find_file(plan, "/w/.rc")->content, "${WORKDIR}");
}

static void v2_44_links_stay_inside_the_kit(void **state)
{
	const char *path = fixture_write(*state, "k/spec.yaml", MIXIN("a"));
	const char *link = fixture_path(*state, "k/files/home/link");

	fixture_write(*state, "k/files/home/real", "text");
	assert_int_equal(symlink("real", link), 0);

	g_autoptr(Plan) plan = kits_plan_file(path, NULL, NULL);
	assert_string_equal(kits_find_file(plan, "/home/agent/link")->content, "text");
	assert_int_equal(unlink(link) | symlink(fixture_write(*state, "k2/private", ""), link), 0);
	load_refused(path, false, "inside the kit");
	assert_int_equal(unlink(link) | mkfifo(link, 0600), 0);
	load_refused(path, false, "only regular files");
}

static void v2_70_to_76_a_child_follows_its_parent(void **state)
{
	fixture_write(*state, "p.yaml",
		      SANDBOX("p") "sandbox: {image: base, entrypoint: [agent, "
				   "--yolo]}\nenvironment: {variables: {A: p}}");
	fixture_write(*state, "m.yaml", MIXIN("m") "requires: {agent: p}");

	const char *path =
		fixture_write(*state, "c.yaml",
			      SANDBOX("c") "extends: ./p.yaml\nmixins: [./m.yaml]\n"
					   "sandbox: {command: {default: [-p], interactive: "
					   "[]}}\nenvironment: {variables: {A: c}}");
	g_autoptr(Plan) plan = kits_plan_file(path, NULL, NULL);

	assert_strings(plan->order, "p c m");
	assert_strings(plan->launch, "agent -p");
	assert_strings(plan->launch_terminal, "agent");
	assert_string_equal(plan->layers.items->image, "base");
	assert_string_equal(plan->environment.items->value, "c");
	LIST_EACH(skip, plan->skipped)
		assert_string_not_equal(skip->type, "requires");

	fixture_write(*state, "p.yaml", SANDBOX("p") "extends: ./c.yaml");
	load_refused(path, false, "names itself");
}

static void v2_70_a_parent_that_cannot_be_had_fails_only_create(void **state)
{
	g_autoptr(Plan) plan = kits_plan(STRINGS(SANDBOX("a") "extends: claude"), NULL);

	assert_true(plan->skipped.items->required);
	kits_refused(STRINGS(SANDBOX("a") "extends: claude"), "cannot load \"claude\"");
	kits_refused(STRINGS(MIXIN("a") "requires: {agent: claude}"), "the workload is \"shell\"");
}

static void v2_71_to_81_mixins_follow_the_workload_as_given(void **state)
{
#define KEY(fields) "credentials: [{service: s, apiKey: {" fields "}}]\n"
	g_autoptr(Plan) plan =
		kits_plan(STRINGS(MIXIN("z") "environment: {variables: {A: z}}\n" KEY("name: K"),
				  MIXIN("y") "environment: {variables: {A: y}}\n" KEY(
					  "inject: [{domain: a.test, scheme: bearer}]")),
			  NULL);

	assert_strings(plan->order, "shell z y");
	assert_string_equal(plan->environment.items->value, "y");
	assert_string_equal(plan->credentials.items->inject.items->format, "Bearer %s");
	kits_refused(STRINGS(MIXIN("z") KEY("name: K"), MIXIN("y") KEY("name: K")), "also defined");
	kits_refused(STRINGS(MIXIN("z"), MIXIN("z")), "also called");
}

static void each_kit_in_a_mix_keeps_its_versions_meaning(void **state)
{
	g_autoptr(Plan) plan =
		kits_plan(STRINGS("schemaVersion: '3'\nkind: mixin\nrequires: [w]\ncapabilities:\n"
				  "- {type: com.docker.sandbox/lifecycle@1, config: {startup: "
				  "[command: 'x ${{ kit.env.A }}']}}",
				  SANDBOX("w") "sandbox: {image: i}\nsetup: {startup: [command: "
					       "[two]]}\nenvironment: {variables: {A: b}}"),
			  NULL);
	const PlanHook *hooks = plan->startup.items;

	assert_true(!hooks[0].filter_env && !hooks[0].blocks_agent);
	assert_true(hooks[1].filter_env && hooks[1].blocks_agent);
	assert_strings(hooks[1].argv, "sh -c x b");
}

static void v2_95_to_104_v1_blocks_fold_into_credentials(void **state)
{
	g_autoptr(Plan) plan =
		kits_plan(STRINGS(V1 "credentials: {sources: {api: {env: [A, B]}}}\n"
				     "network: {serviceDomains: {a.test: api, r.test: login}, "
				     "serviceAuth: {api: {headerName: K}}}\n"
				     "environment: {proxyManaged: [B]}\nsecrets: "
				     "[GH_TOKEN]\negress: {g.test: github}\n"
				     "oauth: {service: login, tokenEndpoint: {host: t.test, path: "
				     "/}, passthroughResponse: yes}"),
			  NULL);
	const PlanCredential *api = plan->credentials.items, *github = api + 1, *login = api + 2;

	assert_string_equal(api->variable, "A");
	assert_true(api->proxy_managed && github->wanted && !login->api_key);
	assert_string_equal(api->inject.items->header, "K");
	assert_string_equal(github->inject.items->format, "token %s");
	assert_strings(login->oauth.resource_hosts, "r.test");
}

static void v2_38_references_expand_in_names_and_relatives(void **state)
{
	fixture_write(*state, "p.yaml", SANDBOX("p") "sandbox: {image: base}");
	fixture_write(*state, "p-m.yaml", MIXIN("m"));
	const char *path = fixture_write(
		*state, "c.yaml",
		SANDBOX("c-${{ kit.args.x }}") X("p") "extends: ./${{ kit.args.x }}.yaml\nmixins: "
						      "['./${{ kit.args.x }}-m.yaml']");
	g_autoptr(Plan) plan = kits_plan_file(path, NULL, NULL);
	assert_strings(plan->order, "p c-p m");

	g_autoptr(GError) error = NULL;
	assert_null(kits_try(STRINGS(SANDBOX("a") X("p") "extends: ${{ kit.args.x }}"),
			     STRINGS("x=q"), PLAN_CHECK, &error));
	assert_contains(error->message, "a value cannot choose \"q\"");

	const char *tied = MIXIN("a") X("claude") "requires: {agent: '${{ kit.args.x }}'}";
	kits_refused(STRINGS(tied), "the agent \"claude\"");
	g_autoptr(Plan) met = kits_try(STRINGS(tied), STRINGS("x=shell"), PLAN_CREATE, NULL);
	assert_non_null(met);
}

static void v2_11_a_child_cannot_change_what_is_locked(void **state)
{
	static const char *const cases[][2] = {
		{ "sandbox: {image: base, entrypoint: [sh]}\nenvironment: {variables: {B: b}}" },
		{ "sandbox: {image: other}", "agent.image: \"g\" locks this field" },
		{ X("base") "sandbox: {image: '${{ kit.args.x }}'}", "\"g\" locks" },
		{ "security: {privileged: true}", "security.privileged: \"p\" locks" },
	};

	fixture_write(*state, "g.yaml",
		      "schemaVersion: '1'\nkind: agent\nname: g\nlocked: [agent.image]\n"
		      "agent: {image: base}");
	fixture_write(*state, "p.yaml",
		      SANDBOX("p") "extends: ./g.yaml\nlocked: [security.privileged]");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text =
			g_strconcat(SANDBOX("c") "extends: ./p.yaml\n", cases[i][0], NULL);
		const char *path = fixture_write(*state, "c.yaml", text);
		if (cases[i][1])
			load_refused(path, false, cases[i][1]);
		else
			plan_free(kits_plan_file(path, NULL, NULL));
	}
}

static void an_image_is_one_word(void **state)
{
	kits_refused(STRINGS(SANDBOX("a") "sandbox: {image: \"i\\nRUN x\"}"),
		     "not the name of an image");
}

static void v2_67_a_json_template_is_a_structure(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"a\":\"\\\"{{.AccessToken}}\",\"e\":{{ .ExpiresAt }},\"s\":{{.ScopesJSON}}}",
		  "{\"a\":\"\\\"{{.AccessToken}}\",\"e\":\"{{.ExpiresAt}}\",\"s\":\"{{.Scopes}}"
		  "\"}" },
		{ "{\"a\":1{{if .PrimaryApiKey}},\"k\":\"{{.PrimaryApiKey}}\"{{end}}}",
		  "{\"a\":1,\"k\":\"{{.PrimaryApiKey}}\"}" },
		{ "{\"a\":1{{if .PrimaryApiKey}},\"k\":true{{end}}}", NULL },
		{ "{\"e\":\"{{.ExpiresAt}}\"}", NULL },
		{ "token = \"{{.AccessToken}}\"", NULL },
	};
	g_autoptr(Arena) arena = arena_new();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *json =
			oauth_file_structure(arena, &(PlanOauth){ .file_template = cases[i][0] });
		assert_string_equal(json ? json : "none", cases[i][1] ? cases[i][1] : "none");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(v2_2_and_105_older_forms_load_unless_strict),
		cmocka_unit_test(v2_3_to_34_mistakes_are_named),
		cmocka_unit_test(v2_37_to_39_references_expand_in_scalars),
		fixture_test(v2_40_to_47_files_keep_bytes_and_modes_when_stored),
		fixture_test(v2_44_links_stay_inside_the_kit),
		fixture_test(v2_70_to_76_a_child_follows_its_parent),
		cmocka_unit_test(v2_70_a_parent_that_cannot_be_had_fails_only_create),
		cmocka_unit_test(v2_71_to_81_mixins_follow_the_workload_as_given),
		cmocka_unit_test(each_kit_in_a_mix_keeps_its_versions_meaning),
		fixture_test(v2_38_references_expand_in_names_and_relatives),
		cmocka_unit_test(an_image_is_one_word),
		fixture_test(v2_11_a_child_cannot_change_what_is_locked),
		cmocka_unit_test(v2_67_a_json_template_is_a_structure),
		cmocka_unit_test(v2_95_to_104_v1_blocks_fold_into_credentials),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
