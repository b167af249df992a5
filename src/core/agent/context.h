/* The text that tells an agent where it is and what its kits say. No I/O. */
#pragma once

#include "core/kit/plan.h"

/* Beside a profile: one file for each kit whose text is neither in the profile nor in the image. */
#define CONTEXT_DIRECTORY "kits-agent-context"

/* The profiles' paths in the guest. Instructions with no profile go to an AGENTS.md. */
char **context_profiles(const Plan *plan, const char *workspace, bool shared);

/* Where the text of @instruction, which is not inlined, is found from the @profile. */
char *context_body_path(const Plan *plan, const PlanInstruction *instruction, const char *profile);

/* @existing, the profile's text, with kitbox's section added or replaced and all else kept. */
char *context_merge(const Plan *plan, const char *profile, const char *existing);
