/* A request of either version, from its head to the end of its response. */
#include <errno.h>

#include "core/gateway/connection.h"
#include "core/gateway/tls.h"

/* Where a head wants to go. */
typedef struct {
	Host host;
	bool secure;
	Slice authority; /* as Addressing has them */
	Slice rest;
	bool misdirected; /* it names another host than its tunnel does */
} Aim;

static void end_exchange(Connection *connection, const char *failure)
{
	const Exchange *exchange = &connection->exchange;
	Peer *server = &connection->server;
	connection_log(connection, failure);
	request_stop_scouting(connection);
	const bool keep = !failure && exchange->keep_server && exchange->keep_client &&
			  !connection->stale && !server->ended && buffer_size(&server->in) == 0;
	if (keep && connection->is_stream)
		pool_keep(&connection->visit->pool, g_steal_pointer(&server->stream),
			  &connection->endpoint);
	if (!keep || connection->is_stream)
		peer_clear(server);
	const bool goes_on = exchange->keep_client && !connection->is_stream;
	connection_enter(connection, goes_on ? AWAITING_REQUEST : CLOSING, CONNECTION_IDLE_MS);
}

void request_fail(Connection *connection, int status, const char *failure)
{
	Exchange *exchange = &connection->exchange;
	exchange->keep_client = false;
	if (exchange->status == 0) {
		g_autofree char *text = exchange_explain(failure);
		exchange_answer(exchange, status, text, &connection->client.out);
	}
	end_exchange(connection, failure);
}

static void refuse_malformed(Connection *connection, const char *problem)
{
	const Visit *visit = connection->visit;
	g_autofree char *failure = g_strconcat("bad request: ", problem, NULL);
	egress_log_refusal(&connection->egress, visit->in_tunnel ? &visit->host : NULL,
			   REASON_BAD_REQUEST, &(LogOutcome){ .status = 400, .failure = failure });
	request_fail(connection, 400, failure);
}

static void answer_blocked(Connection *connection, const char *text)
{
	exchange_answer(&connection->exchange, 403, text, &connection->client.out);
	end_exchange(connection, NULL);
}

static bool is_same_host(const Host *a, const Host *b)
{
	return a->port == b->port && strcmp(a->name, b->name) == 0;
}

static bool names_host(Slice authority, const Host *host)
{
	Host named;
	return host_parse(&named, authority.data, authority.size, host->port) &&
	       is_same_host(&named, host);
}

/* These two return what is wrong, or NULL. */

static const char *aim_in_tunnel(const Visit *visit, const HttpHead *head, Aim *aim)
{
	Slice authority = head->host;
	aim->rest = head->target;
	if (slice_is_word(head->method, "CONNECT"))
		return "CONNECT cannot be inspected";
	if (head->target.data[0] != '/' && !slice_is(head->target, "*") &&
	    !http_split_url(head->target, &aim->secure, &authority, &aim->rest))
		return "the request target is malformed";
	aim->host = visit->host;
	aim->secure = visit->secure;
	aim->misdirected =
		(head->host.data && !names_host(head->host, &aim->host)) ||
		(authority.data != head->host.data && !names_host(authority, &aim->host));
	/* A signature may cover the spelling. But this machine does not know the guest's name for
	 * it. */
	aim->authority = host_is_localhost(&aim->host) ? (Slice){ 0 } : authority;
	return NULL;
}

static const char *aim_at(const Visit *visit, const HttpHead *head, Aim *aim)
{
	if (visit->in_tunnel)
		return aim_in_tunnel(visit, head, aim);
	aim->authority = (Slice){ 0 };
	aim->misdirected = false;
	Slice authority = head->target;
	const bool tunnel = slice_is(head->method, "CONNECT");
	if (tunnel && (head->chunked || head->length > 0))
		return "CONNECT cannot have a body";
	if (!tunnel && !http_split_url(head->target, &aim->secure, &authority, &aim->rest))
		return "this is a proxy: ask for a whole URL, or use CONNECT";
	const uint16_t port = tunnel ? 0 : aim->secure ? 443 : 80;
	return host_parse(&aim->host, authority.data, authority.size, port)
		       ? NULL
		       : "the host or port is malformed";
}

static const char *protocols_for(const Connection *connection)
{
	if (connection->exchange.wants_websocket || !connection->visit->in_tunnel)
		return TLS_HTTP1;
	return connection->is_stream ? TLS_HTTP2 TLS_HTTP1 : TLS_HTTP1 TLS_HTTP2;
}

static void describe(Connection *connection, const HttpHead *head, const Aim *aim)
{
	EgressRequest *request = &connection->egress.request;
	if (!is_same_host(&request->host, &aim->host) || aim->secure != !!request->protocols) {
		peer_clear(&connection->server);
		request->host = aim->host;
	}
	*(char *)mempcpy(request->method, head->method.data, head->method.size) = '\0';
	request->protocols = aim->secure ? protocols_for(connection) : NULL;
	request->plain_http = !aim->secure && !connection->is_stream;

	Buffer *target = &connection->target;
	buffer_consume(target, buffer_size(target));
	if (aim->rest.size == 0 || aim->rest.data[0] == '?')
		http_write(target, "/");
	http_write_slice(target, aim->rest);
	buffer_append(target, "", 1);
	request->target = buffer_data(target);
}

/* Whether the request has all that it waits for. */
static bool is_prepared(Connection *connection)
{
	const Egress *egress = &connection->egress;
	const EgressRequest *request = &egress->request;
	Injection **injection = &connection->exchange.injection;
	if (egress->state == EGRESS_JUDGED && !*injection) {
		const CredentialRequest need = { &request->host, egress->context->phase,
						 request->target, request->protocols != NULL };
		*injection =
			credentials_prepare(egress->context->credentials, &need, &connection->pump);
	}
	return egress->state != EGRESS_HELD && (!*injection || (*injection)->ready);
}

/* Reads @head off the client's queue, and sends or refuses it. */
static void dispatch(Connection *connection, const HttpHead *head, const Aim *aim)
{
	Egress *egress = &connection->egress;
	const Injection *injection = connection->exchange.injection;
	const bool for_proxy = egress_asks_proxy(egress);
	const Addressing to = { &aim->host, aim->secure, aim->authority,
				aim->rest,  for_proxy,	 for_proxy ? egress->detour->basic : NULL };

	const char *problem = injection ? injection->problem : NULL;
	if (egress->state == EGRESS_JUDGED && !problem &&
	    !exchange_write_request(&connection->exchange, head, &to, &connection->server.out))
		problem = "a secret for this host has bytes that no header may have";
	buffer_consume(&connection->client.in, head->size);
	if (injection)
		egress->credential = injection->use;

	if (egress->state == EGRESS_BLOCKED) {
		answer_blocked(connection, egress->message);
	} else if (problem) {
		egress->credential.outcome = CREDENTIAL_FAILED;
		request_fail(connection, 502, problem);
	} else {
		request_connect(connection);
	}
}

static void start(Connection *connection, const HttpHead *head)
{
	Aim aim;
	const char *problem = aim_at(connection->visit, head, &aim);
	if (problem) {
		refuse_malformed(connection, problem);
		return;
	}
	if (slice_is(head->method, "CONNECT")) {
		buffer_consume(&connection->client.in, head->size);
		tunnel_start(connection, &aim.host);
		return;
	}
	describe(connection, head, &aim);
	if (aim.misdirected)
		egress_block(&connection->egress, REASON_WRONG_NAME);
	else
		egress_judge(&connection->egress);
	if (is_prepared(connection))
		dispatch(connection, head, &aim);
	else
		connection_enter(connection, PREPARING, 0);
}

static void drop_unfit_server(Connection *connection)
{
	Peer *server = &connection->server;
	if (connection->stale || server->ended || buffer_size(&server->in) > 0)
		peer_detach(server);
	connection->stale = false;
}

void request_await(Connection *connection)
{
	Peer *client = &connection->client;
	drop_unfit_server(connection);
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
			connection_enter(connection, CLOSING, CONNECTION_IDLE_MS);
		return;
	}
	exchange_begin(&connection->exchange, &head);
	if (connection->visit->refusal) {
		/* Closing makes the next request open a new tunnel, which is judged afresh. */
		connection->exchange.keep_client = false;
		exchange_answer(&connection->exchange, connection->visit->failed ? 502 : 403,
				connection->visit->refusal, &client->out);
		end_exchange(connection, NULL);
	} else if (progress == HTTP_BAD) {
		refuse_malformed(connection, head.problem);
	} else {
		start(connection, &head);
	}
}

void request_prepare(Connection *connection)
{
	Peer *client = &connection->client;
	HttpHead head;
	Aim aim;
	if (is_prepared(connection) &&
	    http_parse_head(&head, HTTP_REQUEST, &client->in, &client->scanned) == HTTP_DONE &&
	    !aim_at(connection->visit, &head, &aim))
		dispatch(connection, &head, &aim);
}

static bool reuse_server(Connection *connection)
{
	Peer *server = &connection->server;
	drop_unfit_server(connection);
	if (!server->stream && !connection->exchange.wants_websocket) {
		Stream *stream = pool_take(&connection->visit->pool, &connection->endpoint);
		if (stream)
			peer_attach(server, stream, &connection->pump);
	}
	if (server->stream && egress_reuse(&connection->egress, &connection->endpoint))
		return true;
	peer_detach(server);
	return false;
}

void request_connect(Connection *connection)
{
	Visit *visit = connection->visit;
	connection->reused = reuse_server(connection);
	if (connection->reused) {
		connection_enter(connection, FORWARDING, 0);
	} else if (visit->scout) {
		connection_enter(connection, QUEUED, 0);
	} else {
		if (connection->is_stream && !visit->uses_http1)
			visit->scout = connection;
		egress_open(&connection->egress);
		connection_enter(connection, OPENING, 0);
	}
}

void request_stop_scouting(Connection *connection)
{
	if (connection->visit->scout != connection)
		return;
	connection->visit->scout = NULL;
	for (GList *link = connection->proxy->connections.head; link; link = link->next) {
		Connection *other = link->data;
		if (other->visit == connection->visit && other->state == QUEUED)
			task_queue(&other->pump, connection->proxy->context->loop);
	}
}

/* HTTP/2 with no TLS is never negotiated, so a client that speaks it knows that the server does. */
static void attach_server(Connection *connection, Stream *stream)
{
	Visit *visit = connection->visit;
	const bool secure = connection->egress.request.protocols != NULL;
	connection->endpoint = egress_endpoint(&connection->egress);
	visit->uses_http1 = secure ? !tls_stream_speaks_http2(stream) : !connection->is_stream;
	if (!visit->uses_http1) {
		Http2 *http2 = http2_connect(stream, secure);
		stream = http2_open(http2);
		if (connection->stale)
			http2_release(http2);
		else
			pool_share(&visit->pool, http2, &connection->endpoint);
	}
	peer_attach(&connection->server, stream, &connection->pump);
	request_stop_scouting(connection);
	connection->state = FORWARDING;
}

void request_await_server(Connection *connection)
{
	Egress *egress = &connection->egress;
	if (egress->state == EGRESS_FAILED)
		request_fail(connection, 502, egress->message);
	else if (egress->state == EGRESS_BLOCKED)
		answer_blocked(connection, egress->message);
	else if (egress->state == EGRESS_OPEN)
		attach_server(connection, g_steal_pointer(&egress->stream));
}

/* The server gave up on a connection as we used it. Clients ask again when they see just that. */
static bool may_be_retried(const Connection *connection)
{
	return connection->is_stream ? connection->server.read_error == ECONNREFUSED
				     : connection->reused;
}

void request_forward(Connection *connection)
{
	Exchange *exchange = &connection->exchange;
	const ExchangeResult result =
		exchange_step(exchange, &connection->client, &connection->server);

	if (result == EXCHANGE_DONE) {
		end_exchange(connection, NULL);
	} else if (result == EXCHANGE_UPGRADED) {
		connection_relay(connection);
	} else if (result == EXCHANGE_UNANSWERED && may_be_retried(connection)) {
		if (connection->is_stream)
			http2_refuse(connection->client.stream);
		exchange->keep_client = false;
		end_exchange(connection, exchange->problem);
	} else if (result != EXCHANGE_RUNNING) {
		const bool ours = result == EXCHANGE_BAD_REQUEST;
		g_autofree char *failure = g_strconcat(
			ours ? "bad request: " : "no valid response: ", exchange->problem, NULL);
		request_fail(connection, ours ? 400 : 502, failure);
	}
}
