/* The host's listeners for a sandbox's published ports. */
#pragma once

#include "core/supervisor/state.h"

/* Listens on the stored ports, and on no others. Fails if a new one cannot be had. */
bool publish_update(Supervisor *supervisor, GError **error);

void publish_end(Supervisor *supervisor);
