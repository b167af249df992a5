#include "backend/channel/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t stream_read(Stream *stream, void *data, size_t size)
{
	return stream->ops->read(stream, data, size);
}

ssize_t stream_write(Stream *stream, const void *data, size_t size)
{
	return stream->ops->write(stream, data, size);
}

ssize_t stream_read_into(Stream *stream, Buffer *buffer, size_t size)
{
	const ssize_t count = stream_read(stream, buffer_reserve(buffer, size), size);
	if (count > 0)
		buffer_commit(buffer, (size_t)count);
	return count;
}

bool stream_write_from(Stream *stream, Buffer *buffer)
{
	while (buffer_size(buffer) > 0) {
		const ssize_t count =
			stream_write(stream, buffer_data(buffer), buffer_size(buffer));
		if (count < 0)
			return errno == EAGAIN;
		buffer_consume(buffer, (size_t)count);
	}
	return true;
}

void stream_shutdown(Stream *stream)
{
	stream->ops->shutdown(stream);
}

void stream_close(Stream *stream)
{
	if (!stream)
		return;
	stream_set_handler(stream, NULL, NULL);
	stream->ops->close(stream);
}

void stream_set_handler(Stream *stream, LoopCallback *handler, void *data)
{
	task_cancel(&stream->handler);
	stream->handler.run = handler;
	stream->handler.data = data;
	stream_notify(stream);
}

void stream_notify(Stream *stream)
{
	if (stream->handler.run)
		task_queue(&stream->handler, stream->loop);
}

static const uint32_t read_events = EPOLLIN | EPOLLRDHUP | EPOLLET;

typedef struct {
	Stream base;
	Watch watch;
	bool is_socket;
	/*
	 * On a socket or pipe, a short read or write shows that another would be in vain. That
	 * saves a system call and, in a guest, spinning on the pipe's lock while the other end
	 * copies.
	 */
	bool is_queue;
	bool drained;
	bool ending; /* its end may be waiting behind the data, with no event to come */
	bool awaits_room;
} FdStream;

static void fd_ready(void *data, uint32_t events)
{
	FdStream *stream = data;

	if (events & ~(uint32_t)EPOLLOUT)
		stream->drained = false;
	if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
		stream->ending = true;
	if (events & (EPOLLHUP | EPOLLERR))
		stream->base.peer_gone = true;
	/* Left on, EPOLLOUT would wake us each time the peer reads. */
	if (events & EPOLLOUT)
		stream->awaits_room = !watch_start(&stream->watch, stream->base.loop,
						   stream->watch.fd, read_events);
	stream_notify(&stream->base);
}

static ssize_t fd_read(Stream *base, void *data, size_t size)
{
	FdStream *stream = (FdStream *)base;
	if (stream->drained) {
		errno = EAGAIN;
		return -1;
	}
	const ssize_t count = TEMP_FAILURE_RETRY(read(stream->watch.fd, data, size));
	if (stream->is_queue && !stream->ending)
		stream->drained = count < 0 ? errno == EAGAIN : count > 0 && (size_t)count < size;
	return count;
}

static ssize_t fd_write(Stream *base, const void *data, size_t size)
{
	FdStream *stream = (FdStream *)base;
	const int fd = stream->watch.fd;
	if (stream->awaits_room && !base->peer_gone) {
		errno = EAGAIN;
		return -1;
	}
	const ssize_t count = TEMP_FAILURE_RETRY(
		stream->is_socket ? send(fd, data, size, MSG_NOSIGNAL) : write(fd, data, size));

	if (count < 0 ? errno == EAGAIN : stream->is_queue && (size_t)count < size)
		stream->awaits_room =
			watch_start(&stream->watch, base->loop, fd, read_events | EPOLLOUT);
	return count;
}

static void fd_shutdown(Stream *base)
{
	shutdown(((FdStream *)base)->watch.fd, SHUT_WR);
}

static void fd_close(Stream *base)
{
	FdStream *stream = (FdStream *)base;
	watch_stop(&stream->watch);
	close(stream->watch.fd);
	free(stream);
}

bool stream_is_socket(const Stream *stream)
{
	return stream->ops->read == fd_read && ((const FdStream *)stream)->is_socket;
}

ssize_t stream_splice_to(Stream *stream, int pipe, size_t size)
{
	return splice(((FdStream *)stream)->watch.fd, NULL, pipe, NULL, size, SPLICE_F_NONBLOCK);
}

ssize_t stream_splice_from(Stream *stream, int pipe, size_t size)
{
	return splice(pipe, NULL, ((FdStream *)stream)->watch.fd, NULL, size, SPLICE_F_NONBLOCK);
}

void socket_widen(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ 1024 * 1024 }, sizeof(int));
}

void stream_from_fd_recheck(Stream *stream)
{
	((FdStream *)stream)->ending = true;
	((FdStream *)stream)->drained = false;
}

Stream *stream_from_fd(Loop *loop, int fd)
{
	static const StreamOps ops = { fd_read, fd_write, fd_shutdown, fd_close };
	FdStream *stream = allocate(sizeof *stream);
	stream->base = (Stream){ .ops = &ops, .loop = loop };
	stream->watch = (Watch){ .run = fd_ready, .data = stream, .fd = fd };

	struct stat status;
	if (fstat(fd, &status) < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ||
	    !watch_start(&stream->watch, loop, fd, read_events)) {
		const int cause = errno;
		fd_close(&stream->base);
		errno = cause;
		return NULL;
	}
	stream->is_socket = S_ISSOCK(status.st_mode);
	stream->is_queue = stream->is_socket || S_ISFIFO(status.st_mode);
	return &stream->base;
}
