/*
 * What users type to narrow a list. Each word must be in some field, ignoring case. A word
 * "name:text" looks in that field alone, and one that starts with "!" must not be found.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Query Query;

/* One bit for each word of a query. What lies beyond the last bit is taken as one word. */
typedef uint32_t QueryWords;

/* @names are those of the fields, NULL-terminated. A query never changes. */
Query *query_new(const char *text, const char *const *names);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* The words that are found in @value, the text of the field with this index. */
QueryWords query_find(const Query *query, size_t field, const char *value);

/* Whether a row matches, given all the words found in its fields. */
bool query_is_met(const Query *query, QueryWords found);

/* Whether it still can, with only some fields left to look in: one bit for each, by index. */
bool query_can_be_met(const Query *query, QueryWords found, unsigned fields);
