/* "Make this an argument": a hard-coded value becomes a reference to a new argument. */
#pragma once

#include "core/kit/edit/entry.h"

typedef struct {
	size_t offset;		       /* in the descriptor's text */
	unsigned line, column;	       /* from 1; the column is in characters */
	bool chosen;		       /* at first, those that are not part of a longer word */
	size_t quote_start, quote_end; /* of a value that will need quotes; else equal */
} Occurrence;

typedef ARENA_LIST(Occurrence) Occurrences;

/* Where @value is written and a reference could be: not in keys, comments or the kit's heading. */
Occurrences extract_find(const Kit *kit, const char *value, Arena *arena);

/* The words that could become arguments, the most repeated first; NULL-terminated. */
char **extract_suggest(const Kit *kit);

/* The text with @argument declared, and referred to at the chosen @occurrences of @value. */
char *extract_argument(const Kit *kit, const char *value, const Occurrences *occurrences,
		       const Entry *argument, GError **error);
