/*
 * A sandbox's only way out: a proxy that judges and logs each request and adds credentials. It
 * lives on one Loop, and every call here is made on that loop's thread. The process must ignore
 * SIGPIPE.
 */
#pragma once

#include "backend/channel/stream.h"
#include "base/error.h"
#include "core/policy/verdict.h"

typedef struct Gateway Gateway;
typedef struct Sandbox Sandbox;

/*
 * Loads the rules and settings, opens the log, and loads or makes the CA, both in the sandbox's
 * directory. Keeps no pointer to @sandbox. Starts in POLICY_RUNTIME.
 */
Gateway *gateway_new(Loop *loop, const Sandbox *sandbox, GError **error);

/* Ends every connection and writes out the log. Call it before freeing the loop. */
void gateway_free(Gateway *gateway);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gateway, gateway_free)

/* What the guest said of a connection. None of it is trusted, and the text is copied. */
typedef struct {
	const char *program; /* or NULL */
	const char *host; /* a name or address (no brackets); NULL if it came to the proxy port */
	int64_t port;	  /* with @host */
} GatewayClient;

/* Takes @stream, which a guest program opened. Empties @received, the bytes already read from it.
 */
void gateway_accept(Gateway *gateway, Stream *stream, const GatewayClient *client,
		    Buffer *received);

/* Open connections that @phase would not allow end inside this call. */
void gateway_set_phase(Gateway *gateway, PolicyPhase phase);

/*
 * Reads the stored rules, settings and secrets again, and ends the connections that they no longer
 * allow. After a failure everything is blocked until a reload succeeds.
 */
bool gateway_reload(Gateway *gateway, GError **error);

/* What it would decide right now; see policy_check_answer(). Nothing is logged or dialled. */
char *gateway_check(const Gateway *gateway, const char *question, GError **error);

/* The certificate, as PEM, of the CA that this sandbox alone trusts. Borrowed. */
const char *gateway_ca_pem(const Gateway *gateway);

/* The certificates of the setting tls.extraCAFile, as PEM and nothing else; "" when it is unset. */
char *gateway_extra_ca_pem(GError **error);
