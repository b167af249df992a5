/* A TLS session as a Stream. The handshake happens within the first reads and writes. */
#pragma once

#include <openssl/ssl.h>

#include "backend/channel/stream.h"

/*
 * Takes @transport, and @session, which is set to accept or to connect. @received is emptied: it
 * has what was already read from @transport. A failure of TLS itself shows as EPROTO. After a write
 * gave EAGAIN, the next must start with the same bytes.
 */
Stream *tls_stream_new(Stream *transport, Buffer *received, SSL *session);
