/* The channel to the host. */
#pragma once

#include "backend/channel/call.h"

/* Takes @fd, and gives each of the host's calls to @handler. The guest ends with the channel. */
bool uplink_start(Loop *loop, int fd, CallHandler *handler);

/* Takes @local, and joins it to the host's answer to a request of @fields, which it clears. */
void uplink_relay(Stream *local, MessageType type, Buffer *fields);
