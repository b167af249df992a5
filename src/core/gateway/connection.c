#include "core/gateway/connection.h"

enum {
	ROUNDS_PER_TURN = 16,
};

static void visit_clear(void *data)
{
	Visit *visit = data;
	pool_clear(&visit->pool);
	g_free(visit->refusal);
}

void visit_unref(Visit *visit)
{
	g_rc_box_release_full(visit, visit_clear);
}

void connection_enter(Connection *connection, ConnectionState state, int timeout_ms)
{
	connection->state = state;
	if (timeout_ms > 0)
		timer_start(&connection->timer, connection->proxy->context->loop, timeout_ms);
	else
		timer_stop(&connection->timer);
}

void connection_log(Connection *connection, const char *failure)
{
	Exchange *exchange = &connection->exchange;
	LogOutcome outcome = { exchange->status, exchange->request.total, exchange->response.total,
			       failure };
	/* What becomes of a token endpoint's tokens is known only now. */
	if (exchange->injection && connection->egress.state == EGRESS_OPEN)
		outcome.credential = exchange->injection->use;
	/* No connection was made that the secret could go over. */
	if (connection->egress.state == EGRESS_FAILED &&
	    connection->egress.credential.outcome == CREDENTIAL_INJECTED)
		outcome.credential = (CredentialUse){ CREDENTIAL_INSECURE,
						      connection->egress.credential.service };
	egress_finish(&connection->egress, &outcome);
	exchange_clear(exchange);
}

static void connection_free(Connection *connection, const char *failure)
{
	connection_log(connection, failure);
	request_stop_scouting(connection);
	g_queue_unlink(&connection->proxy->connections, &connection->link);
	connection->proxy->stream_count -= connection->is_stream;
	task_cancel(&connection->pump);
	timer_stop(&connection->timer);
	peer_clear(&connection->client);
	peer_clear(&connection->server);
	g_clear_pointer(&connection->http2, http2_free);
	hello_clear(&connection->hello);
	buffer_clear(&connection->target);
	visit_unref(connection->visit);
	g_free(connection);
}

void connection_abort(Connection *connection, const char *failure)
{
	connection->relay_failure = failure;
	if (connection->relay)
		relay_abort(connection->relay);
	else
		connection_free(connection, failure);
}

static void on_relayed(uint64_t sent, uint64_t received, void *data)
{
	Connection *connection = data;
	connection->exchange.request.total += sent;
	connection->exchange.response.total += received - connection->relayed_early;
	connection_free(connection, connection->relay_failure);
}

void connection_relay(Connection *connection)
{
	Peer *client = &connection->client;
	Peer *server = &connection->server;
	connection->relayed_early = buffer_size(&client->out);
	peer_pass(server, client);
	peer_pass(client, server);
	connection->relay = relay_start(client->stream, &client->out, server->stream, &server->out,
					on_relayed, connection);
	client->stream = server->stream = NULL;
	peer_clear(client);
	peer_clear(server);
	connection_enter(connection, RELAYING, 0);
}

static void close_gently(Connection *connection)
{
	Peer *client = &connection->client;
	buffer_consume(&client->in, buffer_size(&client->in));
	if (connection->state == CLOSING && buffer_size(&client->out) == 0) {
		stream_shutdown(client->stream);
		connection_enter(connection, LINGERING, CONNECTION_LINGER_MS);
	}
	if (connection->state == LINGERING && client->ended)
		connection->state = CLOSED;
}

static void (*const steps[CLOSED])(Connection *connection) = {
	[AWAITING_REQUEST] = request_await,
	[PREPARING] = request_prepare,
	[QUEUED] = request_connect,
	[OPENING] = request_await_server,
	[FORWARDING] = request_forward,
	[TUNNEL_JUDGING] = tunnel_await_verdict,
	[TUNNEL_OPENING] = tunnel_await_server,
	[TUNNEL_LISTENING] = tunnel_listen,
	[TUNNEL_SECURING] = tunnel_secure,
	[CLOSING] = close_gently,
	[LINGERING] = close_gently,
};

/* Returns whether anything changed. */
static bool advance(Connection *connection)
{
	Peer *client = &connection->client;
	Peer *server = &connection->server;
	bool changed = connection->state != TUNNEL_SECURING && peer_fill(client);
	changed |= peer_fill(server);

	const ConnectionState state = connection->state;
	const size_t unread = buffer_size(&client->in) + buffer_size(&server->in);
	steps[state](connection);
	changed |= connection->state != state ||
		   buffer_size(&client->in) + buffer_size(&server->in) != unread;

	changed |= peer_flush(server);
	changed |= peer_flush(client);
	return changed;
}

static bool is_handed_over(const Connection *connection)
{
	return connection->state == RELAYING || connection->state == MULTIPLEXING;
}

static void pump(void *data)
{
	Connection *connection = data;
	const Peer *client = &connection->client;

	for (int round = 0; round < ROUNDS_PER_TURN && !is_handed_over(connection); round++) {
		const bool changed = connection->state != CLOSED && advance(connection);
		if (is_handed_over(connection))
			return;
		if (connection->state == CLOSED || client->unwritable || client->read_error ||
		    (!changed && client->stream->peer_gone)) {
			connection_free(connection, "the client went away");
			return;
		}
		if (!changed)
			return;
	}
	if (!is_handed_over(connection))
		task_queue(&connection->pump, connection->proxy->context->loop);
}

static void on_timeout(void *data)
{
	Connection *connection = data;
	if (connection->state != TUNNEL_LISTENING) {
		connection_free(connection, "the client fell silent");
		return;
	}
	tunnel_stop_waiting(connection);
	pump(connection);
}

static Egress egress_for(const Proxy *proxy, const Visit *visit, Task *owner)
{
	return (Egress){ proxy->context, owner, visit->program[0] ? visit->program : NULL,
			 visit->transparent };
}

bool connection_admit(Proxy *proxy, const Visit *visit, Stream *stream, bool is_stream)
{
	if (is_stream ? proxy->stream_count < PROXY_MAX_STREAMS
		      : proxy->connections.length - proxy->stream_count < PROXY_MAX_CONNECTIONS)
		return true;
	auto_buffer Buffer answer = { 0 };
	exchange_answer(&(Exchange){ 0 }, 503,
			"kitbox gateway: this sandbox has too many open connections\n", &answer);
	if (is_stream || !visit->transparent)
		stream_write_from(stream, &answer);
	stream_close(stream);
	const Egress egress = egress_for(proxy, visit, NULL);
	egress_log_refusal(&egress, visit->in_tunnel ? &visit->host : NULL, REASON_LIMIT,
			   &(LogOutcome){ .status = 503 });
	return false;
}

Connection *connection_new(Proxy *proxy, Visit *visit, Stream *stream, bool is_stream)
{
	Connection *connection = g_new(Connection, 1);
	*connection = (Connection){
		.link = { .data = connection },
		.proxy = proxy,
		.visit = g_rc_box_acquire(visit),
		.is_stream = is_stream,
		.pump = { .run = pump, .data = connection },
		.timer = { .run = on_timeout, .data = connection },
		.egress = egress_for(proxy, visit, &connection->pump),
	};
	g_queue_push_tail_link(&proxy->connections, &connection->link);
	proxy->stream_count += is_stream;
	peer_attach(&connection->client, stream, &connection->pump);
	connection_enter(connection, AWAITING_REQUEST, CONNECTION_IDLE_MS);
	return connection;
}
