/* The FUSE protocol: checks a request from the guest, runs its operation and writes the reply. */
#pragma once

#include <sys/types.h>

#include "backend/share/span.h"

enum {
	FUSE_LATER = -1,
};

/*
 * Returns the size of the reply. A wait for notices gives FUSE_LATER while there are none; serve it
 * again after other requests, and when they are due. Call inodes_tidy() once the reply is sent.
 */
ssize_t fuse_serve(Span input, Span output);
