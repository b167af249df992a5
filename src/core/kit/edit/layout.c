#include "core/kit/edit/layout.h"

#include <string.h>

#include "base/text.h"
#include "core/kit/edit/tree.h"

#define LIFECYCLE "com.docker.sandbox/lifecycle@"
#define CREDENTIAL "com.docker.sandbox/credential@"

static const Shelf v3_shelves[] = {
	{ ENTRY_ARG, NULL, "args" },
	{ ENTRY_RULE, LAYOUT_NETWORK, "config.install.allow", "install" },
	{ ENTRY_RULE, LAYOUT_NETWORK, "config.install.deny", "install", true },
	{ ENTRY_RULE, LAYOUT_NETWORK, "config.runtime.allow", "runtime" },
	{ ENTRY_RULE, LAYOUT_NETWORK, "config.runtime.deny", "runtime", true },
	{ ENTRY_HOOK, LIFECYCLE, "config.install", "install" },
	{ ENTRY_HOOK, LIFECYCLE, "config.startup", "startup" },
	{ ENTRY_FILE, LIFECYCLE, "config.files" },
	{ ENTRY_CREDENTIAL, CREDENTIAL, "" },
	{ 0 },
};

static const Shelf v2_shelves[] = {
	{ ENTRY_ARG, NULL, "args" },
	{ ENTRY_RULE, NULL, "permissions.network.allow" },
	{ ENTRY_RULE, NULL, "permissions.network.deny", .deny = true },
	{ ENTRY_HOOK, NULL, "setup.install", "install" },
	{ ENTRY_HOOK, NULL, "setup.startup", "startup" },
	{ ENTRY_FILE, NULL, "setup.files" },
	{ ENTRY_CREDENTIAL, NULL, "credentials" },
	{ 0 },
};

/* Version 1, and version 2 as it was first spelt. A new entry goes to the first that exists. */
static const Shelf early_shelves[] = {
	{ ENTRY_ARG, NULL, "args" },
	{ ENTRY_RULE, NULL, "caps.network.allow" },
	{ ENTRY_RULE, NULL, "caps.network.deny", .deny = true },
	{ ENTRY_RULE, NULL, "network.allowedDomains" },
	{ ENTRY_RULE, NULL, "network.deniedDomains", .deny = true },
	{ ENTRY_HOOK, NULL, "commands.install", "install" },
	{ ENTRY_HOOK, NULL, "commands.startup", "startup" },
	{ ENTRY_FILE, NULL, "commands.initFiles" },
	{ ENTRY_CREDENTIAL, NULL, "credentials" },
	{ 0 },
};

static bool is_early(const Kit *kit)
{
	static const char *const signs[] = {
		"caps",		  "commands",		"agentContext",
		"publishedPorts", "sandbox.aiFilename", "sandbox.entrypoint.run"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (tree_find(kit->root, signs[i]))
			return true;
	return g_str_equal(kit->schema_version, "1");
}

Layout layout_of(const Kit *kit, const YamlNode *root, Arena *arena)
{
	const bool v3 = g_str_equal(kit->schema_version, "3");
	return (Layout){ arena, root, v3,
			 v3		 ? v3_shelves
			 : is_early(kit) ? early_shelves
					 : v2_shelves };
}

const char *layout_path(const Layout *layout, const EntryField *field, bool *inverted)
{
	const char *path = layout->v3 ? field->v3 : field->v2;

	*inverted = path && *path == '!';
	return *inverted ? path + 1 : path;
}

bool entry_field_applies(const Kit *kit, const EntryField *field)
{
	return (g_str_equal(kit->schema_version, "3") ? field->v3 : field->v2) != NULL;
}

static const char *read_text(Arena *arena, const YamlNode *node, bool as_command)
{
	if (node && node->kind == YAML_MAP) {
		g_autoptr(json_t) json = yaml_to_json(node);
		g_autofree char *text = json_format(json, 0);
		return arena_strdup(arena, text);
	}
	if (!node || node->kind != YAML_LIST)
		return node && node->kind != YAML_NULL ? node->text : NULL;

	const YamlNode *const *items = node->children.items;
	if (as_command && node->children.count == 3 && g_strcmp0(items[1]->text, "-c") == 0 &&
	    items[0]->text && g_str_has_suffix(items[0]->text, "sh"))
		return items[2]->text;
	g_autoptr(GString) joined = g_string_new(NULL);
	LIST_EACH(item, node->children) {
		const char *text = (*item)->text ? (*item)->text : "";
		g_autofree char *word = as_command ? text_shell_word(text) : g_strdup(text);
		g_string_append(joined, item == items ? "" : as_command ? " " : ", ");
		g_string_append(joined, word);
	}
	return arena_strdup(arena, joined->str);
}

static const char *read_field(const Layout *layout, const YamlNode *node, const EntryField *field)
{
	bool inverted = false;
	const char *path = layout_path(layout, field, &inverted);
	const char *text = path && *path ? read_text(layout->arena, tree_find(node, path),
						     field->type == ENTRY_COMMAND)
					 : NULL;

	if (!text || field->type != ENTRY_SWITCH)
		return text;
	const bool on = (*text && strchr("tTyY", *text)) || g_ascii_strcasecmp(text, "on") == 0;
	return on != inverted ? ENTRY_YES : NULL;
}

static Entry *add_entry(const Layout *layout, Entries *entries, const Shelf *shelf,
			const YamlNode *node)
{
	const Entry *last = entries->count > 0 ? &entries->items[entries->count - 1] : NULL;
	const unsigned number = last && last->kind == shelf->kind ? last->number + 1 : 1;
	Entry *entry = arena_append(layout->arena, entries);
	const char **values = entry->values;

	*entry = (Entry){ shelf->kind, .number = number, .line = node->start.line, .node = node };
	for (const EntryField *field = entry_schemas[shelf->kind].fields; field->name; field++)
		values[field->id] = read_field(layout, node, field);
	if (shelf->phase)
		values[ENTRY_PHASE] = shelf->phase;
	if (shelf->kind == ENTRY_RULE) {
		values[ENTRY_KEY] = read_text(layout->arena,
					      node->text ? node : yaml_get(node, "hosts"), false);
		values[ENTRY_METHODS] = read_text(layout->arena, yaml_get(node, "methods"), false);
		values[ENTRY_PATHS] = read_text(layout->arena, yaml_get(node, "paths"), false);
		values[ENTRY_DENY] = shelf->deny ? ENTRY_YES : NULL;
	}
	if (!values[ENTRY_KEY])
		values[ENTRY_KEY] = "";
	return entry;
}

static void read_shelf(const Layout *layout, Entries *entries, const Shelf *shelf,
		       const YamlNode *holder)
{
	const YamlNode *list = tree_find(holder, shelf->path);

	if (!*shelf->path) {
		add_entry(layout, entries, shelf, holder);
	} else if (list && list->kind == YAML_LIST) {
		LIST_EACH(item, list->children)
			add_entry(layout, entries, shelf, *item);
	} else if (list && shelf->kind == ENTRY_ARG) {
		for (size_t i = 0; i < list->children.count; i += 2) {
			Entry *entry =
				add_entry(layout, entries, shelf, list->children.items[i + 1]);
			entry->values[ENTRY_KEY] = list->children.items[i]->text;
			entry->line = list->children.items[i]->start.line;
		}
	}
}

static bool has_type(const YamlNode *capability, const char *type)
{
	const YamlNode *node = yaml_get(capability, "type");
	return node && node->text && g_str_has_prefix(node->text, type);
}

static void read_capabilities(const Layout *layout, Entries *entries, const Shelf *shelf,
			      const YamlNode *holder)
{
	const YamlNode *list = yaml_get(holder, "capabilities");

	for (size_t i = 0; list && i < list->children.count; i++) {
		const YamlNode *item = list->children.items[i];
		if (has_type(item, shelf->type))
			read_shelf(layout, entries, shelf, item);
		read_capabilities(layout, entries, shelf, yaml_get(item, "group"));
	}
}

const char *layout_key_path(const Layout *layout, const char *part)
{
	return arena_printf(layout->arena, "%sapiKey.%s", layout->v3 ? "config." : "", part);
}

/* Takes @credential by value, as the list that it is in grows. */
static void read_injects(const Layout *layout, Entries *entries, Entry credential)
{
	const YamlNode *list = tree_find(credential.node, layout_key_path(layout, "inject"));

	for (size_t i = 0; list && list->kind == YAML_LIST && i < list->children.count; i++)
		add_entry(layout, entries, &(Shelf){ ENTRY_INJECT }, list->children.items[i])
			->values[ENTRY_SERVICE] = credential.values[ENTRY_KEY];
}

Entries layout_entries(const Layout *layout)
{
	Entries entries = { 0 };

	for (const Shelf *shelf = layout->shelves; shelf->path; shelf++)
		(shelf->type ? read_capabilities : read_shelf)(layout, &entries, shelf,
							       layout->root);
	for (size_t i = 0; i < entries.count; i++)
		if (entries.items[i].kind == ENTRY_CREDENTIAL)
			read_injects(layout, &entries, entries.items[i]);
	return entries;
}

Entries entries_of(const Kit *kit, Arena *arena)
{
	const Layout layout = layout_of(kit, kit->root, arena);
	return layout_entries(&layout);
}

YamlNode *layout_capability(const Layout *layout, const char *type)
{
	const YamlNode *list = yaml_get(layout->root, "capabilities");

	for (size_t i = 0; list && i < list->children.count; i++)
		if (has_type(list->children.items[i], type))
			return (YamlNode *)list->children.items[i];
	return NULL;
}
