/* The workbench as its views see it: tabs, each with a stack of views, and the status line. */
#pragma once

#include "tui/view.h"

/* Opens a view on top of the current tab, and returns it for the caller to fill in. */
void *app_push(App *app, const ViewOps *ops);

/* Takes a pushed view off its stack. It is freed only after the present event is handled. */
void app_close(void *view);

/* Switches to the tab with these @ops, and returns its view. */
void *app_show_tab(App *app, const ViewOps *ops);

/* Whether @view has the keyboard. */
bool app_is_in_front(const void *view);

/* Puts a line in the status bar until the next key. */
void app_say(App *app, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Shows a failure in the status bar. A key opens the whole of a long one. */
void app_fail(App *app, const GError *error);

/* Asks for a frame, after a change that came from a view's own event source. */
void app_redraw(App *app);

/* Called while drawing something that moves with time. Nothing else wakes an idle workbench. */
void app_redraw_after(App *app, unsigned milliseconds);

/* A view's own keys, for hints in its text. */
Keys *app_keys_of(void *view);

/* Calls changed() on every open view. A ChangeHandler. */
void app_notify(ChangeKind kind, const char *sandbox_id, void *app);

/* Gives the whole terminal to @run, which may block, and takes it back. */
void app_full_screen(App *app, void (*run)(void *data), void *data);
