/* Looks into a disk that kitbox made, without mounting it. For one thread at a time. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct Rootfs Rootfs;

typedef struct {
	mode_t mode;
	uid_t uid;
	gid_t gid;
} RootfsStatus;

Rootfs *rootfs_open(const char *disk, GError **error);
void rootfs_free(Rootfs *rootfs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rootfs, rootfs_free)

/* Whether @path exists, following no link at all. */
bool rootfs_stat(Rootfs *rootfs, const char *path, RootfsStatus *status);

/* Whether @path is in both the same link, or a file of the same mode and content. */
bool rootfs_same(Rootfs *one, Rootfs *other, const char *path);

/* The sorted names in the directory at @path, following no link. Empty if it is no directory. */
char **rootfs_list(Rootfs *rootfs, const char *path);

/* These two follow links, within the disk. The second gives NULL for a file over @limit bytes. */
bool rootfs_may_run(Rootfs *rootfs, const char *path, uid_t uid, gid_t gid);
char *rootfs_read(Rootfs *rootfs, const char *path, size_t limit);

/* See Tree's member of that name. */
char **rootfs_hidden(Rootfs *rootfs);
