#include "core/gateway/peer.h"

#include <errno.h>

#include "core/gateway/http.h"

enum {
	READ_SIZE = 32 * 1024,
	OUTPUT_LIMIT = 64 * 1024,
};

static void on_stream(void *data)
{
	Peer *peer = data;
	peer->readable = true;
	peer->owner->run(peer->owner->data);
}

void peer_attach(Peer *peer, Stream *stream, Task *owner)
{
	peer->stream = stream;
	peer->owner = owner;
	peer->readable = false;
	stream_set_handler(stream, on_stream, peer);
}

void peer_detach(Peer *peer)
{
	stream_close(peer->stream);
	buffer_clear(&peer->in);
	*peer = (Peer){ .out = peer->out };
}

void peer_clear(Peer *peer)
{
	peer_detach(peer);
	buffer_clear(&peer->out);
}

size_t peer_pass(Peer *from, Peer *to)
{
	const size_t size = buffer_size(&from->in);
	http_write_slice(&to->out, slice_of(&from->in));
	buffer_consume(&from->in, size);
	return size;
}

bool peer_fill(Peer *peer)
{
	if (!peer->readable || peer->ended || buffer_size(&peer->in) >= HTTP_MAX_HEAD)
		return false;
	const ssize_t size = stream_read_into(peer->stream, &peer->in, READ_SIZE);
	if (size < 0 && errno == EAGAIN) {
		peer->readable = false;
		return false;
	}
	peer->ended = size <= 0;
	peer->read_error = size < 0 ? errno : 0;
	return true;
}

bool peer_flush(Peer *peer)
{
	const size_t waiting = buffer_size(&peer->out);
	if (!peer->stream || waiting == 0)
		return false;
	if (peer->unwritable || !stream_write_from(peer->stream, &peer->out)) {
		peer->unwritable = true;
		buffer_clear(&peer->out);
	}
	return buffer_size(&peer->out) < waiting;
}

bool peer_has_room(const Peer *peer)
{
	return buffer_size(&peer->out) < OUTPUT_LIMIT;
}
