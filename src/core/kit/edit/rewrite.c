/*
 * Mends the first difference between the text and the wanted tree, reads the text again, and goes
 * on until there is none. What a step upsets, such as an alias of the value, is the next
 * difference.
 */
#include "core/kit/edit/rewrite.h"

#include <string.h>

#include "core/kit/edit/spell.h"
#include "core/kit/edit/tree.h"

enum {
	STEP_LIMIT = 1000,
};

typedef struct {
	GString *text;
	const char *line_break;
	Manner manner;
	const YamlNode *mended; /* by the latest step */
} Rewriter;

/* A value as it is written, as it reads now, and as it should read. */
typedef struct {
	const Span *parent;
	const Span *span;
	const YamlNode *present, *wanted;
} Site;

static void splice(const Rewriter *rewriter, size_t start, size_t end, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autofree char *joined = g_strjoinv(rewriter->line_break, lines);

	g_string_erase(rewriter->text, (gssize)start, (gssize)(end - start));
	g_string_insert(rewriter->text, (gssize)start, joined);
}

/* Just past the colon or dash before a value of a block collection. */
static size_t find_slot(const char *text, const Site *site)
{
	if (site->parent->kind == SPAN_LIST)
		return span_dash(text, site->span) + 1;
	const size_t key_end = site->span[-1].end;
	return key_end + strspn(text + key_end, " \t") + (text[key_end] != 0);
}

/* A comment after the old value's first line stays on the first line of the new one. */
static void replace_in_block(const Rewriter *rewriter, const Site *site)
{
	const char *text = rewriter->text->str;
	const Span *span = site->span;
	const size_t slot = find_slot(text, site);
	const size_t line_end = span_line_end(text, slot);
	const bool is_block =
		span->children.count > 0 ? !span->flow : span->kind == SPAN_BLOCK_TEXT;
	g_autoptr(GString) out = g_string_new(NULL);

	spell_value(out, &rewriter->manner, site->wanted, span, span_indent(text, site->parent),
		    site->parent->kind == SPAN_LIST);
	const size_t end = span_line_end(text, MAX(span->end, slot));
	size_t comment = MAX(span->end, slot);
	if (is_block && end > line_end)
		comment = span->start > line_end ? slot
			  : span->text ? span->start + strcspn(text + span->start, " \t\r\n")
				       : line_end;
	g_string_insert_len(out, (gssize)strcspn(out->str, "\n"), text + comment,
			    (gssize)(span_line_end(text, comment) - comment));
	splice(rewriter, slot, end, out->str);
}

static void replace(const Rewriter *rewriter, const Site *site)
{
	const Span *span = site->span;
	g_autoptr(GString) out = g_string_new(span->start == span->end ? " " : "");

	if (!site->parent)
		return;
	if (!span->in_flow) {
		replace_in_block(rewriter, site);
		return;
	}
	spell_flow(out, &rewriter->manner, site->wanted, span);
	splice(rewriter, span->start, span->end, out->str);
}

static bool starts_line(const char *text, size_t offset)
{
	const size_t line = span_line_start(text, offset);
	return line + strspn(text + line, " \t") >= offset;
}

static bool follows_blank_line(const char *text, size_t offset)
{
	const size_t line = span_line_start(text, offset);
	size_t breaks = 0;

	for (size_t at = line; at > 0 && g_ascii_isspace(text[at - 1]); at--)
		breaks += text[at - 1] == '\n';
	return breaks > 1;
}

/* Adds @value, with @key in a map, after the first @count children of @parent. */
static void insert_in_flow(const Rewriter *rewriter, const Span *parent, size_t count,
			   const char *key, const YamlNode *value)
{
	const char *text = rewriter->text->str;
	const Span *last = count > 0 ? &parent->children.items[count - 1] : NULL;
	const size_t start = last ? (key ? last - 1 : last)->start : 0;
	size_t at = last ? last->end : parent->end - 1;
	const bool own_lines = last && starts_line(text, start);
	const size_t comma = at + strspn(text + at, " \t");
	const bool after_comma =
		own_lines && text[comma] == ',' &&
		strchr("#\r\n", text[comma + 1 + strspn(text + comma + 1, " \t")]) != NULL;
	g_autoptr(GString) out = g_string_new(last && !after_comma ? "," : "");

	if (own_lines)
		g_string_append_printf(out, "\n%*s", (int)(start - span_line_start(text, start)),
				       "");
	else if (last)
		g_string_append_c(out, ' ');
	if (key)
		spell_flow_pair(out, &rewriter->manner, key, value);
	else
		spell_flow(out, &rewriter->manner, value, last);
	if (after_comma) {
		g_string_append_c(out, ',');
		at = span_line_end(text, at);
	}
	splice(rewriter, at, at, out->str);
}

static void insert(const Rewriter *rewriter, const Site *site, size_t count, const char *key,
		   const YamlNode *value)
{
	const char *text = rewriter->text->str;
	const Span *parent = site->span;

	if (parent->flow) {
		insert_in_flow(rewriter, parent, count, key, value);
		return;
	}
	const Span *last = &parent->children.items[count - 1];
	const int indent = span_indent(text, parent);
	const size_t at = span_line_end(text, last->end);
	g_autoptr(GString) out = g_string_new(NULL);

	g_string_printf(out, "\n%*s", indent, "");
	if (key)
		spell_pair(out, &rewriter->manner, key, value, indent);
	else
		spell_value(g_string_append_c(out, '-'), &rewriter->manner, value,
			    value->text && !last->flow ? last : NULL, indent, true);

	/* Sections that stand apart get a neighbour that does too. */
	const size_t next = at + strspn(text + at, " \t\r\n");
	if (strchr(out->str + 1, '\n') &&
	    (follows_blank_line(text, (key ? last - 1 : last)->start) ||
	     (!site->parent && follows_blank_line(text, next))))
		g_string_prepend_c(out, '\n');
	splice(rewriter, at, at, out->str);
}

/* Takes out the item, or the key and value, at @index of a collection that has others. */
static void erase(const Rewriter *rewriter, const Span *parent, size_t index)
{
	const char *text = rewriter->text->str;
	const Span *first = &parent->children.items[index];
	const Span *last = parent->kind == SPAN_MAP ? first + 1 : first;
	const bool is_final = last == &parent->children.items[parent->children.count - 1];
	size_t start = parent->flow || first != last ? first->start : span_dash(text, first);

	if (parent->flow && is_final) {
		splice(rewriter, first[-1].end, last->end, "");
	} else if (parent->flow || !starts_line(text, start)) {
		splice(rewriter, start, is_final ? last->end : last[1].start, "");
	} else {
		/* With the break before it, so that a last line without one stays so. */
		const size_t end = span_line_end(text, last->end);
		const size_t next = end + strspn(text + end, " \t\r\n");
		const bool apart = !text[next] || follows_blank_line(text, next);
		const size_t line = span_line_start(text, start);
		start = line - MIN(line, strlen(rewriter->line_break));
		while (apart && start > 0 && strchr("\r\n", text[start - 1]))
			start--;
		splice(rewriter, start, end, "");
	}
}

static void mend(Rewriter *rewriter, const Site *site);

/* New keys go in before old ones go out, so that the map is never empty. */
static bool mend_map(Rewriter *rewriter, const Site *site)
{
	const Span *span = site->span;
	size_t count = span->children.count;

	for (size_t i = 0; i < site->wanted->children.count; i += 2) {
		const char *key = site->wanted->children.items[i]->text;
		const YamlNode *wanted = site->wanted->children.items[i + 1];
		const YamlNode *present = yaml_get(site->present, key);
		const gssize at = span_find_key(span, key);
		if (at >= 0)
			count = (size_t)at + 2;
		if (tree_equal(present, wanted))
			continue;
		rewriter->mended = wanted;
		if (at >= 0)
			mend(rewriter,
			     &(Site){ span, &span->children.items[at + 1], present, wanted });
		else
			insert(rewriter, site, count, key, wanted);
		return true;
	}
	for (size_t i = 0; i < span->children.count; i += 2) {
		const char *key = span->children.items[i].text;
		if (yaml_get(site->present, key ? key : "") && !yaml_get(site->wanted, key)) {
			rewriter->mended = NULL;
			erase(rewriter, span, i);
			return true;
		}
	}
	return false;
}

static void mend_list(Rewriter *rewriter, const Site *site)
{
	const YamlNode *const *present = site->present->children.items;
	const YamlNode *const *wanted = site->wanted->children.items;
	const size_t have = site->present->children.count, want = site->wanted->children.count;
	size_t at = 0;

	while (at < have && at < want && tree_equal(present[at], wanted[at]))
		at++;
	rewriter->mended = have > want ? NULL : wanted[at];
	if (have > want)
		erase(rewriter, site->span, at);
	else if (at == have)
		insert(rewriter, site, at, NULL, wanted[at]);
	else
		mend(rewriter, &(Site){ site->span, &site->span->children.items[at], present[at],
					wanted[at] });
}

static void mend(Rewriter *rewriter, const Site *site)
{
	const SpanKind kind = site->span->kind;
	const bool filled = site->wanted->children.count > 0;

	if (filled && kind == SPAN_LIST && site->wanted->kind == YAML_LIST)
		mend_list(rewriter, site);
	else if (!filled || kind != SPAN_MAP || site->wanted->kind != YAML_MAP ||
		 !mend_map(rewriter, site))
		replace(rewriter, site);
}

static char *attempt(const char *text, const YamlNode *wanted, bool block_text)
{
	const char *first_break = text + strcspn(text, "\r\n");
	g_autoptr(GString) result = g_string_new(text);
	Rewriter rewriter = { result, *first_break != '\r'     ? "\n"
				      : first_break[1] == '\n' ? "\r\n"
							       : "\r" };

	for (int step = 0; step < STEP_LIMIT; step++) {
		g_autoptr(Arena) arena = arena_new();
		const YamlNode *present = yaml_parse(arena, result->str, &(YamlMark){ 0 }, NULL);
		if (!present || present->kind != YAML_MAP)
			return NULL;
		if (tree_equal(present, wanted))
			return g_strdup(result->str);

		const YamlNode *before = rewriter.mended;
		const Span *root = span_parse(arena, result->str);
		rewriter.manner = manner_of(result->str, root);
		rewriter.manner.block_text = block_text;
		mend(&rewriter, &(Site){ NULL, root, present, wanted });
		if (before && before == rewriter.mended && before->text)
			return NULL;
	}
	return NULL;
}

char *rewrite_yaml(const char *text, const YamlNode *wanted, GError **error)
{
	/* Text after a | takes in an indented comment that follows it; text in quotes does not. */
	char *result = attempt(text, wanted, true);

	if (!result && !(result = attempt(text, wanted, false)))
		error_set(error, ERROR_UNSUPPORTED,
			  _("this part of the kit is written in a way that cannot be changed "
			    "safely; make the change in an editor"));
	return result;
}
