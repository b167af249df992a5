/* Gets the user's word on the secrets that a new sandbox's kits ask for. */
#pragma once

#include "base/job.h"
#include "core/sandbox/sandbox.h"

/*
 * Asks before binding a service to each domain that a kit names, or else reports the command that
 * does. Fails if a required credential is left with nothing.
 */
bool secrets_review_kits(const Sandbox *record, const Plan *plan, Job *job, GError **error);
