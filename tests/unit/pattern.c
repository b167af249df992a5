#include "support/fixture.h"

#include "core/match/pattern.h"

static PatternResult match(const char *source, const char *text, size_t *offset)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Pattern) pattern = pattern_compile(source, &error);

	if (!pattern)
		fail_msg("%s: %s", source, error->message);
	return pattern_match(pattern, text, offset);
}

static void patterns_mean_what_they_do_in_re2(void **state)
{
	static const struct {
		const char *source, *matching, *other;
	} cases[] = {
		{ "^[a-z]+$", "abc", "abc\n" },
		{ "a|ab", "ab", "abc" },
		{ "^$|^v[0-9]+$", "", "1" },
		{ "(?i)ab\\d{2}", "AB12", "AB123" },
		{ "\\p{L}+\\pN", "größe1", "a-1" },
		{ "[\\w-.]+", "a-b.c", "a,b" },
		{ "a\\sb", "a\tb", "a\vb" },
		{ "[^\\S]\\S\\v", " \v\v", "\v\v\v" },
		{ "a{,2}", "a{,2}", "aa" },
		{ "[]a[]+", "][a", "b" },
		{ "[[:digit:]x-]+", "1x-", "y" },
		{ "\\Qa.b\\E+", "a.bb", "axb" },
		{ "(?P<n>a)(?<m>b)*?", "abb", "b" },
		{ "\\101\\x42\\x{e9}", "ABé", "AB" },
		{ "a.c", "aéc", "a\nc" },
		{ "(?s)a.c", "a\nc", "ac" },
		{ "[a-c]{2,}", "abc", "a" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		if (match(cases[i].source, cases[i].matching, NULL) != PATTERN_MATCH ||
		    match(cases[i].source, cases[i].other, NULL) == PATTERN_MATCH)
			fail_msg("%s", cases[i].source);
	}
}

static void what_re2_refuses_is_refused(void **state)
{
	static const char *const sources[] = {
		"(a)\\1", "(?=a)a", "(?<!a)b", "(?>a)",	 "a++",	  "a**",     "a{2}{3}",	  "a{1001}",
		"(?R)",	  "(?x)a",  "\\C",     "a\\Z",	 "\\K",	  "(*ANY)a", "a)(b",	  "(a",
		"[a",	  "[z-a]",  "a\\",     "(?#c)a", "[\\b]", "\\x4",    "\\p{Nope}",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Pattern) pattern = pattern_compile(sources[i], &error);
		if (pattern || !error_is(error, ERROR_INVALID))
			fail_msg("%s", sources[i]);
	}
}

static void each_start_of_a_match_is_incomplete(void **state)
{
	static const char *const cases[][2] = {
		{ "^[0-9]+\\.[0-9]+\\.[0-9]+$", "10.20.3" },
		{ "^[a-z]([a-z-]*[a-z])?(\\.[a-z]([a-z-]*[a-z])?)+$", "my-shop.x" },
		{ "(?i)(prod|staging)-\\d{3}", "Staging-123" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		for (size_t length = 0; cases[i][1][length]; length++) {
			g_autofree char *start = g_strndup(cases[i][1], length);
			assert_int_equal(match(cases[i][0], start, NULL), PATTERN_INCOMPLETE);
		}
	}
}

static void a_mismatch_names_its_first_character(void **state)
{
	static const struct {
		const char *source, *text;
		size_t offset;
	} cases[] = {
		{ "[a-z]+", "Pay", 0 },	    { "[a-z]+", "pay ments", 3 }, { "\\pL+", "éüö€ü", 6 },
		{ "\\d{2,3}", "12345", 3 }, { "^a$", "a\n", 1 },	  { ".*", "ab\xff", 2 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		size_t offset = 99;
		assert_int_equal(match(cases[i].source, cases[i].text, &offset), PATTERN_MISMATCH);
		assert_int_equal(offset, cases[i].offset);
	}
}

static void nested_repeats_decide_long_values(void **state)
{
	g_autofree char *text = g_strnfill(60000, 'a');
	size_t offset = 0;

	assert_int_equal(match("([a-z]+-?)+", text, NULL), PATTERN_MATCH);
	text[59999] = '!';
	assert_int_equal(match("(a+)+b", text, &offset), PATTERN_MISMATCH);
	assert_int_equal(offset, 59999);
	assert_int_equal(match("(.*a){500}", text, NULL), PATTERN_TOO_COMPLEX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_mean_what_they_do_in_re2),
		cmocka_unit_test(what_re2_refuses_is_refused),
		cmocka_unit_test(each_start_of_a_match_is_incomplete),
		cmocka_unit_test(a_mismatch_names_its_first_character),
		cmocka_unit_test(nested_repeats_decide_long_values),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
