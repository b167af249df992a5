/* All the connections that a sandbox's programs have open. */
#pragma once

#include "core/gateway/authority.h"
#include "core/gateway/egress.h"
#include "core/gateway/gateway.h"

enum {
	PROXY_MAX_CONNECTIONS = 512,
	PROXY_MAX_STREAMS = 512, /* of HTTP/2, on all connections together */
};

/* Starts zeroed but for the first two. */
typedef struct {
	EgressContext *context;
	Authority *authority;
	GQueue connections; /* with the streams */
	unsigned stream_count;
} Proxy;

void proxy_accept(Proxy *proxy, Stream *stream, const GatewayClient *client, Buffer *received);

/* Ends what policy no longer allows or must now be inspected, and keeps no server for reuse. */
void proxy_enforce(Proxy *proxy);

/* Ends every connection. */
void proxy_clear(Proxy *proxy);
