#include "core/sandbox/variables.h"

#include "support/fixture.h"

/* The variables joined by "|", or the error. */
static char *load(Fixture *fixture, const char *text, const char *assignment)
{
	const char *files[] = { fixture_write(fixture, "vars", text), NULL };
	const char *assignments[] = { assignment, NULL };
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) variables = variables_load(files, assignments, &error);
	return variables ? g_strjoinv("|", variables) : g_strdup(error->message);
}

static void a_file_reads_the_same_however_it_was_saved(void **state)
{
	static const char *const texts[] = {
		"A=x y\nB=1=2#3\n",
		"\uFEFFA=x y\r\nB=1=2#3",
		"A=x y  # note # more\nB=1=2#3\n",
		"A=x y\rB=1=2#3\r",
		"# note\n\n  A = x y  \nexport B=1=2#3\n",
		"A=\"x y\" # note\nB='1=2#3'\n",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *loaded = load(*state, texts[i], NULL);
		assert_string_equal(loaded, "A=x y|B=1=2#3");
	}
}

static void a_flag_beats_the_file_and_is_taken_literally(void **state)
{
	g_setenv("FROM_HOST", "copied", TRUE);
	g_autofree char *loaded = load(*state, "A=1\nFROM_HOST\nNOT_SET_HERE\nA=2\n", "A= \"3\"");
	assert_string_equal(loaded, "A= \"3\"|FROM_HOST=copied");

	g_autofree char *nothing = load(*state, "", NULL);
	assert_string_equal(nothing, "");
}

static void a_bad_line_is_placed_but_not_quoted(void **state)
{
	static const char *const texts[] = { "A=1\nTOKEN: hunter2\n",
					     "A=1\nTOKEN=\"hunter2\nmore\"\n", "A=1\n=hunter2\n" };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *message = load(*state, texts[i], NULL);
		assert_contains(message, "vars:2: ");
		assert_null(strstr(message, "hunter2"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_file_reads_the_same_however_it_was_saved),
		fixture_test(a_flag_beats_the_file_and_is_taken_literally),
		fixture_test(a_bad_line_is_placed_but_not_quoted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
