/* Tells the user about the rules of a new sandbox's kits that will not do what they say. */
#pragma once

#include "base/job.h"
#include "core/policy/rules.h"

/*
 * Warns of each malformed rule. For each that names loopback or a private address, which only the
 * user can open, asks and stores the user's rule, or else reports the command that does.
 */
bool policy_review_kits(const Sandbox *record, Job *job, GError **error);
