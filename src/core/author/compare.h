/* Compares two things that have a plan: kits and sandboxes. */
#pragma once

#include "base/job.h"
#include "core/kit/diff.h"

typedef struct {
	const char *name;	 /* a sandbox's, or else a kit reference */
	const KitValues *values; /* may be NULL. For a sandbox, they replace some of its own */
	bool source;		 /* its descriptors as written; the diff is then of text */
} CompareSide;

/*
 * Unanswered arguments stay as their references. Against a sandbox, a kit takes the place of the
 * sandbox's kit with its handle; if there is none, of all but the workload.
 */
PlanDiff *compare_sides(const CompareSide *before, const CompareSide *after, Job *job,
			GError **error);

/* The kits behind a side with this name, in an array that owns them. */
GPtrArray *compare_kits(const char *name, Job *job, GError **error);

/* The plan of a @sandbox again, with @kit put in as above. @kit and @given may be NULL. */
Plan *compare_plan_in_sandbox(const Plan *sandbox, const Kit *kit, const KitValues *given,
			      GError **error);
