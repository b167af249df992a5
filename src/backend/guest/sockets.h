/* In a container, a Unix socket in a share would lead to the host's program behind it. */
#pragma once

#include <stdbool.h>

/* Mounts a dead socket over each one below @path that is being served. Failure sets errno. */
bool sockets_cover(const char *path);
