#include "core/kit/field_finder.h"

#include <string.h>

#include "base/yaml.h"

struct FieldFinder {
	const Plan *plan;
	Arena *arena;
	GHashTable
		*entries; /* maps by "kit:line:column"; and the handles of the kits read so far */
};

FieldFinder *field_finder_new(const Plan *plan, Arena *arena)
{
	FieldFinder *finder = g_new0(FieldFinder, 1);
	*finder = (FieldFinder){ plan, arena, g_hash_table_new(g_str_hash, g_str_equal) };
	return finder;
}

void field_finder_free(FieldFinder *finder)
{
	g_hash_table_unref(finder->entries);
	g_free(finder);
}

static char *key_of(const FieldFinder *finder, const char *kit, YamlMark mark)
{
	return arena_printf(finder->arena, "%s:%u:%u", kit, mark.line, mark.column);
}

static void index_maps(FieldFinder *finder, const char *kit, const YamlNode *node)
{
	if (node->kind == YAML_MAP)
		g_hash_table_insert(finder->entries, key_of(finder, kit, node->start),
				    (void *)node);
	LIST_EACH(child, node->children)
		index_maps(finder, kit, *child);
}

static const YamlNode *find_entry(FieldFinder *finder, const Origin *origin)
{
	const KitSource *source = g_hash_table_add(finder->entries, (char *)origin->kit)
					  ? plan_find_kit(finder->plan, origin->kit)
					  : NULL;
	const YamlNode *root =
		source ? yaml_parse(finder->arena, source->text, &(YamlMark){ 0 }, NULL) : NULL;

	if (root)
		index_maps(finder, origin->kit, root);
	return g_hash_table_lookup(
		finder->entries,
		key_of(finder, origin->kit, (YamlMark){ origin->line, origin->column }));
}

/* The value of @key in @map, or in a map within it. */
static const YamlNode *find_field(const YamlNode *map, const char *key)
{
	const YamlNode *found = yaml_get(map, key);

	for (size_t i = 1; !found && map->kind == YAML_MAP && i < map->children.count; i += 2)
		found = find_field(map->children.items[i], key);
	return found;
}

static bool mentions(const YamlNode *node, const char *reference)
{
	for (const char *at = node->text; at && (at = strstr(at, reference)); at++)
		if (strchr(" \t\n}", at[strlen(reference)]))
			return true;
	LIST_EACH(child, node->children)
		if (mentions(*child, reference))
			return true;
	return false;
}

/* Those of @arguments that @field refers to, or NULL. */
static const char *arguments_in(Arena *arena, const YamlNode *field, const char *arguments)
{
	g_auto(GStrv) names = g_strsplit(arguments, ", ", -1);
	g_autoptr(GString) own = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		g_autofree char *reference = g_strconcat("kit.args.", *name, NULL);
		if (mentions(field, reference))
			g_string_append_printf(own, "%s%s", own->len > 0 ? ", " : "", *name);
	}
	return own->len > 0 ? arena_strdup(arena, own->str) : NULL;
}

const Origin *field_finder_narrow(FieldFinder *finder, const Origin *origin, const char *path,
				  const char *value)
{
	const char *dot = strrchr(path, '.');
	const YamlNode *entry = find_entry(finder, origin);

	/* A variable's value is that of an argument, wherever it was given. */
	if (!entry || !dot || g_str_has_prefix(path, "args."))
		return origin;

	const YamlNode *field = find_field(entry, dot + 1);
	Origin *own = arena_make(finder->arena, Origin);
	*own = (Origin){ origin->kit, origin->file, origin->line, origin->column };
	if (!field)
		return own;
	for (size_t i = 0; field->kind == YAML_LIST && i < field->children.count; i++)
		if (g_strcmp0(field->children.items[i]->text, value) == 0)
			field = field->children.items[i];
	own->line = field->start.line;
	own->column = field->start.column;
	own->argument =
		origin->argument ? arguments_in(finder->arena, field, origin->argument) : NULL;
	return own;
}
