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

/* The capability entries, with each group's members in its place. */
static json_t *flatten(const json_t *descriptor, bool *has_groups)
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
	g_autoptr(json_t) entries = flatten(descriptor, &has_groups);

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

static const char *const top_keys[] = { "schemaVersion", "displayName",	 "author",   "description",
					"sourceUrl",	 "iconUrl",	 "version",  "licenses",
					"kind",		 "provides",	 "requires", "integrates",
					"conflicts",	 "capabilities", "args",     "build",
					"kits",		 "dockerfile",	 NULL };
static const char *const entry_keys[] = { "group",    "source", "type",	       "name",
					  "optional", "config", "description", NULL };
static const char *const group_keys[] = { "name", "description", "optional", "capabilities", NULL };
static const char *const arg_keys[] = { "default", "required", "description", "enum",
					"pattern", "env",      "buildArg",    NULL };
static const char *const member_keys[] = { "ref", "digest", "args", NULL };

static json_t *sorted(const json_t *json)
{
	g_autofree char *text = json_format(json, JSON_SORT_KEYS);
	return json_parse(text, NULL);
}

static bool is_empty(const char *key, const json_t *value)
{
	const size_t size =
		json_string_length(value) + json_array_size(value) + json_object_size(value);
	return !size && !json_is_true(value) && !json_is_number(value) &&
	       !g_str_equal(key, "default") && !g_str_equal(key, "config");
}

static json_t *arrange(json_t *object, const char *const *order);

static json_t *arrange_value(const char *key, json_t *value, const char *const *order)
{
	const char *const *item_order = g_str_equal(key, "capabilities") ? entry_keys
					: g_str_equal(key, "kits")	 ? member_keys
									 : NULL;
	if (g_str_equal(key, "group"))
		return arrange(value, group_keys);

	json_t *copy = sorted(value);
	for (size_t i = 0; item_order && i < json_array_size(copy); i++)
		json_array_set_new(copy, i, arrange(json_array_get(copy, i), item_order));
	if (order != top_keys || !g_str_equal(key, "args"))
		return copy;
	for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
		json_object_iter_set_new(copy, at, arrange(json_object_iter_value(at), arg_keys));
	return copy;
}

/* The keys of @order first, and no empty field. */
static json_t *arrange(json_t *object, const char *const *order)
{
	json_t *result = json_object();
	const char *key = NULL;
	json_t *value = NULL;

	for (const char *const *name = order; *name; name++)
		json_object_set(result, *name, json_object_get(object, *name));
	json_object_foreach(object, key, value) {
		if (is_empty(key, value))
			json_object_del(result, key);
		else
			json_object_set_new(result, key, arrange_value(key, value, order));
	}
	return result;
}

char *published_format(const json_t *descriptor)
{
	static const char *const escapes[][2] = { { "<", "\\u003c" },
						  { ">", "\\u003e" },
						  { "&", "\\u0026" },
						  { "\xe2\x80\xa8", "\\u2028" },
						  { "\xe2\x80\xa9", "\\u2029" } };
	g_autoptr(json_t) arranged = arrange((json_t *)descriptor, top_keys);
	g_autofree char *plain = json_format(arranged, JSON_COMPACT | JSON_REAL_PRECISION(15));
	GString *text = g_string_new(plain);

	for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
		g_string_replace(text, escapes[i][0], escapes[i][1], 0);
	return g_string_free(text, FALSE);
}

void published_annotate(json_t *annotations, const char *key, const char *value)
{
	if (value && *value)
		json_object_set_new(annotations, key, json_text(value));
}

json_t *published_sorted_once(const json_t *strings)
{
	g_autoptr(json_t) set = json_object();
	json_t *result = json_array();
	const char *key = NULL;
	json_t *value = NULL;

	for (size_t i = 0; i < json_array_size(strings); i++)
		json_object_set(set, json_string_value(json_array_get(strings, i)), json_true());
	g_autoptr(json_t) ordered = sorted(set);
	json_object_foreach(ordered, key, value)
		json_array_append_new(result, json_text(key));
	return result;
}

static void annotate_list(json_t *annotations, const char *key, const json_t *strings)
{
	g_auto(GStrv) items = json_to_strv(strings);
	g_autofree char *joined = g_strjoinv(",", items);
	published_annotate(annotations, key, joined);
}

/* The version that all of the kit's own versioned provides share, or NULL. */
static const char *shared_version(const json_t *provides)
{
	const char *shared = NULL;

	for (size_t i = 0; i < json_array_size(provides); i++) {
		const char *text = json_string_value(json_array_get(provides, i));
		const char *at = strchr(text, '@');
		if (!at || g_str_has_prefix(text, "deb/") || g_str_has_prefix(text, "apk/"))
			continue;
		if (shared && !g_str_equal(shared, at + 1))
			return NULL;
		shared = at + 1;
	}
	return shared;
}

json_t *published_annotations(const json_t *descriptor)
{
	static const char *const copied[][2] = { { IMAGE_ANNOTATION "title", "displayName" },
						 { IMAGE_ANNOTATION "description", "description" },
						 { IMAGE_ANNOTATION "authors", "author" },
						 { IMAGE_ANNOTATION "source", "sourceUrl" },
						 { IMAGE_ANNOTATION "version", "version" } };
	g_autofree char *text = published_format(descriptor);
	json_t *annotations =
		json_pack("{ss ss ss}", KIT_ANNOTATION_DESCRIPTOR, text,
			  KIT_ANNOTATION "schema-version", "3", KIT_ANNOTATION "built-by",
			  "{\"name\":\"" PACKAGE "\",\"version\":\"" PACKAGE_VERSION "\"}");

	published_annotate(annotations, IMAGE_ANNOTATION "version",
			   shared_version(json_object_get(descriptor, "provides")));
	for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
		published_annotate(annotations, copied[i][0],
				   json_get_string(descriptor, copied[i][1]));
	annotate_list(annotations, IMAGE_ANNOTATION "licenses",
		      json_object_get(descriptor, "licenses"));

	g_autoptr(json_t) types = flatten(descriptor, &(bool){ false });
	for (size_t i = 0; i < json_array_size(types); i++)
		json_array_set(types, i, json_object_get(json_array_get(types, i), "type"));
	g_autoptr(json_t) unique = published_sorted_once(types);
	annotate_list(annotations, KIT_ANNOTATION "capabilities", unique);
	return annotations;
}
