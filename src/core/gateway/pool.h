/* Connections to one server, kept for the requests of one inspected tunnel. */
#pragma once

#include <glib.h>

#include "core/gateway/http2.h"
#include "core/match/address.h"

/* Starts zeroed. */
typedef struct {
	GQueue idle; /* HTTP/1.1 */
	Http2 *shared;
	Endpoint shared_endpoint;
} Pool;

/* A stream for one more request, and the @endpoint that it leads to; or NULL. */
Stream *pool_take(Pool *pool, Endpoint *endpoint);

/* Takes an HTTP/1.1 connection that is between requests. */
void pool_keep(Pool *pool, Stream *stream, const Endpoint *endpoint);

/* Takes @http2, in place of any earlier one, which ends when its streams have. */
void pool_share(Pool *pool, Http2 *http2, const Endpoint *endpoint);

void pool_clear(Pool *pool);
