#include "core/sandbox/variables.h"

#include <string.h>

#include "base/bom.h"
#include "base/files.h"

#define VARIABLES_FILE_LIMIT ((size_t)256 * 1024)

typedef struct {
	GPtrArray *list;    /* NAME=value */
	GHashTable *places; /* from a name to its index there */
} Variables;

/* @value is NULL for a bare name. */
static bool set(Variables *variables, const char *name, const char *value, GError **error)
{
	static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-";
	if (!*name || name[strspn(name, letters)])
		return error_set(
			error, ERROR_INVALID,
			_("expected NAME=value, with a name of letters, digits and \"_\""));
	if (!value)
		value = g_getenv(name);
	if (!value)
		return true;
	if (!g_utf8_validate(value, -1, NULL))
		return error_set(error, ERROR_INVALID, _("the value of %s is not UTF-8"), name);

	void *place = NULL;
	if (!g_hash_table_lookup_extended(variables->places, name, NULL, &place)) {
		place = GUINT_TO_POINTER(variables->list->len);
		g_hash_table_insert(variables->places, g_strdup(name), place);
		g_ptr_array_add(variables->list, NULL);
	}
	void **slot = &variables->list->pdata[GPOINTER_TO_UINT(place)];
	g_free(*slot);
	*slot = g_strconcat(name, "=", value, NULL);
	return true;
}

static void cut_comment(char *value)
{
	for (char *hash = strchr(value, '#'); hash; hash = strchr(hash + 1, '#'))
		if (hash > value && g_ascii_isspace(hash[-1]))
			*hash = '\0';
	g_strchomp(value);
}

/* Takes off the quotes that dotenv files put around a value, and the comment after it. */
static bool unquote(char **value, GError **error)
{
	const char quote = **value;
	if (quote != '"' && quote != '\'') {
		cut_comment(*value);
		return true;
	}
	char *end = strrchr(*value, quote);
	const char *rest = end + 1 + strspn(end + 1, " \t");
	if (end == *value || (*rest && *rest != '#'))
		return error_set(
			error, ERROR_INVALID,
			_("a value that starts with a quote must end with it, on one line"));
	*end = '\0';
	++*value;
	return true;
}

static bool read_line(Variables *variables, char *line, GError **error)
{
	g_strstrip(line);
	if (!*line || *line == '#')
		return true;
	if (g_str_has_prefix(line, "export "))
		line += strlen("export ");
	char *value = strchr(line, '=');
	if (value) {
		*value++ = '\0';
		g_strchug(value);
	}
	return (!value || unquote(&value, error)) && set(variables, g_strstrip(line), value, error);
}

static bool read_file(Variables *variables, const char *path, GError **error)
{
	size_t size = 0;
	g_autofree char *text = files_read(path, VARIABLES_FILE_LIMIT, &size, error);
	if (!text)
		return false;
	if (!g_utf8_validate_len(text, size, NULL))
		return error_set(error, ERROR_INVALID, _("%s is not UTF-8 text"), path);

	const size_t skip = bom_length(text);
	g_auto(GStrv) lines = g_strsplit(text + skip, strchr(text, '\n') ? "\n" : "\r", -1);
	for (unsigned i = 0; lines[i]; i++) {
		if (!read_line(variables, lines[i], error)) {
			g_prefix_error(error, "%s:%u: ", path, i + 1);
			return false;
		}
	}
	return true;
}

char **variables_load(const char *const *files, const char *const *assignments, GError **error)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(1, g_free, TRUE);
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Variables variables = { list, places };

	for (; *files; files++)
		if (!read_file(&variables, *files, error))
			return NULL;
	for (; *assignments; assignments++) {
		const char *equals = strchr(*assignments, '=');
		g_autofree char *name = g_strndup(*assignments, strcspn(*assignments, "="));
		if (!set(&variables, name, equals ? equals + 1 : NULL, error)) {
			g_prefix_error(error, "--env: ");
			return NULL;
		}
	}
	return (char **)g_ptr_array_free(g_steal_pointer(&list), FALSE);
}
