#include "cli/command.h"
#include "support/fixture.h"

static const Option options[] = {
	{ "interactive", 'i', NULL, "" },
	{ "tty", 't', NULL, "" },
	{ "user", 'u', "USER", "" },
	{ "cpus", 0, "COUNT", "" },
	{ "env", 'e', "PAIR", "", .repeatable = true },
	{ "terminal", .means = "tty" },
	{ "root", .means = "user", .implies = "root" },
	{ "gpu", .refusal = "there is none" },
	{ 0 },
};

static const Command inner[] = {
	{ "show", "ONE", "", .alias = "view", .min_args = 1, .max_args = 1,
	  .options = { options } },
	{ 0 },
};

static const Command top[] = {
	{ "exec", "BOX COMMAND", "", .min_args = 1, .max_args = 1, .tail = TAIL_AFTER_OPERANDS,
	  .options = { options } },
	{ "run", "", "", .max_args = ARGS_ANY, .tail = TAIL_AFTER_DASHES, .options = { options } },
	{ "group", "", "", .subcommands = inner },
	{ "secret" },
	COMMAND_LEFT_OUT("away", "there is none"),
	{ 0 },
};

static const Command root = { "tool", .subcommands = top };

/* "PATH [OPERANDS] [TAIL] OPTION=VALUES...", or the error. */
static char *parse(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autoptr(GError) error = NULL;
	g_autoptr(Call) call = call_parse(&root, (const char *const *)words, &error);
	unsigned cpus = 0;
	if (!call || !call_number(call, "cpus", 8, &cpus, &error))
		return g_strdup(error->message);

	g_autofree char *args = g_strjoinv(" ", (char **)call->args);
	g_autofree char *tail = g_strjoinv(" ", (char **)call->tail);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%s [%s] [%s]", call->path, args, tail);
	for (const Option *option = options; option->name; option++) {
		g_autofree char *values = g_strjoinv(",", (char **)call_values(call, option->name));
		if (call_has(call, option->name))
			g_string_append_printf(text, " %s=%s", option->name, values);
	}
	return g_string_free(text, FALSE);
}

static void check(const char *line, const char *expected)
{
	g_autofree char *parsed = parse(line);
	assert_string_equal(parsed, expected);
}

static void check_refused(const char *line, const char *part)
{
	g_autofree char *parsed = parse(line);
	assert_contains(parsed, part);
}

static void flags_stand_anywhere_in_any_spelling(void **state)
{
	check("run --user=a=b x -e 1 y --env 2 -e3 -e=4", "tool run [x y] [] user=a=b env=1,2,3,4");
	check("run -itu root -", "tool run [-] [] interactive=true tty=true user=root");
	check("run -iuroot --user root", "tool run [] [] interactive=true user=root,root");
	check("run -t --tty=false --user= -e --", "tool run [] [] user= env=--");
}

static void exec_hands_on_everything_from_the_command(void **state)
{
	check("exec -i box -t ls -u -- x",
	      "tool exec [box] [ls -u -- x] interactive=true tty=true");
	check("exec box -- -t --help", "tool exec [box] [-t --help]");
	check("exec box -- -- x", "tool exec [box] [-- x]");
	check("exec -- box ls -t", "tool exec [box] [ls -t]");
	check("exec -- box -- ls", "tool exec [box] [ls]");
}

static void dashes_start_a_tail_or_end_the_flags(void **state)
{
	check("run shell -- -c x", "tool run [shell] [-c x]");
	check("group show -- -t", "tool group show [-t] []");
}

static void groups_nest_and_help_needs_no_operands(void **state)
{
	check("group view x", "tool group show [x] []");
	check("group", "tool group [] []");
	check("group show -h", "tool group show [] []");
	check("--help exec", "tool exec [] []");
}

static void mistakes_are_named_with_the_nearest_word(void **state)
{
	check("group shwo", "unknown command \"shwo\"; did you mean \"show\"?\n"
			    "See \"tool group --help\".");
	check_refused("secrets", "unknown command \"secrets\"\n");
	check_refused("run --usr x", "unknown flag --usr; did you mean --user?");
	check_refused("run -cpus 2", "unknown flag -cpus; did you mean --cpus?");
	check_refused("run -iz", "unknown flag -z");
	check_refused("run -u", "--user needs a value");
	check_refused("run --tty=2", "--tty takes no value");
	check_refused("run -u a -u b", "--user is given twice");
	check_refused("run --cpus -1", "\"-1\" is not a whole number from 0 to 8");
	check_refused("run --cpus 9", "\"9\" is not a whole number");
	check_refused("exec box", "too few arguments; expected BOX COMMAND");
	check_refused("group show", "too few arguments");
	check_refused("group show a b", "unexpected argument \"b\"");
}

static void another_spelling_is_read_as_its_option(void **state)
{
	check("run --terminal --root", "tool run [] [] tty=true user=root");
	check("run -u me --root=false", "tool run [] [] user=me");
	check_refused("run -u me --root", "--user is given twice");
}

static void what_is_left_out_is_refused_in_one_line(void **state)
{
	check("run --gpu", "--gpu: there is none");
	check("run --gpu=false", "tool run [] []");
	check("away add --url x", "tool away [] [add --url x]");
}

static void a_half_typed_line_is_read_past_its_mistakes(void **state)
{
	const Option *awaited = NULL;
	g_autoptr(Call) call = call_parse_start(
		&root, (const char *const[]){ "run", "--nope", "x", "-e", "1", "-iu", NULL },
		&awaited);
	assert_string_equal(call->args[0], "x");
	assert_string_equal(call_value(call, "env"), "1");
	assert_string_equal(awaited->name, "user");
	assert_null(call->tail);
}

static void check_unambiguous(const Command *command)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = command_options(command);
	for (unsigned i = 0; i < all->len; i++) {
		const Option *option = all->pdata[i];
		assert_true(g_hash_table_add(seen, g_strconcat("--", option->name, NULL)));
		assert_true(!option->letter ||
			    g_hash_table_add(seen, g_strdup_printf("-%c", option->letter)));
	}
	assert_true(command->run || command->subcommands);
	for (const Command *each = command->subcommands; each && each->name; each++) {
		assert_true(g_hash_table_add(seen, g_strdup(each->name)));
		check_unambiguous(each);
	}
}

static void no_real_command_or_flag_hides_another(void **state)
{
	check_unambiguous(command_root());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_stand_anywhere_in_any_spelling),
		cmocka_unit_test(exec_hands_on_everything_from_the_command),
		cmocka_unit_test(dashes_start_a_tail_or_end_the_flags),
		cmocka_unit_test(groups_nest_and_help_needs_no_operands),
		cmocka_unit_test(mistakes_are_named_with_the_nearest_word),
		cmocka_unit_test(another_spelling_is_read_as_its_option),
		cmocka_unit_test(what_is_left_out_is_refused_in_one_line),
		cmocka_unit_test(a_half_typed_line_is_read_past_its_mistakes),
		cmocka_unit_test(no_real_command_or_flag_hides_another),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
