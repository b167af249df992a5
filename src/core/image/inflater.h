/* The bytes of a layer, whether it is stored as gzip, as zstd or plain. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct Inflater Inflater;

/* Reads from @fd, which stays the caller's. */
Inflater *inflater_new(int fd);
void inflater_free(Inflater *inflater);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inflater, inflater_free)

/* Points *@data at the next bytes, until the next call. Gives their count, 0 at the end, or -1. */
ssize_t inflater_read(Inflater *inflater, const void **data, GError **error);

/* "sha256:HEX" of all that was read. Ask once. */
char *inflater_digest(Inflater *inflater);
