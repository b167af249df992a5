/* The user's consent to what remote kits may reach. */
#pragma once

#include "base/job.h"
#include "core/kit/plan.h"

/*
 * Asks about each of @kits, and of the kits that they name, that comes from git or a registry and
 * opens more with these @values than the user has agreed to. The built-in agents are exempt.
 */
bool approval_require(const GPtrArray *kits, const KitValues *values, Job *job, GError **error);
