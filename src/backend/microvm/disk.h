/* A writable disk: a sparse file with ext4 in it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/job.h"

#define DISK_DEFAULT_SIZE ((off_t)20 << 30)

/* Makes a disk of the empty file @fd. A @size of 0 is the default. */
bool disk_format(int fd, uint64_t size, Job *job, GError **error);

/* Makes the disk at @path unless it is there. It appears whole or not at all. */
bool disk_ensure(const char *path, uint64_t size, Job *job, GError **error);

/* Makes it, likewise, from the disk of the default size with which the file @model begins. */
bool disk_make_like(const char *path, int model, GError **error);

/* Copies a disk, durably, to a new file. */
bool disk_copy(const char *from, const char *to, Job *job, GError **error);
