/* How two plans differ: line by line in their effective descriptors, and in what they may reach. */
#pragma once

#include "core/kit/explain.h"
#include "core/kit/permissions.h"

typedef enum {
	DIFF_SAME,
	DIFF_REMOVED,
	DIFF_ADDED,
} DiffKind;

typedef struct {
	DiffKind kind;
	const char *text;     /* one line of YAML, indented, without control characters */
	const char *argument; /* the arguments behind a changed line, joined by ", "; or NULL */
	const char *path;     /* as in ExplainedLine */
	bool shown;	      /* in a short view: it changed, or tells where a change is */
} DiffLine;

typedef struct {
	Arena *arena;
	ARENA_LIST(DiffLine) lines; /* the whole of both descriptors */
	PermissionChanges access;
	size_t changed_lines;
} PlanDiff;

/* A NULL @before is an empty plan. The result does not depend on the plans staying alive. */
PlanDiff *plan_diff(const Plan *before, const Plan *after);
/* The same with other lines above each descriptor. They have no origins, and lend their paths. */
PlanDiff *plan_diff_under(Explanation head_before, const Plan *before, Explanation head_after,
			  const Plan *after);
void plan_diff_free(PlanDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlanDiff, plan_diff_free)

bool plan_diff_is_empty(const PlanDiff *diff);

/* Whether any access opens, which needs the user's approval. */
bool plan_diff_widens(const PlanDiff *diff);

/* {changed, widens, changes: [{change, path, text, argument?}], opens: [], closes: []} */
json_t *plan_diff_to_json(const PlanDiff *diff);
