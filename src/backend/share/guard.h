/*
 * Keeps shares read-only, and in their places, by their paths. Their bind mounts do so too, but a
 * mount is gone once the host replaces the file or directory under it, as editors do on saving.
 * Each check gives 0 or an errno.
 */
#pragma once

#include "backend/share/inodes.h"

/* Add parents first. @path is from the root, and must outlive us. */
void guard_add(const char *path, bool read_only);

/* Whether the guest may change @inode. */
int guard_check_inode(const Inode *inode);

/* Whether it may make, replace, move or remove @name. */
int guard_check_name(const Inode *directory, const char *name);

/* Whether it may make a directory there. That is also allowed on the way to a share. */
int guard_check_new_directory(const Inode *directory, const char *name);
