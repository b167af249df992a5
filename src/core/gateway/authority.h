/* The certificate authority that one sandbox trusts, so that the gateway can answer inside TLS. */
#pragma once

#include <openssl/ssl.h>

#include "core/match/host.h"

typedef struct Authority Authority;

/* Loads the CA kept in the sandbox's @directory, making it on first use. */
Authority *authority_open(const char *directory, GError **error);
void authority_free(Authority *authority);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authority, authority_free)

const char *authority_pem(const Authority *authority);

/*
 * A new session that accepts a client as @host, or NULL if OpenSSL fails. It picks the first of
 * @protocols, a static ALPN list, that the client offers.
 */
SSL *authority_accept_as(Authority *authority, const Host *host, const char *protocols);

/* The certificates in the PEM file at @path, without any key or text that is beside them. */
char *certificates_read(const char *path, GError **error);
