/* A live network log with its keys: held requests below decisions, a filter, and rule changes. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

typedef struct LogPanel LogPanel;

/* For @sandbox, or with NULL for all. */
LogPanel *log_panel_new(View *view, const Sandbox *sandbox);
void log_panel_free(LogPanel *panel);

/* The view passes on the calls of these names in its ViewOps. */
void log_panel_changed(LogPanel *panel, ChangeKind kind, const char *sandbox_id);
void log_panel_update(LogPanel *panel);
unsigned log_panel_badge(LogPanel *panel);
char *log_panel_command(const LogPanel *panel);
void log_panel_keys(LogPanel *panel, Keys *keys);
void log_panel_draw(LogPanel *panel, Canvas canvas, bool focused);
