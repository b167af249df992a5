/* A CONNECT, or a transparent connection, until it is relayed or read as HTTP. */
#include <errno.h>

#include "core/gateway/connection.h"
#include "core/gateway/tls.h"

enum {
	/* How long a client may be silent before we suppose that its server speaks first. */
	SILENCE_MS = 1000,
	REFUSED_SILENCE_MS = 5000,
	WEB_SILENCE_MS = 30000,
};

static Decision decide(const Connection *connection, const Host *host)
{
	const EgressContext *context = connection->proxy->context;
	return policy_decide(context->policy, context->phase, host, NULL);
}

static bool needs_inspection(const Connection *connection)
{
	const EgressContext *context = connection->proxy->context;
	const Host *host = &connection->visit->host;
	return credentials_cover(context->credentials, context->phase, host) ||
	       decide(connection, host).reason == REASON_NEEDS_HTTP;
}

static bool may_be_http(const Hello *hello)
{
	return hello->kind == HELLO_HTTP1 || hello->kind == HELLO_HTTP2 ||
	       (hello->kind == HELLO_TLS && !hello->not_http);
}

static void listen_for(Connection *connection, int silence_ms)
{
	if (!connection->established && !connection->visit->transparent)
		http_write(&connection->client.out, "HTTP/1.1 200 Connection established\r\n\r\n");
	connection->established = true;
	const uint16_t port = connection->visit->host.port;
	const bool web = silence_ms > 0 && (port == 80 || port == 443);
	connection_enter(connection, TUNNEL_LISTENING, web ? WEB_SILENCE_MS : silence_ms);
}

/* Clients do not show the body of a refused CONNECT, so the refusal goes inside the tunnel. */
static void refuse_inside(Connection *connection)
{
	connection->visit->refusal = g_steal_pointer(&connection->egress.message);
	connection->exchange = (Exchange){ .status = 403 };
	connection_log(connection, NULL);
	listen_for(connection, REFUSED_SILENCE_MS);
}

/* With no CONNECT left to answer, the client is told why inside, as for a block. */
static void fail_inside(Connection *connection)
{
	const char *failure = connection->egress.message;
	connection->visit->refusal = exchange_explain(failure);
	connection->visit->failed = true;
	connection->exchange = (Exchange){ .status = 502 };
	connection_log(connection, failure);
	listen_for(connection, REFUSED_SILENCE_MS);
}

static void open_server(Connection *connection)
{
	egress_open(&connection->egress);
	connection_enter(connection, TUNNEL_OPENING, 0);
}

void tunnel_start(Connection *connection, const Host *host)
{
	connection->egress.request = (EgressRequest){ *host };
	connection->visit->host = connection->egress.request.host;
	connection->visit->in_tunnel = true;
	peer_clear(&connection->server);
	egress_judge(&connection->egress);
	connection_enter(connection, TUNNEL_JUDGING, 0);
}

void tunnel_await_verdict(Connection *connection)
{
	const EgressState state = connection->egress.state;
	if (state == EGRESS_BLOCKED)
		refuse_inside(connection);
	else if (state != EGRESS_JUDGED)
		return;
	else if (connection->visit->host.port == 80 || needs_inspection(connection))
		listen_for(connection, SILENCE_MS);
	else
		open_server(connection);
}

void tunnel_await_server(Connection *connection)
{
	Egress *egress = &connection->egress;
	if (egress->state == EGRESS_BLOCKED) {
		refuse_inside(connection);
	} else if (egress->state == EGRESS_OPEN) {
		peer_attach(&connection->server, g_steal_pointer(&egress->stream),
			    &connection->pump);
		listen_for(connection, 0);
	} else if (egress->state == EGRESS_FAILED) {
		if (connection->established || connection->visit->transparent)
			fail_inside(connection);
		else
			request_fail(connection, 502, egress->message);
	}
}

void tunnel_stop_waiting(Connection *connection)
{
	if (connection->visit->refusal)
		connection->state = CLOSED;
	else
		open_server(connection);
}

static void on_stream(Stream *stream, void *data)
{
	Connection *connection = data;
	if (connection_admit(connection->proxy, connection->visit, stream, true))
		connection_new(connection->proxy, connection->visit, stream, true);
}

static void on_breach(const char *problem, void *data)
{
	const Connection *connection = data;
	egress_log_refusal(&connection->egress, &connection->visit->host, REASON_BAD_REQUEST,
			   &(LogOutcome){ .failure = problem });
}

static void on_ended(void *data)
{
	connection_abort(data, NULL);
}

/* From here on each request is judged and logged, and the tunnel itself is not. */
static void serve(Connection *connection, bool http2)
{
	static const Http2Ops ops = { on_stream, on_breach, on_ended };
	Peer *client = &connection->client;
	const int limit_ms = connection->visit->refusal ? CONNECTION_LINGER_MS : 0;
	egress_forget(&connection->egress);
	if (http2) {
		connection->http2 = http2_serve(g_steal_pointer(&client->stream), &client->in, &ops,
						connection);
		peer_clear(client);
		connection_enter(connection, MULTIPLEXING, limit_ms);
	} else {
		connection_enter(connection, AWAITING_REQUEST, CONNECTION_IDLE_MS);
	}
}

void tunnel_secure(Connection *connection)
{
	Stream *stream = connection->client.stream;
	if (tls_stream_handshake(stream)) {
		connection->client.readable = true;
		serve(connection, tls_stream_speaks_http2(stream));
	} else if (errno != EAGAIN) {
		g_autofree char *failure = g_strconcat(
			"the client broke off TLS, and may not trust the sandbox's CA: ",
			tls_stream_problem(stream), NULL);
		connection_log(connection, failure);
		connection->state = CLOSED;
	}
}

static void inspect(Connection *connection)
{
	Visit *visit = connection->visit;
	Peer *client = &connection->client;
	const Hello *hello = &connection->hello;
	if (connection->server.stream) {
		connection_log(connection, NULL);
		peer_clear(&connection->server);
	}
	if (hello->kind != HELLO_TLS) {
		serve(connection, hello->kind == HELLO_HTTP2);
		return;
	}
	const Host *name = hello->has_name ? &hello->name : &visit->host;
	SSL *session =
		authority_accept_as(connection->proxy->authority, name,
				    visit->refusal ? TLS_HTTP1 TLS_HTTP2 : TLS_HTTP2 TLS_HTTP1);
	visit->secure = true;
	if (session)
		peer_attach(client, tls_stream_new(client->stream, &client->in, session),
			    &connection->pump);
	connection_enter(connection, session ? TUNNEL_SECURING : CLOSED, CONNECTION_IDLE_MS);
}

/* A client that was given an address may ask it for a name, if that name is open to it anyway. */
static bool has_right_name(const Connection *connection)
{
	const Host *host = &connection->visit->host;
	Host name = connection->hello.name;
	name.port = host->port;
	if (connection->hello.kind == HELLO_BAD_TLS)
		return false;
	return !connection->hello.has_name || g_str_equal(name.name, host->name) ||
	       (host->is_address && decide(connection, &name).verdict == VERDICT_ALLOWED);
}

static void refuse_name(Connection *connection)
{
	if (connection->server.stream)
		connection_log(connection, "ended, as TLS asked for another server");
	peer_clear(&connection->server);
	egress_block(&connection->egress, REASON_WRONG_NAME);
	refuse_inside(connection);
	task_queue(&connection->pump, connection->proxy->context->loop);
}

/* What a server says first need not wait for the client. */
static void pass_greeting(Connection *connection)
{
	Peer *client = &connection->client;
	Peer *server = &connection->server;
	if (peer_has_room(client))
		connection->exchange.response.total += peer_pass(server, client);
	if (server->ended && buffer_size(&server->in) + buffer_size(&client->out) == 0)
		stream_shutdown(client->stream);
}

static bool has_heard_enough(Connection *connection)
{
	const Peer *client = &connection->client;
	Hello *hello = &connection->hello;
	if (hello_read(hello, &client->in, client->ended) != HELLO_UNFINISHED)
		return true;
	/* Half a word may be all that this protocol sends. Half a ClientHello never passes. */
	if (connection->server.stream && buffer_size(&client->in) > 0 && !hello->reader)
		hello->kind = HELLO_OTHER;
	return hello->kind != HELLO_UNFINISHED;
}

void tunnel_listen(Connection *connection)
{
	const Visit *visit = connection->visit;
	const Hello *hello = &connection->hello;
	if (connection->server.stream)
		pass_greeting(connection);
	if (!has_heard_enough(connection))
		return;

	/* Plain HTTP is read as it is when it comes to the proxy, so that Host is checked. */
	const bool plain_web = visit->host.port == 80 && hello->kind != HELLO_TLS;
	if (!visit->refusal && !has_right_name(connection)) {
		refuse_name(connection);
	} else if (may_be_http(hello) &&
		   (visit->refusal || plain_web || needs_inspection(connection))) {
		if (buffer_size(&connection->client.out) == 0)
			inspect(connection);
	} else if (visit->refusal) {
		connection_enter(connection, CLOSING, CONNECTION_LINGER_MS);
	} else if (connection->server.stream) {
		connection_relay(connection);
	} else {
		open_server(connection);
	}
}

const char *tunnel_objection(const Connection *connection)
{
	const Visit *visit = connection->visit;
	const EgressState state = connection->egress.state;
	if (!visit->in_tunnel || state == EGRESS_HELD || state == EGRESS_BLOCKED)
		return NULL;
	if (visit->refusal)
		return connection->state == MULTIPLEXING ? "ended, to be judged afresh" : NULL;

	const Decision decision = decide(connection, &visit->host);
	if (decision.verdict == VERDICT_BLOCKED && decision.reason != REASON_NEEDS_HTTP)
		return "ended, as policy no longer allows it";
	const bool unread = connection->relay && !connection->egress.request.method[0];
	return unread && may_be_http(&connection->hello) && needs_inspection(connection)
		       ? "ended, as its requests must now be inspected"
		       : NULL;
}
