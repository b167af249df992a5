#include "core/gateway/exchange.h"

#include <string.h>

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

/* The client's own Host is not used: the server hears the name that policy judged. */
static void write_host(const Host *host, Buffer *output)
{
	const bool brackets = strchr(host->name, ':') != NULL;
	http_write(output, brackets ? "Host: [" : "Host: ");
	http_write(output, host->name);
	if (brackets)
		http_write(output, "]");
	if (host->port != 80) {
		http_write(output, ":");
		http_write_number(output, host->port, 10);
	}
	http_write(output, "\r\n");
}

void exchange_write_request(const Exchange *exchange, const HttpHead *head, const Host *host,
			    Slice rest, Buffer *output)
{
	buffer_append(output, head->method.data, head->method.size);
	http_write(output, rest.size > 0 && rest.data[0] == '/' ? " " : " /");
	buffer_append(output, rest.data, rest.size);
	http_write(output, " HTTP/1.1\r\n");
	write_host(host, output);
	http_write_fields(output, head);
	body_write_framing(&exchange->request, head, output);
	if (exchange->wants_websocket)
		http_write(output, upgrade_fields);
	http_write(output, "\r\n");
}

static void write_status(int status, Slice phrase, Buffer *output)
{
	http_write(output, "HTTP/1.1 ");
	http_write_number(output, (uint64_t)status, 10);
	http_write(output, " ");
	buffer_append(output, phrase.data, phrase.size);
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

void exchange_answer(Exchange *exchange, int status, const char *text, Buffer *output)
{
	const char *phrase = own_phrase(status);
	write_status(status, (Slice){ phrase, strlen(phrase) }, output);
	http_write(output, "Content-Type: text/plain; charset=utf-8\r\n"
			   "Cache-Control: no-store\r\n"
			   "Content-Length: ");
	http_write_number(output, strlen(text), 10);
	http_write(output, "\r\n");
	end_final_head(exchange, status, output);
	if (!exchange->head_only)
		http_write(output, text);
}

static void pass_final_head(Exchange *exchange, const HttpHead *head, Buffer *output)
{
	Body *body = &exchange->response;
	if (!exchange->head_only && head->status != 204 && head->status != 304)
		*body = body_after(head, BODY_UNTIL_CLOSE);
	exchange->keep_server = head->keep_alive && body->state != BODY_UNTIL_CLOSE;

	/* Chunks let the client tell a whole body from a broken one, but HTTP/1.0 has none. */
	if (body->state != BODY_ENDED && !head->has_length) {
		body->write_chunks = !exchange->old_client;
		exchange->keep_client &= body->write_chunks;
	}
	write_status(head->status, head->phrase, output);
	http_write_fields(output, head);
	body_write_framing(body, head, output);
	end_final_head(exchange, head->status, output);
}

static ExchangeResult fail(Exchange *exchange, ExchangeResult result, const char *problem)
{
	exchange->problem = problem;
	return result;
}

static ExchangeResult pass_interim_head(Exchange *exchange, const HttpHead *head, Buffer *output)
{
	const bool upgrade = head->status == 101;
	if (upgrade && (!exchange->wants_websocket || !head->websocket ||
			exchange->request.state != BODY_ENDED))
		return fail(exchange, EXCHANGE_BAD_RESPONSE, "it switches protocols unasked");
	if (exchange->old_client)
		return EXCHANGE_RUNNING;

	write_status(head->status, head->phrase, output);
	http_write_fields(output, head);
	http_write(output, upgrade ? upgrade_fields : "");
	http_write(output, "\r\n");
	if (!upgrade)
		return EXCHANGE_RUNNING;
	exchange->status = head->status;
	return EXCHANGE_UPGRADED;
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
		pass_final_head(exchange, &head, &client->out);
	buffer_consume(&server->in, head.size);
	return result;
}

static ExchangeResult pass_response(Exchange *exchange, Peer *client, Peer *server)
{
	if (exchange->status == 0) {
		const ExchangeResult result = pass_head(exchange, client, server);
		if (result != EXCHANGE_RUNNING || exchange->status == 0)
			return result;
	}
	Body *body = &exchange->response;
	const bool closed = server->ended && !server->read_error;
	switch (body_forward(body, &server->in, closed, &client->out)) {
	case HTTP_BAD:
		return fail(exchange, EXCHANGE_BAD_RESPONSE, body->problem);
	case HTTP_MORE:
		if (!server->read_error)
			return EXCHANGE_RUNNING;
		return fail(exchange, EXCHANGE_BAD_RESPONSE, g_strerror(server->read_error));
	default:
		exchange->keep_server &= exchange->request.state == BODY_ENDED &&
					 buffer_size(&server->out) == 0 && !server->unwritable &&
					 !exchange->half_closed;
		return EXCHANGE_DONE;
	}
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

ExchangeResult exchange_step(Exchange *exchange, Peer *client, Peer *server)
{
	if (peer_has_room(server) &&
	    body_forward(&exchange->request, &client->in, client->ended, &server->out) == HTTP_BAD)
		return fail(exchange, EXCHANGE_BAD_REQUEST, exchange->request.problem);
	pass_half_close(exchange, client, server);
	return peer_has_room(client) ? pass_response(exchange, client, server) : EXCHANGE_RUNNING;
}
