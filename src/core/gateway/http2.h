/*
 * An HTTP/2 connection, whose every stream is a Stream that carries one HTTP/1.1 exchange. So the
 * rest of the gateway knows one version, and whatever comes this way meets the same strict parser.
 */
#pragma once

#include "backend/channel/stream.h"

enum {
	HTTP2_MAX_STREAMS = 128, /* that a guest may have open on one connection */
};

typedef struct Http2 Http2;

typedef struct {
	/* A request has begun on @stream, now the callee's. */
	void (*accept)(Stream *stream, void *data);
	/* The client broke the protocol. */
	void (*refused)(const char *problem, void *data);
	/* The connection has ended. The callee may free it. */
	void (*ended)(void *data);
} Http2Ops;

/* Takes @transport, on which a client speaks, and empties @received. */
Http2 *http2_serve(Stream *transport, Buffer *received, const Http2Ops *ops, void *data);

/* Takes @transport, which leads to a server. */
Http2 *http2_connect(Stream *transport, bool secure);

/*
 * A stream for one more request, or NULL if the server takes no more. Reading it fails with
 * ECONNREFUSED if the server turns out not to have looked at the request.
 */
Stream *http2_open(Http2 *http2);

/* Tells the client of an accepted @stream the same, so that it may safely ask again. */
void http2_refuse(Stream *stream);

/* Ends the connection once all of its streams are closed, which may be now, and frees it. */
void http2_release(Http2 *http2);

/* Ends it now. Streams that are still open become broken, and their owners still close them. */
void http2_free(Http2 *http2);
