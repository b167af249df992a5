/* The kits' commands, run in the plan's order and kept in the hook log. */
#pragma once

#include "core/supervisor/state.h"

/* Runs those that the guest has not had, under the install rules. */
bool hooks_run_install(Supervisor *supervisor, GError **error);

/* Returns once those that the agent waits for have ended. The others go on as the loop turns. */
bool hooks_run_startup(Supervisor *supervisor, GError **error);

/* Hangs up on the hooks that still run. */
void hooks_end(Supervisor *supervisor);
