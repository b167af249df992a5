#include "tui/views/sandboxes.h"

#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/create.h"
#include "tui/views/diff.h"
#include "tui/views/environment.h"
#include "tui/views/kit_shelf.h"
#include "tui/views/sandbox_actions.h"
#include "tui/views/sandbox_edits.h"
#include "tui/views/sandbox_pages.h"
#include "tui/views/sandbox_row.h"
#include "tui/views/session.h"
#include "tui/widgets/browser.h"

typedef struct {
	View view;
	Browser browser;    /* of SandboxRow */
	GPtrArray *running; /* of Sandbox, borrowed from the rows */
	GHashTable *marks;  /* sandbox ids */
	SandboxSort sort;
	SandboxActions *actions;
	SandboxGauges *gauges;
	SandboxValues *values;
	SandboxPages *pages;
	KitShelf *shelf; /* NULL until a change is first offered */
	bool fresh;
} Sandboxes;

static const SandboxRow *selected(const Sandboxes *view)
{
	return browser_selected(&view->browser);
}

static bool is_marked(const Sandboxes *view, const SandboxRow *row)
{
	return g_hash_table_contains(view->marks, row->sandbox->id);
}

/* The marked Sandboxes among those shown, or else the selected one. */
static GPtrArray *targets(const Sandboxes *view)
{
	GPtrArray *sandboxes = g_ptr_array_new();

	for (size_t i = 0; g_hash_table_size(view->marks) > 0 && i < view->browser.shown->len;
	     i++) {
		const SandboxRow *row = view->browser.shown->pdata[i];
		if (is_marked(view, row))
			g_ptr_array_add(sandboxes, row->sandbox);
	}
	if (sandboxes->len == 0 && selected(view))
		g_ptr_array_add(sandboxes, selected(view)->sandbox);
	return sandboxes;
}

static void arrange(void *self)
{
	Sandboxes *view = self;
	GPtrArray *rows = view->browser.items;

	g_ptr_array_set_size(view->running, 0);
	for (size_t i = 0; rows && i < rows->len; i++) {
		SandboxRow *row = rows->pdata[i];
		if (row->running) {
			row->gauge = sandbox_gauges_get(view->gauges, row->sandbox);
			g_ptr_array_add(view->running, row->sandbox);
		}
	}
	if (rows)
		sandbox_rows_sort(rows, view->sort);
	view->browser.shown_fresh = false;
}

static void sandboxes_update(void *self)
{
	Sandboxes *view = self;
	g_autoptr(GError) error = NULL;

	if (!view->fresh) {
		browser_set_items(&view->browser, sandbox_rows_read(&error));
		arrange(view);
		view->fresh = true;
	}
	if (error)
		app_fail(view->view.app, error);
	browser_update(&view->browser);
}

static void sandboxes_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	Sandboxes *view = self;

	view->fresh &= kind != CHANGE_SANDBOXES;
	if (kind == CHANGE_SANDBOXES)
		sandbox_values_outdate(view->values, sandbox_id);
	sandbox_gauges_changed(view->gauges, kind, sandbox_id);
	sandbox_pages_changed(view->pages, kind, sandbox_id);
}

void sandboxes_reveal(App *app, const char *id)
{
	Sandboxes *view = app_show_tab(app, &sandboxes_view);

	browser_seek(&view->browser, id);
	view->fresh = false;
}

static void create(void *self)
{
	create_open(((View *)self)->app, NULL, NULL);
}

static void try_example(void *self)
{
	g_autofree char *example = kit_shelf_example();
	create_open(((View *)self)->app, NULL, example);
}

static void create_again(void *self)
{
	create_open_again(((View *)self)->app, selected(self)->sandbox);
}

static void attach(void *self)
{
	sandbox_actions_run(((Sandboxes *)self)->actions, selected(self)->sandbox, SANDBOX_ATTACH);
}

static void shell(void *self)
{
	sandbox_actions_run(((Sandboxes *)self)->actions, selected(self)->sandbox, SANDBOX_SHELL);
}

static void shell_pane(void *self)
{
	session_view_open(((View *)self)->app, selected(self)->sandbox, false);
}

static void agent_pane(void *self)
{
	session_view_open(((View *)self)->app, selected(self)->sandbox, true);
}

static void act_on_targets(Sandboxes *view, SandboxAction action)
{
	g_autoptr(GPtrArray) sandboxes = targets(view);
	sandbox_actions_run_all(view->actions, sandboxes, action);
}

static void start(void *self)
{
	act_on_targets(self, SANDBOX_START);
}

static void stop(void *self)
{
	act_on_targets(self, SANDBOX_STOP);
}

static void remove_targets(void *self)
{
	act_on_targets(self, SANDBOX_REMOVE);
}

static void toggle_asking(void *self)
{
	sandbox_actions_run(((Sandboxes *)self)->actions, selected(self)->sandbox,
			    SANDBOX_TOGGLE_ASKING);
}

static void edit(void *self)
{
	Sandboxes *view = self;

	if (view->shelf)
		kit_shelf_reload(view->shelf);
	else
		view->shelf = kit_shelf_new(self, NULL);
	sandbox_edits_offer(self, selected(view)->sandbox, view->shelf);
}

static void compare(void *self)
{
	g_autoptr(GPtrArray) sandboxes = targets(self);
	const Sandbox *first = sandboxes->pdata[0];
	const Sandbox *second = sandboxes->len > 1 ? sandboxes->pdata[1] : selected(self)->sandbox;

	diff_open(((View *)self)->app, first->name, first == second ? NULL : second->name);
}

static void mark(void *self)
{
	Sandboxes *view = self;
	Table *table = &view->browser.table;
	const char *id = selected(view)->sandbox->id;

	if (!g_hash_table_remove(view->marks, id))
		g_hash_table_add(view->marks, g_strdup(id));
	table->motion.move(&table->motion, 1);
}

static void unmark_all(void *self)
{
	g_hash_table_remove_all(((Sandboxes *)self)->marks);
}

static void mark_all(void *self)
{
	Sandboxes *view = self;

	for (size_t i = 0; i < view->browser.shown->len; i++)
		g_hash_table_add(
			view->marks,
			g_strdup(((SandboxRow *)view->browser.shown->pdata[i])->sandbox->id));
}

static void on_sort_chosen(void *self, const char *name)
{
	Sandboxes *view = self;

	for (SandboxSort sort = 0; sort < SORTS; sort++)
		if (g_str_equal(name, sandbox_sort_name(sort)))
			view->sort = sort;
	arrange(view);
}

static void choose_sort(void *self)
{
	Sandboxes *view = self;
	Menu *menu = menu_open(view->view.app,
			       &(MenuSpec){ _("Sort by"), .chosen = on_sort_chosen, .data = view });

	for (SandboxSort sort = 0; sort < SORTS; sort++)
		menu_add(menu, sandbox_sort_name(sort), NULL);
	menu_select(menu, sandbox_sort_name(view->sort));
}

static bool is_empty(const void *self)
{
	const GPtrArray *rows = ((const Sandboxes *)self)->browser.items;
	return rows && rows->len == 0;
}

static bool has_row(const void *self)
{
	return selected(self) != NULL;
}

static unsigned count_marks(const Sandboxes *view)
{
	g_autoptr(GPtrArray) sandboxes = targets(view);
	return sandboxes->len > 0 && g_hash_table_contains(view->marks,
							   ((Sandbox *)sandboxes->pdata[0])->id)
		       ? sandboxes->len
		       : 0;
}

static bool has_marks(const void *self)
{
	return count_marks(self) > 0;
}

static bool on_running(const void *self)
{
	g_autoptr(GPtrArray) sandboxes = targets(self);

	for (size_t i = 0; i < sandboxes->len; i++)
		if (g_ptr_array_find(((const Sandboxes *)self)->running, sandboxes->pdata[i], NULL))
			return true;
	return false;
}

static bool on_stopped(const void *self)
{
	return has_row(self) && !on_running(self);
}

static const KeyBinding bindings[] = {
	{ "Enter", "example", N_("try the example"), try_example, is_empty, FOOTER_ALWAYS },
	{ "c", "create", N_("create"), create, NULL, FOOTER_ALWAYS },
	{ "E", "environment", N_("env file"), environment_open, environment_is_here,
	  FOOTER_ALWAYS },
	{ "Enter", "attach", N_("attach"), attach, has_row, FOOTER_USUAL },
	{ "x", "shell", N_("shell"), shell, has_row, FOOTER_USUAL },
	{ "t", "shell-pane", N_("shell + log"), shell_pane, has_row, FOOTER_USUAL },
	{ "a", "agent-pane", N_("agent + log"), agent_pane, has_row },
	{ "s", "start", N_("start"), start, on_stopped, FOOTER_USUAL },
	{ "s", "stop", N_("stop"), stop, on_running, FOOTER_USUAL },
	{ "r", "remove", N_("remove"), remove_targets, has_row, FOOTER_USUAL },
	{ "C", "create-again", N_("create again"), create_again, has_row, FOOTER_SPARE },
	{ "e", "change", N_("change"), edit, has_row, FOOTER_SPARE },
	{ "d", "diff", N_("diff"), compare, has_row, FOOTER_SPARE },
	{ "m", "ask-mode", N_("ask mode on or off"), toggle_asking, has_row },
	{ "Space", "mark", N_("mark"), mark, has_row, FOOTER_SPARE },
	{ "*", "mark-all", N_("mark all that are shown"), mark_all, has_row },
	{ "Esc", "unmark", N_("unmark"), unmark_all, has_marks, FOOTER_ALWAYS },
	{ "o", "sort", N_("sort"), choose_sort, has_row },
	{ 0 },
};

static void sandboxes_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "sandboxes", N_("Sandboxes"), bindings };
	Sandboxes *view = self;

	browser_keys(&view->browser, keys, &keymap);
	if (has_row(view) && !view->browser.filter.editing)
		sandbox_pages_keys(view->pages, keys);
}

static const char *identify(const void *item)
{
	return ((const SandboxRow *)item)->sandbox->id;
}

static const char *describe(void *owner, const void *item)
{
	return ((const SandboxRow *)item)->sandbox->name;
}

static void draw_cell(void *owner, const void *item, size_t column, Canvas cell)
{
	const Sandboxes *view = owner;
	const SandboxRow *row = item;
	const char *state = sandbox_actions_state(view->actions, row->sandbox);
	g_autofree char *busy =
		state ? g_strconcat(task_spinner(view->view.app), " ", state, NULL) : NULL;

	sandbox_row_draw(row, is_marked(view, row), busy, view->values, column, cell);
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
	if (environment_is_here(view))
		draw_offer(&block, keys_hint(keys, "environment"),
			   _("Use this directory's sbxenv.yaml"));
}

static char *summarise(const Sandboxes *view)
{
	GString *text = g_string_new(NULL);

	if (has_marks(view))
		g_string_append_printf(text, _(" %u marked ·"), count_marks(view));
	if (view->sort != SORT_NAME)
		g_string_append_printf(text, _(" by %s ·"), sandbox_sort_name(view->sort));
	g_string_append_printf(text, _(" %u of %u running "), view->running->len,
			       view->browser.items ? view->browser.items->len : 0);
	return g_string_free(text, false);
}

static void sandboxes_draw(void *self, Canvas canvas)
{
	Sandboxes *view = self;

	if (is_empty(view)) {
		draw_welcome(view, canvas);
		return;
	}
	g_autofree char *summary = summarise(view);
	const Canvas box = browser_draw(
		&view->browser, canvas,
		&(BrowserLook){ _("Sandboxes"), summary, _("The sandboxes cannot be listed.") });
	if (has_row(view))
		sandbox_pages_show(view->pages, selected(view)->sandbox, box);
	sandbox_values_fetch(view->values);
	sandbox_gauges_refresh(view->gauges, view->running);
}

static char *sandboxes_command(void *self)
{
	const Sandboxes *view = self;
	return has_row(view) ? sandbox_detail_command(selected(view)->sandbox,
						      sandbox_pages_current(view->pages))
			     : NULL;
}

static void sandboxes_open(void *self)
{
	static const BrowserOps ops = { sandbox_row_columns,
					N_("text, or name: state: kit: workspace:"),
					0,
					draw_cell,
					identify,
					sandbox_row_matches,
					describe };
	Sandboxes *view = self;

	browser_init(&view->browser, &ops, view);
	view->running = g_ptr_array_new();
	view->marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	view->actions = sandbox_actions_new(&view->view);
	view->gauges = sandbox_gauges_new(&view->view, arrange);
	view->values = sandbox_values_new(&view->view);
	view->pages = sandbox_pages_new(&view->view, view->browser.detail);
}

static void sandboxes_close(void *self)
{
	Sandboxes *view = self;

	sandbox_pages_free(view->pages);
	g_clear_pointer(&view->shelf, kit_shelf_free);
	sandbox_values_free(view->values);
	sandbox_gauges_free(view->gauges);
	sandbox_actions_free(view->actions);
	g_hash_table_unref(view->marks);
	g_ptr_array_unref(view->running);
	browser_clear(&view->browser);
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
