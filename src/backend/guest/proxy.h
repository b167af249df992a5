/* The guest's only way out: each connection to the proxy port becomes a stream to the gateway. */
#pragma once

#include "backend/channel/channel.h"

/* Brings up the loopback interface and starts listening. Sets errno. */
bool proxy_start(Loop *loop, Channel *channel);
