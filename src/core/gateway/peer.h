/* One side of a proxied connection: a stream, with bounded queues in both directions. */
#pragma once

#include "backend/channel/stream.h"

typedef struct {
	Stream *stream; /* NULL while there is none */
	Buffer in;
	Buffer out;
	size_t scanned; /* of a head in @in */
	bool readable;
	bool ended;	 /* nothing more will be added to @in */
	int read_error;	 /* why, if not by an orderly close */
	bool unwritable; /* what is put in @out is discarded */
	Task *owner;
} Peer;

/* Takes @stream. @owner is run, directly, whenever there may be something to do. */
void peer_attach(Peer *peer, Stream *stream, Task *owner);

/* Closes the stream and empties the queues. */
void peer_clear(Peer *peer);

/* The same, but what waits to be written stays, for another stream. */
void peer_detach(Peer *peer);

/* Moves all that was read from @from to the queue of @to, and returns how much that was. */
size_t peer_pass(Peer *from, Peer *to);

/* Each returns whether anything changed. */
bool peer_fill(Peer *peer);
bool peer_flush(Peer *peer);

/* Whether more should be put in @out now. */
bool peer_has_room(const Peer *peer);
