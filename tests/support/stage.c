#include "support/stage.h"

#include <string.h>

#include "base/text.h"
#include "support/fixture.h"

enum {
	PATIENCE_US = 60 * G_USEC_PER_SEC,
};

App *stage_new(const ViewOps *tab)
{
	App *app = app_new((const ViewOps *const[]){ tab, NULL });
	stage_text(app);
	return app;
}

void stage_press(App *app, const char *keys)
{
	g_auto(GStrv) names = g_strsplit(keys, " ", -1);
	for (char **name = names; *name; name++) {
		app_press(app, *name);
		stage_text(app);
	}
}

const char *stage_screen_text(const Screen *screen)
{
	static GString *text;

	text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
	for (int y = 0; y < screen->height; y++) {
		for (int x = 0; x < screen->width; x++) {
			const Cell *cell = &screen->cells[y * screen->width + x];
			if (cell->character)
				g_string_append_unichar(text, cell->character);
			if (cell->accent)
				g_string_append_unichar(text, cell->accent);
		}
		while (text->len > 0 && text->str[text->len - 1] == ' ')
			g_string_truncate(text, text->len - 1);
		g_string_append_c(text, '\n');
	}
	return text->str;
}

const char *stage_text(App *app)
{
	app_draw(app, 80, 24);
	return stage_screen_text(app->screen);
}

void stage_wait_for(App *app, const char *part)
{
	const int64_t deadline = g_get_monotonic_time() + PATIENCE_US;

	while (!strstr(stage_text(app), part) && g_get_monotonic_time() < deadline)
		if (!g_main_context_iteration(NULL, false))
			g_usleep(1000);
	assert_contains(stage_text(app), part);
}

void stage_click(App *app, const char *part)
{
	g_auto(GStrv) lines = g_strsplit(stage_text(app), "\n", -1);

	for (int y = 0; lines[y]; y++) {
		char *found = strstr(lines[y], part);
		if (found) {
			*found = '\0';
			app_click(app, text_width(lines[y]), y);
			return;
		}
	}
	fail_msg("\"%s\" is not on the screen", part);
}
