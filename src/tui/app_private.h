/* What the parts of the frame share. Views use app.h. */
#pragma once

#include "tui/app.h"

typedef struct {
	GPtrArray *tabs; /* each a GPtrArray of View, the tab's own first */
	size_t current;
	GPtrArray *closed; /* of View, to be freed */
} Stacks;

struct App {
	Stacks stacks;
	GPtrArray *tasks; /* of Task, the oldest first */
	Theme theme;
	GKeyFile *rebound;
	Screen *screen;
	char *summary; /* at the right of the tab bar */
	char *message;
	Role message_role;
	char *failure;		/* the last one, in full */
	bool dirty;		/* the screen is out of date */
	unsigned wake_after_ms; /* asked for by the last frame; 0 for never */
	char key;		/* the first byte of the name of the last key */
	bool quitting;
};

/* @tabs ends with NULL. Needs no terminal. */
App *app_new(const ViewOps *const *tabs);
void app_free(App *app);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(App, app_free)

GPtrArray *app_stack(const App *app);
View *app_top(const App *app);

/* Draws a frame into app->screen. */
void app_draw(App *app, int width, int height);

void app_press(App *app, const char *key);
void app_paste(App *app, const char *text);
void app_click(App *app, int x, int y);

/* chrome.c: the tab bar, status line and footer. Returns what is left for the view. */
Canvas chrome_draw(App *app, Canvas canvas);

/* The keys that apply now. */
Keys *app_keys(App *app);

/* global_keys.c: what works in every view. */
void global_keys_add(App *app, Keys *keys);

/* task.c */
bool tasks_are_running(const App *app);
void tasks_add_keys(App *app, Keys *keys);
bool tasks_draw_status(App *app, const Keys *keys, Canvas line);
void tasks_disown(App *app, const View *owner);
void tasks_end_all(App *app);
