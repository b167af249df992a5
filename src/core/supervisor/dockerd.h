/* The step of a boot that starts the sandbox's Docker engine. */
#pragma once

#include "core/supervisor/state.h"

/* Returns once the engine answers, or at once if the sandbox starts none. */
bool dockerd_start(Supervisor *supervisor, GError **error);
