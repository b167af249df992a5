#include "core/kit/edit/extract.h"

#include <string.h>

#include "core/kit/edit/span.h"

enum {
	SHORTEST_SUGGESTION = 3,
	SUGGESTION_LIMIT = 200,
};

typedef void TextVisitor(const Span *scalar, const char *start, const char *end, void *data);

/* Visits what is written of one scalar, less its quotes or header and its references. */
static void visit_scalar(const char *text, const Span *span, TextVisitor *visit, void *data)
{
	const bool quoted = span->kind == SPAN_SINGLE_QUOTED || span->kind == SPAN_DOUBLE_QUOTED;
	const char *start = text + span->start, *end = text + span->end - quoted;

	while (start < end && strchr("&!", *start)) {
		start += strcspn(start, " \t\r\n");
		start += strspn(start, " \t\r\n");
	}
	start += span->kind == SPAN_BLOCK_TEXT ? strcspn(start, "\r\n") : quoted;
	while (start < end) {
		const char *open = g_strstr_len(start, end - start, "${{");
		const char *close = open ? g_strstr_len(open, end - open, "}}") : NULL;
		visit(span, start, open ? open : end, data);
		start = close ? close + 2 : end;
	}
}

static void visit_values(const char *text, const Span *span, TextVisitor *visit, void *data)
{
	const bool is_map = span->kind == SPAN_MAP;

	if (span->text)
		visit_scalar(text, span, visit, data);
	for (size_t i = is_map; i < span->children.count; i += is_map ? 2 : 1)
		if (!is_map || g_strcmp0(span->children.items[i - 1].text, "type") != 0)
			visit_values(text, &span->children.items[i], visit, data);
}

static void visit_kit(const Kit *kit, TextVisitor *visit, void *data)
{
	static const char *const fixed[] = { "args",	  "licenses", "provides",   "requires",
					     "conflicts", "kits",     "integrates", "mixins",
					     "locked",	  NULL };
	g_autoptr(Arena) arena = arena_new();
	const char *text = kit->source.text;
	const Span *root = span_parse(arena, text);

	for (size_t i = 1; root->kind == SPAN_MAP && i < root->children.count; i += 2) {
		const Span *section = &root->children.items[i];
		if (!section->text && section[-1].text && !g_strv_contains(fixed, section[-1].text))
			visit_values(text, section, visit, data);
	}
}

typedef struct {
	Arena *arena;
	const char *text, *value;
	Occurrences found;
	const char *marked;
	YamlMark mark; /* of @marked */
} Search;

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte & 0x80;
}

static void search_text(const Span *scalar, const char *start, const char *end, void *data)
{
	Search *search = data;
	const size_t length = strlen(search->value);

	for (const char *at; (at = g_strstr_len(start, end - start, search->value));) {
		start = at + length;
		/* There it would be read as an escape. */
		if (at[-1] == '$' || (at[-1] == '\\' && scalar->kind == SPAN_DOUBLE_QUOTED))
			continue;
		search->mark = yaml_advance(search->mark, search->marked, at);
		search->marked = at;
		*arena_append(search->arena, &search->found) = (Occurrence){
			(size_t)(at - search->text),
			search->mark.line,
			search->mark.column,
			!is_word_byte(at[-1]) && !is_word_byte(*start),
			scalar->start,
			scalar->in_flow && scalar->kind == SPAN_PLAIN ? scalar->end : scalar->start,
		};
	}
}

Occurrences extract_find(const Kit *kit, const char *value, Arena *arena)
{
	Search search = { arena, kit->source.text, value, .marked = kit->source.text,
			  .mark = { 1, 1 } };

	if (*value && g_utf8_validate(value, -1, NULL))
		visit_kit(kit, search_text, &search);
	return search.found;
}

typedef struct {
	GHashTable *counts;
	GPtrArray *words;
} Tally;

static void count_words(const Span *scalar, const char *start, const char *end, void *data)
{
	const Tally *tally = data;

	for (const char *at = start; at < end; start = ++at) {
		while (at < end && is_word_byte(*at))
			at++;
		/* A key of the JSON that a file holds is no value. */
		if (at - start < SHORTEST_SUGGESTION || g_str_has_prefix(at, "\":"))
			continue;
		char *word = g_strndup(start, (size_t)(at - start));
		const size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->counts, word));
		if (count == 0)
			g_ptr_array_add(tally->words, word);
		g_hash_table_insert(tally->counts, word, GSIZE_TO_POINTER(count + 1));
	}
}

static int by_count(const void *a, const void *b, void *counts)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(counts, *(char *const *)b)) -
	       GPOINTER_TO_INT(g_hash_table_lookup(counts, *(char *const *)a));
}

char **extract_suggest(const Kit *kit)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, NULL, true);

	visit_kit(kit, count_words, &(Tally){ counts, words });
	g_ptr_array_sort_with_data(words, by_count, counts);
	g_ptr_array_set_size(words, (int)MIN(words->len, SUGGESTION_LIMIT));
	return g_strdupv((char **)words->pdata);
}

static void copy_text(GString *out, const char *text, size_t *from, size_t to, bool quoting)
{
	for (; *from < to; (*from)++) {
		if (quoting && (text[*from] == '"' || text[*from] == '\\'))
			g_string_append_c(out, '\\');
		g_string_append_c(out, text[*from]);
	}
}

/* Inside brackets, a reference's braces need quotes around the value. */
static char *substitute(const char *text, const Occurrences *occurrences, size_t length,
			const char *reference)
{
	GString *out = g_string_new(NULL);
	size_t done = 0, quote_end = 0;

	for (size_t i = 0; i <= occurrences->count; i++) {
		const Occurrence *next = i < occurrences->count ? &occurrences->items[i] : NULL;
		if (quote_end > 0 && (!next || next->offset >= quote_end)) {
			copy_text(out, text, &done, quote_end, true);
			g_string_append_c(out, '"');
			quote_end = 0;
		}
		if (!next || !next->chosen)
			continue;
		if (quote_end == 0 && next->quote_end > next->quote_start) {
			copy_text(out, text, &done, next->quote_start, false);
			g_string_append_c(out, '"');
			quote_end = next->quote_end;
		}
		copy_text(out, text, &done, next->offset, quote_end > 0);
		g_string_append(out, reference);
		done += length;
	}
	return g_string_free(g_string_append(out, text + done), FALSE);
}

/* Whether @after, with @value for each @reference, says what @before does. */
static bool says_the_same(const YamlNode *before, const YamlNode *after, const char *reference,
			  const char *value)
{
	if (!after || before->children.count != after->children.count ||
	    !before->text != !after->text)
		return false;
	for (size_t i = 0; i < before->children.count; i++)
		if (!says_the_same(before->children.items[i], after->children.items[i], reference,
				   value))
			return false;
	g_autoptr(GString) filled = g_string_new(after->text);
	g_string_replace(filled, reference, value, 0);
	return !before->text || g_str_equal(before->text, filled->str);
}

char *extract_argument(const Kit *kit, const char *value, const Occurrences *occurrences,
		       const Entry *argument, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	const char *name = argument->values[ENTRY_KEY];
	const char *reference = arena_printf(arena, "${{ kit.args.%s }}", name ? name : "");
	g_autofree char *text = substitute(kit->source.text, occurrences, strlen(value), reference);
	const YamlNode *after = yaml_parse(arena, text, &(YamlMark){ 0 }, NULL);

	if (g_str_equal(text, kit->source.text))
		error_set(error, ERROR_NOT_FOUND, _("no place that holds \"%s\" is chosen"), value);
	else if (name && !kit_find_arg(kit, name) &&
		 !says_the_same(kit->root, after, reference, value))
		error_set(error, ERROR_INVALID,
			  _("putting %s there would change more than \"%s\"; check the name, and "
			    "leave quotes and escapes out of the value"),
			  reference, value);
	else
		return entry_add_all(kit, text, argument, 1, error);
	return NULL;
}
