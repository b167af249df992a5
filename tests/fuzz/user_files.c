/* One file as kit arguments, as variables, as an organisation's policy and as a theme. */
#include "base/files.h"
#include "core/kit/values.h"
#include "core/policy/sources.h"
#include "core/sandbox/variables.h"
#include "fuzz/fuzz.h"
#include "tui/theme.h"

/* Arguments that are saved again read back the same. */
static void check_arguments(const char *home, const char *path)
{
	g_autoptr(KitValues) values =
		kit_values_load((const char *const[]){ path, NULL }, NULL, NULL);
	g_autofree char *text = values ? kit_values_format(values, NULL) : NULL;
	if (!text)
		return;
	g_autofree char *saved = fuzz_write(home, "saved", (const uint8_t *)text, strlen(text));
	g_autoptr(KitValues) again =
		kit_values_load((const char *const[]){ saved, NULL }, NULL, NULL);
	g_assert_nonnull(again);
	for (size_t i = 0; i < kit_values_count(values); i++) {
		const KitValue *each = kit_values_at(values, i);
		const char *handle = each->handle ? each->handle : "";
		g_assert_cmpstr(kit_values_get(again, handle, each->name), ==,
				kit_values_get(values, handle, each->name));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *home = fuzz_home();
	g_autofree char *path = fuzz_write(home, "themes/mine.theme", data, size);
	check_arguments(home, path);

	g_auto(GStrv) variables = variables_load((const char *const[]){ path, NULL },
						 (const char *const[]){ NULL }, NULL);
	for (char **entry = variables; entry && *entry; entry++)
		g_assert_true(strchr(*entry, '=') > *entry);

	g_setenv("KITBOX_ORG_POLICY", path, TRUE);
	g_autoptr(GPtrArray) rules = rule_array_new();
	bool governed = false;
	g_assert_true(organisation_add_rules(rules, &governed, NULL) || rules->len == 0);

	Theme theme = theme_plain();
	theme_load(&theme, "mine", 256, NULL);
	g_assert_true(files_remove_tree(home, NULL));
	return 0;
}
