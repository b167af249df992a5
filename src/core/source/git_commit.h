/* A commit's files, read by libgit2, so that nothing is checked out and no filter or hook runs. */
#pragma once

#include "base/job.h"
#include "core/source/fileset.h"

#define GIT_LISTED_LIMIT 30 /* of the names that an error offers */

/* What @commit of the bare repository at @path has below @dir, which may be "". */
Fileset *commit_read(const char *path, const char *commit, const char *dir, Job *job,
		     GError **error);
