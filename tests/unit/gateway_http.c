/* What the gateway does to traffic that it allows. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/fixture.h"
#include "support/wire.h"

#define GET "GET http://api.test/ HTTP/1.1\r\n\r\n"
#define FORWARDED_GET "GET / HTTP/1.1\r\nHost: api.test\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define CHUNKED_OK "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

typedef struct {
	int guest;
	int server;
} Ends;

static Ends ask(Wire *wire, const char *request, const char *forwarded)
{
	Ends ends = { wire_guest(wire) };
	wire_send(wire, ends.guest, request);
	ends.server = wire_accept(wire);
	wire_expect(wire, ends.server, forwarded);
	return ends;
}

static void pass(Wire *wire, int from, int to, const char *text)
{
	wire_send(wire, from, text);
	wire_expect(wire, to, text);
}

static void both_connections_are_kept_for_pipelined_requests(void **state)
{
	Wire *wire = *state;
	const Ends ends =
		ask(wire, GET "\r\nHEAD http://API.test:80/a%2fb?key=secret HTTP/1.1\r\n\r\n" GET,
		    FORWARDED_GET);
	pass(wire, ends.server, ends.guest, OK);
	wire_expect(wire, ends.server, "HEAD /a%2fb?key=secret HTTP/1.1\r\nHost: api.test\r\n\r\n");
	const LogEvent *event = wire_last_event(wire);
	assert_string_equal(event->method, "HEAD");
	assert_string_equal(event->path, "/a%2fb");

	pass(wire, ends.server, ends.guest, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n");
	wire_expect(wire, ends.server, FORWARDED_GET);
	pass(wire, ends.server, ends.guest, OK);
	wire_assert_not_dialled(wire);
	event = wire_last_event(wire);
	assert_true(event->id == 3 && event->status == 200 && event->received == 2);
	assert_string_equal(event->subject.rule, "api.test");
}

static void bodies_stream_both_ways_after_a_continue(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire,
			      "PUT http://api.test HTTP/1.1\r\nExpect: 100-continue\r\n"
			      "Transfer-Encoding: chunked\r\n\r\n",
			      "PUT / HTTP/1.1\r\nHost: api.test\r\nExpect: 100-continue\r\n"
			      "Transfer-Encoding: chunked\r\n\r\n");
	pass(wire, ends.server, ends.guest, "HTTP/1.1 100 Continue\r\n\r\n");
	wire_send(wire, ends.guest, "002;x=y\r\nup\r\n0\r\nSum: 1\r\nContent-Length: 5\r\n\r\n");
	wire_expect(wire, ends.server, "2\r\nup\r\n0\r\nSum: 1\r\n\r\n");
	pass(wire, ends.server, ends.guest, CHUNKED_OK);
	pass(wire, ends.server, ends.guest, "5\r\nevent\r\n");
	pass(wire, ends.server, ends.guest, "0\r\n\r\n");
}

static void a_body_that_ends_by_closing_is_sent_in_chunks(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, GET, FORWARDED_GET);
	wire_send(wire, ends.server, "HTTP/1.0 200 OK\r\n\r\nok");
	shutdown(ends.server, SHUT_WR);
	wire_expect(wire, ends.guest, CHUNKED_OK "2\r\nok\r\n0\r\n\r\n");
	wire_send(wire, ends.guest, GET);
	wire_expect(wire, wire_accept(wire), FORWARDED_GET);
}

static void an_old_client_gets_no_chunks(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, "GET http://api.test/ HTTP/1.0\r\n\r\n", FORWARDED_GET);
	wire_send(wire, ends.server, CHUNKED_OK "2\r\nok\r\n0\r\n\r\n");
	wire_expect(wire, ends.guest, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nok");
	wire_expect_end(wire, ends.guest);
}

static void a_broken_response_never_looks_whole(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, GET, FORWARDED_GET);
	pass(wire, ends.server, ends.guest, CHUNKED_OK "2\r\nok\r\n");
	shutdown(ends.server, SHUT_WR);
	wire_expect_end(wire, ends.guest);
	assert_contains(wire_last_event(wire)->failure, "cut short");
}

static void a_bad_or_missing_response_gives_502_and_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{ "", "the server closed the connection" },
		{ "SSH-2.0-x\r\n\r\n", "the status line is malformed" },
		{ "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "repeated" },
		{ "HTTP/1.1 101 Switching\r\n\r\n", "unasked" },
	};
	Wire *wire = *state;
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const Ends ends = ask(wire, GET, FORWARDED_GET);
		wire_send(wire, ends.server, cases[i][0]);
		shutdown(ends.server, SHUT_WR);
		g_autofree char *answer = wire_read_all(wire, ends.guest);
		assert_contains(answer, "HTTP/1.1 502 ");
		assert_contains(answer, cases[i][1]);
	}
}

static void a_refused_connection_gives_502_and_the_reason(void **state)
{
	Wire *wire = *state;
	shutdown(wire->listener, SHUT_RDWR);
	const int guest = wire_guest(wire);
	wire_send(wire, guest, "CONNECT api.test:443 HTTP/1.1\r\n\r\n");
	g_autofree char *answer = wire_read_all(wire, guest);
	assert_contains(answer, "HTTP/1.1 502 ");
	assert_contains(answer, "cannot connect to api.test:443: Connection refused");
	assert_contains(wire_last_event(wire)->failure, "Connection refused");
}

static void bytes_after_a_response_are_not_the_next_response(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, GET GET, FORWARDED_GET);
	wire_send(wire, ends.server, OK "HTTP/1.1 404 Forged\r\n\r\n");
	wire_expect(wire, ends.guest, OK);
	const int fresh = wire_accept(wire);
	wire_expect(wire, fresh, FORWARDED_GET);
	pass(wire, fresh, ends.guest, OK);
}

static void a_tunnel_passes_everything_and_each_end(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, "CONNECT api.test:443 HTTP/1.1\r\n\r\nearly\n", "early\n");
	wire_expect(wire, ends.guest, "HTTP/1.1 200 Connection established\r\n\r\n");
	shutdown(ends.guest, SHUT_WR);
	wire_expect_end(wire, ends.server);
	pass(wire, ends.server, ends.guest, "\x16\xff late");
	shutdown(ends.server, SHUT_WR);
	wire_expect_end(wire, ends.guest);

	const LogEvent *event = wire_last_event(wire);
	assert_true(event->ended && event->sent == 6 && event->received == 7);
	assert_string_equal(event->subject.proxy, "forward-bypass");
}

static void a_websocket_becomes_a_tunnel(void **state)
{
#define UPGRADE "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
	Wire *wire = *state;
	const Ends ends = ask(wire, "GET http://api.test/ HTTP/1.1\r\n" UPGRADE,
			      "GET / HTTP/1.1\r\nHost: api.test\r\n" UPGRADE);
	pass(wire, ends.server, ends.guest, "HTTP/1.1 101 Switching\r\n" UPGRADE "\x81 first");
	pass(wire, ends.guest, ends.server, "\x81 second");
}

static void a_stalled_upload_is_held_back_and_delays_no_other(void **state)
{
	enum {
		SIZE = 256 * 1024 * 1024
	};
	Wire *wire = *state;
	const Ends upload =
		ask(wire, "PUT http://api.test/ HTTP/1.1\r\nContent-Length: 268435456\r\n\r\n",
		    "PUT / HTTP/1.1\r\nHost: api.test\r\nContent-Length: 268435456\r\n\r\n");
	static char piece[65536];
	ssize_t sent = 0;
	for (int refusals = 0; refusals < 50; wire_turn(wire)) {
		const ssize_t count = write(upload.guest, piece, sizeof piece);
		refusals = count < 0 ? refusals + 1 : 0;
		sent += MAX(count, 0);
		assert_true(sent < SIZE / 4);
	}
	const Ends other = ask(wire, GET, FORWARDED_GET);
	pass(wire, other.server, other.guest, OK);

	for (ssize_t received = 0; received < SIZE; wire_turn(wire)) {
		const ssize_t count =
			write(upload.guest, piece, MIN(sizeof piece, (size_t)(SIZE - sent)));
		sent += MAX(count, 0);
		for (ssize_t got = 0; (got = read(upload.server, piece, sizeof piece)) > 0;)
			received += got;
	}
	pass(wire, upload.server, upload.guest, OK);
	assert_int_equal(wire_last_event(wire)->id, 2);
}

static void a_client_that_leaves_frees_the_server(void **state)
{
	Wire *wire = *state;
	const Ends ends = ask(wire, GET, FORWARDED_GET);
	shutdown(ends.guest, SHUT_RDWR);
	wire_expect_end(wire, ends.server);
	assert_string_equal(wire_last_event(wire)->failure, "the client went away");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		wire_test(both_connections_are_kept_for_pipelined_requests),
		wire_test(bodies_stream_both_ways_after_a_continue),
		wire_test(a_body_that_ends_by_closing_is_sent_in_chunks),
		wire_test(an_old_client_gets_no_chunks),
		wire_test(a_broken_response_never_looks_whole),
		wire_test(a_bad_or_missing_response_gives_502_and_the_reason),
		wire_test(a_refused_connection_gives_502_and_the_reason),
		wire_test(bytes_after_a_response_are_not_the_next_response),
		wire_test(a_tunnel_passes_everything_and_each_end),
		wire_test(a_websocket_becomes_a_tunnel),
		wire_test(a_stalled_upload_is_held_back_and_delays_no_other),
		wire_test(a_client_that_leaves_frees_the_server),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
