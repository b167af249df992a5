/* The workbench. docs/workbench.md describes it, and how to add a view. */
#pragma once

#include "base/error.h"

/*
 * Takes over the terminal until the user quits. A signal that ends it ends the process too. With a
 * @kit, it starts in the view that edits that.
 */
bool tui_run(const char *kit, GError **error);
