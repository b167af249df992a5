/*
 * Many streams over one descriptor, each with its own flow control, so that a stalled stream
 * delays no other. The peer may be hostile: whatever it sends, memory stays within
 * CHANNEL_MAX_STREAMS windows, and a breach of the protocol ends the channel.
 */
#pragma once

#include "backend/channel/stream.h"

enum {
	CHANNEL_MAX_STREAMS = 1024,	    /* that each side may have open */
	CHANNEL_WINDOW = 256 * 1024,	    /* what the host holds for one stream */
	CHANNEL_GUEST_WINDOW = 1024 * 1024, /* and the guest, which trusts its peer */
};

typedef enum {
	CHANNEL_HOST,
	CHANNEL_GUEST,
} ChannelSide;

typedef struct Channel Channel;

typedef struct {
	/* The peer opened @stream, now the callee's. */
	void (*accept)(Stream *stream, void *data);
	/* The channel has ended, and every stream on it is broken. */
	void (*ended)(const char *reason, void *data);
} ChannelOps;

/* Takes @transport. */
Channel *channel_new(Stream *transport, ChannelSide side, const ChannelOps *ops, void *data);

/* Streams that are still open become broken, and their owners still close them. */
void channel_free(Channel *channel);

/* A new stream, writable at once. NULL if the channel has ended or is full. */
Stream *channel_open(Channel *channel);

/* The same, but the last @spare streams count as taken. */
Stream *channel_open_sparing(Channel *channel, unsigned spare);
