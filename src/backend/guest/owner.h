/* Which program made a connection, for the log. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

enum {
	OWNER_NAME_SIZE = 32,
};

/* False if it has gone, is in a container's own network, or takes too long to find. */
bool owner_find(const struct sockaddr_in *from, const struct sockaddr_in *to,
		char name[OWNER_NAME_SIZE]);
