/* Two YAML documents, with a line of "===" between. The first is edited to read as the second. */
#include <string.h>

#include "core/kit/edit/extract.h"
#include "core/kit/edit/rewrite.h"
#include "fuzz/fuzz.h"

static void edit_as_kit(const char *text, Arena *arena)
{
	const KitSource source = { "./k", .handle = "k", .file = "k/spec.yaml", .text = text };
	g_autoptr(Kit) kit = kit_decode(&source, NULL, NULL);
	if (!kit)
		return;
	const Entries entries = entries_of(kit, arena);
	if (entries.count > 0)
		g_free(entry_edit(kit, &entries.items[strlen(text) % entries.count], NULL, NULL));
	g_auto(GStrv) words = extract_suggest(kit);
	const Occurrences found = *words ? extract_find(kit, *words, arena) : (Occurrences){ 0 };
	LIST_EACH(occurrence, found)
		g_assert_true(occurrence->offset < strlen(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_auto(GStrv) documents = g_strsplit(text, "===\n", 2);
	if (g_strv_length(documents) < 2)
		return 0;
	g_autoptr(Arena) arena = arena_new();
	YamlMark where;
	const YamlNode *before = yaml_parse(arena, documents[0], &where, NULL);
	const YamlNode *wanted = yaml_parse(arena, documents[1], &where, NULL);
	if (!before || !wanted || before->kind != YAML_MAP || wanted->kind != YAML_MAP)
		return 0;

	edit_as_kit(documents[0], arena);
	g_autoptr(GError) error = NULL;
	g_autofree char *edited = rewrite_yaml(documents[0], wanted, &error);
	g_assert_true(!edited != !error);
	g_assert_true(!edited || yaml_parse(arena, edited, &where, NULL));
	return 0;
}
