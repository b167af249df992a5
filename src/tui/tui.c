#include "tui/tui.h"

#include <signal.h>

#include "core/sandbox/settings.h"
#include "tui/app_private.h"
#include "tui/loop.h"
#include "tui/terminal.h"
#include "tui/views/author.h"
#include "tui/views/kits.h"
#include "tui/views/network.h"
#include "tui/views/rules.h"
#include "tui/views/sandboxes.h"
#include "tui/views/secrets.h"

static const ViewOps *const tabs[] = {
	&sandboxes_view, &kits_view, &network_view, &rules_view, &secrets_view, NULL,
};

static void apply_settings(App *app)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *theme = settings_get_string(SETTING_THEME, &error);

	if (!theme || !theme_load(&app->theme, theme, terminal_colours(), &error)) {
		theme_load(&app->theme, "monochrome", 0, NULL);
		app_fail(app, error);
	}
	app->summary = settings_get_string(SETTING_BACKEND, NULL);
}

bool tui_run(const char *kit, GError **error)
{
	if (!terminal_open(error))
		return false;

	App *app = app_new(tabs);
	apply_settings(app);
	if (kit) {
		app_show_tab(app, &kits_view);
		author_open(app, kit);
	}
	const int ended_by = loop_run(app);
	/* Cancelled work may take a moment to end, and the user should have the terminal by then.
	 */
	terminal_close();
	app_free(app);
	if (ended_by) {
		(void)signal(ended_by, SIG_DFL);
		(void)raise(ended_by);
	}
	return true;
}
