/*
 * The way out for one request or tunnel after another: judge the name, look it up, judge its
 * addresses, log the decision, and dial only an address that was judged. It reads no HTTP.
 */
#pragma once

#include "core/gateway/dial.h"
#include "core/gateway/handshake.h"
#include "core/gateway/resolver.h"
#include "core/policy/ask.h"
#include "core/policy/log_writer.h"
#include "core/secret/credentials.h"

/* What all of a sandbox's connections share. */
typedef struct {
	Loop *loop;
	char *sandbox_name;
	Policy *policy;	  /* NULL after a failed reload */
	Detours *detours; /* not NULL if there is a policy */
	PolicyPhase phase;
	LogWriter *log;
	Resolver *resolver;
	AskQueue *questions;
	Credentials *credentials;
	Trust trust;
	int stall_seconds; /* as for dial_start() */
} EgressContext;

typedef struct {
	Host host;
	char method[32];       /* empty for a tunnel */
	const char *target;    /* the path and query, unless it is a tunnel */
	const char *protocols; /* the ALPN list if we speak TLS to the host, or NULL */
	bool plain_http;       /* HTTP/1.1 with no TLS, which a proxy takes as it is */
} EgressRequest;

typedef enum {
	EGRESS_IDLE,
	EGRESS_HELD,	/* for the user's answer */
	EGRESS_JUDGED,	/* by its name, which is allowed or, for a tunnel, has HTTP rules */
	EGRESS_WAITING, /* for the network */
	EGRESS_OPEN,
	EGRESS_BLOCKED,
	EGRESS_FAILED,
} EgressState;

/* Starts zeroed but for the first four. */
typedef struct {
	EgressContext *context;
	Task *owner;	     /* queued when EGRESS_HELD or EGRESS_WAITING ends */
	const char *program; /* or NULL */
	bool transparent;

	EgressState state;
	EgressRequest request;	  /* the owner fills it in while EGRESS_IDLE */
	CredentialUse credential; /* and this, for the log, while EGRESS_JUDGED */
	Detour *detour;		  /* once judged, or NULL */
	Stream *stream;		  /* newly connected, for the owner to take */
	char *message;		  /* for the guest, once blocked or failed */

	AskHold *hold;
	Lookup *lookup;
	Dial *dial;
	Handshake *handshake;
	Endpoint endpoints[RESOLVER_MAX_ADDRESSES]; /* judged; once open, the one in use */
	size_t endpoint_count;			    /* 0 where a proxy looks the name up */
	LogTicket ticket;
} Egress;

/* Judges the request by its name. The state is then EGRESS_JUDGED, _HELD or _BLOCKED. */
void egress_judge(Egress *egress);

/* Seeks a new connection for a request that was judged. */
void egress_open(Egress *egress);

/* In place of that, lets it use a connection that was opened to @endpoint, if policy allows. */
bool egress_reuse(Egress *egress, const Endpoint *endpoint);

/* For egress_reuse(): where an open connection leads. */
Endpoint egress_endpoint(const Egress *egress);

/* Whether the request goes to an HTTP proxy as it is, and not through a tunnel. */
bool egress_asks_proxy(const Egress *egress);

/* Whether policy still allows what is being prepared, dialled or used. */
bool egress_is_allowed(const Egress *egress);

/* Blocks the request, with no regard to rules, and logs that. */
void egress_block(Egress *egress, Reason reason);

/* Logs how the request ended, stops whatever is under way, and returns to EGRESS_IDLE. */
void egress_finish(Egress *egress, const LogOutcome *outcome);

/* Returns to EGRESS_IDLE from EGRESS_JUDGED, and logs nothing. */
void egress_forget(Egress *egress);

/* Logs a refusal of something that was never judged. @host may be NULL. */
void egress_log_refusal(const Egress *egress, const Host *host, Reason reason,
			const LogOutcome *outcome);

/* How much of the request's target may be shown. Queries often hold secrets. */
int egress_shown_length(const Egress *egress);
