#include "core/kit/values.h"

#include <string.h>

#include "base/bom.h"
#include "base/files.h"
#include "base/yaml.h"

#define FILE_LIMIT ((size_t)1024 * 1024)

typedef struct {
	KitValue value;
	unsigned layer; /* each file is one, and the flags are the last */
} Answer;

struct KitValues {
	GPtrArray *answers;
	GHashTable *index; /* of the answers, by handle and name */
	unsigned layer;
};

static void answer_free(void *data)
{
	Answer *answer = data;

	g_free((char *)answer->value.handle);
	g_free((char *)answer->value.name);
	g_free((char *)answer->value.value);
	g_free(answer);
}

static guint answer_hash(const void *data)
{
	const KitValue *value = data;
	return g_str_hash(value->name) * 31 + (value->handle ? g_str_hash(value->handle) : 0);
}

static gboolean answer_equal(const void *a, const void *b)
{
	const KitValue *first = a, *second = b;
	return g_str_equal(first->name, second->name) &&
	       g_strcmp0(first->handle, second->handle) == 0;
}

KitValues *kit_values_new(void)
{
	KitValues *values = g_new0(KitValues, 1);
	values->answers = g_ptr_array_new_with_free_func(answer_free);
	values->index = g_hash_table_new(answer_hash, answer_equal);
	return values;
}

void kit_values_free(KitValues *values)
{
	if (!values)
		return;
	g_hash_table_unref(values->index);
	g_ptr_array_unref(values->answers);
	g_free(values);
}

static Answer *find(const KitValues *values, const char *handle, const char *name)
{
	return g_hash_table_lookup(values->index, &(KitValue){ handle, name });
}

void kit_values_set(KitValues *values, const char *handle, const char *name, const char *value)
{
	Answer *answer = find(values, handle, name);

	if (!value) {
		if (answer) {
			g_hash_table_remove(values->index, answer);
			g_ptr_array_remove(values->answers, answer);
		}
		return;
	}
	if (!answer) {
		answer = g_new0(Answer, 1);
		answer->value = (KitValue){ g_strdup(handle), g_strdup(name) };
		g_ptr_array_add(values->answers, answer);
		g_hash_table_add(values->index, answer);
	}
	g_autofree char *old = (char *)answer->value.value;
	answer->value.value = g_strdup(value);
	answer->layer = values->layer;
}

const char *kit_values_get(const KitValues *values, const char *handle, const char *name)
{
	if (!values)
		return NULL;

	const Answer *own = find(values, handle, name), *shared = find(values, NULL, name);
	const Answer *best = own && (!shared || own->layer >= shared->layer) ? own : shared;
	return best ? best->value.value : NULL;
}

size_t kit_values_count(const KitValues *values)
{
	return values ? values->answers->len : 0;
}

void kit_values_set_all(KitValues *values, const KitValues *others)
{
	for (size_t i = 0; i < kit_values_count(others); i++) {
		const KitValue *value = kit_values_at(others, i);
		kit_values_set(values, value->handle, value->name, value->value);
	}
}

const KitValue *kit_values_at(const KitValues *values, size_t index)
{
	return &((const Answer *)values->answers->pdata[index])->value;
}

/* Takes "[handle.]name=value" apart, in place. A handle may hold dots; a name cannot. */
static bool add_pair(KitValues *values, char *pair, bool trim)
{
	char *equals = strchr(pair, '=');

	if (!equals)
		return false;
	*equals = '\0';
	char *dot = strrchr(g_strstrip(pair), '.');
	const char *name = dot ? dot + 1 : pair;
	if (!*name || dot == pair)
		return false;
	if (dot)
		*dot = '\0';
	kit_values_set(values, dot ? pair : NULL, name, trim ? g_strchug(equals + 1) : equals + 1);
	return true;
}

static bool add_file(KitValues *values, const char *path, GError **error)
{
	size_t size = 0;
	g_autofree char *text = files_read(path, FILE_LIMIT, &size, error);

	if (!text)
		return false;
	if (!g_utf8_validate_len(text, size, NULL))
		return error_set(error, ERROR_INVALID,
				 _("%s is not UTF-8 text; save the file as UTF-8"), path);

	char *rest = text;
	for (unsigned number = 1; *rest; number++) {
		char *line = rest;
		char *end = line + strcspn(line, "\r\n");
		rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		/* Files that were joined have a mark at the start of each. */
		while (bom_length(g_strstrip(line)))
			line += bom_length(line);
		if (!*line || *line == '#' || g_str_equal(line, "---"))
			continue;
		if (!add_pair(values, line, true))
			return error_set(error, ERROR_INVALID,
					 _("%s:%u: expected name=value or kit.name=value"), path,
					 number);
	}
	return true;
}

char *kit_values_format(const KitValues *values, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < kit_values_count(values); i++) {
		const KitValue *each = kit_values_at(values, i);
		g_autofree char *trimmed = g_strstrip(g_strdup(each->value));
		if (!g_str_equal(trimmed, each->value) || strpbrk(trimmed, "\r\n")) {
			error_set(error, ERROR_INVALID,
				  _("an args file cannot hold the value of \"%s\", which has a "
				    "line break or a space at one end"),
				  each->name);
			return NULL;
		}
		g_string_append_printf(text, "%s%s%s=%s\n", each->handle ? each->handle : "",
				       each->handle ? "." : "", each->name, each->value);
	}
	return g_string_free(g_steal_pointer(&text), false);
}

KitValues *kit_values_load(const char *const *files, const char *const *pairs, GError **error)
{
	g_autoptr(KitValues) values = kit_values_new();

	for (; files && *files; files++, values->layer++)
		if (!add_file(values, *files, error))
			return NULL;
	for (; pairs && *pairs; pairs++) {
		g_autofree char *pair = g_strdup(*pairs);
		if (!add_pair(values, pair, false)) {
			g_autofree char *quoted = yaml_quote(*pairs);
			error_set(error, ERROR_INVALID,
				  _("--kit-arg %s: expected name=value or kit.name=value"), quoted);
			return NULL;
		}
	}
	return g_steal_pointer(&values);
}

static bool holds_reference(const char *value)
{
	while ((value = strstr(value, "${{"))) {
		value += 3 + strspn(value + 3, " \t\n\f\r");
		if (g_str_has_prefix(value, "kit.args") || g_str_has_prefix(value, "kit.env"))
			return true;
	}
	return false;
}

static bool check_text(const KitArg *arg, const char *value, GError **error)
{
	if (strlen(value) > KIT_VALUE_LIMIT || !g_utf8_validate(value, -1, NULL))
		return error_set(error, ERROR_INVALID,
				 _("kit arg \"%s\": a value is at most %zu KiB of UTF-8 text"),
				 arg->name, KIT_VALUE_LIMIT / 1024);
	if (holds_reference(value))
		return error_set(error, ERROR_INVALID,
				 _("kit arg \"%s\": a value cannot hold a ${{ kit }} reference"),
				 arg->name);
	return true;
}

static KitArgState check_choices(const KitArg *arg, const char *value, GError **error)
{
	if (g_strv_contains(arg->choices, value))
		return KIT_ARG_VALID;

	g_autofree char *quoted = yaml_quote(value);
	g_autofree char *choices = g_strjoinv(" ", (char **)arg->choices);
	error_set(error, ERROR_INVALID, _("kit arg \"%s\": value %s is not one of [%s]"), arg->name,
		  quoted, choices);
	for (const char *const *choice = arg->choices; *choice; choice++)
		if (g_str_has_prefix(*choice, value))
			return KIT_ARG_INCOMPLETE;
	return KIT_ARG_INVALID;
}

static KitArgState check_pattern(const KitArg *arg, const char *value, size_t *offset,
				 GError **error)
{
	size_t misfit = 0;
	const PatternResult result = pattern_match(arg->pattern, value, &misfit);

	if (result == PATTERN_MATCH)
		return KIT_ARG_VALID;
	if (result == PATTERN_TOO_COMPLEX) {
		error_set(error, ERROR_INVALID,
			  _("kit arg \"%s\": its pattern is too complex to check on this value"),
			  arg->name);
		return KIT_ARG_INVALID;
	}

	g_autofree char *quoted = yaml_quote(value);
	if (result == PATTERN_INCOMPLETE) {
		error_set(error, ERROR_INVALID,
			  _("kit arg \"%s\": value %s does not match pattern %s: it is incomplete"),
			  arg->name, quoted, arg->pattern_text);
		return KIT_ARG_INCOMPLETE;
	}
	g_autofree char *character = g_utf8_substring(value + misfit, 0, 1);
	g_autofree char *shown = yaml_quote(character);
	error_set(error, ERROR_INVALID,
		  _("kit arg \"%s\": value %s does not match pattern %s: %s does not fit at "
		    "character %ld"),
		  arg->name, quoted, arg->pattern_text, shown,
		  g_utf8_strlen(value, (gssize)misfit) + 1);
	if (offset)
		*offset = misfit;
	return KIT_ARG_INVALID;
}

KitArgState kit_arg_check(const KitArg *arg, const char *value, size_t *offset, GError **error)
{
	if (offset)
		*offset = 0;
	if (value && (arg->build_arg || arg->build_secret)) {
		error_set(error, ERROR_INVALID,
			  _("kit arg \"%s\" is set when the kit is built, not at create"),
			  arg->name);
		return KIT_ARG_INVALID;
	}
	value = value ? value : arg->default_value;
	if (!value && arg->required) {
		error_set(error, ERROR_INVALID,
			  _("kit arg \"%s\" is required and no value was supplied"), arg->name);
		return KIT_ARG_MISSING;
	}
	if (!value)
		return KIT_ARG_VALID;
	if (!check_text(arg, value, error))
		return KIT_ARG_INVALID;
	if (arg->choices)
		return check_choices(arg, value, error);
	return arg->pattern ? check_pattern(arg, value, offset, error) : KIT_ARG_VALID;
}
