/* Whether the sandboxes that run can be talked to. */
#pragma once

#include "base/error.h"

/* Fails, naming it, if another version of kitbox started one. The second line is the remedy. */
bool peers_check_versions(GError **error);
