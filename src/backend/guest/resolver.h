/*
 * A name server that asks nobody. Each name gets a placeholder address, and a connection to that
 * address goes to the gateway under the name, where policy judges it and the host looks it up.
 */
#pragma once

#include <netinet/in.h>

#include "backend/channel/loop.h"

/* Sets errno. */
bool resolver_start(Loop *loop);

/* The name that @address stands for, or NULL. */
const char *resolver_name(struct in_addr address);
