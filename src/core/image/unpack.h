/* The read-only disk of an image. It is made once, and shared by all that have the same layers. */
#pragma once

#include "core/source/oci.h"

#define UNPACK_SUFFIX ".sqfs"

/* The disk's path in the cache. If it must be made, the layers are fetched. @name is for people. */
char *unpack_image(const OciImage *image, const char *name, Job *job, GError **error);
