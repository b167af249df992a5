/*
 * HTTP/1.1 both ways through an Exchange. The input is a byte of options, a request, a NUL and a
 * response. What is passed on must be read again as the same thing, and never hold the secret.
 */
#include "core/gateway/exchange.h"
#include "core/gateway/hello.h"
#include "fuzz/fuzz.h"

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void feed(Peer *peer, Slice *text, size_t step)
{
	const size_t size = MIN(step, text->size);
	buffer_append(&peer->in, text->data, size);
	*text = (Slice){ text->data + size, text->size - size };
}

static void check_request(const Exchange *exchange, Buffer *sent)
{
	HttpHead head;
	require(http_parse_head(&head, HTTP_REQUEST, sent, &(size_t){ 0 }) == HTTP_DONE);
	require(slice_is(head.host, "a.test"));
	Body body = body_after(&head, BODY_ENDED);
	buffer_consume(sent, head.size);
	auto_buffer Buffer content = { 0 };
	require(body_forward(&body, sent, false, &content) != HTTP_BAD);
	require(exchange->upgraded ||
		(buffer_size(sent) == 0 && body.total == exchange->request.total));
	require((body.state == BODY_ENDED) == (exchange->request.state == BODY_ENDED));
}

static void check_response(const Exchange *exchange, Buffer *received)
{
	require(!exchange->scrubber || exchange->upgraded ||
		!memmem(slice_of(received).data, buffer_size(received), "secret", 6));
	HttpHead head = { 0 };
	while (exchange->status != 0 && head.status != exchange->status) {
		require(http_parse_head(&head, HTTP_RESPONSE, received, &(size_t){ 0 }) ==
			HTTP_DONE);
		buffer_consume(received, head.size);
	}
}

static void run(Exchange *exchange, Peer *client, Peer *server, Slice request, Slice response,
		size_t step)
{
	do {
		feed(client, &request, step);
		feed(server, &response, step);
		server->ended = request.size + response.size == 0;
	} while (exchange_step(exchange, client, server) == EXCHANGE_RUNNING && !server->ended);
	check_request(exchange, &server->out);
	check_response(exchange, &client->out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Heads grow a little when they are written again, and must stay below the limit. */
	if (size < 2 || size > HTTP_MAX_HEAD / 4)
		return 0;
	const size_t step = 1 + (size_t)(data[0] >> 1) * (data[0] >> 1);
	Slice request = { (const char *)data + 1, strnlen((const char *)data + 1, size - 2) };
	const Slice response = { request.data + request.size + 1, size - request.size - 2 };

	Peer client = { 0 };
	Peer server = { 0 };
	Hello hello = { 0 };
	HttpHead head;
	HttpProgress progress = HTTP_MORE;
	while (progress == HTTP_MORE && request.size > 0) {
		feed(&client, &request, step);
		hello_read(&hello, &client.in, false);
		progress = http_parse_head(&head, HTTP_REQUEST, &client.in, &client.scanned);
	}
	if (progress == HTTP_DONE) {
		Exchange exchange;
		exchange_begin(&exchange, &head);
		const Addressing to = { &(Host){ "a.test", 80 }, .rest = head.target };
		exchange_write_request(&exchange, &head, &to, &server.out);
		buffer_consume(&client.in, head.size);
		if (data[0] & 1) {
			exchange.scrubber = scrubber_new();
			scrubber_add(exchange.scrubber, "secret", "_");
		}
		run(&exchange, &client, &server, request, response, step);
		exchange_clear(&exchange);
	}
	hello_clear(&hello);
	peer_clear(&client);
	peer_clear(&server);
	return 0;
}
