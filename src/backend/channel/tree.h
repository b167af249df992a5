/* A file or a directory tree as a stream of bytes, for copies in either direction. Blocking. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* A day of 1980. It marks the links that the host received, for later copies not to follow. */
#define TREE_LINK_TIME 315619202

typedef struct {
	int fd;		     /* the stream */
	bool uncached;	     /* large files are received past the page cache */
	char path[PATH_MAX]; /* where the work is; after a failure, what errno is about */
	bool on_host;	     /* no link on the way to @path is followed, and links are marked */
} Tree;

/* Sends what is at tree->path. Only that itself may be followed as a link. Devices are left out. */
bool tree_send(Tree *tree, bool follow);

/*
 * Receives one tree. If tree->path is a directory it goes in there as @name, where "." merges it;
 * otherwise it becomes that path. What is made gets @uid and @gid, unless they are -1.
 *
 * The sender may be hostile: it names only single components, no link below the destination is
 * followed, and each file replaces the old one only once it is whole.
 */
bool tree_receive(Tree *tree, const char *name, uid_t uid, gid_t gid);
