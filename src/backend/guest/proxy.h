/* The guest's way out: each connection that reaches the proxy port goes to the gateway. */
#pragma once

#include "backend/channel/loop.h"

/* Sets errno. */
bool proxy_start(Loop *loop);
