/* An argument's pattern, on the first line, and a value. No start of a match is a mismatch. */
#include "core/match/pattern.h"

#include <string.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	char *value = strchr(text, '\n');
	if (!value)
		return 0;
	*value++ = '\0';
	g_autoptr(GError) error = NULL;
	g_autoptr(Pattern) pattern = pattern_compile(text, &error);
	g_assert_true(!pattern != !error);
	if (!pattern)
		return 0;

	size_t offset = 0;
	const PatternResult result = pattern_match(pattern, value, &offset);
	g_assert_true(result != PATTERN_MISMATCH || offset <= strlen(value));
	if (result == PATTERN_MATCH && *value && g_utf8_validate(value, -1, NULL)) {
		*g_utf8_prev_char(value + strlen(value)) = '\0';
		g_assert_true(pattern_match(pattern, value, NULL) != PATTERN_MISMATCH);
	}
	return 0;
}
