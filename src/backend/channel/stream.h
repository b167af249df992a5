/*
 * A two-way byte stream that behaves like a non-blocking socket. Sockets, the channel's streams and
 * TLS sessions are all Streams, so code that moves bytes is written once.
 *
 * The handler is edge-triggered: it runs once after it is set, and again whenever a read or write
 * that gave EAGAIN might now succeed, or the peer has gone. It runs only from the loop, never
 * inside a call here, may run spuriously, and may close any stream.
 */
#pragma once

#include <sys/types.h>

#include "backend/channel/buffer.h"
#include "backend/channel/loop.h"

typedef struct Stream Stream;

typedef struct {
	ssize_t (*read)(Stream *stream, void *data, size_t size);
	ssize_t (*write)(Stream *stream, const void *data, size_t size);
	void (*shutdown)(Stream *stream);
	void (*close)(Stream *stream); /* frees the stream */
	/*
	 * Optional. Reads from @from as stream_read() does, and takes all of it without a copy.
	 * Fails with EAGAIN while @stream has no room, and with ENOTSUP to ask for a plain read.
	 */
	ssize_t (*pull)(Stream *stream, Stream *from);
} StreamOps;

/* The first member of each implementation. */
struct Stream {
	const StreamOps *ops;
	Loop *loop;
	Task handler;
	bool peer_gone; /* nothing more can be written; what was received can still be read */
};

/* Bytes read, 0 at the end, or -1 with errno: EAGAIN, or the reason that the stream broke. */
ssize_t stream_read(Stream *stream, void *data, size_t size);

/* Bytes taken, perhaps fewer than @size, or -1 with errno. */
ssize_t stream_write(Stream *stream, const void *data, size_t size);

/* Reads up to @size bytes onto the end of @buffer. Returns as stream_read(). */
ssize_t stream_read_into(Stream *stream, Buffer *buffer, size_t size);

/* Writes and consumes as much of @buffer as is taken. False if the stream broke. */
bool stream_write_from(Stream *stream, Buffer *buffer);

/* Ends our direction. The peer reads what was taken, then the end. */
void stream_shutdown(Stream *stream);

/* Frees @stream, which may be NULL. What was taken is still delivered. */
void stream_close(Stream *stream);

void stream_set_handler(Stream *stream, LoopCallback *handler, void *data);

/* Queues the handler. For implementations, and for a handler that yields with work left. */
void stream_notify(Stream *stream);

/*
 * A stream that owns @fd: a socket, connected or still connecting, a pipe or a terminal. A failed
 * connect shows as the errno of the first read or write. On failure @fd is closed and errno is set.
 */
Stream *stream_from_fd(Loop *loop, int fd);

bool stream_is_socket(const Stream *stream);

/* As stream_read() and stream_write() on a socket, with a pipe in place of memory. */
ssize_t stream_splice_to(Stream *stream, int pipe, size_t size);
ssize_t stream_splice_from(Stream *stream, int pipe, size_t size);

/* Lets a socket hold a whole window of the channel, where the system allows that much. */
void socket_widen(int fd);

/* From now on, such a stream's EAGAIN means that it is empty, even before the loop has turned. */
void stream_from_fd_recheck(Stream *stream);

typedef struct Relay Relay;

/* Called once, after both streams are closed and the relay is freed. */
typedef void RelayDone(uint64_t a_to_b, uint64_t b_to_a, void *data);

/*
 * Takes @a and @b and copies both ways, passing on each end, until neither has more to give.
 * @for_a and @for_b, if not NULL, are emptied and sent first. @done may be NULL.
 */
Relay *relay_start(Stream *a, Buffer *for_a, Stream *b, Buffer *for_b, RelayDone *done, void *data);

/* Ends a relay now. Its @done runs inside this call. */
void relay_abort(Relay *relay);
