#include "core/kit/describer.h"

#include <stdlib.h>
#include <string.h>

void keyed_add(const Describer *describer, KeyedList *list, const char *key, const void *item)
{
	*arena_append(describer->arena, list) = (Keyed){ key, item };
}

static int compare_keyed(const void *a, const void *b)
{
	const Keyed *first = a, *second = b;
	const int order = strcmp(first->key, second->key);
	return order != 0 ? order : (first->item > second->item) - (first->item < second->item);
}

void keyed_sort(KeyedList *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(Keyed), compare_keyed);
}

YamlNode *describe_map(const Describer *describer)
{
	return yaml_new(describer->arena, YAML_MAP, NULL, NULL);
}

YamlNode *describe_list(const Describer *describer)
{
	return yaml_new(describer->arena, YAML_LIST, NULL, NULL);
}

void put_scalar(const Describer *describer, YamlNode *map, const char *key, YamlKind kind,
		const char *text)
{
	if (text)
		yaml_put(describer->arena, map, key,
			 yaml_new(describer->arena, kind, text, describer->origin));
}

void put_text(const Describer *describer, YamlNode *map, const char *key, const char *text)
{
	put_scalar(describer, map, key, YAML_STRING, text);
}

void put_flag(const Describer *describer, YamlNode *map, const char *key, bool value)
{
	put_scalar(describer, map, key, YAML_BOOL, value ? "true" : NULL);
}

void put_strings(const Describer *describer, YamlNode *map, const char *key,
		 const char *const *strings)
{
	if (!strings)
		return;

	YamlNode *list = yaml_put(describer->arena, map, key, describe_list(describer));
	for (; *strings; strings++)
		yaml_add(describer->arena, list,
			 yaml_new(describer->arena, YAML_STRING, *strings, describer->origin));
}

void put_sorted(const Describer *describer, YamlNode *map, const char *key,
		const char *const *strings)
{
	YamlNode *list = describe_list(describer);
	KeyedList sorted = { 0 };

	for (; strings && *strings; strings++)
		keyed_add(describer, &sorted, *strings, NULL);
	keyed_sort(&sorted);
	LIST_EACH(entry, sorted)
		if (entry == sorted.items || !g_str_equal(entry->key, entry[-1].key))
			yaml_add(describer->arena, list,
				 yaml_new(describer->arena, YAML_STRING, entry->key,
					  describer->origin));
	put_node(describer, map, key, list);
}

void put_command(const Describer *describer, YamlNode *map, const char *key,
		 const char *const *argv)
{
	if (argv && g_strv_length((char **)argv) == 3 && g_str_equal(argv[0], "sh") &&
	    g_str_equal(argv[1], "-c"))
		put_text(describer, map, key, argv[2]);
	else
		put_strings(describer, map, key, argv);
}

static YamlNode *describe_json(const Describer *describer, json_t *json)
{
	Arena *arena = describer->arena;
	const char *key = NULL;
	json_t *value = NULL;

	if (json_is_object(json)) {
		YamlNode *map = describe_map(describer);
		json_object_foreach(json, key, value)
			yaml_put(arena, map, arena_strdup(arena, key),
				 describe_json(describer, value));
		return map;
	}
	if (json_is_array(json)) {
		YamlNode *list = describe_list(describer);
		for (size_t i = 0; i < json_array_size(json); i++)
			yaml_add(arena, list, describe_json(describer, json_array_get(json, i)));
		return list;
	}

	g_autofree char *text =
		json_is_string(json) ? g_strdup(json_string_value(json)) : json_format(json, 0);
	return yaml_new(arena, json_is_string(json) ? YAML_STRING : yaml_plain_kind(text),
			arena_strdup(arena, text), describer->origin);
}

void put_json(const Describer *describer, YamlNode *map, const char *key, const char *json)
{
	g_autoptr(json_t) parsed = json ? json_parse(json, NULL) : NULL;

	if (parsed)
		yaml_put(describer->arena, map, key, describe_json(describer, parsed));
}

void put_node(const Describer *describer, YamlNode *map, const char *key, YamlNode *value)
{
	if (value && value->children.count > 0)
		yaml_put(describer->arena, map, key, value);
}

YamlNode *describe_entry(const Describer *describer, const char *type, bool optional,
			 YamlNode *config)
{
	YamlNode *entry =
		yaml_add(describer->arena, describer->capabilities, describe_map(describer));
	Describer frame = *describer;

	/* An entry with a config joins several kits' values, and has no origin of its own. */
	frame.origin = config ? NULL : describer->origin;
	put_text(&frame, entry, "type", type);
	put_flag(&frame, entry, "optional", optional);
	put_node(&frame, entry, "config", config);
	return entry;
}

void describe_feature(const Describer *describer, Feature feature, YamlNode *config)
{
	describe_entry(describer, feature_type(feature), !(describer->required & 1U << feature),
		       config);
}
