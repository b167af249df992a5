/* The kernel keeps what it knows of shared files until the host says that they have changed. */
#pragma once

#include "backend/channel/loop.h"

/* Starts the process that acts on the host's notices about the share at @path. Sets errno. */
bool refresh_start(Loop *loop, const char *path);

/* Lets that process end. No signal can, while it waits for the host. */
void refresh_stop(void);
