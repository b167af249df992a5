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

/* Likewise @workload, which must be one, and then the @mixins, which may be NULL. */
GPtrArray *source_load_composition(const char *workload, const char *const *mixins, Job *job,
				   GError **error);

/*
 * References to the kits at or below @directory, sorted and NULL-terminated; each starts with
 * @directory, so "." gives "./name". The kits are not validated. The search is bounded: it goes
 * four levels down, follows no link, skips hidden and dependency folders, and stops after 100 kits
 * or 20,000 entries.
 */
char **source_find(const char *directory);
