/* A TLS session as a Stream. The handshake happens within the first reads and writes. */
#pragma once

#include <openssl/ssl.h>

#include "backend/channel/stream.h"

/* For ALPN, whose lists are these side by side. */
#define TLS_HTTP1 "\10http/1.1"
#define TLS_HTTP2 "\2h2"

/*
 * Takes @transport, and @session, which is set to accept or to connect. @received is emptied: it
 * has what was already read from @transport. A failure of TLS itself shows as EPROTO. After a write
 * gave EAGAIN, the next must start with the same bytes.
 */
Stream *tls_stream_new(Stream *transport, Buffer *received, SSL *session);

/* These are for such a stream only. The first is false, with errno, until the handshake is done. */
bool tls_stream_handshake(Stream *stream);
bool tls_stream_speaks_http2(const Stream *stream);

/* Why it failed, in words that need no freeing. */
const char *tls_stream_problem(const Stream *stream);
