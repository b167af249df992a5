#include "core/match/parameters.h"

#include <string.h>

#include "core/match/path.h"

static char *format_pair(const char *name, const char *value)
{
	g_autofree char *left = g_uri_escape_string(name, "[]$", TRUE);
	g_autofree char *right = value ? g_uri_escape_string(value, "*?/:@,", TRUE) : NULL;
	return g_strjoin("=", left, right, NULL);
}

char *parameters_append(const char *path, const char *const *pairs)
{
	GString *text = g_string_new(path ? path : PATH_PATTERN_ALL);
	for (; *pairs; pairs++) {
		g_auto(GStrv) parts = g_strsplit(*pairs, "=", 2);
		g_autofree char *pair = parts[0] ? format_pair(parts[0], parts[1]) : g_strdup("");
		g_string_append_printf(text, "%c%s", strchr(text->str, '?') ? '&' : '?', pair);
	}
	return g_string_free(text, FALSE);
}

/* As in a form. NULL for a bad escape, bad UTF-8 or NUL. */
static char *decode(const char *start, const char *end)
{
	g_autofree char *raw = g_strdelimit(g_strndup(start, (size_t)(end - start)), "+", ' ');
	g_autofree char *text = g_uri_unescape_string(raw, NULL);
	return text && g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&text) : NULL;
}

char **parameters_parse(const char *text, GError **error)
{
	g_auto(GStrv) fields = g_strsplit(*text ? text : "&", "&", -1);
	g_autoptr(GStrvBuilder) conditions = g_strv_builder_new();
	for (char **field = fields; *field; field++) {
		const char *mark = strchr(*field, '=');
		g_autofree char *name = mark ? decode(*field, mark) : NULL;
		g_autofree char *value = mark ? decode(mark + 1, strchr(mark, '\0')) : NULL;
		if (!name || !*name || !value) {
			error_set(error, ERROR_INVALID,
				  _("a condition on the query is NAME=VALUE, not \"%s\""), *field);
			return NULL;
		}
		g_strv_builder_add_many(conditions, name, value, NULL);
	}
	return g_strv_builder_end(conditions);
}

static int by_text(const void *first, const void *second)
{
	return strcmp(*(char *const *)first, *(char *const *)second);
}

char *parameters_format(char *const *conditions)
{
	g_autoptr(GPtrArray) pairs = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	for (; *conditions; conditions += 2)
		g_ptr_array_add(pairs, format_pair(conditions[0], conditions[1]));
	g_ptr_array_sort(pairs, by_text);
	return g_strjoinv("&", (char **)pairs->pdata);
}

/* Without the differences that some server passes over: case, width, and space around it. */
static char *fold(const char *text)
{
	g_autofree char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
	g_autofree char *upper = g_utf8_strup(plain, -1);
	return g_strstrip(g_strdelimit(g_utf8_strdown(upper, -1), "+", ' '));
}

/* PHP reads "a.b" and "a b" as "a_b", and many read "a[]" and "a[0]" as "a". */
static bool is_alike(const char *name, const char *wanted)
{
	g_autofree char *ours = g_strdelimit(fold(wanted), ". []", '_');
	g_autofree char *folded = fold(name);
	const char *theirs = folded + strspn(folded, "[]?");
	g_autofree char *flat = g_strdelimit(g_strdup(theirs), ". []", '_');
	return g_str_has_prefix(flat, ours) && strchr("[]", theirs[strlen(ours)]);
}

static bool is_still_escaped(const char *text)
{
	while ((text = strchr(text, '%')))
		if (*++text == 'u' || g_ascii_isxdigit(*text))
			return true;
	return false;
}

typedef struct {
	bool plainly;  /* a field meets the condition as it is written */
	bool possibly; /* one does, for some server */
	bool disputed; /* one that may have its name does not plainly meet it */
} Evidence;

static void weigh(Evidence *evidence, char *const *condition, const char *start, const char *end)
{
	const char *mark = memchr(start, '=', (size_t)(end - start));
	g_autofree char *name = decode(start, mark ? mark : end);
	const bool named = name && g_str_equal(name, condition[0]);
	if (!named && name && !is_still_escaped(name) && !is_alike(name, condition[0]))
		return;

	g_autofree char *value = decode(mark ? mark + 1 : end, end);
	g_autofree char *loose = value ? fold(value) : NULL;
	g_autofree char *pattern = fold(condition[1]);
	const bool plainly = named && value && g_pattern_match_simple(condition[1], value);
	evidence->plainly |= plainly;
	evidence->disputed |= !plainly;
	evidence->possibly |= plainly || !value || is_still_escaped(value) ||
			      g_pattern_match_simple(pattern, loose);
}

static Evidence gather(char *const *condition, const char *target)
{
	/* Some servers end a field at a semicolon too. */
	static const char *const separators[] = { "&", "&;" };
	const char *query = strchrnul(target, '?');
	const size_t readings = strchr(query, ';') ? G_N_ELEMENTS(separators) : 1;
	Evidence evidence = { 0 };
	for (size_t i = 0; i < readings; i++) {
		bool plainly = evidence.plainly;
		for (const char *end = query; *end;) {
			const char *start = end + 1;
			end = start + strcspn(start, separators[i]);
			weigh(&evidence, condition, start, end);
		}
		evidence.disputed |= i > 0 && !plainly;
	}
	return evidence;
}

bool parameters_must_match(char *const *conditions, const char *target)
{
	for (; *conditions; conditions += 2) {
		const Evidence evidence = gather(conditions, target);
		if (!evidence.plainly || evidence.disputed)
			return false;
	}
	return true;
}

bool parameters_may_match(char *const *conditions, const char *target)
{
	while (*conditions && gather(conditions, target).possibly)
		conditions += 2;
	return !*conditions;
}
