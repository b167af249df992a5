/* From a reference, in any form of reference.h, to a kit that the user's settings allow. */
#pragma once

#include "base/job.h"
#include "core/kit/plan.h"
#include "core/source/cache.h"

/*
 * Loads and validates one kit. The remote kits that it names are used only if they are cached.
 * @job and @diagnostics may be NULL; see kit_load().
 */
Kit *source_load(const char *reference, Job *job, Diagnostics *diagnostics, GError **error);

/* The same, with the strictness and values of @options. */
Kit *source_load_with(const char *reference, const KitOptions *options, Job *job,
		      Diagnostics *diagnostics, GError **error);

/* Like source_load(), but nothing is fetched. */
Kit *source_load_cached(const char *reference, Job *job, Diagnostics *diagnostics, GError **error);

/* The author's own directory, to publish or sign: no setting is asked about it. */
Kit *source_load_own(const char *path, const char *const *build_args, PullPolicy parts_pull,
		     Job *job, GError **error);

/*
 * Loads the NULL-terminated @references, and all that they name, into an array that owns them.
 * @values may be NULL; see KitOptions.
 */
GPtrArray *source_load_all(const char *const *references, const KitValues *values, Job *job,
			   GError **error);

/* One such kit, for a file that names it: only a path means a directory. */
Kit *source_load_named(const char *reference, const KitValues *values, PullPolicy pull, Job *job,
		       GError **error);

/*
 * Likewise @workload, which must be one, and then the @mixins. Each may be NULL. If @workload is
 * the handle of a workload among those, it means that kit.
 */
GPtrArray *source_load_composition(const char *workload, const char *const *mixins,
				   const KitValues *values, PullPolicy pull, Job *job,
				   GError **error);

/*
 * References to the kits at or below @directory, sorted and NULL-terminated; each starts with
 * @directory, so "." gives "./name". The kits are not validated. The search is bounded: it goes
 * four levels down, follows no link, skips hidden and dependency folders, and stops after 100 kits
 * or 20,000 entries.
 */
char **source_find(const char *directory);
