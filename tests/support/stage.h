/* A workbench with no terminal: tests press keys and read the screen as text. */
#pragma once

#include "tui/app_private.h"

/* An 80x24 workbench with this one tab, drawn once. */
App *stage_new(const ViewOps *tab);

/* Presses each of the space-separated @keys, with a frame after each. */
void stage_press(App *app, const char *keys);

/* Draws a frame. The text, with no blanks at the ends of lines, lasts until the next call. */
const char *stage_text(App *app);

/* The same for whatever @screen holds now. */
const char *stage_screen_text(const Screen *screen);

/* Runs the main loop until the screen shows @part. */
void stage_wait_for(App *app, const char *part);

/* Clicks on the first place that shows @part. */
void stage_click(App *app, const char *part);
