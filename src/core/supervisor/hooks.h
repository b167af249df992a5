/* The kits' commands, run in the plan's order. */
#pragma once

#include "core/supervisor/state.h"

bool hooks_run_install(Supervisor *supervisor, GError **error);

/* Returns once those that are not in the background have ended. */
bool hooks_run_startup(Supervisor *supervisor, GError **error);
