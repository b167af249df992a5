#include "base/text.h"

#include <string.h>

enum {
	LONGEST_TYPO = 64,
};

static bool is_hidden(gunichar c)
{
	return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *clean(const char *text, bool keep_layout)
{
	char *valid = g_utf8_make_valid(text, -1);
	char *end = valid;

	for (const char *at = valid; *at;) {
		const gunichar c = g_utf8_get_char(at);
		at = g_utf8_next_char(at);
		if (c == '\n' || c == '\t')
			*end++ = (char)(keep_layout ? c : ' ');
		else if (!is_hidden(c))
			end += g_unichar_to_utf8(c, end);
	}
	*end = '\0';
	return valid;
}

char *text_clean(const char *text)
{
	return clean(text, false);
}

char *text_clean_lines(const char *text)
{
	return clean(text, true);
}

char *text_last_lines(const char *text, unsigned count)
{
	g_autofree char *lines = g_strchomp(text_clean_lines(text));
	const char *start = lines + strlen(lines);

	while (start > lines && (start[-1] != '\n' || --count > 0))
		start--;
	return g_strdup(start);
}

int text_char_width(gunichar character)
{
	if (character < 0x80)
		return 1;
	return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

int text_width(const char *text)
{
	int width = 0;
	for (; *text; text = g_utf8_next_char(text))
		width += text_char_width(g_utf8_get_char(text));
	return width;
}

/* Edits from @a to @b, ignoring case, with a swap of neighbours as one. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			const bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a_length][b_length];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
	const size_t length = strlen(word);
	size_t least = length / 3 + 2;
	const char *nearest = NULL;

	for (; length <= LONGEST_TYPO && *candidates; candidates++) {
		const size_t other = strlen(*candidates);
		if (other > LONGEST_TYPO)
			continue;
		const size_t edits = distance(word, length, *candidates, other);
		if (edits < least && edits < MAX(length, other)) {
			least = edits;
			nearest = *candidates;
		}
	}
	return nearest;
}

char *text_list(const char *const *items, unsigned most)
{
	const unsigned count = g_strv_length((char **)items);
	GString *list = g_string_new(NULL);

	for (unsigned i = 0; i < MIN(count, most); i++)
		g_string_append_printf(list, "%s%.200s", i ? ", " : "", items[i]);
	if (count > most)
		g_string_append_printf(list, _(" and %u more"), count - most);
	return g_string_free(list, FALSE);
}

char *text_shell_word(const char *word)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
	return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

void text_add_shell_word(GString *command, const char *flag, const char *word)
{
	if (!word)
		return;
	g_autofree char *operand = g_strconcat(!flag && *word == '-' ? "./" : "", word, NULL);
	g_autofree char *quoted = text_shell_word(operand);
	if (flag)
		g_string_append_printf(command, " %s", flag);
	g_string_append_printf(command, " %s", quoted);
}

bool text_parse_duration(const char *text, double *seconds, GError **error)
{
	if (!g_regex_match_simple("^([0-9]{1,6}([.][0-9]{1,6})?(h|ms|m|s)){1,4}\\z", text,
				  G_REGEX_RAW, 0))
		return error_set(error, ERROR_INVALID,
				 _("\"%s\" is not a time such as 90s, 10m or 1h30m"), text);
	*seconds = 0;
	for (char *unit = NULL; *text; text = unit + strspn(unit, "hms")) {
		const double number = g_ascii_strtod(text, &unit);
		*seconds += number * (*unit == 'h'     ? 3600
				      : *unit == 's'   ? 1
				      : unit[1] == 's' ? 0.001
						       : 60);
	}
	return true;
}

bool text_parse_size(const char *text, uint64_t *bytes, GError **error)
{
	static const char units[] = "kmgtp";
	char *rest = NULL;
	double size = g_ascii_strtod(text, &rest);
	const bool decimal = g_ascii_isdigit(*text) && rest == text + strspn(text, "0123456789.");

	rest += strspn(rest, " ");
	const char *unit = *rest ? strchr(units, g_ascii_tolower(*rest)) : NULL;
	if (unit) {
		size *= (double)(UINT64_C(1024) << (10 * (unit - units)));
		rest += g_ascii_tolower(rest[1]) == 'i' ? 2 : 1;
	}
	rest += g_ascii_tolower(*rest) == 'b';
	if (!decimal || *rest || size >= 0x1p62)
		return error_set(error, ERROR_INVALID, _("\"%s\" is not a size such as 512m or 8g"),
				 text);
	*bytes = (uint64_t)size;
	return true;
}

const char *text_next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line != '\0');
}

int text_compare_pointed(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}
