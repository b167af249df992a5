/*
 * The way out for one request or tunnel after another: judge the name, look it up, judge its
 * addresses, log the decision, and dial only an address that was judged. It knows nothing of HTTP.
 */
#pragma once

#include "core/gateway/dial.h"
#include "core/gateway/resolver.h"
#include "core/policy/log_writer.h"

/* What all of a sandbox's connections share. */
typedef struct {
	Loop *loop;
	char *sandbox_name;
	Policy *policy; /* NULL after a failed reload */
	PolicyPhase phase;
	LogWriter *log;
	Resolver *resolver;
} EgressContext;

typedef struct {
	Host host;
	bool tunnel;
	char method[32]; /* these two are for the log, and empty for a tunnel */
	char path[LOG_MAX_PATH + 1];
} EgressRequest;

typedef enum {
	EGRESS_IDLE,
	EGRESS_WAITING,
	EGRESS_OPEN,
	EGRESS_BLOCKED,
	EGRESS_FAILED,
} EgressState;

/* Starts zeroed but for the first two. */
typedef struct {
	const EgressContext *context;
	Task *owner; /* queued when EGRESS_WAITING ends */

	EgressState state;
	EgressRequest request;
	Stream *stream; /* newly connected, for the owner to take */
	char *message;	/* for the guest, once blocked or failed */

	Lookup *lookup;
	Dial *dial;
	Endpoint endpoints[RESOLVER_MAX_ADDRESSES]; /* judged; once open, the one in use */
	size_t endpoint_count;
	LogTicket ticket;
} Egress;

/* Seeks a connection for @request. */
void egress_open(Egress *egress, const EgressRequest *request);

/* Lets @request use the last connection, if that leads to its host and is still allowed. */
bool egress_reuse(Egress *egress, const EgressRequest *request);

/* Whether policy still allows what is being dialled or is in use. */
bool egress_is_allowed(const Egress *egress);

/* Logs how the request ended, stops whatever is under way, and returns to EGRESS_IDLE. */
void egress_finish(Egress *egress, const LogOutcome *outcome);

/* Logs a refusal of something that names no destination. */
void egress_log_refusal(const EgressContext *context, Reason reason, const LogOutcome *outcome);
