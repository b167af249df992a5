/* What is left to do in a guest that has one plan, for it to have another. NULL is no plan. */
#pragma once

#include "core/kit/plan.h"

/* Whether @hook, of @after, has yet to run: it is new, or a variable that it names has changed. */
bool delta_hook_is_due(const Plan *before, const Plan *after, const PlanHook *hook);

/* Whether @plan has that hook, a file at that path, that very file, or a volume at that path. */
bool delta_has_hook(const Plan *plan, const PlanHook *hook);
bool delta_has_path(const Plan *plan, const char *path);
bool delta_has_file(const Plan *plan, const PlanFile *file);
bool delta_has_volume(const Plan *plan, const char *path);

bool delta_changes_layers(const Plan *before, const Plan *after);

/* False if only rules, credentials, variables, files, ports or the agent's command differ. */
bool delta_needs_restart(const Plan *before, const Plan *after);

/* Whether the two are the same in all that is stored. */
bool delta_is_none(const Plan *before, const Plan *after);
