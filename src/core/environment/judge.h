/* What a plan opens, and whether the user has agreed to that already. */
#pragma once

#include "core/environment/plan.h"

/* Fills in @plan's diff, opened, access and needs_approval. @before is NULL for a new sandbox. */
void judge_plan(EnvPlan *plan, const Plan *before);

/* The same for a plan that only runs the commands before a removal. */
void judge_removal(EnvPlan *plan);

/* Whether a judged @plan opens something of this @kind. */
bool judge_opens(const EnvPlan *plan, PermissionKind kind);
