#include "core/kit/oauth_file.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define PADDING "- \t"
#define KEY_BRANCH                                                                                 \
	"{{if \\.PrimaryApiKey}}([,\\s]*+\"\\w++\":\\s*+\"{{\\.PrimaryApiKey}}\"[,\\s]*+){{end}}"

static const char *const known[] = { "AccessToken", "RefreshToken",  "ExpiresAt", "Scopes",
				     "ScopesJSON",  "PrimaryApiKey", NULL };
static const char *const later[] = { "IDToken", "AccountID", "LastRefresh", NULL };

/* The field of the placeholder that @text starts with, or NULL. *@end is set to what follows it. */
static char *read_placeholder(const char *text, const char **end)
{
	if (strncmp(text, "{{", 2) != 0)
		return NULL;

	const char *dot = text + 2 + strspn(text + 2, PADDING);
	if (*dot != '.')
		return NULL;

	const size_t length = identifier_length(dot + 1);
	const char *close = dot + 1 + length + strspn(dot + 1 + length, PADDING);
	if (strncmp(close, "}}", 2) != 0)
		return NULL;
	*end = close + 2;
	return g_strndup(dot + 1, length);
}

static void report(const Decoder *decoder, const Place *place, const char *name)
{
	const char *nearest = text_nearest(name, known);

	if (decoder_version(decoder) < 3 || g_strv_contains(later, name))
		decoder_warn(decoder, place,
			     _("kitbox cannot fill in {{.%.100s}}, so this file cannot be written"),
			     name);
	else if (nearest)
		decoder_error(decoder, place,
			      _("unknown placeholder {{.%.100s}}; did you mean {{.%s}}?"), name,
			      nearest);
	else
		decoder_error(decoder, place, _("unknown placeholder {{.%.100s}}"), name);
}

void oauth_file_check(const Decoder *decoder, const Place *place, const PlanOauth *oauth)
{
	const char *text = oauth->file_structure ? oauth->file_structure : oauth->file_template;

	for (const char *end = NULL; text && *text; text++) {
		g_autofree char *name = read_placeholder(text, &end);
		if (name && !g_strv_contains(known, name))
			report(decoder, place, name);
	}
}

bool oauth_file_has_unknown(const char *text)
{
	for (const char *end = NULL; *text; text++) {
		g_autofree char *name = read_placeholder(text, &end);
		if (name && !g_strv_contains(known, name) && !g_strv_contains(later, name))
			return true;
	}
	return false;
}

/* A structure gives a lone placeholder its field's type; a template's quotes must agree with it. */
static bool append_placeholder(GString *json, const char *name, bool in_string)
{
	const bool is_list = g_str_equal(name, "ScopesJSON");
	const bool is_bare = is_list || g_str_equal(name, "ExpiresAt");

	g_string_append_printf(json, in_string ? "{{.%s}}" : "\"{{.%s}}\"",
			       is_list ? "Scopes" : name);
	return is_bare != in_string && g_strv_contains(known, name) && !g_str_equal(name, "Scopes");
}

const char *oauth_file_structure(Arena *arena, const PlanOauth *oauth)
{
	if (!oauth->file_template)
		return oauth->file_structure;

	g_autoptr(GString) json = g_string_new(NULL);
	bool in_string = false, escaped = false;
	for (const char *rest = oauth->file_template; *rest;) {
		g_autofree char *name = read_placeholder(rest, &rest);
		if (name && !append_placeholder(json, name, in_string))
			return NULL;
		if (name)
			continue;
		in_string ^= *rest == '"' && !escaped;
		escaped = *rest == '\\' && !escaped;
		g_string_append_c(json, *rest++);
	}

	/* A structure leaves out a key with no value, which is all that this branch does. */
	g_autoptr(GRegex) branch = g_regex_new(KEY_BRANCH, 0, 0, NULL);
	g_autofree char *plain = g_regex_replace(branch, json->str, -1, 0, "\\1", 0, NULL);
	if (!plain || strstr(plain, "{{if"))
		return NULL;

	g_autoptr(json_t) parsed = json_parse(plain, NULL);
	g_autofree char *text =
		json_is_object(parsed) ? json_format(parsed, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
	return arena_strdup(arena, text);
}
