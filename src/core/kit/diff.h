/* How two plans differ: line by line in their effective descriptors, and in what they may reach. */
#pragma once

#include "core/kit/plan.h"

typedef enum {
	DIFF_SAME,
	DIFF_REMOVED,
	DIFF_ADDED,
} DiffKind;

typedef struct {
	DiffKind kind;
	const char *text;     /* one line of YAML, indented, without control characters */
	const char *argument; /* the arguments behind a changed line, joined by ", "; or NULL */
} DiffLine;

/* A rule that only one side has. Access opens when an allow appears or a deny goes. */
typedef struct {
	bool opens;
	PlanRule rule; /* its host is the author's text: clean it before drawing */
} DiffAccess;

typedef struct {
	Arena *arena;
	ARENA_LIST(DiffLine) lines;    /* the whole of both descriptors */
	ARENA_LIST(DiffAccess) access; /* what opens, then what closes */
	size_t changed_lines;
} PlanDiff;

/* A NULL @before is an empty plan. The result does not depend on the plans staying alive. */
PlanDiff *plan_diff(const Plan *before, const Plan *after);
void plan_diff_free(PlanDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlanDiff, plan_diff_free)
