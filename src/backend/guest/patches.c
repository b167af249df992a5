#include "backend/guest/patches.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/* The rewriting is left to a kernel thread, which tells nobody when it is done. */
	REWRITE_US = 50000,
};

static void knock(const struct sockaddr *address, socklen_t size, int type)
{
	const int client = socket(address->sa_family, type | SOCK_CLOEXEC, 0);
	if (connect(client, address, size) == 0)
		send(client, "", 1, 0);
	close(client);
}

static void talk_to_self(struct sockaddr *address, socklen_t size, int type)
{
	const int server = socket(address->sa_family, type | SOCK_CLOEXEC, 0);
	if (bind(server, address, size) == 0 && getsockname(server, address, &size) == 0 &&
	    (type == SOCK_DGRAM || listen(server, 1) == 0))
		knock(address, size, type);
	close(server);
	knock(address, size, type); /* to be refused */
}

void patches_provoke(void)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM };
	for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
		struct sockaddr_in four = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
		struct sockaddr_in6 six = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
		talk_to_self((struct sockaddr *)&four, sizeof four, types[i]);
		talk_to_self((struct sockaddr *)&six, sizeof six, types[i]);
	}
	usleep(REWRITE_US);
}
