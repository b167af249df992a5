/* How the CLI shows a diff of two plans, for every command that changes one. */
#pragma once

#include "core/kit/diff.h"

/* The changed lines under their keys, then what access opens and closes. */
void kit_diff_print(const PlanDiff *diff);
