#include "tui/views/sandboxes.h"

#include "core/sandbox/lifecycle.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/create.h"
#include "tui/views/format.h"
#include "tui/views/kit_shelf.h"
#include "tui/views/sandbox_actions.h"
#include "tui/views/sandbox_detail.h"
#include "tui/widgets/filter.h"
#include "tui/widgets/table.h"

enum {
	SIDE_BY_SIDE_WIDTH = 130,
	LIST_FRAME_ROWS = 3, /* the border and the header */
	LEAST_LIST_ROWS = 6,
};

typedef enum {
	COLUMN_NAME,
	COLUMN_STATE,
	COLUMN_KITS,
	COLUMN_WORKSPACE,
} Column;

static const TableColumn columns[] = {
	[COLUMN_NAME] = { N_("NAME"), 16, 2 },
	[COLUMN_STATE] = { N_("STATE"), 10 },
	[COLUMN_KITS] = { N_("KITS"), 18, 2 },
	[COLUMN_WORKSPACE] = { N_("WORKSPACE"), 16, 3 },
	{ 0 },
};

typedef struct {
	const Sandbox *sandbox;
	bool running;
	char *kits;
} Row;

typedef struct {
	View view;
	GPtrArray *sandboxes; /* NULL if they cannot be listed */
	GArray *rows;	      /* those that pass the filter */
	unsigned running;
	Table table;
	Filter filter;
	Pane *detail;
	SandboxActions *actions;
	bool list_fresh;
	bool rows_fresh;
	bool detail_fresh;
	bool in_detail; /* it has the keyboard */
} Sandboxes;

static const Row *row_at(const Sandboxes *view, size_t index)
{
	return index < view->rows->len ? &g_array_index(view->rows, Row, index) : NULL;
}

static const Row *selected(const Sandboxes *view)
{
	return row_at(view, view->table.cursor);
}

static const char *state_name(const Row *row)
{
	return row->running ? _("running") : _("stopped");
}

static const char *workspace(const Row *row)
{
	return row->sandbox->workspace_count > 0 ? row->sandbox->workspaces[0].source : "";
}

static void clear_row(void *data)
{
	g_free(((Row *)data)->kits);
}

static char *join_kits(const Sandbox *sandbox)
{
	GString *text = g_string_new(NULL);
	for (char **kit = sandbox->kits; *kit; kit++) {
		g_autofree char *name = g_path_get_basename(*kit);
		g_string_append_printf(text, "%s%s", text->len > 0 ? " + " : "", name);
	}
	return g_string_free(text, false);
}

static void add_row(Sandboxes *view, const Sandbox *sandbox)
{
	Row row = { sandbox, sandbox_is_running(sandbox), join_kits(sandbox) };
	const FilterField fields[] = { { "name", sandbox->name },
				       { "state", state_name(&row) },
				       { "kit", row.kits },
				       { "workspace", workspace(&row) },
				       { 0 } };

	view->running += row.running;
	if (filter_matches(view->filter.input.text->str, fields))
		g_array_append_val(view->rows, row);
	else
		clear_row(&row);
}

static void read_list(Sandboxes *view)
{
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&view->sandboxes, g_ptr_array_unref);
	view->sandboxes = sandbox_list(&error);
	if (error)
		app_fail(view->view.app, error);
	view->list_fresh = true;
	view->rows_fresh = false;
}

static void make_rows(Sandboxes *view)
{
	g_array_set_size(view->rows, 0);
	view->running = 0;
	for (size_t i = 0; view->sandboxes && i < view->sandboxes->len; i++)
		add_row(view, view->sandboxes->pdata[i]);
	table_set_count(&view->table, view->rows->len);
	view->rows_fresh = true;
	view->detail_fresh = false;
}

static void sandboxes_update(void *self)
{
	Sandboxes *view = self;

	if (!view->list_fresh)
		read_list(view);
	if (!view->rows_fresh)
		make_rows(view);
	if (!view->detail_fresh) {
		pane_reset(view->detail);
		if (selected(view))
			sandbox_detail_write(view->detail, selected(view)->sandbox);
		view->detail_fresh = true;
	}
}

static void sandboxes_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	Sandboxes *view = self;

	if (kind == CHANGE_SANDBOXES)
		view->list_fresh = false;
	else if (!sandbox_id || g_strcmp0(sandbox_id, view->table.selected) == 0)
		view->detail_fresh = false;
}

static void on_filter(void *self)
{
	((Sandboxes *)self)->rows_fresh = false;
}

static void on_move(void *self)
{
	Sandboxes *view = self;
	view->detail_fresh = false;
	view->in_detail = false;
	pane_rewind(view->detail);
}

static void on_created(void *self, const char *id)
{
	Sandboxes *view = self;
	filter_reset(&view->filter);
	table_seek(&view->table, id);
	view->list_fresh = false;
}

static void create(void *self)
{
	create_open(((View *)self)->app, NULL, on_created, self);
}

static void try_example(void *self)
{
	g_autofree char *example = kit_shelf_example();
	create_open(((View *)self)->app, example, on_created, self);
}

static void act(Sandboxes *view, SandboxAction action)
{
	sandbox_actions_run(view->actions, selected(view)->sandbox, action);
}

static void attach(void *self)
{
	act(self, SANDBOX_ATTACH);
}

static void shell(void *self)
{
	act(self, SANDBOX_SHELL);
}

static void start(void *self)
{
	act(self, SANDBOX_START);
}

static void stop(void *self)
{
	act(self, SANDBOX_STOP);
}

static void remove_selected(void *self)
{
	act(self, SANDBOX_REMOVE);
}

static void switch_pane(void *self)
{
	Sandboxes *view = self;
	view->in_detail = !view->in_detail;
}

static bool is_empty(const void *self)
{
	const Sandboxes *view = self;
	return view->sandboxes && view->sandboxes->len == 0;
}

static bool has_row(const void *self)
{
	return selected(self) != NULL;
}

static bool on_running(const void *self)
{
	return has_row(self) && selected(self)->running;
}

static bool on_stopped(const void *self)
{
	return has_row(self) && !selected(self)->running;
}

static bool in_detail(const void *self)
{
	return has_row(self) && ((const Sandboxes *)self)->in_detail;
}

static const KeyBinding bindings[] = {
	{ "Enter", "example", N_("try the example"), try_example, is_empty, FOOTER_ALWAYS },
	{ "c", "create", N_("create"), create, NULL, FOOTER_ALWAYS },
	{ "Enter", "attach", N_("attach"), attach, has_row, FOOTER_USUAL },
	{ "x", "shell", N_("shell"), shell, has_row, FOOTER_USUAL },
	{ "s", "start", N_("start"), start, on_stopped, FOOTER_USUAL },
	{ "s", "stop", N_("stop"), stop, on_running, FOOTER_USUAL },
	{ "r", "remove", N_("remove"), remove_selected, has_row, FOOTER_USUAL },
	{ "Tab", "other-pane", N_("other pane"), switch_pane, has_row, FOOTER_SPARE },
	{ "Esc", "back", N_("back to the list"), switch_pane, in_detail },
	{ 0 },
};

static void sandboxes_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "sandboxes", N_("Sandboxes"), bindings };
	Sandboxes *view = self;

	if (view->filter.editing)
		filter_keys(&view->filter, keys);
	else
		keys_add(keys, &keymap, view);
	if (!view->filter.editing && !is_empty(view))
		filter_keys(&view->filter, keys);
	if (in_detail(view))
		pane_keys(view->detail, keys);
	else
		table_keys(&view->table, keys);
}

static const char *identify(void *owner, size_t index)
{
	return row_at(owner, index)->sandbox->id;
}

static void draw_state(const Sandboxes *view, const Row *row, Canvas cell)
{
	const char *busy = sandbox_actions_state(view->actions, row->sandbox);

	if (busy)
		canvas_printf(&cell, ROLE_WARNING, "%s %s", task_spinner(view->view.app), busy);
	else
		canvas_printf(&cell, row->running ? ROLE_GOOD : ROLE_MUTED, "%s %s",
			      row->running ? "●" : "○", state_name(row));
}

static void draw_cell(void *owner, size_t index, size_t column, Canvas cell)
{
	const Row *row = row_at(owner, index);

	if (column == COLUMN_NAME) {
		canvas_write(&cell, ROLE_TEXT, row->sandbox->name);
	} else if (column == COLUMN_STATE) {
		draw_state(owner, row, cell);
	} else if (column == COLUMN_KITS) {
		canvas_write(&cell, ROLE_TEXT, row->kits);
	} else {
		g_autofree char *path = format_path(workspace(row));
		canvas_write_tail(&cell, ROLE_MUTED, path);
	}
}

static void draw_offer(Canvas *canvas, const char *key, const char *text)
{
	Canvas line = canvas_take_top(canvas, 1);
	canvas_printf(&line, ROLE_KEY, "%7s  ", key);
	canvas_write(&line, ROLE_TEXT, text);
}

static void draw_welcome(Sandboxes *view, Canvas canvas)
{
	g_autoptr(Keys) keys = app_keys_of(view);
	Canvas block = canvas_centre(canvas_box(canvas, _("Sandboxes"), true), 66, 9);

	canvas_notice(canvas_take_top(&block, 2), ROLE_HEADING, _("No sandboxes yet"));
	canvas_notice(canvas_take_top(&block, 3), ROLE_MUTED,
		      _("A sandbox is a small virtual machine that reaches\n"
			"only the hosts that its kits, or you, allow."));
	canvas_take_top(&block, 1);
	canvas_take_left(&block, 6);
	draw_offer(&block, keys_hint(keys, "example"), _("Try the example kit"));
	draw_offer(&block, keys_hint(keys, "create"), _("Create a sandbox from your own kits"));
}

static void draw_list(Sandboxes *view, Canvas canvas)
{
	const char *title = _("Sandboxes");
	Canvas inside = canvas_box(canvas, title, !in_detail(view));
	Canvas corner = canvas_box_corner(canvas, title);
	g_autofree char *counts = g_strdup_printf(_(" %u of %u running "), view->running,
						  view->sandboxes ? view->sandboxes->len : 0);

	canvas_write_right(&corner, ROLE_MUTED, counts);
	filter_draw(&view->filter, &inside, _("text, or name: state: kit: workspace:"));
	if (has_row(view))
		table_draw(&view->table, inside);
	else
		canvas_notice(inside, ROLE_MUTED,
			      view->sandboxes ? _("No sandbox matches.")
					      : _("The sandboxes cannot be listed."));
}

static void click_detail(void *data, size_t index)
{
	((Sandboxes *)data)->in_detail = true;
}

static Canvas take_list(const Sandboxes *view, Canvas *canvas)
{
	if (canvas->width >= SIDE_BY_SIDE_WIDTH)
		return canvas_take_left(canvas, canvas->width * 11 / 20);
	const int wanted = (int)(view->sandboxes ? view->sandboxes->len : 0) + LIST_FRAME_ROWS + 1;
	return canvas_take_top(canvas, CLAMP(wanted, LEAST_LIST_ROWS, canvas->height * 3 / 5));
}

static void sandboxes_draw(void *self, Canvas canvas)
{
	Sandboxes *view = self;

	if (is_empty(view)) {
		draw_welcome(view, canvas);
		return;
	}
	draw_list(view, take_list(view, &canvas));
	canvas_on_click(canvas, click_detail, view, 0);
	pane_draw(view->detail,
		  canvas_box(canvas, has_row(view) ? selected(view)->sandbox->name : NULL,
			     in_detail(view)));
}

static char *sandboxes_command(void *self)
{
	return has_row(self)
		       ? g_strconcat(PACKAGE " run --name ", selected(self)->sandbox->name, NULL)
		       : NULL;
}

static void sandboxes_open(void *self)
{
	static const TableOps table_ops = { columns, draw_cell, identify, on_move };
	Sandboxes *view = self;

	view->rows = g_array_new(false, false, sizeof(Row));
	g_array_set_clear_func(view->rows, clear_row);
	view->detail = pane_new();
	view->actions = sandbox_actions_new(&view->view);
	table_init(&view->table, &table_ops, view);
	filter_init(&view->filter, on_filter, view);
}

static void sandboxes_close(void *self)
{
	Sandboxes *view = self;

	filter_clear(&view->filter);
	table_clear(&view->table);
	sandbox_actions_free(view->actions);
	pane_free(view->detail);
	g_array_unref(view->rows);
	g_clear_pointer(&view->sandboxes, g_ptr_array_unref);
}

const ViewOps sandboxes_view = {
	.title = N_("Sandboxes"),
	.size = sizeof(Sandboxes),
	.keys = sandboxes_keys,
	.draw = sandboxes_draw,
	.open = sandboxes_open,
	.changed = sandboxes_changed,
	.update = sandboxes_update,
	.command = sandboxes_command,
	.close = sandboxes_close,
};
