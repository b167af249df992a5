/*
 * Writes a disk: a squashfs file whose content is not compressed. A file's bytes are then one plain
 * run that may lie anywhere, so they can be written before it is known which files survive.
 *
 * After the file system come the tree's hidden paths, each with its NUL, and then NULs.
 */
#pragma once

#include "core/image/tree.h"

enum {
	SQUASH_CONTENT_START = 4096,
};

/* Completes the disk @fd, whose content ends at @end, with the tables that describe @tree. */
bool squash_finish(int fd, uint64_t end, const Tree *tree, GError **error);
