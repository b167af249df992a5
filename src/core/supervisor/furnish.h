/* What a guest is given for its kits' capabilities, before any hook runs. */
#pragma once

#include "core/supervisor/state.h"

/* The owners and modes of volumes, the kits' skills, the agent's instructions and git's identity.
 */
bool furnish_guest(Supervisor *supervisor, GError **error);
