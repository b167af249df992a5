/* Where each value of a YAML document stands in its text, and how it is written. */
#pragma once

#include "base/yaml.h"

typedef enum {
	SPAN_PLAIN,
	SPAN_SINGLE_QUOTED,
	SPAN_DOUBLE_QUOTED,
	SPAN_BLOCK_TEXT, /* after | or > */
	SPAN_ALIAS,
	SPAN_LIST,
	SPAN_MAP,
} SpanKind;

typedef struct Span Span;
struct Span {
	SpanKind kind;
	bool flow;		   /* a list or map in brackets */
	bool in_flow;		   /* inside one */
	size_t start, end;	   /* bytes, with no blank lines at the end */
	const char *text;	   /* a scalar's value, or NULL */
	ARENA_LIST(Span) children; /* as in a YamlNode, but with merges and aliases as written */
};

/* The first document of @text, which yaml_parse() has accepted. */
const Span *span_parse(Arena *arena, const char *text);

/* The place in @map's children of the key @name, or -1. */
gssize span_find_key(const Span *map, const char *name);

/* The start of the line that holds @offset, and its end before the line break. */
size_t span_line_start(const char *text, size_t offset);
size_t span_line_end(const char *text, size_t offset);

/* The dash of an item in a block list. */
size_t span_dash(const char *text, const Span *item);

/* The column, from 0, of a block collection's keys or dashes. */
int span_indent(const char *text, const Span *collection);
