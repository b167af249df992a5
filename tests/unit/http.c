#include <string.h>

#include "core/gateway/exchange.h"
#include "support/fixture.h"

#define POST "POST http://a.test/ HTTP/1.1\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"

/*
 * Reads one request from @size bytes of @text, given @step bytes at a time. Returns it as it is
 * forwarded, with its body's content in place of any chunks; or "more", or "bad: " and the cause.
 */
static GString *forward(const char *text, size_t size, size_t step)
{
	Buffer input = { 0 };
	Buffer output = { 0 };
	HttpHead head;
	Exchange exchange = { 0 };
	size_t scanned = 0;
	bool in_body = false;
	HttpProgress progress = HTTP_MORE;

	for (size_t at = 0; at < size && progress == HTTP_MORE; at += step) {
		buffer_append(&input, text + at, MIN(step, size - at));
		if (!in_body)
			progress = http_parse_head(&head, HTTP_REQUEST, &input, &scanned);
		if (!in_body && progress == HTTP_DONE) {
			in_body = true;
			exchange_begin(&exchange, &head);
			exchange_write_request(&exchange, &head,
					       &(Addressing){ &(Host){ "a.test", 80 } }, &output);
			exchange.request.write_chunks = false;
			buffer_consume(&input, head.size);
		}
		if (in_body)
			progress = body_forward(&exchange.request, &input, false, &output);
	}
	GString *result = g_string_new(progress == HTTP_MORE ? "more" : "");
	if (progress == HTTP_DONE)
		g_string_append_len(result, buffer_data(&output), (gssize)buffer_size(&output));
	if (progress == HTTP_BAD)
		g_string_printf(result, "bad: %s",
				in_body ? exchange.request.problem : head.problem);
	buffer_clear(&input);
	buffer_clear(&output);
	return result;
}

static void a_request_is_written_afresh(void **state)
{
	static const char text[] =
		POST "Host: other.test\r\nX-A:\t 1 \r\nProxy-Authorization: x\r\n"
		     "Connection: X-Hop, close\r\nx-hop: 1\r\nUpgrade: h2c\r\n"
		     "content-length: 002\r\n\r\nhiNEXT";
	g_autoptr(GString) result = forward(text, strlen(text), 1);
	assert_string_equal(result->str, "POST / HTTP/1.1\r\nHost: a.test\r\nX-A: 1\r\n"
					 "Content-Length: 2\r\n\r\nhi");
}

static void connection_cannot_remove_the_framing(void **state)
{
	static const char text[] = POST "Connection: content-length\r\nContent-Length: 1\r\n\r\nx";
	g_autoptr(GString) result = forward(text, strlen(text), 99);
	assert_contains(result->str, "Content-Length: 1\r\n\r\nx");
}

static void ambiguous_framing_is_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "GET http://a.test/ HTTP/1.1\n", "bare LF" },
		{ POST "A: 1\nB: 2\r\n\r\n", "bare LF" },
		{ POST "A: 1\rB: 2\r\n\r\n", "control character" },
		{ POST "A: 1\r\n 2\r\n\r\n", "folded" },
		{ POST "Content-Length : 1\r\n\r\n", "name is malformed" },
		{ POST ": 1\r\n\r\n", "name is malformed" },
		{ POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\n", "repeated" },
		{ POST "Host: a\r\nHost: b\r\n\r\n", "repeated" },
		{ POST "Content-Length: +1\r\n\r\n", "not a number" },
		{ POST "Content-Length: 1, 1\r\n\r\n", "not a number" },
		{ POST "Content-Length: 18446744073709551617\r\n\r\n", "not a number" },
		{ POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "both" },
		{ POST "Transfer-Encoding: gzip, chunked\r\n\r\n", "just chunked" },
		{ "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", "HTTP/1.0" },
		{ "GET  / HTTP/1.1\r\n\r\n", "target" },
		{ "GET /a\tb HTTP/1.1\r\n\r\n", "target" },
		{ "GET http://a.test#@b.test/ HTTP/1.1\r\n\r\n", "target" },
		{ "GET / HTTP/1.1 \r\n\r\n", "not HTTP/1.1" },
		{ "PRI * HTTP/2.0\r\n\r\n", "not HTTP/1.1" },
		{ "\x16\x03", "not HTTP" },
		{ CHUNKED "1\nx", "size is malformed" },
		{ CHUNKED "\r\n", "size is malformed" },
		{ CHUNKED "0x1\r\n", "size is malformed" },
		{ CHUNKED "-1\r\n", "size is malformed" },
		{ CHUNKED "1;a\rb\r\n", "size is malformed" },
		{ CHUNKED "10000000000000001\r\n", "size is malformed" },
		{ CHUNKED "1\r\nxy\r\n", "does not end" },
		{ CHUNKED "0\r\nA: 1\n", "bare LF" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) result = forward(cases[i][0], strlen(cases[i][0]), 1);
		assert_true(g_str_has_prefix(result->str, "bad: "));
		assert_contains(result->str, cases[i][1]);
	}
}

static void oversized_heads_are_refused(void **state)
{
	static const char *const cases[][3] = {
		{ POST "A: ", "x", "larger than 64 KiB" },
		{ CHUNKED "1;", "x", "too long" },
		{ CHUNKED "0\r\n", "A: 1\r\n", "larger than 64 KiB" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GString) text = g_string_new(cases[i][0]);
		while (text->len < 2 * (size_t)HTTP_MAX_HEAD)
			g_string_append(text, cases[i][1]);
		g_autoptr(GString) result = forward(text->str, text->len, 1000);
		assert_contains(result->str, cases[i][2]);
	}
	g_autoptr(GString) fields = g_string_new(POST);
	for (int i = 0; i <= HTTP_MAX_FIELDS; i++)
		g_string_append(fields, "A: 1\r\n");
	g_string_append(fields, "\r\n");
	g_autoptr(GString) result = forward(fields->str, fields->len, 1000);
	assert_contains(result->str, "more than 256 fields");
}

static void damaged_requests_read_the_same_however_they_are_split(void **state)
{
	static const char *const seeds[] = {
		CHUNKED "3;a=b\r\nabc\r\nA\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n",
		POST
		"Connection: upgrade, a\r\nUpgrade: websocket\r\nContent-Length: 3\r\n\r\nabcd",
	};
	static const char bytes[] = "\r\n\0 \t:;,019aF\xff";
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned accepted = 0;

	for (int round = 0; round < 50000; round++) {
		g_autoptr(GString) text = g_string_new(seeds[round % 2]);
		for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
			const gssize at = g_rand_int_range(random, 0, (gint32)text->len);
			g_string_erase(text, at, g_rand_boolean(random));
			g_string_insert_len(text, at,
					    bytes + g_rand_int_range(random, 0, sizeof bytes - 1),
					    g_rand_boolean(random));
		}
		g_autoptr(GString) whole = forward(text->str, text->len, text->len);
		g_autoptr(GString) split = forward(text->str, text->len, 1 + (size_t)round % 7);
		assert_true(g_string_equal(whole, split));
		accepted += g_str_has_prefix(whole->str, "POST");
	}
	assert_in_range(accepted, 5000, 45000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_written_afresh),
		cmocka_unit_test(connection_cannot_remove_the_framing),
		cmocka_unit_test(ambiguous_framing_is_refused),
		cmocka_unit_test(oversized_heads_are_refused),
		cmocka_unit_test(damaged_requests_read_the_same_however_they_are_split),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
