#include "core/kit/edit/tree.h"

#include <string.h>

static const char flow_tag;

YamlNode *tree_copy(Arena *arena, const YamlNode *node)
{
	YamlNode *copy = yaml_new(arena, node->kind, node->text, NULL);

	copy->start = node->start;
	LIST_EACH(child, node->children)
		yaml_add(arena, copy, tree_copy(arena, *child));
	return copy;
}

bool tree_equal(const YamlNode *a, const YamlNode *b)
{
	if (!a || !b || a->kind != b->kind || a->children.count != b->children.count)
		return a == b;
	if (a->text)
		return a->kind == YAML_NULL || g_str_equal(a->text, b->text);

	for (size_t i = 0; i < a->children.count; i++) {
		const YamlNode *other = b->children.items[i];
		if (a->kind == YAML_MAP) {
			const char *key = a->children.items[i++]->text;
			other = g_str_equal(key, other->text) ? b->children.items[i]
							      : yaml_get(b, key);
		}
		if (!tree_equal(a->children.items[i], other))
			return false;
	}
	return true;
}

/* A step into a list is one digit. */
static YamlNode *step(const YamlNode *node, const char *key)
{
	const size_t index = (size_t)g_ascii_digit_value(*key);

	if (node && node->kind == YAML_LIST)
		return index < node->children.count ? (YamlNode *)node->children.items[index]
						    : NULL;
	return (YamlNode *)yaml_get(node, key);
}

YamlNode *tree_find(const YamlNode *root, const char *path)
{
	g_auto(GStrv) keys = g_strsplit(path, ".", -1);
	YamlNode *node = (YamlNode *)root;

	for (char **key = keys; *key; key++)
		node = step(node, *key);
	return node;
}

YamlNode *tree_reach(Arena *arena, YamlNode *root, const char *path, YamlKind kind)
{
	g_auto(GStrv) keys = g_strsplit(path, ".", -1);
	YamlNode *node = root;

	for (char **key = keys; *key; key++) {
		const YamlKind holder = key[1] && g_ascii_isdigit(*key[1]) ? YAML_LIST : YAML_MAP;
		const YamlNode empty = { key[1] ? holder : kind };
		YamlNode *child = step(node, *key);
		if (!child) {
			child = yaml_new(arena, empty.kind, NULL, NULL);
			if (node->kind == YAML_LIST)
				yaml_add(arena, node, child);
			else
				yaml_put(arena, node, arena_strdup(arena, *key), child);
		}
		if (child->kind != empty.kind)
			*child = empty;
		node = child;
	}
	return node;
}

static bool remove_below(YamlNode *parent, const YamlNode *node)
{
	const size_t width = parent->kind == YAML_MAP ? 2 : 1;
	const YamlNode **items = parent->children.items;

	for (size_t i = width - 1; i < parent->children.count; i += width) {
		if (items[i] != node && !remove_below((YamlNode *)items[i], node))
			continue;
		if (items[i] == node || items[i]->children.count == 0) {
			memmove(&items[i + 1 - width], &items[i + 1],
				(parent->children.count - i - 1) * sizeof(void *));
			parent->children.count -= width;
		}
		return true;
	}
	return false;
}

void tree_remove(YamlNode *root, const YamlNode *node)
{
	remove_below(root, node);
}

void tree_move_last_before(YamlNode *map, const char *const *later)
{
	const YamlNode **items = map->children.items;
	const size_t last = map->children.count - 2;
	const YamlNode *const pair[] = { items[last], items[last + 1] };
	size_t at = 0;

	while (at < last && !g_strv_contains(later, items[at]->text))
		at += 2;
	memmove(&items[at + 2], &items[at], (last - at) * sizeof(void *));
	memcpy(&items[at], pair, sizeof(pair));
}

YamlNode *tree_flow_list(Arena *arena, const char *const *items)
{
	YamlNode *list = yaml_new(arena, YAML_LIST, NULL, &flow_tag);

	for (; *items; items++)
		yaml_add(arena, list,
			 yaml_new(arena, YAML_STRING, arena_strdup(arena, *items), NULL));
	return list;
}

bool tree_is_flow(const YamlNode *node)
{
	return node->tag == &flow_tag;
}
