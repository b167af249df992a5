#include "backend/guest/proxy.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <linux/netfilter_ipv4.h>

#include "backend/guest/owner.h"
#include "backend/guest/resolver.h"
#include "backend/guest/uplink.h"

static Watch listener;
static struct sockaddr_in own;

static void accept_connection(void *data, uint32_t events)
{
	struct sockaddr_in from;
	struct sockaddr_in to = own;
	const int fd = accept4(listener.fd, (struct sockaddr *)&from, &(socklen_t){ sizeof from },
			       SOCK_CLOEXEC);
	Stream *program = fd < 0 ? NULL : stream_from_fd(listener.loop, fd);
	if (!program)
		return;

	Buffer fields = { 0 };
	getsockopt(fd, IPPROTO_IP, SO_ORIGINAL_DST, &to, &(socklen_t){ sizeof to });
	if (to.sin_addr.s_addr != own.sin_addr.s_addr) {
		const char *name = resolver_name(to.sin_addr);
		fields_add(&fields, "host", name ? name : inet_ntoa(to.sin_addr));
		fields_add_number(&fields, "port", ntohs(to.sin_port));
	}
	char owner[OWNER_NAME_SIZE];
	if (owner_find(&from, &to, owner))
		fields_add(&fields, "program", owner);
	uplink_relay(program, CALL_CONNECT, &fields);
}

bool proxy_start(Loop *loop)
{
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1;

	own = (struct sockaddr_in){ AF_INET,
				    htons(GUEST_PROXY_PORT),
				    { inet_addr(GUEST_GATEWAY_ADDRESS) } };
	listener.run = accept_connection;
	return fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
	       bind(fd, (const struct sockaddr *)&own, sizeof own) == 0 &&
	       listen(fd, SOMAXCONN) == 0 && watch_start(&listener, loop, fd, EPOLLIN);
}
