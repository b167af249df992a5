/* Whom the gateway believes: the system's roots, and those of the setting tls.extraCAFile. */
#pragma once

#include <openssl/ssl.h>

#include "core/match/host.h"

/* Starts zeroed. The roots are read on first use. */
typedef struct {
	SSL_CTX *context;
} Trust;

/* A new session that accepts only @host, and offers the ALPN list @protocols. */
SSL *trust_connect_to(Trust *trust, const Host *host, const char *protocols, GError **error);

/* Forgets the roots. Sessions that exist keep theirs. */
void trust_clear(Trust *trust);
