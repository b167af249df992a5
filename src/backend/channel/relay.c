#include <errno.h>
#include <stdlib.h>

#include "backend/channel/stream.h"

enum {
	CHUNK = 256 * 1024,
	CHUNKS_PER_TURN = 4,
	/* From here on, saving two copies is worth more system calls. */
	BULK = 1024 * 1024,
};

typedef struct {
	Stream *from;
	Stream *to;
	Buffer pending; /* read, and not yet taken */
	uint64_t count;
	bool finished;
	bool broken; /* @from failed, which must not look like an orderly end */
} Direction;

struct Relay {
	Direction directions[2];
	RelayDone *done;
	void *data;
};

/* Offers @data to the receiver and keeps what it does not take. */
static bool forward(Direction *direction, const char *data, size_t size)
{
	ssize_t taken = stream_write(direction->to, data, size);
	if (taken < 0 && errno != EAGAIN)
		return false;
	taken = taken < 0 ? 0 : taken;
	buffer_append(&direction->pending, data + taken, size - (size_t)taken);
	return true;
}

/* Moves some bytes, and returns as stream_read(). A receiver that broke ends the direction. */
static ssize_t move(Direction *direction)
{
	if (direction->count >= BULK && direction->to->ops->pull) {
		const ssize_t count = direction->to->ops->pull(direction->to, direction->from);
		if (count >= 0 || errno != ENOTSUP)
			return count;
	}
	char chunk[CHUNK];
	const ssize_t count = stream_read(direction->from, chunk, sizeof chunk);
	direction->finished = count > 0 && !forward(direction, chunk, (size_t)count);
	return count;
}

static void pump(Direction *direction)
{
	for (int turn = 0; turn < CHUNKS_PER_TURN; turn++) {
		if (direction->to->peer_gone ||
		    !stream_write_from(direction->to, &direction->pending)) {
			direction->finished = true;
			return;
		}
		if (buffer_size(&direction->pending) > 0)
			return;

		const ssize_t count = move(direction);
		if (count < 0 && errno == EAGAIN)
			return;
		if (count == 0)
			stream_shutdown(direction->to);
		if (count <= 0 || direction->finished) {
			direction->finished = true;
			direction->broken = count < 0;
			return;
		}
		direction->count += (uint64_t)count;
	}
	stream_notify(direction->from);
}

static void relay_ready(void *data)
{
	Relay *relay = data;
	Direction *both = relay->directions;

	for (int i = 0; i < 2; i++)
		if (!both[i].finished)
			pump(&both[i]);
	if ((both[0].finished && both[1].finished) || both[0].broken || both[1].broken)
		relay_abort(relay);
}

static Direction direction_new(Stream *from, Stream *to, Buffer *first)
{
	Direction direction = { .from = from, .to = to };
	if (first) {
		direction.pending = *first;
		direction.count = buffer_size(first);
		*first = (Buffer){ 0 };
	}
	return direction;
}

Relay *relay_start(Stream *a, Buffer *for_a, Stream *b, Buffer *for_b, RelayDone *done, void *data)
{
	Relay *relay = allocate(sizeof *relay);
	*relay = (Relay){ { direction_new(a, b, for_b), direction_new(b, a, for_a) }, done, data };
	stream_set_handler(a, relay_ready, relay);
	stream_set_handler(b, relay_ready, relay);
	return relay;
}

void relay_abort(Relay *relay)
{
	Relay ended = *relay;
	free(relay);
	for (int i = 0; i < 2; i++) {
		stream_close(ended.directions[i].from);
		buffer_clear(&ended.directions[i].pending);
	}
	if (ended.done)
		ended.done(ended.directions[0].count, ended.directions[1].count, ended.data);
}
