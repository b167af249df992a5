#include "core/kit/explain.h"

#include <string.h>

#include "base/text.h"
#include "base/yaml.h"
#include "core/kit/effective.h"
#include "core/kit/field_finder.h"

enum {
	COMMENT_COLUMN = 58,
};

typedef struct {
	Arena *arena;
	GHashTable *paths; /* by node */
	Explanation lines;
} Explainer;

/* What tells a list's item from the others. */
static const char *item_label(const YamlNode *item)
{
	static const char *const keys[] = { "type", "path", "domain", "service", "container" };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const YamlNode *value = yaml_get(item, keys[i]);
		if (value && value->text)
			return value->text + (g_str_has_prefix(value->text, FEATURE_NAMESPACE)
						      ? strlen(FEATURE_NAMESPACE)
						      : 0);
	}
	return "";
}

static const char *item_path(Arena *arena, const char *list, const YamlNode *item)
{
	if (item->text)
		return list;

	const char *within = item_label(yaml_get(item, "config"));
	return arena_printf(arena, "%s[%.200s%s%.200s]", list, item_label(item), *within ? " " : "",
			    within);
}

static void name_nodes(Explainer *explainer, const YamlNode *node, const char *path)
{
	const YamlNode *const *children = node->children.items;
	Arena *arena = explainer->arena;

	g_hash_table_insert(explainer->paths, (void *)node, (char *)path);
	for (size_t i = 0; node->kind == YAML_LIST && i < node->children.count; i++)
		name_nodes(explainer, children[i], item_path(arena, path, children[i]));
	for (size_t i = 0; node->kind == YAML_MAP && i < node->children.count; i += 2)
		name_nodes(explainer, children[i + 1],
			   arena_printf(arena, "%s%s%.200s", path, *path ? "." : "",
					children[i]->text));
}

static void add_line(const char *text, const YamlNode *node, void *data)
{
	Explainer *explainer = data;

	*arena_append(explainer->arena, &explainer->lines) =
		(ExplainedLine){ arena_strdup(explainer->arena, text),
				 g_hash_table_lookup(explainer->paths, node), node->tag, node };
}

static Explanation lines_of(const YamlNode *root, Arena *arena)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	Explainer explainer = { arena, paths };

	name_nodes(&explainer, root, "");
	yaml_emit(root, add_line, &explainer);
	return explainer.lines;
}

Explanation plan_explain(const Plan *plan, Arena *arena)
{
	return lines_of(plan_effective(plan, arena), arena);
}

const YamlNode *plan_descriptor(const Plan *plan, Arena *arena, PortableNotes *notes)
{
	YamlNode *root = (YamlNode *)plan_effective(portable_plan(plan, arena, notes), arena);
	YamlNode *args = (YamlNode *)yaml_get(root, "args");
	g_autoptr(GHashTable) names = portable_names(plan, arena);

	portable_text(plan, root, names, arena, notes);
	if (plan->workload && !yaml_get(root, "build"))
		yaml_put(arena, root, "build",
			 yaml_new(arena, YAML_STRING,
				  "# The workload's image has no recipe here.\n", NULL));
	LIST_EACH(arg, plan->args) {
		const char *name = g_hash_table_lookup(names, arg->name);
		if (arg->value || yaml_get(args, name))
			continue;
		if (!args)
			args = yaml_put(arena, root, "args", yaml_new(arena, YAML_MAP, NULL, NULL));
		yaml_put(arena, args, name, yaml_new(arena, YAML_MAP, NULL, NULL));
	}
	return root;
}

/* Only the first line of a block of text can take a comment. */
static bool starts_value(const Explanation *lines, const ExplainedLine *line)
{
	return line->origin && line->origin->file &&
	       (line == lines->items || line[-1].node != line->node);
}

/* The lines, with the origin of each value narrowed from its entry to its own field. */
static Explanation explain_fields(const Plan *plan, const YamlNode *root, Arena *arena)
{
	g_autoptr(FieldFinder) finder = field_finder_new(plan, arena);
	const Explanation lines = lines_of(root, arena);

	LIST_EACH(line, lines)
		if (starts_value(&lines, line) && line->node->text)
			line->origin = field_finder_narrow(finder, line->origin, line->path,
							   line->node->text);
	return lines;
}

char *portable_note_describe(const PortableNote *note)
{
	g_autofree char *place = note->origin.file ? origin_format(&note->origin) : NULL;
	g_autofree char *text =
		place ? g_strdup_printf("%s: %s", place, note->text) : g_strdup(note->text);
	return text_clean(text);
}

char *plan_descriptor_yaml(const Plan *plan, bool explained)
{
	g_autoptr(Arena) arena = arena_new();
	PortableNotes notes = { 0 };
	const YamlNode *root = plan_descriptor(plan, arena, &notes);
	const Explanation lines =
		explained ? explain_fields(plan, root, arena) : lines_of(root, arena);
	GString *text = g_string_new(NULL);

	LIST_EACH(note, notes) {
		g_autofree char *described = portable_note_describe(note);
		g_string_append_printf(text, "# v3: %s\n", described);
	}
	/* YAML ends a comment at the line and paragraph separators too. */
	g_string_replace(text, "\u2028", " ", 0);
	g_string_replace(text, "\u2029", " ", 0);
	LIST_EACH(line, lines) {
		g_string_append(text, line->text);
		if (explained && starts_value(&lines, line)) {
			g_autofree char *origin = origin_describe(line->origin);
			g_string_append_printf(text, "%*s  # %s",
					       MAX(COMMENT_COLUMN - text_width(line->text), 0), "",
					       origin);
		}
		g_string_append_c(text, '\n');
	}
	return g_string_free(text, FALSE);
}

json_t *plan_explain_json(const Plan *plan)
{
	g_autoptr(Arena) arena = arena_new();
	const Explanation lines =
		explain_fields(plan, plan_descriptor(plan, arena, &(PortableNotes){ 0 }), arena);
	json_t *values = json_array();

	LIST_EACH(line, lines)
		if (starts_value(&lines, line) && line->node->text)
			json_array_append_new(values,
					      json_pack("{so so so}", "path", json_text(line->path),
							"value", yaml_to_json(line->node), "origin",
							origin_to_json(line->origin)));
	return values;
}

char *origin_describe(const Origin *origin)
{
	g_autofree char *stem = kit_stem(origin->file);
	g_autofree char *place = origin_format(origin);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!g_str_equal(stem, origin->kit))
		g_string_printf(text, "%s ", origin->kit);
	g_string_append(text, place);
	if (origin->argument)
		g_string_append_printf(text, " (%s)", origin->argument);
	return text_clean(text->str);
}

json_t *origin_to_json(const Origin *origin)
{
	return json_pack("{so so si si ss*}", "kit", json_text(origin->kit), "file",
			 json_text(origin->file), "line", origin->line, "column", origin->column,
			 "argument", origin->argument);
}
