/* Descriptors, access and diagnostics, as text for a pane. */
#pragma once

#include "core/kit/diff.h"
#include "tui/widgets/pane.h"

/* A descriptor, with its keys set back and long lines wrapped under their start. */
void kit_text_yaml(Pane *pane, const char *text);

/* What opens and closes, then the rules of @after that stay. Either may be NULL. */
void kit_text_access(Pane *pane, const PlanDiff *diff, const Plan *after);

/* Each with its place, and its source line with the offending character marked. */
void kit_text_diagnostics(Pane *pane, const Diagnostics *diagnostics);
