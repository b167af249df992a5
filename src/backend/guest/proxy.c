#include "backend/guest/proxy.h"

#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "backend/channel/protocol.h"

static Watch listener;

static void accept_connection(void *data, uint32_t events)
{
	const int fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC);
	Stream *program = fd < 0 ? NULL : stream_from_fd(listener.loop, fd);
	Stream *gateway = program ? channel_open(data, STREAM_PROXY) : NULL;

	if (gateway)
		relay_start(program, NULL, gateway, NULL, NULL, NULL);
	else
		stream_close(program);
}

bool proxy_start(Loop *loop, Channel *channel)
{
	const struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	const struct sockaddr_in address = { AF_INET,
					     htons(GUEST_PROXY_PORT),
					     { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1;

	listener = (Watch){ .run = accept_connection, .data = channel };
	return fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &loopback) == 0 &&
	       setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
	       bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
	       listen(fd, SOMAXCONN) == 0 && watch_start(&listener, loop, fd, EPOLLIN);
}
