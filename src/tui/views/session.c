#include "tui/views/session.h"

#include "base/paths.h"
#include "base/text.h"
#include "core/sandbox/lifecycle.h"
#include "tui/app.h"
#include "tui/views/log_panel.h"
#include "tui/widgets/console.h"
#include "tui/widgets/dialog.h"

enum {
	SIDE_BY_SIDE_WIDTH = 144,
	LEAST_LOG_WIDTH = 60,
	LEAST_LOG_ROWS = 7,
	SCROLL_ROWS = 10,
};

typedef struct {
	View view;
	char *name;
	char *command;
	Console *console;
	LogPanel *log;
	bool in_log; /* it has the keyboard */
	bool ended;
} SessionView;

static void on_end(void *self, int exit_code)
{
	SessionView *view = self;

	view->ended = true;
	/* What a failed program printed stays to be read, and so does a log that is in use. */
	if (exit_code == 0 && !view->in_log)
		app_close(view);
	else
		app_say(view->view.app, ROLE_WARNING,
			_("The session in %s ended with exit code %d."), view->name, exit_code);
	view->in_log = true;
}

static bool in_log(const void *self)
{
	return ((const SessionView *)self)->in_log;
}

static bool in_console(const void *self)
{
	return !in_log(self);
}

static bool can_return(const void *self)
{
	return in_log(self) && !((const SessionView *)self)->ended;
}

static void focus(void *self, size_t log)
{
	SessionView *view = self;
	view->in_log = log || view->ended;
}

static void switch_pane(void *self)
{
	focus(self, in_console(self));
}

static void on_close_answer(void *self, bool yes)
{
	if (yes)
		app_close(self);
}

static void leave(void *self)
{
	SessionView *view = self;
	g_autofree char *text = g_strdup_printf(
		_("End this session in %s?\n\nThe sandbox keeps running."), view->name);

	if (view->ended)
		app_close(view);
	else
		dialog_confirm(view->view.app, &(Confirmation){ _("Close the terminal"), text, NULL,
								on_close_answer, view });
}

static void scroll_back(void *self)
{
	console_scroll(((SessionView *)self)->console, -SCROLL_ROWS);
}

static void scroll_on(void *self)
{
	console_scroll(((SessionView *)self)->console, SCROLL_ROWS);
}

static const KeyBinding bindings[] = {
	{ "^]", "to-log", N_("to the log and the workbench's keys"), switch_pane, in_console,
	  FOOTER_ALWAYS },
	{ "^] Tab", "to-terminal", N_("terminal"), switch_pane, can_return, FOOTER_ALWAYS },
	{ "[", "scroll-back", N_("scroll the terminal back"), scroll_back, in_log },
	{ "]", "scroll-on", N_("scroll the terminal on"), scroll_on, in_log },
	{ "Esc", "back", N_("close"), leave, in_log, FOOTER_USUAL },
	{ 0 },
};

static void session_keys(void *self, Keys *keys)
{
	static const Keymap keymap = { "session", N_("Terminal pane"), bindings };
	SessionView *view = self;

	if (view->in_log)
		log_panel_keys(view->log, keys);
	keys_add(keys, &keymap, view);
	if (!view->in_log)
		console_keys(view->console, keys);
}

static void session_draw(void *self, Canvas canvas)
{
	SessionView *view = self;
	const Canvas log =
		canvas.width >= SIDE_BY_SIDE_WIDTH
			? canvas_take_right(&canvas, MAX(canvas.width * 2 / 5, LEAST_LOG_WIDTH))
			: canvas_take_bottom(&canvas, MAX(canvas.height * 3 / 10, LEAST_LOG_ROWS));

	log_panel_draw(view->log, log, view->in_log);
	console_draw(view->console, canvas_box(canvas, view->name, !view->in_log), !view->in_log);
	canvas_on_click(view->in_log ? canvas : log, focus, view, !view->in_log);
}

static void session_changed(void *self, ChangeKind kind, const char *sandbox_id)
{
	log_panel_changed(((SessionView *)self)->log, kind, sandbox_id);
}

static void session_update(void *self)
{
	log_panel_update(((SessionView *)self)->log);
}

static char *session_command(void *self)
{
	const SessionView *view = self;
	return view->in_log ? log_panel_command(view->log) : g_strdup(view->command);
}

static const char *session_loss(void *self)
{
	return ((SessionView *)self)->ended
		       ? NULL
		       : _("A terminal pane is open. End its session and quit?");
}

static void session_close(void *self)
{
	SessionView *view = self;

	g_clear_pointer(&view->console, console_free);
	log_panel_free(view->log);
	g_free(view->command);
	g_free(view->name);
}

/* The pane runs the very command that it shows. */
static char **make_argv(const Sandbox *sandbox, bool agent)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *program = paths_self();

	if (agent) {
		g_strv_builder_add_many(argv, program, "run", "--name", sandbox->name, NULL);
	} else {
		g_strv_builder_add_many(argv, program, "exec", "-it", sandbox->name, "--", NULL);
		g_strv_builder_addv(argv, (const char **)sandbox_shell_argv());
	}
	return g_strv_builder_end(argv);
}

void session_view_open(App *app, const Sandbox *sandbox, bool agent)
{
	static const ViewOps ops = {
		.size = sizeof(SessionView),
		.keys = session_keys,
		.draw = session_draw,
		.changed = session_changed,
		.update = session_update,
		.command = session_command,
		.close = session_close,
		.loss = session_loss,
	};
	SessionView *view = app_push(app, &ops);
	g_auto(GStrv) argv = make_argv(sandbox, agent);
	GString *command = g_string_new(PACKAGE);
	g_autoptr(GError) error = NULL;

	for (char **word = argv + 1; *word; word++) {
		g_autofree char *quoted = text_shell_word(*word);
		g_string_append_printf(command, " %s", quoted);
	}
	view->command = g_string_free(command, false);
	view->name = g_strdup(sandbox->name);
	view->log = log_panel_new(&view->view, sandbox);
	view->console = console_new(&view->view, (const char *const *)argv, on_end, &error);
	if (error) {
		app_close(view);
		app_fail(app, error);
	}
}
