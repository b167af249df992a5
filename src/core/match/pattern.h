/* Argument patterns: RE2 syntax, matched against the whole value without backtracking. */
#pragma once

#include "base/error.h"

typedef struct Pattern Pattern;

typedef enum {
	PATTERN_MATCH,
	PATTERN_INCOMPLETE,  /* more text may still make it match */
	PATTERN_MISMATCH,    /* no text that starts like this matches */
	PATTERN_TOO_COMPLEX, /* this pattern on this text is past the work limit */
} PatternResult;

/* Refuses what RE2 refuses. The error does not repeat @source. */
Pattern *pattern_compile(const char *source, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/*
 * On PATTERN_MISMATCH, *@offset is the byte offset of the first character that cannot fit.
 * @offset may be NULL. Safe from any thread.
 */
PatternResult pattern_match(const Pattern *pattern, const char *text, size_t *offset);
