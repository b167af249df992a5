#include "core/source/published.h"

#include <string.h>

#include "base/yaml.h"
#include "core/source/unpack.h"

#define TYPE_AGENT_CONTEXT "com.docker.sandbox/agent-context@1"

/* Outside a config, any scalar is text, but for a few fields; and null is absence. */
static json_t *convert(const YamlNode *node, const char *key)
{
	static const char *const typed[] = { "config", "optional", "required", "order", NULL };
	const YamlNode *const *children = node->children.items;

	if (key && g_strv_contains(typed, key))
		return yaml_to_json(node);
	if (node->text)
		return json_text(node->text);

	json_t *json = node->kind == YAML_LIST ? json_array() : json_object();
	const bool has_free_keys = !g_strcmp0(key, "args");
	for (size_t i = 0; i < node->children.count; i++) {
		if (node->kind == YAML_LIST) {
			json_array_append_new(json, convert(children[i], NULL));
			continue;
		}
		const char *name = children[i++]->text;
		const YamlNode *value = children[i];
		if (value->kind != YAML_NULL)
			json_object_set_new(json, name,
					    convert(value, has_free_keys ? NULL : name));
		else if (has_free_keys)
			json_object_set_new(json, name, json_object());
	}
	return json;
}

json_t *published_json(const Kit *kit)
{
	return convert(kit->root, NULL);
}

typedef struct {
	GRegex *reference;
	const json_t *values;
	bool is_whole; /* the last text was one reference and no more */
} Substitution;

static gboolean replace_one(const GMatchInfo *match, GString *result, void *data)
{
	Substitution *substitution = data;
	g_autofree char *whole = g_match_info_fetch(match, 0);
	g_autofree char *name = g_match_info_fetch(match, 1);
	const char *value = json_get_string(substitution->values, name);

	substitution->is_whole = value && g_str_equal(whole, g_match_info_get_string(match));
	g_string_append(result, value ? value : whole);
	return FALSE;
}

static char *replace(Substitution *substitution, const char *text)
{
	substitution->is_whole = false;
	return g_regex_replace_eval(substitution->reference, text, -1, 0, 0, replace_one,
				    substitution, NULL);
}

/* A boolean or number, if @text is its shortest plain spelling. */
static json_t *typed_value(const char *text)
{
	const bool converts = g_regex_match_simple(
		"^(true|false|0|-?[1-9][0-9]*|-?(0|[1-9][0-9]{0,6})\\.[0-9]{0,7}[1-9])$", text,
		G_REGEX_DOLLAR_ENDONLY, 0);
	json_t *value = converts ? json_parse(text, NULL) : NULL;
	return value ? value : json_text(text);
}

static json_t *substitute(Substitution *substitution, json_t *json, bool in_config)
{
	if (json_is_string(json)) {
		g_autofree char *text = replace(substitution, json_string_value(json));
		return in_config && substitution->is_whole ? typed_value(text) : json_text(text);
	}
	if (!json_is_object(json) && !json_is_array(json))
		return json_incref(json);

	json_t *copy = json_is_array(json) ? json_array() : json_object();
	const char *key = NULL;
	json_t *value = NULL;
	for (size_t i = 0; i < json_array_size(json); i++)
		json_array_append_new(copy,
				      substitute(substitution, json_array_get(json, i), in_config));
	json_object_foreach(json, key, value) {
		g_autofree char *name = replace(substitution, key);
		json_object_set_new(
			copy, name,
			substitute(substitution, value, in_config || g_str_equal(key, "config")));
	}
	return copy;
}

json_t *published_substitute(const json_t *descriptor, const json_t *values)
{
	g_autoptr(GRegex) reference =
		g_regex_new("\\$\\{\\{\\s*kit\\.args\\.(\\w+)\\s*\\}\\}", 0, 0, NULL);
	return substitute(&(Substitution){ reference, values }, (json_t *)descriptor, false);
}

static json_t *build_values(const Kit *kit, GError **error)
{
	g_autoptr(json_t) values = json_object();

	for (const char *const *pair = kit->source.build_args; pair && *pair; pair++) {
		g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
		const KitArg *arg = parts[0] && parts[1] ? kit_find_arg(kit, parts[0]) : NULL;
		if (!arg || !arg->build_arg) {
			error_set(error, ERROR_INVALID,
				  _("\"%s\" is not a build argument of this kit, as NAME=value"),
				  *pair);
			return NULL;
		}
	}
	LIST_EACH(arg, kit->args) {
		if (!arg->build_arg)
			continue;
		const char *given = g_environ_getenv((char **)kit->source.build_args, arg->name);
		/* Its constraints, without the rule that create cannot set it. */
		KitArg open = *arg;
		open.build_arg = NULL;
		if (kit_arg_check(&open, given, NULL, error) != KIT_ARG_VALID)
			return NULL;
		json_object_set_new(values, arg->name,
				    json_text(given ? given : arg->default_value));
	}
	return g_steal_pointer(&values);
}

json_t *published_entries(const json_t *descriptor, bool *has_groups)
{
	const json_t *items = json_object_get(descriptor, "capabilities");
	json_t *entries = json_array();

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		json_t *members = json_object_get(json_object_get(item, "group"), "capabilities");
		*has_groups |= members != NULL;
		if (members)
			json_array_extend(entries, members);
		else
			json_array_append(entries, item);
	}
	return entries;
}

static bool stage_context(const Kit *kit, json_t *config, Fileset *staged, const char *directory,
			  GError **error)
{
	const char *written = json_get_string(config, "contentFile");
	g_autofree char *clean = g_canonicalize_filename(written, "/");
	g_autofree char *name = g_path_get_basename(clean);
	g_autofree char *path = g_build_filename("/", directory, name, NULL);

	LIST_EACH(file, kit->source.files) {
		if (!g_str_equal(file->path, clean + 1))
			continue;
		json_object_set_new(config, "contentFile", json_text(path));
		return fileset_add_data(staged, path + 1, 0644, file->content, file->size, error);
	}
	return error_set(error, ERROR_INVALID, _("the contentFile \"%s\" is not in the kit"),
			 written);
}

json_t *published_descriptor(const Kit *kit, Fileset *staged, const char *directory, GError **error)
{
	g_autoptr(json_t) values = build_values(kit, error);
	if (!values)
		return NULL;

	g_autoptr(json_t) authored = published_json(kit);
	g_autoptr(json_t) descriptor = published_substitute(authored, values);
	bool has_groups = false;
	g_autoptr(json_t) entries = published_entries(descriptor, &has_groups);

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		json_t *config = json_object_get(entry, "config");
		if (g_strcmp0(json_get_string(entry, "type"), TYPE_AGENT_CONTEXT) ||
		    !json_get_string(config, "contentFile"))
			continue;
		g_autofree char *place = has_groups
						 ? g_strdup_printf("%s/context-%zu", directory, i)
						 : g_strdup(directory);
		if (!stage_context(kit, config, staged, place, error))
			return NULL;
	}
	return g_steal_pointer(&descriptor);
}
