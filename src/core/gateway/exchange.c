#include "core/gateway/exchange.h"

#include <string.h>

#include "core/gateway/inject.h"

static const char upgrade_fields[] = "Connection: Upgrade\r\nUpgrade: websocket\r\n";

void exchange_begin(Exchange *exchange, const HttpHead *head)
{
	*exchange = (Exchange){
		.request = body_after(head, BODY_ENDED),
		.head_only = slice_is(head->method, "HEAD"),
		.old_client = head->old,
		.wants_websocket = head->websocket && !head->old,
		.keep_client = head->keep_alive,
	};
}

static void held_clear(Held *held)
{
	buffer_clear(&held->head);
	buffer_clear(&held->content);
}

void exchange_clear(Exchange *exchange)
{
	g_clear_pointer(&exchange->scrubber, scrubber_free);
	if (!exchange->injection)
		return;
	g_clear_pointer(&exchange->injection, injection_free);
	held_clear(&exchange->held_request);
	held_clear(&exchange->held_response);
}

static bool is_for_tokens(const Exchange *exchange)
{
	return exchange->injection && exchange->injection->token_endpoint;
}

/* The server hears the name that policy judged. */
static void write_authority(const Addressing *to, Buffer *output)
{
	if (to->authority.size > 0) {
		http_write_slice(output, to->authority);
		return;
	}
	const bool brackets = strchr(to->host->name, ':') != NULL;
	http_write(output, brackets ? "[" : "");
	http_write(output, to->host->name);
	http_write(output, brackets ? "]" : "");
	if (to->host->port != (to->secure ? 443 : 80)) {
		http_write(output, ":");
		http_write_number(output, to->host->port, 10);
	}
}

static void write_request_line(const HttpHead *head, const Addressing *to, Buffer *output)
{
	http_write_slice(output, head->method);
	http_write(output, to->for_proxy ? " http://" : " ");
	if (to->for_proxy)
		write_authority(to, output);
	if (to->rest.size == 0 || to->rest.data[0] == '?')
		http_write(output, "/");
	http_write_slice(output, to->rest);
	http_write(output, " HTTP/1.1\r\nHost: ");
	write_authority(to, output);
	http_write(output, "\r\n");
}

/* A proxy may quote the request, in an error page or in answer to TRACE. */
static void sign_for_proxy(Exchange *exchange, const HttpHead *head, const char *basic,
			   Buffer *output)
{
	http_write(output, "Proxy-Authorization: Basic ");
	http_write(output, basic);
	http_write(output, "\r\n");
	if (!exchange->scrubber) {
		exchange->scrubber = scrubber_new();
		exchange->scrubs_errors_only = !slice_is_word(head->method, "TRACE");
	}
	scrubber_add(exchange->scrubber, basic, "hidden");
}

bool exchange_write_request(Exchange *exchange, const HttpHead *head, const Addressing *to,
			    Buffer *output)
{
	const bool held = is_for_tokens(exchange) && exchange->request.state != BODY_ENDED;
	output = held ? &exchange->held_request.head : output;
	write_request_line(head, to, output);
	if (!exchange->injection)
		http_write_fields(output, head);
	else if (!inject_fields(exchange->injection, head, output, &exchange->scrubber))
		return false;
	if (to->proxy_basic)
		sign_for_proxy(exchange, head, to->proxy_basic, output);
	if (head->takes_trailers)
		http_write(output, "TE: trailers\r\nConnection: TE\r\n");
	if (held) {
		exchange->request.write_chunks = false;
		return true;
	}
	body_write_framing(&exchange->request, head, output);
	if (exchange->wants_websocket)
		http_write(output, upgrade_fields);
	http_write(output, "\r\n");
	return true;
}

static void write_status(int status, Buffer *output)
{
	http_write(output, "HTTP/1.1 ");
	http_write_number(output, (uint64_t)status, 10);
	http_write(output, " ");
}

/* All of a response's head but its framing. */
static void write_response(const Exchange *exchange, const HttpHead *head, Buffer *output)
{
	write_status(head->status, output);
	const size_t start = buffer_size(output);
	http_write_slice(output, head->phrase);
	http_write(output, "\r\n");
	http_write_fields(output, head);
	if (exchange->scrubber)
		scrubber_apply_to_tail(exchange->scrubber, output, start);
}

static void write_length(size_t length, Buffer *output)
{
	http_write(output, "Content-Length: ");
	http_write_number(output, length, 10);
	http_write(output, "\r\n");
}

static void end_final_head(Exchange *exchange, int status, Buffer *output)
{
	exchange->status = status;
	/* With some of the request unread, nobody knows where the next one would start. */
	exchange->keep_client &= exchange->request.state == BODY_ENDED;
	if (!exchange->keep_client)
		http_write(output, "Connection: close\r\n");
	else if (exchange->old_client)
		http_write(output, "Connection: keep-alive\r\n");
	http_write(output, "\r\n");
}

static const char *own_phrase(int status)
{
	switch (status) {
	case 400:
		return "Bad Request";
	case 403:
		return "Forbidden";
	case 502:
		return "Bad Gateway";
	default:
		return "Service Unavailable";
	}
}

char *exchange_explain(const char *failure)
{
	return g_strdup_printf("kitbox gateway: %s\n", failure);
}

void exchange_answer(Exchange *exchange, int status, const char *text, Buffer *output)
{
	write_status(status, output);
	http_write(output, own_phrase(status));
	http_write(output, "\r\nContent-Type: text/plain; charset=utf-8\r\n"
			   "Cache-Control: no-store\r\n");
	write_length(strlen(text), output);
	end_final_head(exchange, status, output);
	if (!exchange->head_only)
		http_write(output, text);
}

static ExchangeResult fail(Exchange *exchange, ExchangeResult result, const char *problem)
{
	exchange->problem = problem;
	return result;
}

static ExchangeResult pass_final_head(Exchange *exchange, const HttpHead *head, Buffer *output)
{
	Body *body = &exchange->response;
	*body = body_of_response(head, exchange->head_only);
	exchange->keep_server = head->keep_alive && body->state != BODY_UNTIL_CLOSE;
	const bool has_body = body->state != BODY_ENDED;

	if (exchange->scrubs_errors_only && (head->status < 400 || inject_is_encoded(head)))
		g_clear_pointer(&exchange->scrubber, scrubber_free);
	if (has_body && exchange->scrubber && inject_is_encoded(head))
		return fail(exchange, EXCHANGE_BAD_RESPONSE,
			    "it is compressed, so it cannot be searched for the secret");
	if (has_body && is_for_tokens(exchange)) {
		body->write_chunks = false;
		exchange->held_response.status = head->status;
		write_response(exchange, head, &exchange->held_response.head);
		return EXCHANGE_RUNNING;
	}

	/* Chunks let the client tell a whole body from a broken one, but HTTP/1.0 has none. */
	if (has_body && (!head->has_length || exchange->scrubber)) {
		body->scrubber = exchange->scrubber;
		body->write_chunks = !exchange->old_client;
		exchange->keep_client &= body->write_chunks;
	}
	write_response(exchange, head, output);
	body_write_framing(body, head, output);
	end_final_head(exchange, head->status, output);
	return EXCHANGE_RUNNING;
}

static ExchangeResult pass_interim_head(Exchange *exchange, const HttpHead *head, Buffer *output)
{
	const bool upgrade = head->status == 101;
	if (upgrade && (!exchange->wants_websocket || !head->websocket ||
			exchange->request.state != BODY_ENDED))
		return fail(exchange, EXCHANGE_BAD_RESPONSE, "it switches protocols unasked");
	if (exchange->old_client)
		return EXCHANGE_RUNNING;

	write_response(exchange, head, output);
	http_write(output, upgrade ? upgrade_fields : "");
	http_write(output, "\r\n");
	if (!upgrade)
		return EXCHANGE_RUNNING;
	exchange->status = head->status;
	exchange->keep_client = false;
	exchange->upgraded = exchange->scrubber && !exchange->scrubs_errors_only;
	return exchange->upgraded ? EXCHANGE_RUNNING : EXCHANGE_UPGRADED;
}

static ExchangeResult pass_head(Exchange *exchange, Peer *client, Peer *server)
{
	HttpHead head;
	const HttpProgress progress =
		http_parse_head(&head, HTTP_RESPONSE, &server->in, &server->scanned);
	if (progress == HTTP_BAD)
		return fail(exchange, EXCHANGE_BAD_RESPONSE, head.problem);
	if (progress == HTTP_MORE && !server->ended)
		return EXCHANGE_RUNNING;
	if (progress == HTTP_MORE && buffer_size(&server->in) > 0)
		return fail(exchange, EXCHANGE_BAD_RESPONSE, "the head was cut short");
	if (progress == HTTP_MORE)
		return fail(exchange, EXCHANGE_UNANSWERED, "the server closed the connection");

	ExchangeResult result = EXCHANGE_RUNNING;
	if (head.status < 200)
		result = pass_interim_head(exchange, &head, &client->out);
	else
		result = pass_final_head(exchange, &head, &client->out);
	buffer_consume(&server->in, head.size);
	return result;
}

static bool is_holding(const Held *held)
{
	return buffer_size(&held->head) > 0;
}

/* Moves a body to @output, or into @held while that has its head. */
static HttpProgress move_body(Body *body, Held *held, Peer *from, Buffer *output)
{
	const bool closed = from->ended && !from->read_error;
	const HttpProgress progress =
		body_forward(body, &from->in, closed, is_holding(held) ? &held->content : output);
	if (buffer_size(&held->content) > CREDENTIALS_MAX_TOKEN_BODY)
		body->problem = "the body is too large for a token endpoint";
	else if (progress == HTTP_MORE && from->read_error)
		body->problem = g_strerror(from->read_error);
	else
		return progress;
	return HTTP_BAD;
}

static Slice slice_of_bytes(GBytes *bytes)
{
	return (Slice){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

static void release_request(Exchange *exchange, Buffer *output)
{
	Held *held = &exchange->held_request;
	const Slice content = slice_of(&held->content);
	g_autoptr(GBytes) body =
		injection_token_request(exchange->injection, content.data, content.size);
	inject_renew_scrubber(exchange->injection, &exchange->scrubber);
	http_write_slice(output, slice_of(&held->head));
	write_length(g_bytes_get_size(body), output);
	http_write(output, "\r\n");
	http_write_slice(output, slice_of_bytes(body));
	held_clear(held);
}

static bool release_response(Exchange *exchange, Buffer *output)
{
	const Held *held = &exchange->held_response;
	const Slice content = slice_of(&held->content);
	g_autoptr(GBytes) body = injection_token_response(exchange->injection, held->status,
							  content.data, content.size);
	if (!body)
		return false;
	inject_renew_scrubber(exchange->injection, &exchange->scrubber);
	auto_buffer Buffer clean = { 0 };
	scrubber_apply(exchange->scrubber, slice_of_bytes(body), &clean);
	scrubber_apply(exchange->scrubber, slice_of(&held->head), output);
	write_length(buffer_size(&clean), output);
	end_final_head(exchange, held->status, output);
	http_write_slice(output, slice_of(&clean));
	return true;
}

static ExchangeResult pass_response(Exchange *exchange, Peer *client, Peer *server)
{
	Held *held = &exchange->held_response;
	if (exchange->status == 0 && !is_holding(held)) {
		const ExchangeResult result = pass_head(exchange, client, server);
		if (result != EXCHANGE_RUNNING || exchange->upgraded ||
		    (exchange->status == 0 && !is_holding(held)))
			return result;
	}
	const HttpProgress progress = move_body(&exchange->response, held, server, &client->out);
	if (progress == HTTP_MORE)
		return EXCHANGE_RUNNING;
	if (progress == HTTP_BAD)
		return fail(exchange, EXCHANGE_BAD_RESPONSE, exchange->response.problem);
	if (is_holding(held) && !release_response(exchange, &client->out))
		return fail(exchange, EXCHANGE_BAD_RESPONSE,
			    "its tokens cannot be kept on the host");
	exchange->keep_server &= exchange->request.state == BODY_ENDED &&
				 buffer_size(&server->out) == 0 && !server->unwritable &&
				 !exchange->half_closed;
	return EXCHANGE_DONE;
}

static ExchangeResult pass_frames(Exchange *exchange, Peer *client, Peer *server)
{
	const size_t unread = buffer_size(&server->in);
	if (!websocket_scrub(&exchange->frames, exchange->scrubber, &server->in, &client->out))
		return fail(exchange, EXCHANGE_BAD_RESPONSE, "a WebSocket frame cannot be read");
	exchange->response.total += unread - buffer_size(&server->in);
	return server->ended ? EXCHANGE_DONE : EXCHANGE_RUNNING;
}

/* A client that ends its side may have left or may be waiting. As without us, the server judges. */
static void pass_half_close(Exchange *exchange, const Peer *client, Peer *server)
{
	if (client->ended && !exchange->half_closed && exchange->request.state == BODY_ENDED &&
	    buffer_size(&client->in) == 0 && buffer_size(&server->out) == 0) {
		exchange->half_closed = true;
		stream_shutdown(server->stream);
	}
}

static bool pass_request(Exchange *exchange, Peer *client, Peer *server)
{
	if (exchange->upgraded) {
		exchange->request.total += peer_pass(client, server);
		return true;
	}
	Held *held = &exchange->held_request;
	const HttpProgress progress = move_body(&exchange->request, held, client, &server->out);
	if (progress == HTTP_DONE && is_holding(held))
		release_request(exchange, &server->out);
	return progress != HTTP_BAD;
}

ExchangeResult exchange_step(Exchange *exchange, Peer *client, Peer *server)
{
	if (peer_has_room(server) && !pass_request(exchange, client, server))
		return fail(exchange, EXCHANGE_BAD_REQUEST, exchange->request.problem);
	pass_half_close(exchange, client, server);
	if (!peer_has_room(client))
		return EXCHANGE_RUNNING;
	return (exchange->upgraded ? pass_frames : pass_response)(exchange, client, server);
}
