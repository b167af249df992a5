/* How two texts differ, line by line. */
#pragma once

#include "core/kit/diff.h"

/* Makes the lines of @diff those of the two texts. Its access stays. */
bool text_diff_fill(PlanDiff *diff, const char *before, const char *after, GError **error);
