/*
 * One connection from the guest, or one HTTP/2 stream of it, as a state machine. connection.c runs
 * it; the states of a request are in request.c, and those of a tunnel in tunnel.c.
 */
#pragma once

#include "core/gateway/exchange.h"
#include "core/gateway/hello.h"
#include "core/gateway/pool.h"
#include "core/gateway/proxy.h"

enum {
	CONNECTION_IDLE_MS = 120000,
	CONNECTION_LINGER_MS = 30000,
};

typedef enum {
	AWAITING_REQUEST,
	PREPARING, /* its head stays unread while it waits for the user or for a secret */
	QUEUED,	   /* behind the stream that finds out which version the server speaks */
	OPENING,
	FORWARDING,

	TUNNEL_JUDGING,
	TUNNEL_OPENING,
	TUNNEL_LISTENING, /* for the client's first bytes, which go nowhere until they are checked
			   */
	TUNNEL_SECURING,  /* we answer its TLS */

	RELAYING,     /* a Relay has both streams */
	MULTIPLEXING, /* an Http2 has the client's */
	CLOSING,      /* the last answer is being written */
	LINGERING,    /* closing on unread input could reset the connection, and lose that answer */
	CLOSED,
} ConnectionState;

typedef struct Connection Connection;

/* What a connection shares with its HTTP/2 streams. Counted. */
typedef struct {
	char program[64];
	bool transparent;
	bool in_tunnel; /* all requests are for @host */
	Host host;
	bool secure;   /* they come, and go on, inside TLS */
	char *refusal; /* in a blocked or failed tunnel, the answer to whatever is asked */
	bool failed;   /* that refusal is for a server that cannot be reached */
	Pool pool;
	Connection *scout; /* the stream that others are QUEUED behind */
	bool uses_http1;   /* the server does, so no stream need wait for another */
} Visit;

struct Connection {
	GList link;
	Proxy *proxy;
	Visit *visit;
	bool is_stream;
	ConnectionState state;
	Task pump;
	Timer timer;
	Peer client;
	Peer server;
	Egress egress;

	Exchange exchange;
	Buffer target;	   /* what the egress request points to */
	Endpoint endpoint; /* of the server's connection */
	bool reused;	   /* that has carried an earlier request */
	bool stale;	   /* it was made under earlier rules, so it carries no later one */

	Hello hello;
	bool established; /* the client knows that its tunnel is open */
	Http2 *http2;
	Relay *relay;
	size_t relayed_early; /* what the relay counts as received, and is not news */
	const char *relay_failure;
};

/* Takes @stream, and a reference to @visit. It starts in AWAITING_REQUEST. */
Connection *connection_new(Proxy *proxy, Visit *visit, Stream *stream, bool is_stream);

/* Whether the sandbox may have one more. If not, this answers, closes @stream and logs that. */
bool connection_admit(Proxy *proxy, const Visit *visit, Stream *stream, bool is_stream);

/* Ends and frees @connection, and no other. Never call it from one of its own steps. */
void connection_abort(Connection *connection, const char *failure);

void visit_unref(Visit *visit);

/* A @timeout_ms of 0 is none. */
void connection_enter(Connection *connection, ConnectionState state, int timeout_ms);

/* Logs how the request or tunnel ended. */
void connection_log(Connection *connection, const char *failure);

/* From here on, bytes pass unread. */
void connection_relay(Connection *connection);

/* The steps. Each does what it can in its state, and may enter another. */
void request_await(Connection *connection);
void request_prepare(Connection *connection);
void request_connect(Connection *connection);
void request_await_server(Connection *connection);
void request_forward(Connection *connection);
void tunnel_await_verdict(Connection *connection);
void tunnel_await_server(Connection *connection);
void tunnel_listen(Connection *connection);
void tunnel_secure(Connection *connection);

/* Ends the exchange with an error, which the client hears unless its response has begun. */
void request_fail(Connection *connection, int status, const char *failure);

/* Lets the streams go on that are QUEUED behind @connection, if any are. */
void request_stop_scouting(Connection *connection);

void tunnel_start(Connection *connection, const Host *host);

/* The time in TUNNEL_LISTENING is up. */
void tunnel_stop_waiting(Connection *connection);

/* Why the tunnel must end under the rules and secrets of now, or NULL. */
const char *tunnel_objection(const Connection *connection);
