#include "backend/channel/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	MAX_DATAGRAM = 65535,
	MAX_FLOWS = 128,
	MAX_QUEUED = 256 * 1024, /* for each flow; more is dropped, as UDP may */
	FLOW_IDLE_MS = 60000,
};

/* The datagrams that pass with one peer. */
typedef struct Flow {
	Stream base;
	Listener *listener; /* NULL once the flow has ended */
	Endpoint peer;
	Buffer received;
	Buffer unsent; /* the start of a datagram */
	Timer idle;
	LIST_ENTRY(Flow) link;
} Flow;

struct Listener {
	Watch watch;
	ListenerAccept *accept; /* NULL for the socket of one dialled flow */
	void *data;
	LIST_HEAD(, Flow) flows;
	unsigned flow_count;
};

bool endpoint_parse(Endpoint *endpoint, const char *address, unsigned port, bool udp)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	} parsed = { .v4.sin_port = htons((uint16_t)port) };
	socklen_t size = 0;

	if (*address == '/' && strlen(address) < sizeof parsed.local.sun_path) {
		parsed.any.ss_family = AF_UNIX;
		memcpy(parsed.local.sun_path, address, strlen(address) + 1);
		size = sizeof parsed.local;
	} else if (inet_pton(AF_INET, address, &parsed.v4.sin_addr) == 1) {
		parsed.any.ss_family = AF_INET;
		size = sizeof parsed.v4;
	} else if (inet_pton(AF_INET6, address, &parsed.v6.sin6_addr) == 1) {
		parsed.any.ss_family = AF_INET6;
		size = sizeof parsed.v6;
	}
	*endpoint = (Endpoint){ parsed.any, size, udp };
	errno = EINVAL;
	return size > 0;
}

static void flow_end(void *data)
{
	Flow *flow = data;
	if (!flow->listener)
		return;
	timer_stop(&flow->idle);
	LIST_REMOVE(flow, link);
	flow->listener->flow_count--;
	flow->listener = NULL;
	flow->base.peer_gone = true;
	stream_notify(&flow->base);
}

static ssize_t flow_read(Stream *stream, void *data, size_t size)
{
	Flow *flow = (Flow *)stream;
	if (buffer_size(&flow->received) > 0)
		return (ssize_t)buffer_take(&flow->received, data, size);
	errno = EAGAIN;
	return flow->listener ? -1 : 0;
}

static ssize_t flow_write(Stream *stream, const void *data, size_t size)
{
	Flow *flow = (Flow *)stream;
	if (!flow->listener) {
		errno = EPIPE;
		return -1;
	}
	timer_start(&flow->idle, stream->loop, FLOW_IDLE_MS);
	buffer_append(&flow->unsent, data, size);
	for (uint16_t length = 0; buffer_size(&flow->unsent) >= sizeof length;) {
		memcpy(&length, buffer_data(&flow->unsent), sizeof length);
		if (buffer_size(&flow->unsent) < sizeof length + length)
			break;
		sendto(flow->listener->watch.fd, buffer_data(&flow->unsent) + sizeof length, length,
		       0, (const struct sockaddr *)&flow->peer.address, flow->peer.size);
		buffer_consume(&flow->unsent, sizeof length + length);
	}
	return (ssize_t)size;
}

static void flow_shutdown(Stream *stream)
{
}

static void flow_close(Stream *stream)
{
	Flow *flow = (Flow *)stream;
	Listener *own = flow->listener && !flow->listener->accept ? flow->listener : NULL;
	flow_end(flow);
	if (own)
		listener_free(own);
	buffer_clear(&flow->received);
	buffer_clear(&flow->unsent);
	free(flow);
}

static void flow_expire(void *data)
{
	Flow *flow = data;
	if (flow->listener->accept)
		flow_end(flow);
	else
		listener_free(flow->listener);
}

static Flow *flow_new(Listener *listener, const Endpoint *peer)
{
	static const StreamOps ops = { flow_read, flow_write, flow_shutdown, flow_close };
	Flow *flow = allocate(sizeof *flow);
	*flow = (Flow){
		{ &ops, listener->watch.loop }, listener, *peer, .idle = { flow_expire, flow }
	};
	LIST_INSERT_HEAD(&listener->flows, flow, link);
	listener->flow_count++;
	return flow;
}

static void receive_datagram(void *data, uint32_t events)
{
	Listener *listener = data;
	char datagram[MAX_DATAGRAM];
	Endpoint peer = { .size = sizeof peer.address };
	const ssize_t size = recvfrom(listener->watch.fd, datagram, sizeof datagram, 0,
				      (struct sockaddr *)&peer.address, &peer.size);
	Flow *flow = LIST_FIRST(&listener->flows);
	while (flow && listener->accept &&
	       memcmp(&flow->peer.address, &peer.address, peer.size) != 0)
		flow = LIST_NEXT(flow, link);
	const bool is_new = !flow;
	if (size < 0 || (is_new ? listener->flow_count >= MAX_FLOWS
				: buffer_size(&flow->received) > MAX_QUEUED))
		return;

	flow = is_new ? flow_new(listener, &peer) : flow;
	buffer_append(&flow->received, &(uint16_t){ (uint16_t)size }, sizeof(uint16_t));
	buffer_append(&flow->received, datagram, (size_t)size);
	timer_start(&flow->idle, flow->base.loop, FLOW_IDLE_MS);
	stream_notify(&flow->base);
	if (is_new)
		listener->accept(&flow->base, listener->data);
}

static void accept_connection(void *data, uint32_t events)
{
	const Listener *listener = data;
	const int fd = accept4(listener->watch.fd, NULL, NULL, SOCK_CLOEXEC);
	Stream *stream = fd < 0 ? NULL : stream_from_fd(listener->watch.loop, fd);
	if (stream)
		listener->accept(stream, listener->data);
}

static int open_socket(const Endpoint *endpoint)
{
	const int on = 1;
	const int fd = socket(
		endpoint->address.ss_family,
		(endpoint->udp ? SOCK_DGRAM : SOCK_STREAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	/* Each of these fails, harmlessly, on the sockets that it does not concern. */
	if (fd >= 0 && !endpoint->udp) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	}
	if (fd >= 0)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
	return fd;
}

static void *give_up(int fd)
{
	const int cause = errno;
	if (fd >= 0)
		close(fd);
	errno = cause;
	return NULL;
}

static Listener *watch_socket(Loop *loop, int fd, bool udp, ListenerAccept *accept, void *data)
{
	Listener *listener = allocate(sizeof *listener);
	*listener = (Listener){ { udp ? receive_datagram : accept_connection, listener },
				accept,
				data };
	if (watch_start(&listener->watch, loop, fd, EPOLLIN))
		return listener;
	free(listener);
	return give_up(fd);
}

Stream *endpoint_dial(Loop *loop, const Endpoint *endpoint)
{
	const int fd = open_socket(endpoint);
	int cause = 0;
	if (fd < 0 ||
	    (connect(fd, (const struct sockaddr *)&endpoint->address, endpoint->size) < 0 &&
	     errno != EINPROGRESS) ||
	    getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){ sizeof cause }) < 0 ||
	    (errno = cause) != 0)
		return give_up(fd);
	if (!endpoint->udp)
		return stream_from_fd(loop, fd);
	Listener *own = watch_socket(loop, fd, true, NULL, NULL);
	return own ? &flow_new(own, endpoint)->base : NULL;
}

Listener *listener_new(Loop *loop, const Endpoint *endpoint, ListenerAccept *accept, void *data)
{
	const int fd = open_socket(endpoint);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&endpoint->address, endpoint->size) < 0 ||
	    (!endpoint->udp && listen(fd, SOMAXCONN) < 0))
		return give_up(fd);
	return watch_socket(loop, fd, endpoint->udp, accept, data);
}

unsigned listener_port(const Listener *listener)
{
	struct sockaddr_in6 address = { 0 }; /* IPv4 has its port in the same place. */
	getsockname(listener->watch.fd, (struct sockaddr *)&address,
		    &(socklen_t){ sizeof address });
	return ntohs(address.sin6_port);
}

void listener_free(Listener *listener)
{
	while (!LIST_EMPTY(&listener->flows))
		flow_end(LIST_FIRST(&listener->flows));
	watch_stop(&listener->watch);
	close(listener->watch.fd);
	free(listener);
}
