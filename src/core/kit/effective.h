/* A plan written as one v3 descriptor. Plans that mean the same give the same text. */
#pragma once

#include "core/kit/plan.h"

/* The descriptor as a tree in @arena. A node's tag is the Origin of its value, or NULL. */
const YamlNode *plan_effective(const Plan *plan, Arena *arena);

/* The descriptor as YAML, with no control characters but newlines and tabs. */
char *plan_effective_yaml(const Plan *plan);
