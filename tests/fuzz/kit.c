/* Any bytes as a descriptor. What loads must plan or say why not, and its plan must read back. */
#include "fuzz/fuzz.h"

#include "base/yaml.h"
#include "core/kit/effective.h"
#include "core/kit/explain.h"

static void check_plan(const GPtrArray *kits, PlanMode mode)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Plan) plan = plan_new(kits, NULL, mode, &error);

	g_assert_true(!plan != !error);
	if (!plan)
		return;

	g_autoptr(json_t) stored = plan_to_json(plan);
	g_autoptr(Plan) restored = plan_from_json(stored, &error);
	g_assert_no_error(error);

	g_autofree char *before = plan_effective_yaml(plan);
	g_autofree char *after = plan_effective_yaml(restored);
	g_assert_cmpstr(before, ==, after);

	g_autoptr(Arena) arena = arena_new();
	g_autofree char *printed = plan_descriptor_yaml(plan, false);
	const YamlNode *root = yaml_parse(arena, printed, &(YamlMark){ 0 }, NULL);
	g_assert_true(!root || g_str_equal(root->children.items[0]->text, "schemaVersion"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = size > 0 ? g_strndup((const char *)data, size) : g_strdup("");
	const KitSource source = { "./k", .handle = "k", .file = "k/spec.yaml", .text = text };
	Kit *kit = kit_decode(&source, NULL, NULL);

	if (!kit)
		return 0;

	g_autoptr(GPtrArray) kits = kit_array_new();
	g_ptr_array_add(kits, kit);
	check_plan(kits, PLAN_PREVIEW);
	if (kit->kind == KIT_MIXIN)
		g_ptr_array_add(kits, kit_shell(NULL, NULL));
	check_plan(kits, PLAN_CREATE);
	return 0;
}
