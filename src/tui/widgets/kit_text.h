/* The differences between two plans, and a kit's diagnostics, as text for a pane. */
#pragma once

#include "core/kit/diff.h"
#include "tui/widgets/pane.h"

/*
 * A unified diff, with the changed words marked and the argument behind each change. The pane will
 * scroll to the first change that @argument (which may be NULL) made. With @brief, lines that have
 * not changed are cut off instead of wrapped.
 */
void kit_text_diff(Pane *pane, const PlanDiff *diff, const char *argument, bool brief);

/* What opens and closes, then the rules of @after that stay. A NULL @diff gives only those. */
void kit_text_access(Pane *pane, const PlanDiff *diff, const Plan *after);

/* Each with its place, and its source line with the offending character marked. */
void kit_text_diagnostics(Pane *pane, const Diagnostics *diagnostics);
