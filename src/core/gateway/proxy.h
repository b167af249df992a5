/* The connections that guest programs open to the proxy port, which speak HTTP/1.1. */
#pragma once

#include "core/gateway/authority.h"
#include "core/gateway/egress.h"

enum {
	PROXY_MAX_CONNECTIONS = 512,
};

/* Starts zeroed but for the first two. */
typedef struct {
	const EgressContext *context;
	Authority *authority;
	GQueue connections;
} Proxy;

void proxy_accept(Proxy *proxy, Stream *stream, Buffer *received);

/* Ends what policy no longer allows, and drops idle connections to servers. */
void proxy_enforce(Proxy *proxy);

/* Ends every connection. */
void proxy_clear(Proxy *proxy);
