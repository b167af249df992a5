/* A diff as text for panes, with the changed words marked and the argument behind each change. */
#pragma once

#include "core/kit/diff.h"
#include "tui/widgets/pane.h"

/* Each member may be left out. */
typedef struct {
	const char *argument; /* the pane scrolls to the first change that it made */
	size_t hunk;	      /* or to this change, from 1, which also gets a pointer */
	bool brief;	      /* lines that have not changed are cut off instead of wrapped */
	Pane *right;	      /* takes the new side, row for row with the old one */
	int width;	      /* of each of the two */
} DiffLook;

void diff_text_write(Pane *pane, const PlanDiff *diff, const DiffLook *look);

size_t diff_text_count_hunks(const PlanDiff *diff);
