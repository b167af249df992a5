/* Scrubs the frames that a WebSocket server sends, which changes their lengths. */
#pragma once

#include "core/gateway/scrub.h"

/* Starts zeroed. */
typedef struct {
	bool in_frame;
	uint8_t first_byte; /* of what is left of that frame */
	uint64_t remaining;
} WebSocket;

/* Moves what it can from @input to @output. False for a frame that cannot be read. */
bool websocket_scrub(WebSocket *socket, Scrubber *scrubber, Buffer *input, Buffer *output);
