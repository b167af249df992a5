/* Where a kit mentions its arguments, and what the text there becomes. */
#include <string.h>

#include "core/kit/lint/linter.h"

/* The keys of every schema version. What lies under one lands as it does. */
static const struct {
	const char *key;
	Landing landing;
} landings[] = {
	{ "command", LANDS_IN_COMMAND },     { "entrypoint", LANDS_IN_COMMAND },
	{ "interactive", LANDS_IN_COMMAND }, { "arguments", LANDS_IN_COMMAND },
	{ "allow", LANDS_IN_HOST },	     { "deny", LANDS_IN_HOST },
	{ "allowedDomains", LANDS_IN_HOST }, { "deniedDomains", LANDS_IN_HOST },
	{ "domain", LANDS_IN_HOST },	     { "resourceHosts", LANDS_IN_HOST },
	{ "host", LANDS_IN_HOST },	     { "methods", LANDS_ELSEWHERE },
	{ "paths", LANDS_ELSEWHERE },	     { "variables", LANDS_IN_VARIABLE },
};

static void add_passage(Linter *linter, Passage passage)
{
	for (Mention found = { .end = passage.text }; mention_find(linter->kit, found.end, &found);)
		*arena_append(linter->arena, &passage.mentions) = found;
	if (passage.mentions.count > 0)
		*arena_append(linter->arena, &linter->passages) = passage;
}

static Passage under_key(Passage outer, const YamlNode *map, const char *key)
{
	const YamlNode *path = g_str_equal(key, "content") ? yaml_get(map, "path") : NULL;

	if (outer.landing == LANDS_IN_VARIABLE)
		return outer;
	if (path)
		return (Passage){ .landing = LANDS_IN_FILE, .file_name = path->text };
	for (size_t i = 0; i < G_N_ELEMENTS(landings); i++)
		if (g_str_equal(key, landings[i].key))
			return (Passage){ .landing = landings[i].landing };
	return outer;
}

static void walk(Linter *linter, const YamlNode *node, Passage passage)
{
	const YamlNode *const *children = node->children.items;

	if (node->text) {
		passage.text = node->text;
		passage.node = node;
		add_passage(linter, passage);
	}
	for (size_t i = 0; i < node->children.count; i++) {
		const char *key = node->kind == YAML_MAP && i % 2 ? children[i - 1]->text : NULL;
		if (!key)
			walk(linter, children[i], passage);
		else if (node != linter->kit->root || !g_str_equal(key, "args"))
			walk(linter, children[i], under_key(passage, node, key));
	}
}

void linter_find_passages(Linter *linter)
{
	const Kit *kit = linter->kit;

	if (kit->args.count == 0)
		return;
	walk(linter, kit->root, (Passage){ 0 });
	LIST_EACH(file, kit->source.files)
		if (g_str_has_prefix(file->path, "files/") &&
		    !g_str_equal(kit->schema_version, "3"))
			add_passage(linter, (Passage){ file->content, LANDS_IN_FILE, file->path,
						       .shipped = file });
}
