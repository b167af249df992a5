#include "core/gateway/dial.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/files.h"

enum {
	STAGGER_MS = 250,
	TIMEOUT_MS = 30000,
	MOST_STALL_SECONDS = 32767, /* what the kernel takes */
};

typedef struct {
	Dial *dial;
	Endpoint endpoint;
	int fd;
	Watch watch;
} Attempt;

struct Dial {
	Loop *loop;
	DialDone *done;
	void *data;
	Task advance;
	Timer timer;
	int cause;
	int stall_seconds;
	size_t count;
	size_t started;
	size_t failed;
	Attempt attempts[];
};

/* A socket that is connecting to @endpoint, or -1 with errno. */
static int start_connecting(const Endpoint *endpoint)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} target = { .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(endpoint->port) } };
	if (address_is_v4(&endpoint->address)) {
		target.v4.sin_family = AF_INET;
		memcpy(&target.v4.sin_addr, endpoint->address.bytes + ADDRESS_V4_OFFSET / 8,
		       sizeof target.v4.sin_addr);
	} else {
		memcpy(&target.v6.sin6_addr, &endpoint->address, sizeof target.v6.sin6_addr);
	}

	auto_fd int fd =
		socket(target.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || (connect(fd, &target.any, sizeof target) < 0 && errno != EINPROGRESS))
		return -1;
	const int on = 1;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
	return g_steal_fd(&fd);
}

static void attempt_stop(Attempt *attempt)
{
	watch_stop(&attempt->watch);
	fd_clear(&attempt->fd);
}

void dial_cancel(Dial *dial)
{
	for (size_t i = 0; i < dial->started; i++)
		attempt_stop(&dial->attempts[i]);
	task_cancel(&dial->advance);
	timer_stop(&dial->timer);
	g_free(dial);
}

static void finish(Dial *dial, Stream *stream, Endpoint endpoint, int cause)
{
	DialDone *done = dial->done;
	void *data = dial->data;
	dial_cancel(dial);
	done(stream, &endpoint, cause, data);
}

static void attempt_fail(Attempt *attempt, int cause)
{
	Dial *dial = attempt->dial;
	attempt_stop(attempt);
	/* That this machine lacks IPv6 says less than any other failure. */
	if (dial->failed++ == 0 ||
	    (cause != ENETUNREACH && cause != EADDRNOTAVAIL && cause != EAFNOSUPPORT))
		dial->cause = cause;
	task_queue(&dial->advance, dial->loop);
}

/* Stalled means that the peer takes no data, or answers no probe. One that is only quiet is not. */
static void limit_stall(int fd, int seconds)
{
	seconds = MIN(seconds, MOST_STALL_SECONDS);
	const int milliseconds = seconds * 1000;
	const int pause = MAX(1, seconds / 3);
	setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &pause, sizeof pause);
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &pause, sizeof pause);
}

static void on_connected(void *data, uint32_t events)
{
	Attempt *attempt = data;
	int cause = 0;
	socklen_t size = sizeof cause;
	if (getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &cause, &size) < 0 || cause != 0) {
		attempt_fail(attempt, cause ? cause : errno);
		return;
	}
	watch_stop(&attempt->watch);
	if (attempt->dial->stall_seconds > 0)
		limit_stall(attempt->fd, attempt->dial->stall_seconds);
	Stream *stream = stream_from_fd(attempt->dial->loop, g_steal_fd(&attempt->fd));
	finish(attempt->dial, stream, attempt->endpoint, stream ? 0 : errno);
}

static void advance(void *data)
{
	Dial *dial = data;
	if (dial->failed == dial->count) {
		finish(dial, NULL, dial->attempts[0].endpoint, dial->cause);
	} else if (dial->started < dial->count) {
		Attempt *attempt = &dial->attempts[dial->started++];
		timer_start(&dial->timer, dial->loop,
			    dial->started < dial->count ? STAGGER_MS : TIMEOUT_MS);
		attempt->fd = start_connecting(&attempt->endpoint);
		if (attempt->fd < 0 ||
		    !watch_start(&attempt->watch, dial->loop, attempt->fd, EPOLLOUT))
			attempt_fail(attempt, errno);
	}
}

static void on_timer(void *data)
{
	Dial *dial = data;
	if (dial->started < dial->count)
		advance(dial);
	else
		finish(dial, NULL, dial->attempts[0].endpoint, ETIMEDOUT);
}

Dial *dial_start(Loop *loop, const Endpoint *endpoints, size_t count, int stall_seconds,
		 DialDone *done, void *data)
{
	Dial *dial = g_malloc(sizeof *dial + count * sizeof(Attempt));
	*dial = (Dial){
		.loop = loop,
		.done = done,
		.data = data,
		.advance = { .run = advance, .data = dial },
		.timer = { .run = on_timer, .data = dial },
		.stall_seconds = stall_seconds,
		.count = count,
	};
	for (size_t i = 0; i < count; i++)
		dial->attempts[i] = (Attempt){
			.dial = dial,
			.endpoint = endpoints[i],
			.fd = -1,
			.watch = { .run = on_connected, .data = &dial->attempts[i] },
		};
	task_queue(&dial->advance, loop);
	return dial;
}
