#include "base/json.h"

#include "base/files.h"

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	return json_string_nocheck(valid);
}

json_t *json_from_strv(const char *const *strings)
{
	json_t *array = json_array();
	for (; strings && *strings; strings++)
		json_array_append_new(array, json_text(*strings));
	return array;
}

char **json_to_strv(const json_t *array)
{
	char **strings = g_new0(char *, json_array_size(array) + 1);
	for (size_t i = 0, count = 0; i < json_array_size(array); i++) {
		const char *text = json_string_value(json_array_get(array, i));
		if (text)
			strings[count++] = g_strdup(text);
	}
	return strings;
}

const char *json_get_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_int_t json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

bool json_get_boolean(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_true(value);
}

json_t *json_parse(const char *text, GError **error)
{
	json_error_t problem;
	json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
	if (!value)
		error_set(error, ERROR_INVALID, _("invalid JSON at line %d, column %d: %s"),
			  problem.line, problem.column, problem.text);
	return value;
}

json_t *json_read(const char *path, size_t limit)
{
	g_autofree char *text = files_read(path, limit, NULL, NULL);
	return text ? json_parse(text, NULL) : NULL;
}

char *json_format(const json_t *value, size_t flags)
{
	return json_dumps(value, flags | JSON_ENCODE_ANY);
}

json_t *json_timestamp(int64_t time)
{
	const time_t seconds = time / G_USEC_PER_SEC;
	struct tm parts;
	char text[64];
	return gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%T", &parts)
		       ? json_sprintf("%s.%06dZ", text, (int)(time % G_USEC_PER_SEC))
		       : json_null();
}
