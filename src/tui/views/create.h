/* The form that makes a sandbox, beside a preview of what its values do. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

/* Starts with these two kit references, each of which may be NULL. */
void create_open(App *app, const char *workload, const char *mixin);

/* Starts with the kits, values, first workspace and size of @sandbox. */
void create_open_again(App *app, const Sandbox *sandbox);
