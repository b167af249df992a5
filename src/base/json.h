/* Small additions to jansson. Getters take a NULL or non-object @object, and then give nothing. */
#pragma once

#include <jansson.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A string with invalid UTF-8 replaced, or JSON null for NULL. Never fails. */
json_t *json_text(const char *text);

/* RFC 3339 text for microseconds since the epoch. */
json_t *json_timestamp(int64_t time);

json_t *json_from_strv(const char *const *strings);

/* The strings of @array, NULL-terminated. */
char **json_to_strv(const json_t *array);

const char *json_get_string(const json_t *object, const char *key);
json_int_t json_get_integer(const json_t *object, const char *key);
bool json_get_boolean(const json_t *object, const char *key);

/* Parses any JSON value, refusing duplicate keys. */
json_t *json_parse(const char *text, GError **error);

/* The value in the file at @path, or NULL if that is not JSON of at most @limit bytes. */
json_t *json_read(const char *path, size_t limit);

/* Serialises any JSON value with jansson's @flags. Free with g_free. */
char *json_format(const json_t *value, size_t flags);
