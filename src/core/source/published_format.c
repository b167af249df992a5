/* A published descriptor's text, and the annotations that carry it. */
#include <string.h>

#include "core/source/published.h"
#include "core/source/unpack.h"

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

	g_autoptr(json_t) types = published_entries(descriptor, &(bool){ false });
	for (size_t i = 0; i < json_array_size(types); i++)
		json_array_set(types, i, json_object_get(json_array_get(types, i), "type"));
	g_autoptr(json_t) unique = published_sorted_once(types);
	annotate_list(annotations, KIT_ANNOTATION "capabilities", unique);
	return annotations;
}
