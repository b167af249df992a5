/* The table, pane, filter, menu and form, by the text that they put on the screen. */
#include <string.h>

#include "support/fixture.h"
#include "support/stage.h"
#include "tui/widgets/filter.h"
#include "tui/widgets/form.h"
#include "tui/widgets/pane.h"
#include "tui/widgets/sparkline.h"
#include "tui/widgets/table.h"

static Screen *plain_screen(void)
{
	static Theme theme;
	theme = theme_plain();
	return screen_new(&theme);
}

typedef struct {
	int first; /* rows are the numbers from this one */
	int drawn;
	char identity[16];
} Numbers;

static const char *identify(void *owner, size_t row)
{
	Numbers *numbers = owner;
	g_snprintf(numbers->identity, sizeof numbers->identity, "%d", numbers->first + (int)row);
	return numbers->identity;
}

static void draw_number(void *owner, size_t row, size_t column, Canvas cell)
{
	((Numbers *)owner)->drawn++;
	canvas_write(&cell, ROLE_TEXT, identify(owner, row));
}

static const char *show_table(Table *table, Screen *screen)
{
	table_draw(table, screen_begin(screen, 12, 3));
	return stage_screen_text(screen);
}

static void a_table_keeps_its_selection_in_place_and_draws_only_what_is_in_sight(void **state)
{
	static const TableColumn columns[] = { { NULL, 8 }, { NULL, 8, 0, 40 }, { 0 } };
	static const TableOps ops = { columns, draw_number, identify };
	g_autoptr(Screen) screen = plain_screen();
	Numbers numbers = { 0 };
	Table table;

	table_init(&table, &ops, &numbers);
	table_set_count(&table, 100000);
	table_select(&table, 500);
	assert_string_equal(show_table(&table, screen), "  498\n  499\n▸ 500\n");
	assert_int_equal(numbers.drawn, 3);

	numbers.first = 300;
	table_set_count(&table, 1000);
	assert_string_equal(show_table(&table, screen), "  498\n  499\n▸ 500\n");

	table_set_count(&table, 2);
	assert_string_equal(show_table(&table, screen), "  300\n▸ 301\n\n");
	table_clear(&table);
}

static void a_pane_wraps_at_words_under_its_label(void **state)
{
	g_autoptr(Screen) screen = plain_screen();
	g_autoptr(Pane) pane = pane_new();

	pane_label(pane, "Kits", 6);
	pane_write(pane, ROLE_TEXT, "one two three 日本語日本語\n\nend\a");
	pane_draw(pane, screen_begin(screen, 15, 6));

	assert_string_equal(stage_screen_text(screen),
			    "Kits  one two\n      three\n      日本語日\n      本語\n\nend\n");
}

static void a_pane_breaks_a_long_host_name_between_its_parts(void **state)
{
	g_autoptr(Screen) screen = plain_screen();
	g_autoptr(Pane) pane = pane_new();

	pane_write(pane, ROLE_TEXT, "api.shop.test:443");
	pane_draw(pane, screen_begin(screen, 16, 2));

	assert_string_equal(stage_screen_text(screen), "api.shop.test\n:443\n");
}

static void a_pane_scrolls_to_what_it_was_asked_to_reveal(void **state)
{
	g_autoptr(Screen) screen = plain_screen();
	g_autoptr(Pane) pane = pane_new();

	for (int i = 0; i < 50; i++) {
		if (i == 30)
			pane_reveal_start(pane);
		pane_printf(pane, ROLE_TEXT, "%d\n", i);
	}
	pane_draw(pane, screen_begin(screen, 4, 5));

	assert_string_equal(stage_screen_text(screen), "27\n28\n29\n30\n31\n");
}

static void a_filter_takes_words_fields_and_negation(void **state)
{
	const FilterField row[] = { { "host", "api.test" }, { "sandbox", "web" }, { 0 } };

	assert_true(filter_matches(" API  web ", row));
	assert_true(filter_matches("host:api !sandbox:api !", row));
	assert_false(filter_matches("host:web", row));
	assert_false(filter_matches("api !web", row));
	assert_false(filter_matches("colour:api", row));
}

static void a_sparkline_tells_a_little_from_nothing(void **state)
{
	g_autoptr(Screen) screen = plain_screen();

	assert_true(sparkline_draw(screen_begin(screen, 4, 1), (unsigned[]){ 0, 1, 500, 1000 }));
	assert_string_equal(stage_screen_text(screen), "▁▂▅█\n");
	assert_false(sparkline_draw(screen_begin(screen, 2, 1), (unsigned[]){ 0, 0 }));
}

typedef struct {
	View view;
	Form *form;
} Survey;

static void offer_stages(void *owner, const FormField *field, Menu *menu)
{
	menu_add(menu, "preprod", NULL);
	menu_add(menu, "production", "careful");
	menu_add(menu, "test", NULL);
}

static void declare(Survey *survey, int extras)
{
	form_begin(survey->form);
	form_add(survey->form, &(FormSpec){ FORM_HEADING, "top", "Survey" });
	for (int i = 0; i < extras; i++) {
		g_autofree char *id = g_strdup_printf("extra%d", i);
		form_add(survey->form, &(FormSpec){ FORM_TEXT, id, id });
	}
	form_add(survey->form,
		 &(FormSpec){ FORM_TEXT, "team", "team", "Who owns it", .required = true });
	form_add(survey->form, &(FormSpec){ FORM_CHOICE, "stage", "stage", .placeholder = "unset",
					    .offer = offer_stages });
	form_end(survey->form);
}

static void on_change(void *owner, FormField *field)
{
	const bool wrong = g_strcmp0(form_field_value(field), "x") == 0;
	form_field_judge(field, wrong ? FORM_WRONG : FORM_FINE, "not that", 0);
}

static void survey_open(void *self)
{
	((Survey *)self)->form = form_new(self, on_change);
	declare(self, 0);
}

static void survey_keys(void *self, Keys *keys)
{
	form_keys(((Survey *)self)->form, keys);
}

static void survey_draw(void *self, Canvas canvas)
{
	form_draw(((Survey *)self)->form, canvas_box(canvas, NULL, true));
}

static void survey_close(void *self)
{
	form_free(((Survey *)self)->form);
}

static const ViewOps survey_view = {
	.title = "Survey",
	.size = sizeof(Survey),
	.keys = survey_keys,
	.draw = survey_draw,
	.open = survey_open,
	.close = survey_close,
};

static void typing_on_a_choice_offers_the_best_match_first(void **state)
{
	g_autoptr(App) app = stage_new(&survey_view);

	stage_press(app, "Tab p r o");
	assert_contains(stage_text(app), "▸ production  careful");
	assert_contains(stage_text(app), "  preprod");
	assert_null(strstr(stage_text(app), "test"));
	stage_press(app, "Enter");
	assert_contains(stage_text(app), "▸ stage   production");
	stage_press(app, "Enter Down");
	assert_string_equal(
		form_field_value(form_focused(((Survey *)app_stack(app)->pdata[0])->form)), "test");
	stage_press(app, "Esc");
	assert_contains(stage_text(app), "▸ stage   production");
	stage_press(app, "Delete z Enter");
	assert_contains(stage_text(app), "nothing matches");
	stage_press(app, "Esc");
	assert_contains(stage_text(app), "▸ stage   unset");
}

static void the_mouse_opens_a_choice_and_picks_from_it(void **state)
{
	g_autoptr(App) app = stage_new(&survey_view);

	stage_click(app, "unset");
	stage_click(app, "test");
	assert_contains(stage_text(app), "▸ stage   test");
}

static void a_form_keeps_values_focus_and_complaints_when_fields_are_added(void **state)
{
	g_autoptr(App) app = stage_new(&survey_view);
	Survey *survey = (Survey *)app_top(app);

	stage_press(app, "x");
	declare(survey, 40);
	assert_contains(stage_text(app), "▸ team *    x");
	assert_contains(stage_text(app), "✗ not that");
	assert_contains(stage_text(app), "Who owns it");
	stage_press(app, "Tab Tab");
	assert_contains(stage_text(app), "▸ extra0");
	assert_string_equal(form_focus_fault(survey->form), "not that");
	assert_contains(stage_text(app), "▸ team");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_table_keeps_its_selection_in_place_and_draws_only_what_is_in_sight),
		fixture_test(a_pane_wraps_at_words_under_its_label),
		fixture_test(a_pane_breaks_a_long_host_name_between_its_parts),
		fixture_test(a_pane_scrolls_to_what_it_was_asked_to_reveal),
		fixture_test(a_filter_takes_words_fields_and_negation),
		fixture_test(a_sparkline_tells_a_little_from_nothing),
		fixture_test(typing_on_a_choice_offers_the_best_match_first),
		fixture_test(the_mouse_opens_a_choice_and_picks_from_it),
		fixture_test(a_form_keeps_values_focus_and_complaints_when_fields_are_added),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
