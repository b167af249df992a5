/* From libyaml's events to a tree. libyaml checks syntax; limits, aliases and keys are ours. */
#include "base/yaml.h"

#include <string.h>
#include <yaml.h>

enum {
	NODE_WEIGHT = 4,
	SMALL_MAP = 32, /* children, up to which comparing keys beats hashing them */
};

/* How much an alias to a node adds to the document. */
typedef struct {
	const YamlNode *node; /* NULL until the node is complete */
	size_t weight;
	unsigned height;
} Anchor;

typedef struct {
	Arena *arena;
	yaml_parser_t parser;
	yaml_event_t event;
	const char *text;
	GHashTable *anchors;
	size_t weight;
	unsigned deepest;
	YamlMark *where;
	GError **error;
} Reader;

static bool is_merge_key(const YamlNode *key)
{
	return key->plain && g_str_equal(key->text, "<<");
}

static YamlMark mark_of(yaml_mark_t mark)
{
	return (YamlMark){ (unsigned)mark.line + 1, (unsigned)mark.column + 1 };
}

G_GNUC_PRINTF(3, 4)
static bool fail(const Reader *reader, YamlMark mark, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(reader->error,
			  g_error_new_valist(KITBOX_ERROR, ERROR_INVALID, format, arguments));
	va_end(arguments);
	*reader->where = mark;
	return false;
}

static bool next_event(Reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;

	yaml_event_delete(&reader->event);
	if (yaml_parser_parse(&reader->parser, &reader->event))
		return true;

	YamlMark mark = mark_of(parser->problem_mark);
	if (parser->error == YAML_READER_ERROR)
		mark = yaml_advance((YamlMark){ 1, 1 }, reader->text,
				    reader->text + parser->problem_offset);
	if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
		return fail(reader, mark, _("invalid YAML: indent with spaces, not tabs"));
	if (parser->context)
		return fail(reader, mark, _("invalid YAML: %s (%s from line %u)"), parser->problem,
			    parser->context, mark_of(parser->context_mark).line);
	return fail(reader, mark, _("invalid YAML: %s"), parser->problem);
}

static bool charge(Reader *reader, size_t weight, unsigned depth)
{
	const YamlMark mark = mark_of(reader->event.start_mark);

	reader->weight += weight;
	reader->deepest = MAX(reader->deepest, depth);
	if (depth > YAML_DEPTH_LIMIT)
		return fail(reader, mark, _("nesting is deeper than %d levels"), YAML_DEPTH_LIMIT);
	if (reader->weight > YAML_EXPANDED_LIMIT)
		return fail(reader, mark, _("aliases expand the document past %zu KiB"),
			    YAML_EXPANDED_LIMIT / 1024);
	return true;
}

static const YamlNode *read_alias(Reader *reader, unsigned depth)
{
	const char *name = (const char *)reader->event.data.alias.anchor;
	const Anchor *anchor = reader->anchors ? g_hash_table_lookup(reader->anchors, name) : NULL;

	if (!anchor || !anchor->node) {
		fail(reader, mark_of(reader->event.start_mark),
		     anchor ? _("alias \"*%s\" is inside the value that it names")
			    : _("alias \"*%s\" names no anchor; quote it if it is text"),
		     name);
		return NULL;
	}
	return charge(reader, anchor->weight, depth + anchor->height) ? anchor->node : NULL;
}

static bool read_scalar(Reader *reader, YamlNode *node)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	const char *tag = (const char *)reader->event.data.scalar.tag;
	const size_t length = reader->event.data.scalar.length;
	bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

	if (memchr(text, '\0', length))
		return fail(reader, node->start, _("text cannot hold a NUL character"));
	if (tag) {
		const char *const typed[] = { YAML_INT_TAG, YAML_BOOL_TAG, YAML_FLOAT_TAG,
					      YAML_NULL_TAG, NULL };
		plain = g_strv_contains(typed, tag);
		if (!plain && !g_str_equal(tag, YAML_STR_TAG))
			return fail(reader, node->start,
				    _("the tag \"%s\" is not supported; quote it if it is text"),
				    tag);
	}
	node->text = arena_strndup(reader->arena, text, length);
	node->kind = plain ? yaml_plain_kind(node->text) : YAML_STRING;
	node->plain = plain;
	return charge(reader, length, 0);
}

static bool check_keys(const Reader *reader, const YamlNode *map)
{
	const YamlNode *const *children = map->children.items;
	g_autoptr(GHashTable) seen =
		map->children.count > SMALL_MAP ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;

	for (size_t i = 0; i < map->children.count; i += 2) {
		const YamlNode *key = children[i];
		if (!key->text)
			return fail(reader, key->start,
				    _("a key must be text; quote text that starts with { or ["));
		if (seen && g_hash_table_add(seen, (char *)key->text))
			continue;
		for (size_t j = 0; j < i; j += 2)
			if (g_str_equal(children[j]->text, key->text))
				return fail(reader, key->start,
					    _("duplicate key \"%s\"; it is also on line %u"),
					    key->text, children[j]->start.line);
	}
	return true;
}

/* Adds the pairs of @from whose keys are not in @seen. */
static void add_new_pairs(Arena *arena, YamlNode *map, const YamlNode *from, GHashTable *seen)
{
	for (size_t i = 0; i < from->children.count; i += 2) {
		const YamlNode *key = from->children.items[i];
		if (!is_merge_key(key) && g_hash_table_add(seen, (char *)key->text)) {
			*arena_append(arena, &map->children) = key;
			*arena_append(arena, &map->children) = from->children.items[i + 1];
		}
	}
}

/* The map's own keys win, and then those of earlier sources. */
static bool merge(const Reader *reader, YamlNode *map, const YamlNode *sources)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const YamlNode own = *map;
	const bool several = sources->kind == YAML_LIST;

	memset(&map->children, 0, sizeof(map->children));
	add_new_pairs(reader->arena, map, &own, seen);
	for (size_t i = 0; i < (several ? sources->children.count : 1); i++) {
		const YamlNode *source = several ? sources->children.items[i] : sources;
		if (source->kind != YAML_MAP)
			return fail(reader, source->start, _("\"<<\" can merge only maps"));
		add_new_pairs(reader->arena, map, source, seen);
	}
	return true;
}

static bool finish_map(const Reader *reader, YamlNode *map)
{
	if (!check_keys(reader, map))
		return false;
	for (size_t i = 0; i < map->children.count; i += 2)
		if (is_merge_key(map->children.items[i]))
			return merge(reader, map, map->children.items[i + 1]);
	return true;
}

static const YamlNode *read_node(Reader *reader, unsigned depth);

static bool read_collection(Reader *reader, YamlNode *node, unsigned depth)
{
	node->kind = reader->event.type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST;
	if (!charge(reader, 0, depth))
		return false;
	while (next_event(reader)) {
		if (reader->event.type == YAML_SEQUENCE_END_EVENT)
			return true;
		if (reader->event.type == YAML_MAPPING_END_EVENT)
			return finish_map(reader, node);
		const YamlNode *child = read_node(reader, depth);
		if (!child)
			return false;
		*arena_append(reader->arena, &node->children) = child;
	}
	return false;
}

static Anchor *start_anchor(Reader *reader)
{
	const yaml_event_t *event = &reader->event;
	const yaml_char_t *name = event->data.sequence_start.anchor;

	if (event->type == YAML_SCALAR_EVENT)
		name = event->data.scalar.anchor;
	else if (event->type == YAML_MAPPING_START_EVENT)
		name = event->data.mapping_start.anchor;
	if (!name)
		return NULL;
	if (!reader->anchors)
		reader->anchors = g_hash_table_new(g_str_hash, g_str_equal);
	Anchor *anchor = arena_make(reader->arena, Anchor);
	g_hash_table_insert(reader->anchors, arena_strdup(reader->arena, (const char *)name),
			    anchor);
	return anchor;
}

/* Reads the node that starts at the current event, inside @depth collections. */
static const YamlNode *read_node(Reader *reader, unsigned depth)
{
	if (reader->event.type == YAML_ALIAS_EVENT)
		return read_alias(reader, depth);

	Anchor *anchor = start_anchor(reader);
	const size_t weight_before = reader->weight;
	const unsigned deepest_before = reader->deepest;
	YamlNode *node = arena_make(reader->arena, YamlNode);

	node->start = mark_of(reader->event.start_mark);
	reader->weight += NODE_WEIGHT;
	reader->deepest = depth;
	if (reader->event.type == YAML_SCALAR_EVENT ? !read_scalar(reader, node)
						    : !read_collection(reader, node, depth + 1))
		return NULL;
	if (anchor)
		*anchor = (Anchor){ node, reader->weight - weight_before, reader->deepest - depth };
	reader->deepest = MAX(reader->deepest, deepest_before);
	return node;
}

static const YamlNode *read_document(Reader *reader)
{
	const char *invalid = NULL;

	if (!g_utf8_validate(reader->text, -1, &invalid)) {
		fail(reader, yaml_advance((YamlMark){ 1, 1 }, reader->text, invalid),
		     _("this is not UTF-8 text; save the file as UTF-8"));
		return NULL;
	}
	do {
		if (!next_event(reader))
			return NULL;
	} while (reader->event.type == YAML_STREAM_START_EVENT ||
		 reader->event.type == YAML_DOCUMENT_START_EVENT);
	if (reader->event.type == YAML_STREAM_END_EVENT)
		return yaml_new(reader->arena, YAML_NULL, "", NULL);
	return read_node(reader, 0);
}

const YamlNode *yaml_parse(Arena *arena, const char *text, YamlMark *where, GError **error)
{
	Reader reader = { .arena = arena, .text = text, .where = where, .error = error };

	if (!yaml_parser_initialize(&reader.parser))
		g_error("out of memory");
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
	const YamlNode *root = read_document(&reader);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	g_clear_pointer(&reader.anchors, g_hash_table_unref);
	return root;
}
