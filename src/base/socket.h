/* Unix sockets in a directory whose path may be of any length. Each gives a descriptor or -1. */
#pragma once

#include "base/error.h"

/* Replaces any socket of that name. */
int socket_listen(const char *directory, const char *name, GError **error);

/* Gives ERROR_NOT_FOUND if nobody listens. Never waits. The descriptor is non-blocking. */
int socket_connect(const char *directory, const char *name, GError **error);
