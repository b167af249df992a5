#include "core/kit/checks.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || text[length] == '_')
		length++;
	return g_ascii_isdigit(*text) ? 0 : length;
}

size_t v2_arg_name_length(const char *text)
{
	return identifier_length(text) ? strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")
				       : 0;
}

const char *skip_word(const char *text, const char *inner)
{
	const char *end = text;

	while (g_ascii_islower(*end) || g_ascii_isdigit(*end) || (*end && strchr(inner, *end)))
		end++;
	return g_ascii_isalnum(*text) && end > text && g_ascii_isalnum(end[-1]) ? end : NULL;
}

const char *check_identifier(const char *text)
{
	if (*text && !text[identifier_length(text)])
		return NULL;
	return N_("a name has only letters, digits and \"_\", and does not start with a digit");
}

const char *check_optional_identifier(const char *text)
{
	return *text ? check_identifier(text) : NULL;
}

const char *check_v2_arg_name(const char *text)
{
	if (*text && !text[v2_arg_name_length(text)])
		return NULL;
	return N_("a name has only letters, digits, \"_\" and \"-\", and starts with a letter or "
		  "\"_\"");
}

const char *check_label(const char *text)
{
	const char *end = skip_word(text, "-");

	if (end && !*end && end - text <= 64)
		return NULL;
	return N_("a name has up to 64 lower-case letters and digits, with \"-\" between them");
}

const char *check_absolute_path(const char *text)
{
	return *text == '/' ? NULL : N_("a path must be absolute, as in /home/agent/file");
}

static bool is_no_name(const char *name)
{
	return !*name || g_str_equal(name, ".") || g_str_equal(name, "..");
}

const char *check_file_path(const char *text)
{
	if (*text != '/')
		return check_absolute_path(text);
	return is_no_name(strrchr(text, '/') + 1) ? N_("a path must end in a file's name") : NULL;
}

static bool is_clean(const char *path)
{
	return !strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/../") &&
	       !is_no_name(strrchr(path, '/') + 1);
}

const char *check_canonical_path(const char *text)
{
	if (*text != '/')
		return check_absolute_path(text);
	return is_clean(text) ? NULL : N_("this path cannot be / or end in /, or hold //, . or ..");
}

const char *check_file_name(const char *text)
{
	if (*text && (is_no_name(text) || strpbrk(text, "/\\")))
		return N_("this is a file's name, with no directory");
	return NULL;
}

const char *check_mode(const char *text)
{
	const size_t digits = strspn(text, "01234567");

	if (!*text || (!text[digits] && digits >= 3 && digits <= (*text == '0' ? 5 : 4)))
		return NULL;
	return N_("a mode is three or four octal digits, as in \"0644\"");
}

const char *check_size(const char *text)
{
	uint64_t bytes = 0;

	if (!*text || text_parse_size(text, &bytes, NULL))
		return NULL;
	return N_("a size is written as in 512m or 8g");
}

const char *check_transport(const char *text)
{
	if (!*text || g_str_equal(text, "tcp") || g_str_equal(text, "udp"))
		return NULL;
	return N_("a port is tcp or udp");
}

const char *check_version(const char *text)
{
	const char *rest = text + strspn(text, G_CSET_DIGITS);
	bool valid = rest > text;

	while (valid && *rest) {
		const size_t length = strspn(rest + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-");
		valid = *rest == '.' && length > 0;
		rest += 1 + length;
	}
	return valid ? NULL
		     : N_("a version starts with a number and has dots between its parts, as in "
			  "1.2.0");
}

bool path_escapes(const char *path)
{
	int depth = 0;

	if (*path == '/')
		return true;
	while (*path && depth >= 0) {
		const size_t length = strcspn(path, "/");
		if (length == 2 && g_str_has_prefix(path, ".."))
			depth--;
		else if (length != 1 || *path != '.')
			depth++;
		path += length + strspn(path + length, "/");
	}
	return depth <= 0;
}

const char *path_clean(Arena *arena, const char *path)
{
	if (*path != '/' || is_clean(path))
		return path;

	/* GLib would keep two leading slashes. */
	g_autofree char *clean = g_canonicalize_filename(path + strspn(path, "/"), "/");
	return arena_strdup(arena, clean);
}

unsigned mode_value(const char *text, unsigned fallback)
{
	return text && *text && !check_mode(text) ? (unsigned)strtoul(text, NULL, 8) : fallback;
}

uint64_t size_value(const char *text)
{
	uint64_t bytes = 0;
	return text && text_parse_size(text, &bytes, NULL) ? bytes : 0;
}
