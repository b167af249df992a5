#include "tui/views/author.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/text.h"
#include "core/author/starter.h"
#include "core/kit/edit/extract.h"
#include "tui/app.h"
#include "tui/task.h"
#include "tui/views/author_form.h"
#include "tui/views/author_patch.h"
#include "tui/views/author_source.h"
#include "tui/views/author_trial.h"
#include "tui/views/author_watch.h"
#include "tui/views/create.h"
#include "tui/widgets/kit_text.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/table.h"

enum {
	THREE_COLUMNS = 130,
};

typedef enum {
	FOCUS_OUTLINE,
	FOCUS_SOURCE,
	FOCUS_RESULT,
	FOCUS_PROBLEMS,
	FOCUSES,
} Focus;

/* A heading, or an entry under it. */
typedef struct {
	EntryKind kind;
	const Entry *entry;
	const char *id;
} Row;

typedef struct {
	View view;
	char *reference;
	AuthorSource *loaded; /* NULL until the first reading */
	ARENA_LIST(Row) rows;
	Table outline;
	Pane *panes[FOCUSES];
	Focus focus;
	int watch;
	guint watcher;
	bool stale, reading;
	EntryKind added; /* of the entry that the next reading may bring; or ENTRY_KINDS */
} Author;

typedef struct {
	char *reference;
	int watch; /* its own, as the view may close meanwhile */
	AuthorSource *loaded;
} Reading;

static const Row *selected(const Author *view)
{
	return view->rows.count > 0 ? &view->rows.items[view->outline.cursor] : NULL;
}

static bool is_usable(const void *self)
{
	return selected(self) != NULL;
}

static bool on_entry(const void *self)
{
	return is_usable(self) && selected(self)->entry;
}

static bool has_file(const void *self)
{
	const Author *view = self;
	return view->loaded && view->loaded->source.text;
}

static bool is_empty(const void *self)
{
	return ((const Author *)self)->loaded && !has_file(self);
}

static bool has_problems(const Author *view)
{
	return view->loaded->diagnostics->list.count > 0;
}

static unsigned current_line(const Author *view)
{
	const Diagnostic *fault = author_source_fault(view->loaded);

	if (on_entry(view) && !(fault && fault->level == DIAGNOSTIC_ERROR))
		return selected(view)->entry->line;
	return fault ? fault->line : 0;
}

static void show_source(void *self)
{
	Author *view = self;
	pane_reset(view->panes[FOCUS_SOURCE]);
	author_source_show(view->panes[FOCUS_SOURCE], view->loaded, current_line(view));
	pane_reset(view->panes[FOCUS_RESULT]);
	author_source_show_effective(view->panes[FOCUS_RESULT], view->loaded, current_line(view));
}

static void on_template(void *self, const char *name)
{
	Author *view = self;
	g_autoptr(GError) error = NULL;
	KitKind kind = KIT_MIXIN;

	while (!g_str_equal(name, kit_kind_name(kind)))
		kind++;
	g_strfreev(starter_write(view->reference, kind, &error));
	if (error)
		app_fail(view->view.app, error);
	view->stale = true;
}

static void choose_template(void *self)
{
	Menu *menu =
		menu_open(((View *)self)->app, &(MenuSpec){ _("Start from a template"),
							    .chosen = on_template, .data = self });

	menu_add(menu, kit_kind_name(KIT_MIXIN), _("adds hosts, files and hooks"));
	menu_add(menu, kit_kind_name(KIT_WORKLOAD), _("an image and its agent"));
	menu_add(menu, kit_kind_name(KIT_SET), _("several kits as one"));
}

static void list_rows(Author *view)
{
	Arena *arena = view->loaded->arena;

	memset(&view->rows, 0, sizeof(view->rows));
	for (EntryKind kind = 0; view->loaded->kit && kind < ENTRY_KINDS; kind++) {
		*arena_append(arena, &view->rows) = (Row){ kind, NULL, entry_schemas[kind].name };
		LIST_EACH(entry, view->loaded->entries)
			if (entry->kind == kind)
				*arena_append(arena, &view->rows) =
					(Row){ kind, entry,
					       arena_printf(arena, "%d %u", kind, entry->number) };
	}
	table_set_count(&view->outline, view->rows.count);
}

static void select_new_entry(Author *view, const AuthorSource *old)
{
	for (size_t i = 0; i < view->rows.count; i++) {
		const Entry *entry = view->rows.items[i].entry;
		bool known = !entry;
		LIST_EACH(before, old->entries)
			known = known ||
				(before->kind == entry->kind &&
				 g_str_equal(before->values[ENTRY_KEY], entry->values[ENTRY_KEY]));
		/* A credential brings rules and a domain with it. */
		if (!known && entry->kind == view->added)
			table_select(&view->outline, i);
	}
}

static bool read_kit(void *data, Job *job, GError **error)
{
	Reading *reading = data;

	author_watch_kit(reading->watch, reading->reference);
	reading->loaded = author_source_load(reading->reference);
	return true;
}

static void on_read(void *self, void *data)
{
	Author *view = self;
	AuthorSource *old = view->loaded;

	view->reading = false;
	view->loaded = g_steal_pointer(&((Reading *)data)->loaded);
	list_rows(view);
	if (old)
		select_new_entry(view, old);
	view->added = ENTRY_KINDS;
	show_source(view);
	pane_reset(view->panes[FOCUS_PROBLEMS]);
	kit_text_diagnostics(view->panes[FOCUS_PROBLEMS], view->loaded->diagnostics);
	if (!has_problems(view) && view->focus == FOCUS_PROBLEMS)
		view->focus = FOCUS_OUTLINE;
	if (old)
		author_source_free(old);
	else if (is_empty(view) && app_is_in_front(view))
		choose_template(view);
}

static void free_reading(void *data)
{
	Reading *reading = data;
	g_clear_pointer(&reading->loaded, author_source_free);
	fd_clear(&reading->watch);
	g_free(reading->reference);
	g_free(reading);
}

static void author_update(void *self)
{
	static const TaskOps ops = { read_kit, .done = on_read, .free = free_reading };
	Author *view = self;
	if (!view->stale || view->reading)
		return;
	const Reading reading = { g_strdup(view->reference),
				  fcntl(view->watch, F_DUPFD_CLOEXEC, 0) };

	view->stale = false;
	view->reading = true;
	task_start_quietly(view, &ops, g_memdup2(&reading, sizeof reading));
}

static gboolean on_saved(int fd, GIOCondition condition, void *self)
{
	char events[4096];

	while (read(fd, events, sizeof(events)) > 0)
		((Author *)self)->stale = true;
	app_redraw(((View *)self)->app);
	return G_SOURCE_CONTINUE;
}

static void change(void *self)
{
	Author *view = self;
	const Row *row = selected(view);

	view->added = row->kind;
	author_form_open(view->view.app, view->loaded->kit, row->kind,
			 row->entry ? row->entry->number : 0);
}

static void on_kind(void *self, const char *label)
{
	Author *view = self;

	for (EntryKind kind = 0; kind < ENTRY_KINDS; kind++)
		if (g_str_equal(label, _(entry_schemas[kind].one)))
			view->added = kind;
	if (is_usable(view))
		author_form_open(view->view.app, view->loaded->kit, view->added, 0);
}

static void add(void *self)
{
	Menu *menu = menu_open(((View *)self)->app,
			       &(MenuSpec){ _("Add"), .chosen = on_kind, .data = self });

	for (EntryKind kind = 0; kind < ENTRY_KINDS; kind++)
		menu_add(menu, _(entry_schemas[kind].one), NULL);
	menu_select(menu, _(entry_schemas[selected(self)->kind].one));
}

static void on_value(void *self, const char *value)
{
	Author *view = self;

	view->added = ENTRY_ARG;
	if (is_usable(view))
		author_form_extract(view->view.app, view->loaded->kit, value);
}

static void extract(void *self)
{
	const Author *view = self;
	g_auto(GStrv) words = extract_suggest(view->loaded->kit);
	Menu *menu = menu_open(view->view.app, &(MenuSpec){ _("Make this an argument"),
							    _("a value that the kit holds"),
							    .chosen = on_value, .data = self });

	for (char **word = words; *word; word++)
		menu_add(menu, *word, NULL);
}

static void remove_entry(void *self)
{
	const Author *view = self;
	const Kit *kit = view->loaded->kit;
	const Entry *entry = selected(view)->entry;
	g_autoptr(GError) error = NULL;
	Patch *patch = patch_new(kit, entry_edit(kit, entry, NULL, &error), &error);

	if (patch)
		author_patch_offer(view->view.app, patch,
				   patch_command(view->reference, entry, NULL));
	else
		app_fail(view->view.app, error);
}

static void undo(void *self)
{
	const Author *view = self;
	g_autoptr(GError) error = NULL;
	g_autofree char *word = text_shell_word(view->reference);
	Patch *patch = patch_undo(view->reference, &error);

	if (patch)
		author_patch_offer(view->view.app, patch,
				   g_strconcat("kitbox kit edit undo ", word, NULL));
	else
		app_fail(view->view.app, error);
}

/* The variables hold a command line, as they do for git. */
static void run_editor(void *self)
{
	const Author *view = self;
	g_autofree char *line = g_strdup_printf("+%u", MAX(current_line(view), 1));
	const char *argv[] = { "/bin/sh", "-c", "eval \"${VISUAL:-${EDITOR:-vi}}\" '\"$@\"'",
			       "sh",	  line, view->loaded->source.location,
			       NULL };
	int status = -1;

	g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL,
		     NULL, &status, NULL);
	if (status != 0)
		app_say(view->view.app, ROLE_WARNING,
			_("The editor failed; VISUAL or EDITOR names it."));
}

static void edit(void *self)
{
	app_full_screen(((View *)self)->app, run_editor, self);
	((Author *)self)->stale = true;
}

static void create(void *self)
{
	const Author *view = self;
	const bool is_mixin = view->loaded->kit->kind == KIT_MIXIN;
	create_open(view->view.app, is_mixin ? NULL : view->reference,
		    is_mixin ? view->reference : NULL);
}

static void learn(void *self)
{
	author_trial_open(((View *)self)->app, ((Author *)self)->loaded->kit, AUTHOR_LEARN);
}

static void test(void *self)
{
	author_trial_open(((View *)self)->app, ((Author *)self)->loaded->kit, AUTHOR_TEST);
}

static void replay(void *self)
{
	author_trial_open(((View *)self)->app, ((Author *)self)->loaded->kit, AUTHOR_REPLAY);
}

static void next_pane(void *self)
{
	Author *view = self;
	view->focus = (view->focus + 1) % (has_problems(view) ? FOCUSES : FOCUS_PROBLEMS);
}

static const KeyBinding bindings[] = {
	{ "Enter", "change", N_("change"), change, is_usable, FOOTER_SPARE },
	{ "Enter", "template", N_("start from a template"), choose_template, is_empty,
	  FOOTER_ALWAYS },
	{ "a", "add", N_("add"), add, is_usable, FOOTER_ALWAYS },
	{ "m", "make-argument", N_("make argument"), extract, is_usable, FOOTER_ALWAYS },
	{ "e", "editor", N_("editor"), edit, has_file, FOOTER_ALWAYS },
	{ "c", "create", N_("create"), create, is_usable, FOOTER_ALWAYS },
	{ "l", "learn", N_("learn"), learn, is_usable, FOOTER_USUAL },
	{ "t", "test", N_("test"), test, is_usable, FOOTER_USUAL },
	{ "p", "replay", N_("replay"), replay, is_usable, FOOTER_SPARE },
	{ "u", "undo", N_("undo"), undo, has_file, FOOTER_USUAL },
	{ "r Delete", "remove", N_("remove"), remove_entry, on_entry, FOOTER_SPARE },
	{ "Tab", "next-pane", N_("next pane"), next_pane, has_file, FOOTER_SPARE },
	{ "Esc", "back", N_("back"), app_close, NULL, FOOTER_SPARE },
	{ 0 },
};

static void author_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "author", N_("Authoring"), bindings };
	Author *view = self;

	keys_add(keys, &keymap, view);
	if (view->focus == FOCUS_OUTLINE)
		table_keys(&view->outline, keys);
	else
		pane_keys(view->panes[view->focus], keys);
}

static void draw_row(void *self, size_t index, size_t column, Canvas cell)
{
	const Row *row = &((Author *)self)->rows.items[index];
	const char *phase = row->entry ? row->entry->values[ENTRY_PHASE] : NULL;

	if (!row->entry) {
		canvas_write(&cell, ROLE_HEADING, _(entry_schemas[row->kind].many));
		return;
	}
	canvas_write(&cell, ROLE_BAD, row->entry->values[ENTRY_DENY] ? " ✗ " : " ");
	if (row->kind == ENTRY_INJECT)
		canvas_printf(&cell, ROLE_MUTED, "%s ", row->entry->values[ENTRY_SERVICE]);
	if (phase && !g_str_equal(phase, "runtime"))
		canvas_printf(&cell, ROLE_MUTED, "%s ", phase);
	(row->kind == ENTRY_FILE ? canvas_write_tail : canvas_write)(&cell, ROLE_TEXT,
								     row->entry->values[ENTRY_KEY]);
}

static const char *identify(void *self, size_t index)
{
	return ((Author *)self)->rows.items[index].id;
}

static void draw_pane(Author *view, Focus which, Canvas canvas, const char *title)
{
	pane_draw(view->panes[which], canvas_box(canvas, title, view->focus == which));
}

/* The two texts share the height, and the one with the focus gets most of it. */
static int result_rows(const Author *view, int height)
{
	if (!view->loaded->kit || view->focus == FOCUS_SOURCE)
		return 3;
	return view->focus == FOCUS_RESULT ? height - 3 : height / 2;
}

/* Where there is no room for three columns, the effective descriptor goes under the source. */
static void author_draw(void *self, Canvas canvas)
{
	Author *view = self;
	const bool wide = canvas.width >= THREE_COLUMNS;

	if (!has_file(view)) {
		const Diagnostic *fault = view->loaded ? author_source_fault(view->loaded) : NULL;
		canvas_notice(canvas_box(canvas, view->reference, true), ROLE_MUTED,
			      fault	     ? fault->message
			      : view->loaded ? _("There is no kit here yet.")
					     : "");
		return;
	}
	const int problems = pane_height(view->panes[FOCUS_PROBLEMS], canvas.width - 4) + 2;
	const int most = canvas.height / (view->focus == FOCUS_PROBLEMS ? 2 : 3);
	if (has_problems(view))
		draw_pane(view, FOCUS_PROBLEMS, canvas_take_bottom(&canvas, MIN(problems, most)),
			  _("Diagnostics"));
	table_draw(&view->outline, canvas_box(canvas_take_left(&canvas, MAX(canvas.width / 5, 22)),
					      _("Outline"), view->focus == FOCUS_OUTLINE));
	draw_pane(view, FOCUS_RESULT,
		  wide ? canvas_take_right(&canvas, canvas.width * 9 / 20)
		       : canvas_take_bottom(&canvas, result_rows(view, canvas.height)),
		  _("Effective"));
	draw_pane(view, FOCUS_SOURCE, canvas, view->loaded->source.file);
	Canvas corner = canvas_box_corner(canvas, view->loaded->source.file);
	if (!has_problems(view))
		canvas_write_right(&corner, ROLE_GOOD, _(" ✓ No problems "));
}

static char *author_command(void *self)
{
	g_autofree char *word = text_shell_word(((Author *)self)->reference);
	return g_strconcat("kitbox kit dev ", word, NULL);
}

static void author_close(void *self)
{
	Author *view = self;

	g_clear_handle_id(&view->watcher, g_source_remove);
	fd_clear(&view->watch);
	for (Focus focus = FOCUS_SOURCE; focus < FOCUSES; focus++)
		pane_free(view->panes[focus]);
	table_clear(&view->outline);
	g_clear_pointer(&view->loaded, author_source_free);
	g_free(view->reference);
}

void author_open(App *app, const char *reference)
{
	static const TableColumn columns[] = { { NULL, 1, 1 }, { 0 } };
	static const TableOps outline = { columns, draw_row, identify, show_source };
	static const ViewOps ops = { .size = sizeof(Author),
				     .keys = author_keys,
				     .draw = author_draw,
				     .update = author_update,
				     .command = author_command,
				     .close = author_close };
	Author *view = app_push(app, &ops);

	view->reference =
		g_strconcat(*reference == '/' || *reference == '.' ? "" : "./", reference, NULL);
	view->stale = true;
	table_init(&view->outline, &outline, view);
	for (Focus focus = FOCUS_SOURCE; focus < FOCUSES; focus++)
		view->panes[focus] = pane_new();
	view->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (view->watch >= 0)
		view->watcher = g_unix_fd_add(view->watch, G_IO_IN, on_saved, view);
	else
		app_say(app, ROLE_WARNING, _("Saved files cannot be noticed: %s"),
			g_strerror(errno));
}
