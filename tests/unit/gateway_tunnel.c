/* What the gateway checks in a tunnel, and how it goes through an upstream proxy. */
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/gateway/hello.h"
#include "core/gateway/http2.h"
#include "core/gateway/proxy.h"
#include "core/sandbox/settings.h"
#include "support/fixture.h"
#include "support/wire.h"

static int transparent(Wire *wire, const char *host, int64_t port)
{
	return wire_client(wire, &(GatewayClient){ "to\033ol", host, port });
}

/* A ClientHello for @name, which may be NULL, with each of its bytes in a record of its own. */
static Buffer client_hello(const char *name)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	SSL *session = SSL_new(context);
	SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	SSL_set_tlsext_host_name(session, name);
	SSL_connect(session);
	char *record = NULL;
	const long size = BIO_get_mem_data(SSL_get_wbio(session), &record);

	Buffer hello = { 0 };
	for (long at = SSL3_RT_HEADER_LENGTH; at < size; at++) {
		/* OpenSSL wants the first few together. */
		const char count = at == SSL3_RT_HEADER_LENGTH ? 6 : 1;
		buffer_append(&hello, (char[]){ 0x16, 3, 1, 0, count }, SSL3_RT_HEADER_LENGTH);
		buffer_append(&hello, record + at, (size_t)count);
		at += count - 1;
	}
	SSL_free(session);
	SSL_CTX_free(context);
	return hello;
}

/* Whether a tunnel to api.test passes on @hello, sent in two halves. */
static bool passes(Wire *wire, const Buffer *hello)
{
	const int guest = transparent(wire, "api.test", 443);
	const int server = wire_accept(wire);
	const size_t half = buffer_size(hello) / 2;
	wire_send_bytes(wire, guest, buffer_data(hello), half);
	wire_send_bytes(wire, guest, buffer_data(hello) + half, buffer_size(hello) - half);
	shutdown(guest, SHUT_WR);
	g_autofree char *heard = wire_read_all(wire, server);
	return *heard;
}

static void the_server_name_is_checked_however_the_hello_is_split(void **state)
{
	Wire *wire = *state;
	auto_buffer Buffer right = client_hello("API.test.");
	auto_buffer Buffer nameless = client_hello(NULL);
	auto_buffer Buffer wrong = client_hello("other.test");
	assert_true(passes(wire, &right));
	assert_true(passes(wire, &nameless));
	assert_false(passes(wire, &wrong));
	assert_int_equal(wire_last_event(wire)->subject.reason, REASON_WRONG_NAME);

	auto_buffer Buffer after_alert = { 0 };
	buffer_append(&after_alert, "\x15\3\1\0\2\1\x5a", 7);
	http_write_slice(&after_alert, slice_of(&wrong));
	assert_false(passes(wire, &after_alert));
	right.end -= 1;
	assert_false(passes(wire, &right));
}

static void half_a_word_is_not_held_back(void **state)
{
	Wire *wire = *state;
	const int guest = transparent(wire, "api.test", 443);
	wire_send(wire, guest, "PING");
	wire_expect(wire, wire_accept(wire), "PING");
	assert_string_equal(wire_last_event(wire)->program, "to?ol");
}

static void a_malformed_destination_is_refused_and_logged(void **state)
{
	Wire *wire = *state;
	g_autofree char *endless = g_strnfill(4000, 'a');
	const GatewayClient cases[] = { { NULL, "api.test", 65536 + 443 }, { NULL, "api.test", -1 },
					{ NULL, "api.test:443", 80 },	   { endless, endless, 80 },
					{ NULL, "api.test\r\n", 80 },	   { NULL, "", 80 } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		wire_expect_end(wire, wire_client(wire, &cases[i]));
		const LogEvent *event = wire_last_event(wire);
		assert_true(event->id == (int64_t)i + 1 &&
			    event->subject.reason == REASON_BAD_REQUEST);
	}
	wire_assert_not_dialled(wire);
}

static void a_new_http_rule_ends_a_tunnel_that_is_not_read(void **state)
{
	Wire *wire = *state;
	const int guest = transparent(wire, "api.test", 443);
	wire_send(wire, guest, "GET / HTTP/1.1\r\n");
	wire_expect(wire, wire_accept(wire), "GET /");
	const RuleDraft draft = { RULE_DENY, (const char *[]){ "api.test", NULL }, "DELETE" };
	g_ptr_array_unref(rules_add_draft(wire->sandbox, &draft, NULL));
	assert_true(gateway_reload(wire->gateway, NULL));
	wire_expect_end(wire, guest);
}

static void streams_are_capped_across_connections(void **state)
{
	Wire *wire = *state;
	g_autoptr(GPtrArray) clients = g_ptr_array_new_with_free_func((GDestroyNotify)http2_free);
	g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_close);
	static const char request[] = "GET / HTTP/1.1\r\nHost: api.test\r\n\r\n";
	for (int i = 0; i <= PROXY_MAX_STREAMS; i++) {
		if (i % 64 == 0) {
			const int guest = dup(transparent(wire, "api.test", 80));
			g_ptr_array_add(clients,
					http2_connect(stream_from_fd(wire->loop, guest), false));
		}
		g_ptr_array_add(streams, http2_open(clients->pdata[i / 64]));
		stream_write(streams->pdata[i], request, strlen(request));
	}
	char answer[13] = "";
	for (guint i = 0; stream_read(streams->pdata[i], answer, 12) < 0;
	     i = (i + 1) % streams->len)
		if (i == 0)
			wire_turn(wire);
	assert_string_equal(answer, "HTTP/1.1 503");
}

static void a_failed_transparent_connection_tells_http_why(void **state)
{
	Wire *wire = *state;
	shutdown(wire->listener, SHUT_RDWR);
	int guest = transparent(wire, "api.test", 443);
	wire_send(wire, guest, "GET / HTTP/1.1\r\nHost: api.test\r\n\r\n");
	g_autofree char *answer = wire_read_all(wire, guest);
	assert_contains(answer, "HTTP/1.1 502 ");
	assert_contains(answer, "cannot connect to api.test:443: Connection refused");
	assert_contains(wire_last_event(wire)->failure, "Connection refused");

	guest = transparent(wire, "api.test", 443);
	wire_send(wire, guest, "SSH-2.0-test\r\n");
	wire_expect_end(wire, guest);

	guest = transparent(wire, "api.test", 443);
	auto_buffer Buffer hello = client_hello("api.test");
	wire_send_bytes(wire, guest, buffer_data(&hello), buffer_size(&hello));
	wire_expect(wire, guest, "\26\3\3"); /* the gateway's own handshake, to answer inside */
}

static void use_proxy(Wire *wire, const char *start)
{
	g_autofree char *url = g_strdup_printf("%s127.0.0.1:%u", start, wire->port);
	assert_true(settings_set(SETTING_PROXY, url, NULL));
	wire_add_rule(wire, RULE_ALLOW, "far.test");
}

static void a_socks_proxy_is_given_the_login_and_the_name(void **state)
{
	Wire *wire = *state;
	use_proxy(wire, "socks5h://me:p%40ss@");
	const int guest = transparent(wire, "far.test", 0x0102);
	const int proxy = wire_accept(wire);
	wire_expect(wire, proxy, "\5\1\2");
	wire_send(wire, proxy, "\5\2");
	wire_expect(wire, proxy, "\1\2me\4p@ss");
	wire_send_bytes(wire, proxy, "\1\0", 2);
	wire_expect(wire, proxy, "\5\1");
	assert_int_equal(read(proxy, &(char){ 0 }, 1), 1);
	wire_expect(wire, proxy, "\3\10far.test\1\2");
	wire_send_bytes(wire, proxy, "\5\0\0\1\0\0\0\0\0\0hello", 15);
	wire_expect(wire, guest, "hello");
}

static void a_proxys_error_page_does_not_show_its_password(void **state)
{
	Wire *wire = *state;
	use_proxy(wire, "http://me:pw@");
	const int guest = wire_guest(wire);
	wire_send(wire, guest, "GET http://far.test/ HTTP/1.0\r\n\r\n");
	const int proxy = wire_accept(wire);
	wire_expect(wire, proxy,
		    "GET http://far.test/ HTTP/1.1\r\nHost: far.test\r\n"
		    "Proxy-Authorization: Basic bWU6cHc=\r\n\r\n");
	wire_send(wire, proxy, "HTTP/1.1 503 No\r\nContent-Length: 8\r\n\r\nbWU6cHc=");
	wire_expect(wire, guest, "HTTP/1.1 503 No\r\nConnection: close\r\n\r\nhidden");
}

static const char *hop_for(const Detours *detours, const char *text, bool plain_http)
{
	Host host;
	assert_true(host_parse(&host, text, strlen(text), 443));
	const Detour *detour = detours_pick(detours, &host, plain_http);
	return !detour ? "direct" : detour->problem ? detour->problem : detour->host.name;
}

static void variables_choose_the_proxy_unless_settings_do(void **state)
{
	g_setenv("http_proxy", "ftp://me:pw@plain.test", TRUE);
	g_setenv("HTTPS_PROXY", "secure.test:3128", TRUE);
	g_setenv("NO_PROXY", ".a.test, *.b.test,c.test:22,192.0.2.0/24,,<local>", TRUE);
	Detours *detours = detours_load(NULL);
	static const char *const direct[] = { "a.test",	   "x.y.a.test", "x.b.test", "c.test:22",
					      "192.0.2.9", "localhost",	 "[::1]" };
	for (size_t i = 0; i < G_N_ELEMENTS(direct); i++)
		assert_string_equal(hop_for(detours, direct[i], false), "direct");
	assert_string_equal(hop_for(detours, "xa.test", false), "secure.test");
	assert_string_equal(hop_for(detours, "c.test", false), "secure.test");
	assert_contains(hop_for(detours, "c.test", true), "http_proxy on the host is not");
	detours_free(detours);

	assert_false(settings_set(SETTING_PROXY, "pac+http://a.test", NULL));
	assert_true(settings_set(SETTING_PROXY, "direct", NULL));
	detours = detours_load(NULL);
	assert_string_equal(hop_for(detours, "c.test", false), "direct");
	detours_free(detours);
}

int main(void)
{
	signal(SIGPIPE, SIG_IGN);
	const struct CMUnitTest tests[] = {
		wire_test(the_server_name_is_checked_however_the_hello_is_split),
		wire_test(half_a_word_is_not_held_back),
		wire_test(a_malformed_destination_is_refused_and_logged),
		wire_test(a_new_http_rule_ends_a_tunnel_that_is_not_read),
		wire_test(streams_are_capped_across_connections),
		wire_test(a_failed_transparent_connection_tells_http_why),
		wire_test(a_socks_proxy_is_given_the_login_and_the_name),
		wire_test(a_proxys_error_page_does_not_show_its_password),
		wire_test(variables_choose_the_proxy_unless_settings_do),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
