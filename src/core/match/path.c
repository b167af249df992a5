#include "core/match/path.h"

#include <string.h>

/* No path has control characters, so these can stand for a slash and a star that are only text. */
#define PLAIN_SLASH '\1'
#define PLAIN_STAR '\2'

typedef struct Entry {
	struct Entry *next;
	char *pattern;
	const void *value;
} Entry;

struct PathIndex {
	GPtrArray *entries;
	GHashTable
		*stems; /* the segments before a pattern's first wildcard, to a list of Entries */
	size_t longest_stem;
};

static int escape_at(const char *text)
{
	if (text[0] != '%' || !g_ascii_isxdigit(text[1]) || !g_ascii_isxdigit(text[2]))
		return -1;
	return g_ascii_xdigit_value(text[1]) * 16 + g_ascii_xdigit_value(text[2]);
}

static bool decode(RequestPath *path, const char *text, bool wildcards)
{
	size_t size = 0;
	path->escaped_slash = false;
	for (const char *at = text; *at && *at != '?'; at++) {
		const bool escaped = *at == '%';
		int byte = escaped ? escape_at(at) : (unsigned char)*at;
		if (byte < ' ' || byte == 0x7f || byte == '\\' || byte == ';' || *at == '#' ||
		    size + 1 == sizeof path->text)
			return false;
		if (byte == '/' && escaped)
			byte = PLAIN_SLASH;
		else if (byte == '*' && (escaped || !wildcards))
			byte = PLAIN_STAR;
		path->escaped_slash |= byte == PLAIN_SLASH;
		path->text[size++] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
		at += escaped ? 2 : 0;
	}
	path->text[size - (size > 0 && path->text[size - 1] == '/')] = '\0';
	return true;
}

static bool ends_segment(char character)
{
	return character == '/' || character == PLAIN_SLASH || character == '\0';
}

static bool is_plain(const char *text)
{
	for (const char *at = text; *at; at++) {
		if (escape_at(at) >= 0)
			return false;
		if (!ends_segment(*at))
			continue;
		const size_t dots = at[1] == '.' ? at[2] == '.' ? 2 : 1 : 0;
		if (ends_segment(at[1 + dots]))
			return false;
	}
	return g_utf8_validate(text, -1, NULL);
}

bool request_path_parse(RequestPath *path, const char *target)
{
	return (*target == '/' || *target == '?' || !*target) && decode(path, target, false) &&
	       is_plain(path->text);
}

void request_path_split(RequestPath *path)
{
	g_strdelimit(path->text, (const char[]){ PLAIN_SLASH, '\0' }, '/');
	path->escaped_slash = false;
}

char *path_pattern_for(const char *target)
{
	RequestPath path;
	if (!request_path_parse(&path, target))
		return NULL;
	g_autoptr(GString) text = g_string_new_len(target, (gssize)strcspn(target, "?"));
	g_string_replace(text, "*", "%2A", 0);
	return text->len > PATH_PATTERN_MAX ? NULL : g_strdup(text->len > 0 ? text->str : "/");
}

static const char *compile(RequestPath *path, const char *text)
{
	if (*text != '/')
		return _("it must start with /");
	if (strlen(text) > PATH_PATTERN_MAX)
		return _("it is too long");
	if (strpbrk(text, "?#"))
		return _("a path holds no query or fragment");
	if (!decode(path, text, true) || !is_plain(path->text))
		return _(
			"it has an empty or dot segment, a bad escape, a backslash or a semicolon");
	for (const char *at = path->text; (at = strstr(at, "**")); at += 2)
		if (at[-1] != '/' || (at[2] && at[2] != '/'))
			return _("** can only be a whole segment, as in /docs/**");
	return NULL;
}

char *path_pattern_compile(const char *text, GError **error)
{
	RequestPath path;
	const char *problem = compile(&path, text);
	if (!problem)
		return g_strdup(path.text);
	error_set(error, ERROR_INVALID, _("\"%.300s\" is no path pattern: %s"), text, problem);
	return NULL;
}

/* Each argument is at the slash before its segment. Only the latest wildcard is ever retried. */
static bool segment_matches(const char *pattern, const char *text)
{
	const char *star = NULL;
	const char *retry = NULL;
	for (pattern++, text++; *text && *text != '/';) {
		if (*pattern == '*') {
			star = ++pattern;
			retry = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (star) {
			pattern = star;
			text = ++retry;
		} else {
			return false;
		}
	}
	pattern += *pattern == '*';
	return !*pattern || *pattern == '/';
}

static const char *next_segment(const char *text)
{
	return strchrnul(text + 1, '/');
}

static bool is_deep(const char *pattern)
{
	return strncmp(pattern, "/**", 3) == 0;
}

static bool matches(const char *pattern, const char *text)
{
	const char *deep = NULL;
	const char *retry = NULL;
	while (*text) {
		if (is_deep(pattern)) {
			deep = pattern = next_segment(pattern);
			retry = text;
			if (!*deep)
				return true;
		} else if (*pattern && segment_matches(pattern, text)) {
			pattern = next_segment(pattern);
			text = next_segment(text);
		} else if (deep) {
			pattern = deep;
			text = retry = next_segment(retry);
		} else {
			return false;
		}
	}
	while (is_deep(pattern))
		pattern = next_segment(pattern);
	return !*pattern;
}

bool path_pattern_is_sure(const char *pattern, const RequestPath *path)
{
	/* A pattern that has an escaped slash itself says how the server reads one. */
	if (!path->escaped_slash || strchr(pattern, PLAIN_SLASH))
		return matches(pattern, path->text);
	RequestPath split = *path;
	request_path_split(&split);
	return matches(pattern, path->text) && matches(pattern, split.text);
}

static void entry_free(void *data)
{
	g_free(((Entry *)data)->pattern);
	g_free(data);
}

PathIndex *path_index_new(void)
{
	PathIndex *index = g_new0(PathIndex, 1);
	index->entries = g_ptr_array_new_with_free_func(entry_free);
	index->stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return index;
}

void path_index_free(PathIndex *index)
{
	g_ptr_array_unref(index->entries);
	g_hash_table_unref(index->stems);
	g_free(index);
}

void path_index_add(PathIndex *index, char *pattern, const void *value)
{
	char *stem = g_strndup(pattern, strcspn(pattern, "*"));
	if (strchr(pattern, '*'))
		*strrchr(stem, '/') = '\0';
	Entry *entry = g_new(Entry, 1);
	*entry = (Entry){ g_hash_table_lookup(index->stems, stem), pattern, value };
	g_ptr_array_add(index->entries, entry);
	index->longest_stem = MAX(index->longest_stem, strlen(stem));
	g_hash_table_insert(index->stems, stem, entry);
}

void path_index_match(const PathIndex *index, RequestPath *path, PathVisitor *visit, void *data)
{
	char *text = path->text;
	for (size_t size = 0; size <= index->longest_stem;
	     size = (size_t)(next_segment(text + size) - text)) {
		const char next = text[size];
		text[size] = '\0';
		const Entry *entry = g_hash_table_lookup(index->stems, text);
		text[size] = next;
		for (; entry; entry = entry->next)
			if (matches(entry->pattern + size, text + size))
				visit(entry->pattern, entry->value, data);
		if (!next)
			return;
	}
}
