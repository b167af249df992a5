#include "base/query.h"

#include <limits.h>
#include <string.h>

enum {
	MOST_WORDS = sizeof(QueryWords) * CHAR_BIT,
	ANY_FIELD = -1,
};

typedef struct {
	const char *text;
	int field;
} Word;

struct Query {
	char **parts;
	Word words[MOST_WORDS];
	size_t count;
	QueryWords wanted; /* the others are unwanted */
};

static Word parse_word(const char *text, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (g_str_has_prefix(text, names[i]) && text[strlen(names[i])] == ':')
			return (Word){ text + strlen(names[i]) + 1, i };
	return (Word){ text, ANY_FIELD };
}

Query *query_new(const char *text, const char *const *names)
{
	Query *query = g_new0(Query, 1);

	query->parts = g_strsplit(text, " ", MOST_WORDS);
	for (char **part = query->parts; *part; part++) {
		const bool negated = **part == '!';
		const Word word = parse_word(*part + negated, names);
		if (!*word.text)
			continue;
		query->wanted |= (QueryWords)!negated << query->count;
		query->words[query->count++] = word;
	}
	return query;
}

void query_free(Query *query)
{
	g_strfreev(query->parts);
	g_free(query);
}

static bool looks_in(const Word *word, size_t field)
{
	return word->field == ANY_FIELD || word->field == (int)field;
}

QueryWords query_find(const Query *query, size_t field, const char *value)
{
	QueryWords found = 0;

	for (size_t i = 0; i < query->count; i++)
		if (looks_in(&query->words[i], field) && strcasestr(value, query->words[i].text))
			found |= (QueryWords)1 << i;
	return found;
}

bool query_is_met(const Query *query, QueryWords found)
{
	return found == query->wanted;
}

bool query_can_be_met(const Query *query, QueryWords found, unsigned fields)
{
	for (size_t i = 0; i < query->count; i++)
		if (query->words[i].field == ANY_FIELD || fields >> query->words[i].field & 1)
			found |= query->wanted & (QueryWords)1 << i;
	return query_is_met(query, found);
}
