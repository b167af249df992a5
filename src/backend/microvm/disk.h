/* The writable disk of a sandbox: a sparse file with ext4 in it. */
#pragma once

#include "base/job.h"

/* Makes the disk at @path unless it is there. It appears whole or not at all. */
bool disk_ensure(const char *path, Job *job, GError **error);
