#include "core/kit/edit/span.h"

#include <string.h>
#include <yaml.h>

#include "base/bom.h"

typedef struct {
	Arena *arena;
	yaml_parser_t parser;
	yaml_event_t event;
	const char *text;
	const char *cursor; /* libyaml counts characters; this is the one numbered @index */
	size_t index;
} Scanner;

static size_t offset_of(Scanner *scanner, yaml_mark_t mark)
{
	scanner->cursor =
		g_utf8_offset_to_pointer(scanner->cursor, (long)mark.index - (long)scanner->index);
	scanner->index = mark.index;
	return (size_t)(scanner->cursor - scanner->text);
}

static yaml_event_type_t next_event(Scanner *scanner)
{
	yaml_event_delete(&scanner->event);
	yaml_parser_parse(&scanner->parser, &scanner->event);
	return scanner->event.type;
}

static void read_scalar(Scanner *scanner, Span *span)
{
	const yaml_scalar_style_t style = scanner->event.data.scalar.style;

	span->text = arena_strdup(scanner->arena, (const char *)scanner->event.data.scalar.value);
	span->kind = style == YAML_PLAIN_SCALAR_STYLE		? SPAN_PLAIN
		     : style == YAML_SINGLE_QUOTED_SCALAR_STYLE ? SPAN_SINGLE_QUOTED
		     : style == YAML_DOUBLE_QUOTED_SCALAR_STYLE ? SPAN_DOUBLE_QUOTED
								: SPAN_BLOCK_TEXT;
	while (span->kind == SPAN_BLOCK_TEXT && g_ascii_isspace(scanner->text[span->end - 1]))
		span->end--;
}

static Span read_span(Scanner *scanner, bool in_flow)
{
	const yaml_event_t *event = &scanner->event;
	Span span = { SPAN_ALIAS, .in_flow = in_flow };

	span.start = offset_of(scanner, event->start_mark);
	span.end = offset_of(scanner, event->end_mark);
	if (event->type == YAML_SCALAR_EVENT)
		read_scalar(scanner, &span);
	if (event->type != YAML_MAPPING_START_EVENT && event->type != YAML_SEQUENCE_START_EVENT)
		return span;

	span.kind = event->type == YAML_MAPPING_START_EVENT ? SPAN_MAP : SPAN_LIST;
	span.flow = span.kind == SPAN_MAP
			    ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
			    : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
	while (next_event(scanner) != YAML_MAPPING_END_EVENT &&
	       event->type != YAML_SEQUENCE_END_EVENT && event->type != YAML_NO_EVENT) {
		const Span child = read_span(scanner, span.flow);
		*arena_append(scanner->arena, &span.children) = child;
		span.end = child.end;
	}
	if (span.flow)
		span.end = offset_of(scanner, event->end_mark);
	return span;
}

const Span *span_parse(Arena *arena, const char *text)
{
	Scanner scanner = { arena, .text = text, .cursor = text + bom_length(text) };
	Span *root = arena_make(arena, Span);

	if (!yaml_parser_initialize(&scanner.parser))
		g_error("out of memory");
	yaml_parser_set_input_string(&scanner.parser, (const unsigned char *)text, strlen(text));
	while (next_event(&scanner) == YAML_STREAM_START_EVENT ||
	       scanner.event.type == YAML_DOCUMENT_START_EVENT)
		continue;
	*root = read_span(&scanner, false);
	yaml_event_delete(&scanner.event);
	yaml_parser_delete(&scanner.parser);
	return root;
}

gssize span_find_key(const Span *map, const char *name)
{
	for (size_t i = 0; map->kind == SPAN_MAP && i < map->children.count; i += 2)
		if (g_strcmp0(map->children.items[i].text, name) == 0)
			return (gssize)i;
	return -1;
}

size_t span_line_start(const char *text, size_t offset)
{
	const size_t first = bom_length(text);

	while (offset > first && text[offset - 1] != '\n' && text[offset - 1] != '\r')
		offset--;
	return offset;
}

size_t span_line_end(const char *text, size_t offset)
{
	return offset + strcspn(text + offset, "\r\n");
}

size_t span_dash(const char *text, const Span *item)
{
	size_t at = item->start;

	/* The item may start on a later line than its dash, after comments. */
	while (at > bom_length(text)) {
		const size_t line = span_line_start(text, at - 1);
		const size_t first = line + strspn(text + line, " ");
		if (first < at && text[first] == '-')
			return first;
		at = line;
	}
	return at;
}

int span_indent(const char *text, const Span *collection)
{
	const Span *first = &collection->children.items[0];
	const size_t at = collection->kind == SPAN_MAP ? first->start : span_dash(text, first);

	return (int)(at - span_line_start(text, at));
}
