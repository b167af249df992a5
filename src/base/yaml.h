/* YAML as a tree in an arena, with positions. An alias is the node it names; merges are done. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

#define YAML_DEPTH_LIMIT 64
#define YAML_EXPANDED_LIMIT                                                                        \
	((size_t)2 * 1024 * 1024) /* about the bytes, with aliases written out */

/* Scalars are typed by the core schema of YAML 1.2, with 0755 and 1_000 as integers too. */
typedef enum {
	YAML_NULL,
	YAML_BOOL,
	YAML_INT,
	YAML_FLOAT,
	YAML_STRING,
	YAML_LIST,
	YAML_MAP,
} YamlKind;

/* From 1, in characters. */
typedef struct {
	unsigned line, column;
} YamlMark;

typedef struct YamlNode YamlNode;
struct YamlNode {
	YamlKind kind;
	bool plain; /* a scalar without quotes */
	YamlMark start;
	const char *text; /* of any scalar, as written; valid UTF-8. NULL for a list or map */
	/* A list's items; or a map's keys, which are distinct scalars, each before its value. */
	ARENA_LIST(const YamlNode *) children;
	const void *tag; /* for whoever builds or copies a tree */
};

/* Reads the first document. On failure *@where is the place that @error is about. */
const YamlNode *yaml_parse(Arena *arena, const char *text, YamlMark *where, GError **error);

/* The place of @position in @text, counting on from @mark, which is the place of @text itself. */
YamlMark yaml_advance(YamlMark mark, const char *text, const char *position);

/* What @text would be if it were written without quotes. */
YamlKind yaml_plain_kind(const char *text);

/* The value of @key, or NULL if there is none or @map is not a map. */
const YamlNode *yaml_get(const YamlNode *map, const char *key);

/* Building a tree. Text is borrowed. yaml_put() and yaml_add() return the node that they add. */
YamlNode *yaml_new(Arena *arena, YamlKind kind, const char *text, const void *tag);
YamlNode *yaml_put(Arena *arena, YamlNode *map, const char *key, YamlNode *value);
YamlNode *yaml_add(Arena *arena, YamlNode *list, YamlNode *item);

/* Gets each line, without its newline, and the node that it belongs to. */
typedef void YamlLineHandler(const char *line, const YamlNode *node, void *data);

/*
 * Writes a map in block style. Whatever a string holds, it reads back as that string, and no
 * control character but the tab is written raw.
 */
void yaml_emit(const YamlNode *map, YamlLineHandler *handler, void *data);
char *yaml_format(const YamlNode *map);

/* @text in double quotes, on one line, with whatever is not printable escaped. */
char *yaml_quote(const char *text);

json_t *yaml_to_json(const YamlNode *node);
