/* Gets the user's word on the private addresses that a new sandbox's kits list. */
#pragma once

#include "base/job.h"
#include "core/policy/rules.h"

/*
 * For each kit rule that names loopback or a private address, which only the user can open, asks
 * and stores the user's rule, or else reports the command that does.
 */
bool policy_review_kits(const Sandbox *record, Job *job, GError **error);
