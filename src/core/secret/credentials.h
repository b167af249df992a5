/*
 * One sandbox's secrets, as its gateway uses them. It lives on one Loop and never blocks it: values
 * are fetched on first use, by other threads. Nothing that it gives out may be logged, apart from
 * a CredentialUse and a problem.
 */
#pragma once

#include "backend/channel/loop.h"
#include "base/arena.h"
#include "core/match/host.h"
#include "core/policy/verdict.h"

enum {
	CREDENTIALS_MAX_TOKEN_BODY = 256 * 1024,
};

typedef struct Credentials Credentials;
typedef struct Sandbox Sandbox;

/* Keeps no pointer to @sandbox. Free every Injection before the credentials. */
Credentials *credentials_new(Loop *loop, const Sandbox *sandbox, GError **error);
void credentials_free(Credentials *credentials);

/*
 * Reads secrets and bindings again; call it wherever the policy is reloaded. After a failure
 * nothing is injected. Then end the tunnels to hosts that are now covered, so that their next
 * request is seen.
 */
bool credentials_reload(Credentials *credentials, const Sandbox *sandbox, GError **error);

/* Whether requests to @host must be inspected. */
bool credentials_cover(const Credentials *credentials, PolicyPhase phase, const Host *host);

typedef struct {
	const Host *host;
	PolicyPhase phase;
	const char *target; /* the path, with or without its query */
	bool tls;	    /* it will go over verified TLS; otherwise only loopback gets secrets */
} CredentialRequest;

typedef struct {
	const char *name; /* in lower case */
	const char *value;
	bool yields_to_bearer; /* an Authorization that leaves the guest's Bearer token alone */
} InjectedHeader;

typedef struct {
	const char *secret; /* never empty */
	const char *placeholder;
} Disguise;

/* What one request gets. It owns all that it points to, so a reload does not disturb it. */
typedef struct {
	bool ready;	     /* until then, nothing below is set */
	const char *problem; /* a secret could not be had: answer 502 with this, send nothing */
	CredentialUse use;   /* for the log; final after the last injection_swap_header() */

	/* Drop the guest's headers of these names, and send these. */
	ARENA_LIST(InjectedHeader) headers;

	/* What to replace in the response's headers and body; read it after the swaps below. */
	ARENA_LIST(Disguise) scrubs;

	/* Both bodies must go whole, and decoded, through the injection_token_ functions. */
	bool token_endpoint;
} Injection;

/*
 * For each request that policy allows. NULL if its host is not covered. If the result is not ready,
 * @owner is queued once it is, within a minute or so.
 */
Injection *credentials_prepare(Credentials *credentials, const CredentialRequest *asked,
			       Task *owner);
void injection_free(Injection *injection);

/*
 * For each header of the guest's that is kept: its value with placeholders replaced, also inside
 * Basic credentials, or NULL if it stays as it is. The result is @injection's.
 */
const char *injection_swap_header(Injection *injection, const char *value, size_t size);

/* The same for a Bearer token in Authorization, which may be a registry's password in disguise. */
const char *injection_swap_bearer(Injection *injection, const char *value, size_t size);

/* The body to send to a token endpoint in place of the guest's. The caller owns it. */
GBytes *injection_token_request(Injection *injection, const char *body, size_t size);

/*
 * Keeps the tokens in a token endpoint's answer, and returns the body for the guest, to be scrubbed
 * like any other. NULL if a success cannot be read or kept, and may hold tokens: answer 502.
 */
GBytes *injection_token_response(Injection *injection, int status, const char *body, size_t size);
