/* The workbench. docs/workbench.md describes it, and how to add a view. */
#pragma once

#include "base/error.h"

/* Takes over the terminal until the user quits. A signal that ends it ends the process too. */
bool tui_run(GError **error);
