/* A writable disk: a sparse file with ext4 in it. */
#pragma once

#include <stdint.h>

#include "base/job.h"

/* Makes the disk at @path unless it is there. It appears whole or not at all. A @size of 0 is the
 * default. */
bool disk_ensure(const char *path, uint64_t size, Job *job, GError **error);

/* Copies a disk, durably, to a new file. */
bool disk_copy(const char *from, const char *to, Job *job, GError **error);
