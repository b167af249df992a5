#include "backend/guest/uplink.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/channel/channel.h"

static Channel *channel;
static CallHandler *call_handler;

static void accept_stream(Stream *stream, void *data)
{
	call_accept(stream, MESSAGE_MAX_SIZE, call_handler, NULL);
}

static void channel_ended(const char *reason, void *data)
{
	fprintf(stderr, "kitbox-init: %s\n", reason);
	exit(EXIT_FAILURE);
}

bool uplink_start(Loop *loop, int fd, CallHandler *handler)
{
	static const ChannelOps ops = { accept_stream, channel_ended };
	Stream *transport = stream_from_fd(loop, fd);
	call_handler = handler;
	channel = transport ? channel_new(transport, CHANNEL_GUEST, &ops, NULL) : NULL;
	return channel;
}

void uplink_relay(Stream *local, MessageType type, Buffer *fields)
{
	auto_buffer Buffer request = { 0 };
	message_append_fields(&request, type, fields);
	Stream *host = channel_open(channel);
	if (host)
		relay_start(local, NULL, host, &request, NULL, NULL);
	else
		stream_close(local);
}
