/* Gives a sandbox its own names for kernels and layers, so that it outlives the cache. */
#pragma once

#include "base/job.h"

/*
 * Makes @target, in the data directory, a hard link to @source, a file that never changes. Where
 * the two cannot be linked, @source is copied into the data directory once, for all sandboxes.
 */
bool assets_link(const char *source, const char *target, Job *job, GError **error);
