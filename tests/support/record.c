#include "support/record.h"

#include "base/files.h"
#include "support/fixture.h"

static Plan *plan_with(const char *network)
{
	g_autofree char *text = g_strdup_printf("schemaVersion: \"3\"\n"
						"kind: mixin\n"
						"capabilities:\n"
						"  - type: com.docker.sandbox/network-policy@1\n"
						"    config: %s\n",
						network);
	const KitSource source = {
		.reference = "./net", .handle = "net", .file = "net.yaml", .text = text
	};
	g_autoptr(GError) error = NULL;
	Kit *kit = kit_decode(&source, NULL, &error);
	assert_string_equal(error ? error->message : "", "");

	g_autoptr(GPtrArray) kits = kit_array_new();
	g_ptr_array_add(kits, kit_shell(NULL, NULL));
	g_ptr_array_add(kits, kit);
	Plan *plan = plan_new(kits, NULL, PLAN_CREATE, &error);
	assert_string_equal(error ? error->message : "", "");
	return plan;
}

Sandbox *record_store(const char *name, const char *network)
{
	g_autoptr(Sandbox) record = g_new0(Sandbox, 1);
	record->id = g_uuid_string_random();
	record->name = g_strdup(name);
	record->stage = SANDBOX_CREATED;
	record->directory = sandbox_directory(record->id);
	record->agent = g_strdup(KIT_SHELL);
	record->backend = g_strdup("microvm");
	record->kits = g_new0(char *, 1);
	record->env = g_new0(char *, 1);
	record->layers = g_new0(char *, 1);
	record->kernel = g_build_filename(record->directory, "kernel", NULL);

	g_autoptr(Plan) plan = plan_with(network);
	assert_true(sandbox_insert(record, plan, NULL));
	assert_true(files_make_directory(record->directory, NULL));
	return g_steal_pointer(&record);
}

void record_add_rule(const char *sandbox, RuleAction action, const char *pattern)
{
	const char *const patterns[] = { pattern, NULL };
	g_autoptr(GError) error = NULL;
	g_autoptr(Sandbox) record = sandbox ? sandbox_find(sandbox, NULL) : NULL;
	assert_true(record || !sandbox);
	g_autoptr(GPtrArray) rules = rules_add_to(record, action, patterns, &error);
	assert_string_equal(error ? error->message : "", "");
	assert_int_equal(rules->len, 1);
}
