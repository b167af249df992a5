#include "base/text.h"
#include "core/sandbox/settings.h"
#include "tui/app_private.h"
#include "tui/terminal.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/menu.h"

enum {
	HELP_KEYS_WIDTH = 18,
	HELP_LABEL_WIDTH = 28,
};

static void write_help_line(Pane *pane, const KeyAction *action)
{
	g_autofree char *keys = action->keys[0] ? g_strjoinv(" ", action->keys) : g_strdup(":");
	const char *label = _(action->binding->label);

	pane_printf(pane, ROLE_KEY, "  %-*s ", HELP_KEYS_WIDTH, keys);
	pane_hang(pane);
	pane_printf(pane, ROLE_TEXT, "%s%*s ", label, MAX(HELP_LABEL_WIDTH - text_width(label), 0),
		    "");
	pane_printf(pane, ROLE_MUTED, "%s\n", action->binding->action);
}

/* What the footer would offer is what the user came for, so such tables go first. */
static bool is_prominent(const Keymap *keymap)
{
	for (const KeyBinding *binding = keymap->bindings; binding->action; binding++)
		if (binding->footer)
			return true;
	return false;
}

static void write_help(Pane *pane, const GArray *actions, bool prominent)
{
	const Keymap *last = NULL;

	for (size_t i = 0; i < actions->len; i++) {
		const KeyAction *action = &g_array_index(actions, KeyAction, i);
		if (is_prominent(action->keymap) != prominent || !action->keys[0])
			continue;
		if (action->keymap != last) {
			pane_printf(pane, ROLE_HEADING, "%s%s", last || !prominent ? "\n" : "",
				    _(action->keymap->title));
			pane_printf(pane, ROLE_MUTED, "  [%s]\n", action->keymap->name);
		}
		last = action->keymap;
		write_help_line(pane, action);
	}
}

static void show_help(void *self)
{
	g_autoptr(Keys) keys = app_keys(self);
	Pane *pane = dialog_text(self, _("Keys"));

	write_help(pane, keys_actions(keys), true);
	write_help(pane, keys_actions(keys), false);
}

static void run_command(void *data, const char *name)
{
	g_autoptr(Keys) keys = app_keys(data);
	const KeyAction *action = keys_find(keys, name);
	if (action)
		action->binding->run(action->self);
}

static void show_commands(void *self)
{
	g_autoptr(Keys) keys = app_keys(self);
	const GArray *actions = keys_actions(keys);
	Menu *menu =
		menu_open(self, &(MenuSpec){ _("Command"), .chosen = run_command, .data = self });

	for (size_t i = 0; i < actions->len; i++) {
		const KeyAction *action = &g_array_index(actions, KeyAction, i);
		g_autofree char *note =
			g_strdup_printf("%-6s %s", action->keys[0] ? action->keys[0] : "",
					_(action->binding->label));
		if (is_prominent(action->keymap))
			menu_add(menu, action->binding->action, note);
	}
}

static void switch_theme(void *data, const char *name)
{
	App *app = data;
	g_autoptr(GError) error = NULL;

	if (!theme_load(&app->theme, name, terminal_colours(), &error) ||
	    !settings_set(SETTING_THEME, name, &error))
		app_fail(app, error);
}

static void show_themes(void *self)
{
	g_auto(GStrv) names = theme_names();
	g_autofree char *current = settings_get_string(SETTING_THEME, NULL);
	Menu *menu =
		menu_open(self, &(MenuSpec){ _("Theme"), .chosen = switch_theme, .data = self });

	for (char **name = names; *name; name++)
		menu_add(menu, *name, NULL);
	menu_select(menu, current);
}

static bool has_failure(const void *self)
{
	return ((const App *)self)->failure != NULL;
}

static void show_failure(void *self)
{
	pane_write(dialog_text(self, _("The last error")), ROLE_TEXT, ((App *)self)->failure);
}

static bool has_command(const void *self)
{
	return app_top(self)->ops->command != NULL;
}

static void show_command(void *self)
{
	View *view = app_top(self);
	g_autofree char *command = view->ops->command(view);
	if (command)
		pane_write(dialog_text(self, _("The same from a shell")), ROLE_TEXT, command);
}

static void show_tab(App *app, size_t index)
{
	if (index < app->stacks.tabs->len)
		app->stacks.current = index;
}

static void next_tab(void *self)
{
	App *app = self;
	show_tab(app, (app->stacks.current + 1) % app->stacks.tabs->len);
}

static void numbered_tab(void *self)
{
	App *app = self;
	show_tab(app, (size_t)(app->key - '1'));
}

static void on_quit_answer(void *data, bool yes)
{
	((App *)data)->quitting = yes;
}

static const char *find_loss(const App *app)
{
	for (size_t i = 0; i < app->stacks.tabs->len; i++) {
		const GPtrArray *stack = app->stacks.tabs->pdata[i];
		for (size_t j = 0; j < stack->len; j++) {
			View *view = stack->pdata[j];
			if (view->ops->loss && view->ops->loss(view))
				return view->ops->loss(view);
		}
	}
	return tasks_are_running(app) ? _("Work is still in progress. Cancel it and quit?") : NULL;
}

static void quit(void *self)
{
	App *app = self;
	const char *loss = find_loss(app);

	/* Asked a second time, from within the question, it goes. */
	if (!loss || app_top(app)->ops->dialog)
		app->quitting = true;
	else
		dialog_confirm(app, &(Confirmation){ _("Quit"), loss, .answered = on_quit_answer,
						     .data = app });
}

static void suspend(void *self)
{
	terminal_suspend();
}

static void repaint(void *self)
{
	terminal_refit();
}

static const KeyBinding view_bindings[] = {
	{ "? F1", "help", N_("help"), show_help, NULL, FOOTER_ALWAYS },
	{ "1 2 3 4 5 6 7 8 9", "view", N_("go to that view"), numbered_tab },
	{ "^T", "next-view", N_("go to the next view"), next_tab },
	{ ":", "command", N_("run an action by name"), show_commands },
	{ "^O", "show-command", N_("show the whole command"), show_command, has_command },
	{ "! F2", "error", N_("show the last error"), show_failure, has_failure },
	{ "T", "theme", N_("change the theme"), show_themes },
	{ "q", "quit", N_("quit"), quit, NULL, FOOTER_SPARE },
	{ 0 },
};

static const KeyBinding terminal_bindings[] = {
	{ "^C", "interrupt", N_("quit"), quit },
	{ "^Z", "suspend", N_("suspend"), suspend },
	{ "^L", "repaint", N_("repaint"), repaint },
	{ 0 },
};

void global_keys_add(App *app, Keys *keys)
{
	static const Keymap in_views = { "global", N_("Everywhere"), view_bindings };
	static const Keymap always = { "terminal", N_("Terminal"), terminal_bindings };

	if (!app_top(app)->ops->dialog)
		keys_add(keys, &in_views, app);
	keys_add(keys, &always, app);
}
