#include "tui/views/diff.h"

#include "base/text.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/diff_side.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/diff_text.h"
#include "tui/widgets/kit_text.h"

enum {
	SIDE_BY_SIDE_WIDTH = 130,
	BOX_ROWS = 2,
	BOX_COLUMNS = 4,
	GUTTER = 3,
};

typedef struct {
	View view;
	DiffSide sides[2];
	KitShelf *shelf;
	PlanDiff *diff; /* NULL while there is none */
	Pane *left, *right, *access;
	unsigned serial;      /* of the latest comparison */
	size_t hunk, hunks;   /* @hunk counts from 1 */
	int written_for;      /* the width that the panes are for, or 0 */
	bool layout_switched; /* from the one that suits the width */
	bool asks;	      /* the menu of side B opens after the first comparison */
} DiffView;

typedef struct {
	Arena *arena;
	unsigned serial;
	CompareSide sides[2];
	const char *const *pairs[2];
	GPtrArray *kits[2];
	PlanDiff *diff;
	GError *error; /* belongs in the pane, and may go with kits that were read */
} Comparison;

static bool work(void *data, Job *job, GError **error)
{
	Comparison *comparison = data;

	for (size_t i = 0; i < 2; i++) {
		KitValues *values = kit_values_load(NULL, comparison->pairs[i], &comparison->error);
		arena_defer(comparison->arena, (GDestroyNotify)kit_values_free, values);
		comparison->sides[i].values = values;
		if (values)
			comparison->kits[i] =
				compare_kits(comparison->sides[i].name, job, &comparison->error);
		if (comparison->error)
			return true;
	}
	comparison->diff =
		compare_sides(comparison->sides, comparison->sides + 1, job, &comparison->error);
	return true;
}

static void free_comparison(void *data)
{
	Comparison *comparison = data;

	for (size_t i = 0; i < 2; i++)
		g_clear_pointer(&comparison->kits[i], g_ptr_array_unref);
	g_clear_pointer(&comparison->diff, plan_diff_free);
	g_clear_error(&comparison->error);
	arena_free(comparison->arena);
}

static void change_a(void *self)
{
	DiffView *view = self;
	diff_side_choose(&view->sides[0], "A", view->shelf);
}

static void change_b(void *self)
{
	DiffView *view = self;
	diff_side_choose(&view->sides[1], "B", view->shelf);
}

static void on_compared(void *self, void *data)
{
	DiffView *view = self;
	Comparison *comparison = data;

	if (comparison->serial != view->serial)
		return;
	for (size_t i = 0; i < 2; i++) {
		g_clear_pointer(&view->sides[i].kits, g_ptr_array_unref);
		view->sides[i].kits = g_steal_pointer(&comparison->kits[i]);
	}
	g_clear_pointer(&view->diff, plan_diff_free);
	view->diff = g_steal_pointer(&comparison->diff);
	view->hunks = view->diff ? diff_text_count_hunks(view->diff) : 0;
	view->hunk = MIN(view->hunks, 1);
	view->written_for = 0;
	pane_reset(view->left);
	pane_reset(view->access);
	pane_failure(view->left, comparison->error);
	if (view->diff && view->diff->access.count > 0)
		kit_text_access(view->access, view->diff, NULL);
	else
		pane_write(view->access, ROLE_MUTED, _("No access opens or closes."));
	if (view->asks && app_is_in_front(view))
		change_b(view);
	view->asks = false;
}

static void compare(void *self)
{
	static const TaskOps ops = { work, .done = on_compared, .free = free_comparison };
	DiffView *view = self;
	Arena *arena = arena_new();
	Comparison *comparison = arena_make(arena, Comparison);

	*comparison = (Comparison){ arena, ++view->serial };
	for (size_t i = 0; i < 2; i++) {
		const DiffSide *side = &view->sides[i];
		comparison->sides[i] =
			(CompareSide){ arena_strdup(arena, side->name), .source = side->source };
		comparison->pairs[i] =
			arena_strdupv(arena, (const char *const *)side->pairs->pdata);
	}
	task_start(view, &ops, comparison, _("Comparing"));
}

static void swap_sides(void *self)
{
	DiffView *view = self;
	const DiffSide first = view->sides[0];

	view->sides[0] = view->sides[1];
	view->sides[1] = first;
	compare(view);
}

static void switch_layout(void *self)
{
	DiffView *view = self;
	view->layout_switched = !view->layout_switched;
	view->written_for = 0;
}

static void go_to_hunk(DiffView *view, size_t index)
{
	view->hunk = index % view->hunks + 1;
	view->written_for = 0;
}

static void next_hunk(void *self)
{
	go_to_hunk(self, ((DiffView *)self)->hunk);
}

static void previous_hunk(void *self)
{
	DiffView *view = self;
	go_to_hunk(view, view->hunk + view->hunks - 2);
}

static bool has_hunks(const void *self)
{
	return ((const DiffView *)self)->hunks > 0;
}

static void show_access(void *self)
{
	DiffView *view = self;
	pane_copy(dialog_text(view->view.app, _("Access")), view->access);
}

static const KeyBinding bindings[] = {
	{ "a", "change-a", N_("side A"), change_a, NULL, FOOTER_ALWAYS },
	{ "b", "change-b", N_("side B"), change_b, NULL, FOOTER_ALWAYS },
	{ "n ]", "next-change", N_("next change"), next_hunk, has_hunks, FOOTER_USUAL },
	{ "N [", "previous-change", N_("previous change"), previous_hunk, has_hunks },
	{ "s", "layout", N_("layout"), switch_layout, NULL, FOOTER_USUAL },
	{ "x", "swap", N_("swap"), swap_sides, NULL, FOOTER_SPARE },
	{ "Enter", "access", N_("show all the access that changes"), show_access, has_hunks },
	{ "^R", "reload", N_("reload"), compare, NULL, FOOTER_SPARE },
	{ "Esc", "back", N_("back"), app_close, NULL, FOOTER_ALWAYS },
	{ 0 },
};

static void diff_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "diff", N_("Diff"), bindings };

	keys_add(keys, &keymap, self);
	pane_keys(((DiffView *)self)->left, keys);
}

static void write_panes(DiffView *view, int width, bool split)
{
	if (view->written_for == width)
		return;
	view->written_for = width;
	pane_reset(view->left);
	pane_reset(view->right);
	diff_text_write(view->left, view->diff,
			&(DiffLook){ .hunk = view->hunk,
				     .right = split ? view->right : NULL,
				     .width = width });
}

static void draw_side(const DiffView *view, size_t index, Canvas line)
{
	canvas_write(&line, index ? ROLE_ADDED : ROLE_REMOVED, index ? "+ B  " : "- A  ");
	diff_side_draw(&view->sides[index], line);
}

static void draw_rule(Canvas line)
{
	while (line.width > 0 && line.height > 0)
		canvas_put(&line, ROLE_BORDER, u'─');
}

static void draw_split(DiffView *view, Canvas inside)
{
	const int width = (inside.width - GUTTER) / 2;
	Canvas left = canvas_take_left(&inside, width);
	Canvas right = canvas_take_right(&inside, width);

	for (int y = 0; y < inside.height; y++) {
		Canvas line = canvas_row(inside, y);
		canvas_write(&line, ROLE_BORDER, " │");
	}
	draw_side(view, 0, canvas_take_top(&left, 1));
	draw_side(view, 1, canvas_take_top(&right, 1));
	draw_rule(canvas_take_top(&left, 1));
	draw_rule(canvas_take_top(&right, 1));
	write_panes(view, width, true);
	pane_draw_plain(view->left, left);
	pane_follow(view->right, view->left);
	pane_draw(view->right, right);
}

static void draw_unified(DiffView *view, Canvas inside)
{
	draw_side(view, 0, canvas_take_top(&inside, 1));
	draw_side(view, 1, canvas_take_top(&inside, 1));
	draw_rule(canvas_take_top(&inside, 1));
	if (view->diff)
		write_panes(view, inside.width, false);
	pane_draw(view->left, inside);
}

static void diff_draw(void *self, Canvas canvas)
{
	DiffView *view = self;
	const int rows = pane_height(view->access, canvas.width - BOX_COLUMNS) + BOX_ROWS;
	g_autofree char *place = g_strdup_printf(_(" change %zu of %zu "), view->hunk, view->hunks);

	if (view->diff)
		pane_draw(view->access,
			  canvas_box(canvas_take_bottom(&canvas, MIN(rows, canvas.height / 3)),
				     _("Access"), false));
	const Canvas inside = canvas_box(canvas, _("Diff"), true);
	Canvas corner = canvas_box_corner(canvas, _("Diff"));
	if (view->diff)
		canvas_write_right(&corner, ROLE_MUTED, view->hunks ? place : _(" no difference "));
	if (view->diff && (canvas.width >= SIDE_BY_SIDE_WIDTH) != view->layout_switched)
		draw_split(view, inside);
	else
		draw_unified(view, inside);
}

static char *diff_command(void *self)
{
	const DiffSide *sides = ((DiffView *)self)->sides;
	GString *command = g_string_new(PACKAGE " kit diff");

	text_add_shell_word(command, NULL, sides[0].name);
	text_add_shell_word(command, NULL,
			    g_str_equal(sides[0].name, sides[1].name) ? NULL : sides[1].name);
	diff_side_add_flags(&sides[0], 'a', command);
	diff_side_add_flags(&sides[1], 'b', command);
	return g_string_free(command, false);
}

static void diff_close(void *self)
{
	DiffView *view = self;

	diff_side_clear(&view->sides[0]);
	diff_side_clear(&view->sides[1]);
	kit_shelf_free(view->shelf);
	g_clear_pointer(&view->diff, plan_diff_free);
	pane_free(view->left);
	pane_free(view->right);
	pane_free(view->access);
}

void diff_open(App *app, const char *first, const char *second)
{
	static const ViewOps ops = {
		.size = sizeof(DiffView),
		.keys = diff_keys,
		.draw = diff_draw,
		.command = diff_command,
		.close = diff_close,
	};
	DiffView *view = app_push(app, &ops);

	diff_side_init(&view->sides[0], &view->view, compare, first);
	diff_side_init(&view->sides[1], &view->view, compare, second ? second : first);
	view->shelf = kit_shelf_new(&view->view, NULL);
	view->left = pane_new();
	view->right = pane_new();
	view->access = pane_new();
	view->asks = !second;
	compare(view);
}
