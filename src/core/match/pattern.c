#include "core/match/pattern.h"

#include <pcre2.h>
#include <string.h>

#include "core/match/pattern_syntax.h"

enum {
	SOURCE_LIMIT = 16 * 1024,
	STATE_LIMIT = 2048,
	INTS_PER_STATE = 6, /* in PCRE2's workspace: three, in each of two lists */
	WORK_LIMIT = 128 * 1024 * 1024,
};

struct Pattern {
	pcre2_code *code;
};

Pattern *pattern_compile(const char *source, GError **error)
{
	if (strlen(source) > SOURCE_LIMIT || !g_utf8_validate(source, -1, NULL)) {
		error_set(error, ERROR_INVALID, _("a pattern is at most %d KiB of UTF-8 text"),
			  SOURCE_LIMIT / 1024);
		return NULL;
	}
	g_autofree char *translated = pattern_translate(source, error);
	if (!translated)
		return NULL;

	const uint32_t options = PCRE2_UTF | PCRE2_ANCHORED | PCRE2_DOLLAR_ENDONLY |
				 PCRE2_ALT_CIRCUMFLEX | PCRE2_NO_AUTO_POSSESS |
				 PCRE2_NO_START_OPTIMIZE;
	int problem = 0;
	PCRE2_SIZE offset = 0;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED, options,
					 &problem, &offset, NULL);
	if (!code) {
		PCRE2_UCHAR message[256];
		pcre2_get_error_message(problem, message, sizeof(message));
		error_set(error, ERROR_INVALID, "%s", (const char *)message);
		return NULL;
	}
	Pattern *pattern = g_new(Pattern, 1);
	pattern->code = code;
	return pattern;
}

void pattern_free(Pattern *pattern)
{
	if (pattern)
		pcre2_code_free(pattern->code);
	g_free(pattern);
}

/* Judges the first @length bytes of @text, which are valid UTF-8. */
static PatternResult run(const Pattern *pattern, const char *text, size_t length)
{
	/* A character costs up to the square of the live states, so longer text gets fewer. */
	size_t states = STATE_LIMIT;
	while (states > 1 && states * states * length > 2 * (size_t)WORK_LIMIT)
		states /= 2;

	g_autofree int *workspace = g_new(int, states *INTS_PER_STATE);
	pcre2_match_data *match = pcre2_match_data_create(1, NULL);
	const int result = pcre2_dfa_match(pattern->code, (PCRE2_SPTR)text, length, 0,
					   PCRE2_PARTIAL_SOFT | PCRE2_NO_UTF_CHECK, match, NULL,
					   workspace, states * INTS_PER_STATE);
	pcre2_match_data_free(match);

	if (result >= 0)
		return PATTERN_MATCH;
	/* PCRE2 calls no match partial before it has read a character. */
	if (result == PCRE2_ERROR_PARTIAL || (result == PCRE2_ERROR_NOMATCH && length == 0))
		return PATTERN_INCOMPLETE;
	return result == PCRE2_ERROR_NOMATCH ? PATTERN_MISMATCH : PATTERN_TOO_COMPLEX;
}

/* The longest start of the mismatching @text that may still match. */
static size_t find_misfit(const Pattern *pattern, const char *text, size_t length)
{
	const char *fits = text, *fails = text + length;

	while (g_utf8_next_char(fits) < fails) {
		const char *middle = g_utf8_find_prev_char(fits, fits + (fails - fits) / 2 + 1);
		if (middle == fits)
			middle = g_utf8_next_char(fits);
		if (run(pattern, text, (size_t)(middle - text)) == PATTERN_MISMATCH)
			fails = middle;
		else
			fits = middle;
	}
	return (size_t)(fits - text);
}

PatternResult pattern_match(const Pattern *pattern, const char *text, size_t *offset)
{
	const char *end = NULL;
	const bool valid = g_utf8_validate(text, -1, &end);
	const size_t length = (size_t)(end - text);
	const PatternResult result = run(pattern, text, length);

	if (offset)
		*offset = result == PATTERN_MISMATCH ? find_misfit(pattern, text, length) : length;
	return valid ? result : PATTERN_MISMATCH;
}
