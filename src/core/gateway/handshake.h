/* What follows a TCP connect: TLS with an upstream proxy, the way through it, TLS with the host. */
#pragma once

#include "backend/channel/stream.h"
#include "core/gateway/detour.h"
#include "core/gateway/trust.h"

/* What it points to must outlast the handshake. */
typedef struct {
	Trust *trust;
	const Host *host;
	const Detour *detour;  /* where the stream leads; NULL if to @host */
	bool through;	       /* ask @detour for a tunnel */
	const char *protocols; /* the ALPN list for TLS with @host, or NULL for no TLS */
} HandshakePlan;

typedef struct Handshake Handshake;

/* Gives @stream, or NULL and the @problem. The Handshake is gone. */
typedef void HandshakeDone(Stream *stream, const char *problem, void *data);

/* Takes @stream. Calls @done later, once. */
Handshake *handshake_start(Stream *stream, const HandshakePlan *plan, HandshakeDone *done,
			   void *data);

/* Only before @done was called. */
void handshake_cancel(Handshake *handshake);
