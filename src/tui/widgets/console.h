/* A program on a pseudo-terminal of its own, shown through an emulator. */
#pragma once

#include "tui/view.h"

typedef struct Console Console;

/* @ended is called once the program has, and all that it printed is shown. */
Console *console_new(View *view, const char *const *argv, void (*ended)(void *view, int exit_code),
		     GError **error);

/* Kills the program if it is still there. */
void console_free(Console *console);

/* These take every key, so add any that must still work before them. */
void console_keys(Console *console, Keys *keys);

void console_scroll(Console *console, long rows);

/* The program's window follows the size of @canvas. */
void console_draw(Console *console, Canvas canvas, bool focused);
