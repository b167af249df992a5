/* Connects to whichever of several endpoints answers first, starting them a moment apart. */
#pragma once

#include "backend/channel/stream.h"
#include "core/match/address.h"

typedef struct Dial Dial;

/* Gives @stream, connected to @endpoint, or NULL and the errno @cause. The Dial is gone. */
typedef void DialDone(Stream *stream, const Endpoint *endpoint, int cause, void *data);

/* Calls @done later, once. The stream fails once it has stalled for @stall_seconds, unless 0. */
Dial *dial_start(Loop *loop, const Endpoint *endpoints, size_t count, int stall_seconds,
		 DialDone *done, void *data);

/* Only before @done was called. */
void dial_cancel(Dial *dial);
