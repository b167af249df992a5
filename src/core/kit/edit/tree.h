/* A YAML tree that is being changed. A path is keys and list positions, as in "inject.0.domain". */
#pragma once

#include "base/yaml.h"

/* A copy that shares nothing but text, so that each use of an alias can change alone. */
YamlNode *tree_copy(Arena *arena, const YamlNode *node);

/* The order of a map's keys does not count. Either may be NULL. */
bool tree_equal(const YamlNode *a, const YamlNode *b);

/* The value at @path, or NULL. These functions are for trees from tree_copy() and yaml_new(). */
YamlNode *tree_find(const YamlNode *root, const char *path);

/* The value at @path, made an empty one of @kind, with what leads to it, unless it is one. */
YamlNode *tree_reach(Arena *arena, YamlNode *root, const char *path, YamlKind kind);

/* Takes @node out from under @root, and then each list and map that this empties. */
void tree_remove(YamlNode *root, const YamlNode *node);

/* Moves the last key of @map in front of the first of the NULL-terminated @later that it has. */
void tree_move_last_before(YamlNode *map, const char *const *later);

/* A list of the NULL-terminated @items, to be written on one line. */
YamlNode *tree_flow_list(Arena *arena, const char *const *items);
bool tree_is_flow(const YamlNode *node);
