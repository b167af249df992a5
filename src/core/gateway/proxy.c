#include "core/gateway/proxy.h"

#include <string.h>

#include "core/gateway/exchange.h"
#include "core/gateway/tls.h"

enum {
	REQUEST_TIMEOUT_MS = 120000,
	REFUSAL_TIMEOUT_MS = 30000,
	ROUNDS_PER_TURN = 16,
	TLS_HANDSHAKE_RECORD = 0x16,
};

typedef enum {
	AWAITING_REQUEST,
	OPENING,
	FORWARDING,
	RELAYING,
	AWAITING_HELLO, /* in a blocked tunnel, to see whether the refusal must go inside TLS */
	CLOSING,	/* the last answer is being written */
	LINGERING, /* closing on unread input could reset the connection, and lose that answer */
	CLOSED,
} State;

typedef struct {
	GList link;
	Proxy *proxy;
	State state;
	Task pump;
	Timer timer;
	Peer client;
	Peer server;
	Egress egress;
	Exchange exchange;
	bool reused; /* the server's connection has carried an earlier request */
	Relay *relay;
	size_t relayed_head; /* the bytes of our own that the relay counts as received */
	const char *relay_failure;
	char *refusal; /* in a blocked tunnel, the answer to whatever is asked */
} Connection;

static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";

static void enter(Connection *connection, State state, int timeout_ms)
{
	connection->state = state;
	if (timeout_ms > 0)
		timer_start(&connection->timer, connection->proxy->context->loop, timeout_ms);
	else
		timer_stop(&connection->timer);
}

static void log_outcome(Connection *connection, const char *failure)
{
	const Exchange *exchange = &connection->exchange;
	egress_finish(&connection->egress, &(LogOutcome){ exchange->status, exchange->request.total,
							  exchange->response.total, failure });
}

static void connection_free(Connection *connection, const char *failure)
{
	log_outcome(connection, failure);
	g_queue_unlink(&connection->proxy->connections, &connection->link);
	task_cancel(&connection->pump);
	timer_stop(&connection->timer);
	peer_clear(&connection->client);
	peer_clear(&connection->server);
	g_free(connection->refusal);
	g_free(connection);
}

static void connection_abort(Connection *connection, const char *failure)
{
	connection->relay_failure = failure;
	if (connection->relay)
		relay_abort(connection->relay);
	else
		connection_free(connection, failure);
}

static void end_exchange(Connection *connection, const char *failure)
{
	const Exchange *exchange = &connection->exchange;
	log_outcome(connection, failure);
	if (!exchange->keep_server || !exchange->keep_client)
		peer_clear(&connection->server);
	enter(connection, exchange->keep_client ? AWAITING_REQUEST : CLOSING, REQUEST_TIMEOUT_MS);
}

/* Ends the exchange with an error, which the client hears unless its response has begun. */
static void end_in_failure(Connection *connection, int status, const char *failure)
{
	Exchange *exchange = &connection->exchange;
	exchange->keep_client = false;
	if (exchange->status == 0) {
		g_autofree char *text = g_strdup_printf("kitbox gateway: %s\n", failure);
		exchange_answer(exchange, status, text, &connection->client.out);
	}
	end_exchange(connection, failure);
}

static void refuse_request(Connection *connection, const char *problem)
{
	g_autofree char *failure = g_strconcat("bad request: ", problem, NULL);
	egress_log_refusal(connection->proxy->context, REASON_BAD_REQUEST,
			   &(LogOutcome){ .status = 400, .failure = failure });
	end_in_failure(connection, 400, failure);
}

static void copy_slice(char *text, size_t size, Slice slice)
{
	*(char *)mempcpy(text, slice.data, MIN(slice.size, size - 1)) = '\0';
}

/* Reads where @head wants to go. Returns what is wrong, or NULL. */
static const char *read_target(const HttpHead *head, EgressRequest *request, Slice *rest)
{
	Slice authority = head->target;
	request->tunnel = slice_is(head->method, "CONNECT");
	if (request->tunnel && (head->chunked || head->length > 0))
		return "CONNECT cannot have a body";
	if (!request->tunnel && !http_split_url(head->target, &authority, rest))
		return "this is a proxy: ask for an http:// URL, or use CONNECT";
	if (!host_parse(&request->host, authority.data, authority.size, request->tunnel ? 0 : 80))
		return "the host or port is malformed";

	copy_slice(request->method, sizeof request->method, head->method);
	copy_slice(request->path, sizeof request->path, *rest);
	/* Queries often hold secrets. */
	*strchrnul(request->path, '?') = '\0';
	if (!request->path[0])
		g_strlcpy(request->path, "/", sizeof request->path);
	return NULL;
}

static void start_request(Connection *connection, const HttpHead *head)
{
	EgressRequest request;
	Slice rest = { "", 0 };
	const char *problem = read_target(head, &request, &rest);
	if (problem) {
		refuse_request(connection, problem);
		return;
	}
	connection->reused = !request.tunnel && connection->server.stream &&
			     egress_reuse(&connection->egress, &request);
	if (!connection->reused) {
		peer_clear(&connection->server);
		egress_open(&connection->egress, &request);
	}
	if (!request.tunnel)
		exchange_write_request(&connection->exchange, head, &request.host, rest,
				       &connection->server.out);
	enter(connection, connection->reused ? FORWARDING : OPENING, 0);
}

static void await_request(Connection *connection)
{
	Peer *client = &connection->client;
	if (connection->server.ended || buffer_size(&connection->server.in) > 0)
		peer_clear(&connection->server);
	if (!peer_has_room(client))
		return;
	/* Some clients add an empty line after a body. */
	while (buffer_size(&client->in) >= 2 && memcmp(buffer_data(&client->in), "\r\n", 2) == 0) {
		buffer_consume(&client->in, 2);
		client->scanned = 0;
	}

	HttpHead head;
	const HttpProgress progress =
		http_parse_head(&head, HTTP_REQUEST, &client->in, &client->scanned);
	if (progress == HTTP_MORE) {
		if (client->ended)
			enter(connection, CLOSING, REQUEST_TIMEOUT_MS);
		return;
	}
	exchange_begin(&connection->exchange, &head);
	if (connection->refusal) {
		/* Closing makes the next request open a new tunnel, which is judged afresh. */
		connection->exchange.keep_client = false;
		exchange_answer(&connection->exchange, 403, connection->refusal, &client->out);
		end_exchange(connection, NULL);
	} else if (progress == HTTP_BAD) {
		refuse_request(connection, head.problem);
	} else {
		start_request(connection, &head);
		buffer_consume(&client->in, head.size);
	}
}

static void on_relayed(uint64_t sent, uint64_t received, void *data)
{
	Connection *connection = data;
	connection->exchange.request.total = sent;
	connection->exchange.response.total = received - connection->relayed_head;
	connection_free(connection, connection->relay_failure);
}

static void start_relay(Connection *connection)
{
	Peer *client = &connection->client;
	Peer *server = &connection->server;
	connection->relayed_head = buffer_size(&client->out);
	buffer_append(&client->out, buffer_data(&server->in), buffer_size(&server->in));
	buffer_append(&server->out, buffer_data(&client->in), buffer_size(&client->in));
	connection->relay = relay_start(client->stream, &client->out, server->stream, &server->out,
					on_relayed, connection);
	client->stream = server->stream = NULL;
	peer_clear(client);
	peer_clear(server);
	task_cancel(&connection->pump);
	enter(connection, RELAYING, 0);
}

/* Clients do not show the body of a refused CONNECT, so the refusal goes inside the tunnel. */
static void refuse_inside_tunnel(Connection *connection)
{
	connection->refusal = g_steal_pointer(&connection->egress.message);
	connection->exchange.status = 403;
	log_outcome(connection, NULL);
	http_write(&connection->client.out, established);
	enter(connection, AWAITING_HELLO, REFUSAL_TIMEOUT_MS);
}

static void await_hello(Connection *connection)
{
	Peer *client = &connection->client;
	if (buffer_size(&client->out) > 0 || (buffer_size(&client->in) == 0 && !client->ended))
		return;
	connection->state = AWAITING_REQUEST;
	if (buffer_size(&client->in) == 0 || buffer_data(&client->in)[0] != TLS_HANDSHAKE_RECORD)
		return;
	SSL *session =
		authority_accept_as(connection->proxy->authority, &connection->egress.request.host);
	if (session)
		peer_attach(client, tls_stream_new(client->stream, &client->in, session),
			    &connection->pump);
	else
		connection->state = CLOSED;
}

static void await_egress(Connection *connection)
{
	Egress *egress = &connection->egress;
	const bool tunnel = egress->request.tunnel;

	if (egress->state == EGRESS_FAILED) {
		end_in_failure(connection, 502, egress->message);
	} else if (egress->state == EGRESS_BLOCKED && tunnel) {
		refuse_inside_tunnel(connection);
	} else if (egress->state == EGRESS_BLOCKED) {
		exchange_answer(&connection->exchange, 403, egress->message,
				&connection->client.out);
		end_exchange(connection, NULL);
	} else if (egress->state == EGRESS_OPEN) {
		peer_attach(&connection->server, g_steal_pointer(&egress->stream),
			    &connection->pump);
		connection->state = FORWARDING;
		if (tunnel) {
			http_write(&connection->client.out, established);
			start_relay(connection);
		}
	}
}

static void forward(Connection *connection)
{
	Exchange *exchange = &connection->exchange;
	const ExchangeResult result =
		exchange_step(exchange, &connection->client, &connection->server);

	if (result == EXCHANGE_DONE) {
		end_exchange(connection, NULL);
	} else if (result == EXCHANGE_UPGRADED) {
		start_relay(connection);
	} else if (result == EXCHANGE_UNANSWERED && connection->reused) {
		/* The server gave up on an idle connection. Clients retry when they see just that.
		 */
		exchange->keep_client = false;
		end_exchange(connection, exchange->problem);
	} else if (result != EXCHANGE_RUNNING) {
		const bool ours = result == EXCHANGE_BAD_REQUEST;
		g_autofree char *failure = g_strconcat(
			ours ? "bad request: " : "no valid response: ", exchange->problem, NULL);
		end_in_failure(connection, ours ? 400 : 502, failure);
	}
}

static void close_gently(Connection *connection)
{
	Peer *client = &connection->client;
	buffer_consume(&client->in, buffer_size(&client->in));
	if (connection->state == CLOSING && buffer_size(&client->out) == 0) {
		stream_shutdown(client->stream);
		enter(connection, LINGERING, REFUSAL_TIMEOUT_MS);
	}
	if (connection->state == LINGERING && client->ended)
		connection->state = CLOSED;
}

static void (*const steps[])(Connection *connection) = {
	[AWAITING_REQUEST] = await_request, [OPENING] = await_egress, [FORWARDING] = forward,
	[AWAITING_HELLO] = await_hello,	    [CLOSING] = close_gently, [LINGERING] = close_gently,
};

/* Returns whether anything changed. */
static bool advance(Connection *connection)
{
	Peer *client = &connection->client;
	Peer *server = &connection->server;
	bool changed = peer_fill(client);
	changed |= peer_fill(server);

	const State state = connection->state;
	const size_t unread = buffer_size(&client->in) + buffer_size(&server->in);
	steps[state](connection);
	changed |= connection->state != state ||
		   buffer_size(&client->in) + buffer_size(&server->in) != unread;

	changed |= peer_flush(server);
	changed |= peer_flush(client);
	return changed;
}

static void pump(void *data)
{
	Connection *connection = data;
	const Peer *client = &connection->client;

	for (int round = 0; round < ROUNDS_PER_TURN; round++) {
		const bool changed = advance(connection);
		if (connection->state == RELAYING)
			return;
		if (connection->state == CLOSED || client->unwritable || client->read_error ||
		    (!changed && client->stream->peer_gone)) {
			connection_free(connection, "the client went away");
			return;
		}
		if (!changed)
			return;
	}
	task_queue(&connection->pump, connection->proxy->context->loop);
}

static void on_timeout(void *data)
{
	connection_free(data, NULL);
}

static void turn_away(const Proxy *proxy, Stream *stream)
{
	Buffer answer = { 0 };
	exchange_answer(&(Exchange){ 0 }, 503,
			"kitbox gateway: this sandbox has too many open connections\n", &answer);
	stream_write_from(stream, &answer);
	stream_close(stream);
	buffer_clear(&answer);
	egress_log_refusal(proxy->context, REASON_LIMIT, &(LogOutcome){ .status = 503 });
}

void proxy_accept(Proxy *proxy, Stream *stream, Buffer *received)
{
	if (proxy->connections.length >= PROXY_MAX_CONNECTIONS) {
		buffer_clear(received);
		turn_away(proxy, stream);
		return;
	}
	Connection *connection = g_new(Connection, 1);
	*connection = (Connection){
		.link = { .data = connection },
		.proxy = proxy,
		.pump = { .run = pump, .data = connection },
		.timer = { .run = on_timeout, .data = connection },
		.egress = { .context = proxy->context, .owner = &connection->pump },
	};
	g_queue_push_tail_link(&proxy->connections, &connection->link);
	connection->client.in = *received;
	*received = (Buffer){ 0 };
	peer_attach(&connection->client, stream, &connection->pump);
	enter(connection, AWAITING_REQUEST, REQUEST_TIMEOUT_MS);
}

void proxy_enforce(Proxy *proxy)
{
	for (GList *link = proxy->connections.head, *next = NULL; link; link = next) {
		next = link->next;
		Connection *connection = link->data;
		if (!egress_is_allowed(&connection->egress))
			connection_abort(connection, "ended, as policy no longer allows it");
		else if (connection->state == AWAITING_REQUEST)
			peer_clear(&connection->server);
	}
}

void proxy_clear(Proxy *proxy)
{
	while (proxy->connections.head)
		connection_abort(proxy->connections.head->data, "the sandbox stopped");
}
