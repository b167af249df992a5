/* Decoding: what a descriptor's author is told. */
#include "support/fixture.h"

#include "core/kit/kit.h"

#define HEAD "schemaVersion: \"3\"\nkind: mixin\n"
#define ENTRY(type) HEAD "capabilities:\n- type: com.docker.sandbox/" type "\n"
#define LIFECYCLE(config) ENTRY("lifecycle@1") "  config: " config "\n"

static Kit *decode(const char *text, Diagnostics *diagnostics, GError **error)
{
	const KitSource source = { "./k", .handle = "k", .file = "k.yaml", .text = text };
	return kit_decode(&source, diagnostics, error);
}

static void refused(const char *text, const char *message)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Kit) kit = decode(text, NULL, &error);

	if (kit)
		fail_msg("accepted:\n%s", text);
	assert_contains(error->message, message);
}

static void all_errors_come_in_one_run_in_file_order(void **state)
{
	g_autoptr(GError) error = NULL;

	assert_null(decode(LIFECYCLE("{files: [{path: a, mode: 0600}]}") "desription: x\n"
									 "args: {a: {enum: b}}\n",
			   NULL, &error));
	assert_string_equal(
		error->message,
		"k.yaml:5:27: capabilities[0].config.files[0].path: invalid value \"a\": a path "
		"must be absolute, as in /home/agent/file\n"
		"k.yaml:5:36: capabilities[0].config.files[0].mode: expected a string; write it in "
		"quotes: \"0600\"\n"
		"k.yaml:6:1: desription: unknown key \"desription\"; did you mean "
		"\"description\"?\n"
		"k.yaml:7:18: args.a.enum: expected a list, found a string");
}

static void v3_5_any_scalar_is_text_outside_config(void **state)
{
	g_autoptr(Kit) kit = decode("schemaVersion: 3\nkind: mixin\nversion: 1.10\nauthor:\n"
				    "args: {port: {default: 0080}, on: {required: yes}}\n",
				    NULL, NULL);

	assert_string_equal(kit->version, "1.10");
	assert_null(kit->author);
	assert_string_equal(kit_find_arg(kit, "port")->default_value, "0080");
	assert_true(kit_find_arg(kit, "on")->required);
}

static void v3_7_the_top_level_is_checked(void **state)
{
	refused("", "not a kit descriptor");
	refused("schemaVersion:\u00a0\"3\"\n", "no-break space");
	refused("kind: mixin\n", "k.yaml:1:1: schemaVersion: the line schemaVersion");
	refused("schemaVersion: \"4\"\nkind: mixin\n", "unknown schema version");
	refused("schemaVersion: \"3\"\n", "\"kind\" is required");
	refused("schemaVersion: \"3\"\nkind: sandbox\n", "a mixin, a workload or a set");
	refused("schemaVersion: \"3\"\nkind: workload\n", "a workload needs a recipe");
	refused(HEAD "version: v1\n", "3:10: version: invalid value");
	refused(HEAD "iconUrl: http://a.test/i.png\n", "https://");
	refused(HEAD "build: x\ndockerfile: y\n", "only one of");
}

static void v3_32_arguments_are_checked(void **state)
{
	refused(HEAD "args: {a-b: {}}", "3:8: args.a-b: a name has only letters");
	refused(HEAD "args: {a: {required: true, default: ''}}", "\"required\" and \"default\"");
	refused(HEAD "args: {a: {enum: [x], pattern: x}}", "\"enum\" and \"pattern\"");
	refused(HEAD "args: {a: {env: A, buildArg: A}}", "\"env\" and \"buildArg\"");
	refused(HEAD "args: {a: {env: 1A}}", "args.a.env: invalid value");
	refused(HEAD "args: {a: {pattern: '(?=a)'}}", "args.a.pattern: invalid pattern");
}

static void v3_34_references_must_be_declared(void **state)
{
	refused(HEAD "args: {stage: {}}\n# é ${{ kit.args.stge }}\n",
		"k.yaml:4:5: kit arg \"stge\" is not declared; did you mean \"stage\"?");
	refused(LIFECYCLE("{install: [{command: \"\\x24{{ kit.args.a }}\"}]}"), "not declared");
	refused(LIFECYCLE("{install: [{command: '${{ kit.arg.a }}'}]}"), "malformed reference");
}

static void v3_46_entries_and_groups_are_checked(void **state)
{
	refused(ENTRY("lifecycle"), "capabilities[0].type: invalid value");
	refused(ENTRY("network-policy@1") "- type: com.docker.sandbox/network-policy@1\n",
		"already declared on line 4");
	refused(ENTRY("network-policy@1") "  config: {runtime: {alow: []}}", "mean \"allow\"");
	refused(HEAD "capabilities: [group: {capabilities: []}]", "at least one member");
	refused(HEAD "capabilities: [group: {capabilities: [{type: a/b@1, optional: false}]}]",
		"only its group can");
}

static void cap_20_a_lifecycle_is_checked(void **state)
{
	refused(ENTRY("lifecycle@1"), "a lifecycle needs");
	refused(LIFECYCLE("{install: [{command: []}]}"), "cannot be empty");
	refused(LIFECYCLE("{install: [{user: root}]}"), "\"command\" is required");
	refused(LIFECYCLE("{install: [{command: a, background: true}]}"), "unknown key");
	refused(LIFECYCLE("{startup: [{command: a, user: 0}]}"), "write it in quotes");
	refused(LIFECYCLE("{startup: [{command: a, env: [A=b]}]}"), "env[0]: invalid value");
	refused(LIFECYCLE("{files: [{path: /a, mode: '999'}]}"), "octal digits");
	refused(LIFECYCLE("{files: [{path: /a/b}, {path: //a/x/../b}]}"), "/a/b is also written");
}

static void what_create_would_lack_is_a_warning(void **state)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(Kit) kit =
		decode(ENTRY("lifecyle@1") "  config: {any: thing}", diagnostics, NULL);

	assert_non_null(kit);
	assert_int_equal(diagnostics->warning_count, 1);
	assert_contains(diagnostics->list.items[0].message, "mean com.docker.sandbox/lifecycle@1?");
}

static void errors_and_size_are_bounded(void **state)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(GString) text = g_string_new(HEAD);

	for (int i = 0; i < 1000; i++)
		g_string_append_printf(text, "key%d: 1\n", i);
	assert_null(decode(text->str, diagnostics, NULL));
	assert_int_equal(diagnostics->list.count, DIAGNOSTICS_LIMIT);

	g_autofree char *large = g_strnfill(KIT_DESCRIPTOR_LIMIT + 1, '#');
	refused(large, "at most 512 KiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_errors_come_in_one_run_in_file_order),
		cmocka_unit_test(v3_5_any_scalar_is_text_outside_config),
		cmocka_unit_test(v3_7_the_top_level_is_checked),
		cmocka_unit_test(v3_32_arguments_are_checked),
		cmocka_unit_test(v3_34_references_must_be_declared),
		cmocka_unit_test(v3_46_entries_and_groups_are_checked),
		cmocka_unit_test(cap_20_a_lifecycle_is_checked),
		cmocka_unit_test(what_create_would_lack_is_a_warning),
		cmocka_unit_test(errors_and_size_are_bounded),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
