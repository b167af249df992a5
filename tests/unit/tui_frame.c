/* The canvas, themes, key tables and tasks. */
#include <poll.h>

#include "support/fixture.h"
#include "support/stage.h"
#include "tui/task.h"
#include "tui/widgets/input.h"

static void text_is_cut_by_columns_and_cleaned(void **state)
{
	const Theme theme = theme_plain();
	g_autoptr(Screen) screen = screen_new(&theme);
	const Canvas canvas = screen_begin(screen, 8, 5);
	const char *const texts[] = { "日本語のホスト", "a\033[2Jb\xff", "e\u0301xactly!" };

	for (int y = 0; y < 3; y++) {
		Canvas line = canvas_row(canvas, y);
		canvas_write(&line, ROLE_TEXT, texts[y]);
	}
	Canvas line = canvas_row(canvas, 3);
	canvas_write_tail(&line, ROLE_TEXT, "good.example.evil.test");
	line = canvas_part(canvas, 6, 9, 20, 1);
	canvas_write(&line, ROLE_TEXT, "outside");

	assert_string_equal(stage_screen_text(screen),
			    "日本語…\na[2Jb\uFFFD\ne\u0301xactly!\n…il.test\n\n");
}

static void drawing_over_half_a_wide_character_blanks_the_other_half(void **state)
{
	const Theme theme = theme_plain();
	g_autoptr(Screen) screen = screen_new(&theme);
	const Canvas canvas = screen_begin(screen, 8, 1);
	Canvas line = canvas;

	canvas_write(&line, ROLE_TEXT, "一二三四");
	line = canvas_part(canvas, 3, 0, 2, 1);
	canvas_write(&line, ROLE_TEXT, "ab");

	assert_string_equal(stage_screen_text(screen), "一 ab 四\n");
}

static void a_theme_uses_only_the_colours_that_the_terminal_has(void **state)
{
	fixture_write(*state, "home/themes/monochrome.theme", "[plain]\nkey = bold\n");
	fixture_write(
		*state, "home/themes/own.theme",
		"\xef\xbb\xbf[16]\r\nbad = bright-red on blue\r\n[256]\r\nbad = underline 203");
	Theme theme;

	assert_true(theme_load(&theme, "own", 256, NULL));
	assert_int_equal(theme.styles[ROLE_BAD].foreground, 203);
	assert_int_equal(theme.styles[ROLE_BAD].flags, STYLE_UNDERLINE);
	assert_true(theme_load(&theme, "own", 16, NULL));
	assert_int_equal(theme.styles[ROLE_BAD].foreground, 9);
	assert_int_equal(theme.styles[ROLE_BAD].background, 4);
	assert_true(theme_load(&theme, "own", 8, NULL));
	assert_int_equal(theme.styles[ROLE_BAD].foreground, 1);
	assert_true(theme_load(&theme, "own", 0, NULL));
	assert_true(theme.styles[ROLE_BAD].foreground == COLOUR_UNSET);
	assert_int_equal(theme.styles[ROLE_KEY].flags, STYLE_BOLD);
}

static void a_mistake_in_a_theme_is_named(void **state)
{
	fixture_write(*state, "home/themes/monochrome.theme", "[plain]\n");
	fixture_write(*state, "home/themes/own.theme", "[256]\nbad = blod 203\n");
	g_autoptr(GError) error = NULL;
	Theme theme;

	assert_false(theme_load(&theme, "own", 256, &error));
	assert_contains(error->message, "own.theme: [256] \"blod\" is neither");
}

typedef struct {
	View view;
	Input input;
	bool typing;
	int count;
} Counter;

static void count_up(void *self)
{
	((Counter *)self)->count++;
}

static void start_typing(void *self)
{
	((Counter *)self)->typing = true;
}

static bool is_counting(const void *self)
{
	return ((const Counter *)self)->count > 0;
}

static bool ask_and_wait(void *data, Job *job, GError **error)
{
	if (job_confirm(job, "Go on?"))
		return true;
	job_report(job, JOB_STEP, "refused");
	poll(&(struct pollfd){ job_cancel_fd(job), POLLIN }, 1, -1);
	return job_check(job, error);
}

static void on_done(void *view, void *data)
{
	((Counter *)view)->count = 100;
}

static void start_work(void *self)
{
	static const TaskOps ops = { ask_and_wait, .done = on_done };
	task_start(self, &ops, NULL, "Working");
}

static void counter_keys(void *self, Keys *keys)
{
	static const KeyBinding bindings[] = {
		{ "+", "more", "one more", count_up, NULL, FOOTER_USUAL },
		{ "i", "type", "start typing", start_typing, is_counting, FOOTER_USUAL },
		{ "w", "work", "work", start_work },
		{ 0 },
	};
	static const Keymap keymap = { "counter", "Counter", bindings };
	Counter *counter = self;

	if (counter->typing)
		input_keys(&counter->input, keys);
	keys_add(keys, &keymap, counter);
}

static void counter_draw(void *self, Canvas canvas)
{
	const Counter *counter = self;
	canvas_printf(&canvas, ROLE_TEXT, "count=%d <%s>", counter->count,
		      counter->input.text->str);
}

static void ignore(void *self)
{
}

static void counter_open(void *self)
{
	input_init(&((Counter *)self)->input, ignore, NULL);
}

static void counter_close(void *self)
{
	input_clear(&((Counter *)self)->input);
}

static const ViewOps counter_view = {
	.title = "Counter",
	.size = sizeof(Counter),
	.keys = counter_keys,
	.draw = counter_draw,
	.open = counter_open,
	.close = counter_close,
};

static void footer_help_and_commands_follow_the_key_table(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	assert_contains(stage_text(app), "\n + one more   ? help   q quit\n");
	stage_click(app, "one more");
	assert_contains(stage_text(app), "\n + one more   i start typing   ? help");
	stage_press(app, ": m o r Enter");
	assert_contains(stage_text(app), "count=2");
	stage_press(app, "?");
	assert_true(g_regex_match_simple("i +start typing +type", stage_text(app), 0, 0));
}

static void typing_hides_the_keys_that_would_type(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "+ i + q ? Space 1");
	assert_contains(stage_text(app), "count=1 <+q? 1>");
	assert_contains(stage_text(app), "\n F1 help\n");
	assert_false(app->quitting);
}

static void a_paste_is_never_taken_for_keys(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	app_paste(app, "+");
	assert_contains(stage_text(app), "count=0 <>");
	stage_press(app, "+ i");
	app_paste(app, "one\ntwo\033\n");
	assert_contains(stage_text(app), "<one two>");
}

static void editing_keys_work_by_character_and_word(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "+ i");
	app_paste(app, "src/cafe\u0301 日本");
	stage_press(app, "Backspace Left Left Backspace");
	assert_contains(stage_text(app), "<src/caf 日>");
	stage_press(app, "^W Home Delete ^Right ^K x");
	assert_contains(stage_text(app), "<rcx>");
	stage_press(app, "Left ^U");
	assert_contains(stage_text(app), "<x>");
}

static void keys_can_be_rebound(void **state)
{
	fixture_write(*state, "home/keys.conf", "[counter]\nmore = m ^X\n");
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "+ m ^X");
	assert_contains(stage_text(app), "count=2");
	assert_contains(stage_text(app), " m one more");
}

static void a_question_waits_without_taking_the_keyboard(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "w");
	stage_wait_for(app, "Working has a question: press ^Y");
	stage_press(app, "y + ^Y");
	assert_contains(stage_text(app), "count=1");
	assert_contains(stage_text(app), "Go on?");
	stage_press(app, "y");
	stage_wait_for(app, "count=100");
	assert_int_equal(app->wake_after_ms, 0);
}

static void enter_answers_no_and_esc_cancels(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "w");
	stage_wait_for(app, "has a question");
	stage_press(app, "^Y Enter");
	stage_wait_for(app, "Working · refused");
	stage_press(app, "Esc");
	stage_wait_for(app, "Cancelled.");
	assert_contains(stage_text(app), "count=0");
}

static void quitting_asks_about_work_in_progress_and_ends_it(void **state)
{
	g_autoptr(App) app = stage_new(&counter_view);

	stage_press(app, "w q");
	assert_false(app->quitting);
	assert_contains(stage_text(app), "Work is still in progress.");
	stage_press(app, "y");
	assert_true(app->quitting);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(text_is_cut_by_columns_and_cleaned),
		fixture_test(drawing_over_half_a_wide_character_blanks_the_other_half),
		fixture_test(a_theme_uses_only_the_colours_that_the_terminal_has),
		fixture_test(a_mistake_in_a_theme_is_named),
		fixture_test(footer_help_and_commands_follow_the_key_table),
		fixture_test(typing_hides_the_keys_that_would_type),
		fixture_test(a_paste_is_never_taken_for_keys),
		fixture_test(editing_keys_work_by_character_and_word),
		fixture_test(keys_can_be_rebound),
		fixture_test(a_question_waits_without_taking_the_keyboard),
		fixture_test(enter_answers_no_and_esc_cancels),
		fixture_test(quitting_asks_about_work_in_progress_and_ends_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
