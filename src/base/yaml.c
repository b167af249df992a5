#include "base/yaml.h"

#include <string.h>

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
	return g_str_equal(text, a) || g_str_equal(text, b) || g_str_equal(text, c);
}

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static YamlKind number_kind(const char *text)
{
	text += *text == '+' || *text == '-';
	if (is_one_of(text, ".inf", ".Inf", ".INF") || is_one_of(text, ".nan", ".NaN", ".NAN"))
		return YAML_FLOAT;
	if (!g_ascii_isdigit(text[*text == '.']))
		return YAML_STRING;
	if (consists_of(text, G_CSET_DIGITS "_") ||
	    (g_str_has_prefix(text, "0x") && consists_of(text + 2, G_CSET_DIGITS "abcdefABCDEF")) ||
	    (g_str_has_prefix(text, "0o") && consists_of(text + 2, "01234567")))
		return YAML_INT;

	char *rest = NULL;
	g_ascii_strtod(text, &rest);
	return !*rest && consists_of(text, G_CSET_DIGITS ".eE+-") ? YAML_FLOAT : YAML_STRING;
}

YamlKind yaml_plain_kind(const char *text)
{
	switch (g_ascii_tolower(*text)) {
	case '\0':
		return YAML_NULL;
	case '~':
		return text[1] ? YAML_STRING : YAML_NULL;
	case 'n':
		return is_one_of(text, "null", "Null", "NULL") ? YAML_NULL : YAML_STRING;
	case 't':
		return is_one_of(text, "true", "True", "TRUE") ? YAML_BOOL : YAML_STRING;
	case 'f':
		return is_one_of(text, "false", "False", "FALSE") ? YAML_BOOL : YAML_STRING;
	default:
		return g_ascii_isalpha(*text) ? YAML_STRING : number_kind(text);
	}
}

YamlMark yaml_advance(YamlMark mark, const char *text, const char *position)
{
	for (; text < position; text++) {
		if (*text == '\n')
			mark = (YamlMark){ mark.line + 1, 1 };
		else if (((unsigned char)*text & 0xc0) != 0x80)
			mark.column++;
	}
	return mark;
}

const YamlNode *yaml_get(const YamlNode *map, const char *key)
{
	for (size_t i = 0; map && map->kind == YAML_MAP && i < map->children.count; i += 2)
		if (g_str_equal(map->children.items[i]->text, key))
			return map->children.items[i + 1];
	return NULL;
}

YamlNode *yaml_new(Arena *arena, YamlKind kind, const char *text, const void *tag)
{
	YamlNode *node = arena_make(arena, YamlNode);
	node->kind = kind;
	node->text = text;
	node->tag = tag;
	return node;
}

YamlNode *yaml_add(Arena *arena, YamlNode *list, YamlNode *item)
{
	*arena_append(arena, &list->children) = item;
	return item;
}

YamlNode *yaml_put(Arena *arena, YamlNode *map, const char *key, YamlNode *value)
{
	yaml_add(arena, map, yaml_new(arena, YAML_STRING, key, NULL));
	return yaml_add(arena, map, value);
}

json_t *yaml_to_json(const YamlNode *node)
{
	const YamlNode *const *children = node->children.items;
	json_t *json = NULL;

	switch (node->kind) {
	case YAML_NULL:
		return json_null();
	case YAML_BOOL:
		return json_boolean(g_ascii_tolower(*node->text) == 't');
	case YAML_LIST:
		json = json_array();
		for (size_t i = 0; i < node->children.count; i++)
			json_array_append_new(json, yaml_to_json(children[i]));
		return json;
	case YAML_MAP:
		json = json_object();
		for (size_t i = 0; i < node->children.count; i += 2)
			json_object_set_new(json, children[i]->text, yaml_to_json(children[i + 1]));
		return json;
	default:
		/* A number that JSON cannot spell that way, such as 0755, stays text. */
		json = node->kind == YAML_STRING ? NULL : json_parse(node->text, NULL);
		return json ? json : json_text(node->text);
	}
}
