/* A stored plan, which may be damaged. What reads must be usable, and store and read again. */
#include "core/kit/plan.h"

#include "core/kit/permissions.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(json_t) json = json_parse(text, NULL);
	g_autoptr(Plan) plan = json ? plan_from_json(json, NULL) : NULL;
	if (!plan)
		return 0;

	g_autoptr(Arena) arena = arena_new();
	const Permissions permissions = permissions_of(plan, arena);
	json_decref(permissions_to_json(&permissions));
	g_autoptr(json_t) stored = plan_to_json(plan);
	g_autoptr(Plan) again = plan_from_json(stored, NULL);
	g_assert_nonnull(again);
	return 0;
}
