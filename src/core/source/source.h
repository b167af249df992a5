/*
 * From a reference to a kit. A reference is the built-in name "shell", a kit's directory or a
 * descriptor file. Other forms give ERROR_UNSUPPORTED.
 */
#pragma once

#include "base/job.h"
#include "core/kit/plan.h"

/* Loads and validates one kit. @job and @diagnostics may be NULL; see kit_decode(). */
Kit *source_load(const char *reference, Job *job, Diagnostics *diagnostics, GError **error);

/* Loads each of the NULL-terminated @references into an array that owns the kits. */
GPtrArray *source_load_all(const char *const *references, Job *job, GError **error);

/*
 * Loads @workload and the NULL-terminated @mixins (which may be NULL), and plans them for create.
 * Errors start with "resolve kits: ". What is skipped is reported to @job as a warning.
 */
Plan *source_plan(const char *workload, const char *const *mixins, const KitValues *values,
		  Job *job, GError **error);

/*
 * References to the kits at or below @directory, sorted and NULL-terminated; each starts with
 * @directory, so "." gives "./name". The kits are not validated. The search is bounded: it goes
 * four levels down, follows no link, skips hidden and dependency folders, and stops after 100 kits
 * or 20,000 entries.
 */
char **source_find(const char *directory);
