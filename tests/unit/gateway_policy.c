/* What the gateway refuses, and how it says so. */
#include <openssl/x509v3.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/files.h"
#include "core/gateway/proxy.h"
#include "core/sandbox/settings.h"
#include "support/fixture.h"
#include "support/wire.h"

static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";

static char *fetch(Wire *wire, const char *authority)
{
	const int guest = wire_guest(wire);
	g_autofree char *request =
		g_strdup_printf("GET http://%s/ HTTP/1.1\r\nHost: api.test\r\n\r\n", authority);
	wire_send(wire, guest, request);
	shutdown(guest, SHUT_WR);
	return wire_read_all(wire, guest);
}

static int open_tunnel(Wire *wire, const char *authority)
{
	const int guest = wire_guest(wire);
	g_autofree char *request = g_strdup_printf("CONNECT %s HTTP/1.1\r\n\r\n", authority);
	wire_send(wire, guest, request);
	wire_expect(wire, guest, established);
	return guest;
}

static void a_blocked_request_says_why_and_what_allows_it(void **state)
{
	Wire *wire = *state;
	g_autofree char *answer = fetch(wire, "other.test");
	assert_contains(answer, "HTTP/1.1 403 Forbidden\r\n");
	assert_contains(answer, "\r\n\r\nBlocked by network policy: domain other.test\n"
				"  detail: no rule allows other.test:80 in the runtime phase");
	assert_contains(answer, "kitbox policy allow network --sandbox box other.test:80\n");
	wire_assert_not_dialled(wire);
	assert_int_equal(wire_last_event(wire)->subject.reason, REASON_NO_RULE);
}

static void a_blocked_body_is_not_read_as_a_request(void **state)
{
	Wire *wire = *state;
	const int guest = wire_guest(wire);
	wire_send(wire, guest,
		  "POST http://other.test/ HTTP/1.1\r\nContent-Length: 33\r\n\r\n"
		  "GET http://api.test/ HTTP/1.1\r\n\r\n");
	g_autofree char *answer = wire_read_all(wire, guest);
	assert_contains(answer, "Connection: close\r\n");
	assert_int_equal(wire_last_event(wire)->id, 1);
}

static void each_request_on_a_connection_is_judged(void **state)
{
	Wire *wire = *state;
	const int guest = wire_guest(wire);
	wire_send(wire, guest,
		  "GET http://api.test/ HTTP/1.1\r\n\r\nGET http://other.test/ HTTP/1.1\r\n\r\n");
	const int server = wire_accept(wire);
	wire_send(wire, server, "HTTP/1.1 204 None\r\n\r\n");
	wire_expect(wire, guest, "HTTP/1.1 204 None\r\n\r\nHTTP/1.1 403 ");
	g_autofree char *heard = wire_read_all(wire, server);
	assert_string_equal(heard, "GET / HTTP/1.1\r\nHost: api.test\r\n\r\n");
}

/* Asks for / over TLS as a strict client that trusts only @ca_pem. NULL if it rejects the server.
 */
static char *fetch_secure(Wire *wire, const char *name, const char *ca_pem)
{
	g_autofree char *authority = g_strdup_printf("%s:%u", name, wire->port);
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	SSL_CTX_load_verify_file(context, fixture_write(wire->fixture, "trusted.pem", ca_pem));
	SSL *session = SSL_new(context);
	SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
	X509_VERIFY_PARAM_set_flags(SSL_get0_param(session), X509_V_FLAG_X509_STRICT);
	SSL_set1_host(session, name);
	SSL_set_fd(session, open_tunnel(wire, authority));

	int result = 0;
	while ((result = SSL_connect(session)) < 0 && SSL_want_read(session) &&
	       SSL_get_verify_result(session) == X509_V_OK)
		wire_turn(wire);
	GString *answer = result == 1 ? g_string_new(NULL) : NULL;
	if (answer)
		SSL_write(session, "GET / HTTP/1.1\r\n\r\n", 18);
	while (answer && !(SSL_get_shutdown(session) & SSL_RECEIVED_SHUTDOWN)) {
		wire_turn(wire);
		char piece[1024];
		result = SSL_read(session, piece, sizeof piece);
		g_string_append_len(answer, piece, MAX(result, 0));
	}
	SSL_free(session);
	SSL_CTX_free(context);
	return answer ? g_string_free(answer, FALSE) : NULL;
}

static void blocked_https_is_answered_under_the_sandboxes_own_ca(void **state)
{
	Wire *wire = *state;
	g_autofree char *ca = g_strdup(gateway_ca_pem(wire->gateway));
	assert_null(strstr(ca, "PRIVATE KEY"));
	gateway_free(wire->gateway);
	wire->gateway = gateway_new(wire->loop, wire->sandbox, NULL);

	static const char *const names[][2] = { { "other.test", "other.test" },
						{ "127.0.0.1", "127.0.0.1" },
						{ "host.docker.internal", "localhost" } };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *answer = fetch_secure(wire, names[i][0], ca);
		g_autofree char *line = g_strdup_printf(
			"\r\n\r\nBlocked by network policy: domain %s\n", names[i][1]);
		assert_contains(answer, "HTTP/1.1 403 ");
		assert_contains(answer, line);
	}
	g_autoptr(Sandbox) other = record_store("other", "{}");
	g_autoptr(Gateway) elsewhere = gateway_new(wire->loop, other, NULL);
	assert_null(fetch_secure(wire, "other.test", gateway_ca_pem(elsewhere)));
	wire_assert_not_dialled(wire);
}

static void a_blocked_tunnel_without_tls_is_answered_in_plain(void **state)
{
	Wire *wire = *state;
	const int guest = open_tunnel(wire, "other.test:80");
	wire_send(wire, guest, "GET http://api.test/ HTTP/1.1\r\n\r\n");
	g_autofree char *answer = wire_read_all(wire, guest);
	assert_contains(answer, "Blocked by network policy: domain other.test\n");
	wire_assert_not_dialled(wire);
}

static void only_the_user_opens_loopback(void **state)
{
	Wire *wire = *state;
	g_autofree char *host = g_strdup_printf("host.docker.internal:%u", wire->port);
	g_autofree char *name = g_strdup_printf("app.localhost:%u", wire->port);
	g_autofree char *answer = fetch(wire, host);
	assert_contains(answer, "only the user can open");
	g_autofree char *remedy = log_subject_remedy(&wire_last_event(wire)->subject);
	assert_contains(answer, remedy);
	wire_assert_not_dialled(wire);

	wire_add_rule(wire, RULE_ALLOW, remedy);
	open_tunnel(wire, host);
	wire_accept(wire);

	g_autofree char *by_name = fetch(wire, name);
	assert_contains(by_name, "--sandbox box 127.0.0.1:");
	assert_true(settings_set(SETTING_PRIVATE_DOMAINS, "[\"*.localhost\"]", NULL));
	wire_add_rule(wire, RULE_DENY, "::1");
	open_tunnel(wire, name);
	wire_accept(wire);
}

static void the_end_of_install_and_a_new_deny_end_their_connections(void **state)
{
	Wire *wire = *state;
	wire_add_rule(wire, RULE_ALLOW, "other.test");
	gateway_set_phase(wire->gateway, POLICY_INSTALL);
	const int installer = open_tunnel(wire, "pkg.test:443");
	wire_accept(wire);
	const int users = open_tunnel(wire, "other.test:443");
	const int server = wire_accept(wire);

	gateway_set_phase(wire->gateway, POLICY_RUNTIME);
	wire_expect_end(wire, installer);
	wire_send(wire, users, "still here");
	wire_expect(wire, server, "still here");

	wire_add_rule(wire, RULE_DENY, "*.test");
	wire_expect_end(wire, users);
	assert_contains(wire_last_event(wire)->failure, "no longer allows");
	g_autofree char *answer = fetch(wire, "api.test");
	assert_contains(answer, "denied by the rule *.test (sandbox)");
}

static void unreadable_settings_block_everything(void **state)
{
	Wire *wire = *state;
	fixture_write(wire->fixture, "home/settings.json", "{");
	assert_false(gateway_reload(wire->gateway, NULL));
	g_autofree char *answer = fetch(wire, "api.test");
	assert_contains(answer, "could not be read");
	wire_assert_not_dialled(wire);
}

static void a_malformed_request_is_refused_and_logged(void **state)
{
	Wire *wire = *state;
	static const char *const authorities[] = { "api.test@other.test", "api.test:0",
						   "api.test/ x" };
	for (size_t i = 0; i < G_N_ELEMENTS(authorities); i++) {
		g_autofree char *answer = fetch(wire, authorities[i]);
		assert_contains(answer, "HTTP/1.1 400 ");
		const LogEvent *event = wire_last_event(wire);
		assert_true(event->id == (int64_t)i + 1 &&
			    event->subject.reason == REASON_BAD_REQUEST);
	}
	wire_assert_not_dialled(wire);
}

static void connections_are_capped(void **state)
{
	Wire *wire = *state;
	const int first = wire_guest(wire);
	for (int i = 1; i < PROXY_MAX_CONNECTIONS; i++)
		wire_guest(wire);
	wire_expect(wire, wire_guest(wire), "HTTP/1.1 503 ");
	assert_int_equal(wire_last_event(wire)->subject.reason, REASON_LIMIT);

	shutdown(first, SHUT_WR);
	wire_expect_end(wire, first);
	open_tunnel(wire, "api.test:443");
}

static void only_the_certificates_of_the_extra_file_reach_a_guest(void **state)
{
	const Wire *wire = *state;
	g_autofree char *none = gateway_extra_ca_pem(NULL);
	assert_string_equal(none, "");
	g_autofree char *with_key =
		g_build_filename(wire->sandbox->directory, "authority.pem", NULL);
	assert_true(settings_set(SETTING_EXTRA_CA_FILE, with_key, NULL));
	g_autofree char *pem = gateway_extra_ca_pem(NULL);
	assert_string_equal(pem, gateway_ca_pem(wire->gateway));
}

static void note_resolution(const Resolution *resolution, void *data)
{
	Resolution *copy = data;
	*copy = *resolution;
}

/* The system's resolver answers an address by itself, so no name server is asked. */
static void look_ups_answer_on_the_loop_unless_cancelled(void **state)
{
	Wire *wire = *state;
	Resolver *resolver = resolver_new(wire->loop, NULL);
	Resolution cancelled = { 0 };
	Resolution answer = { 0 };
	lookup_cancel(resolver_start(resolver, "127.0.0.2", note_resolution, &cancelled));
	resolver_start(resolver, "127.0.0.1", note_resolution, &answer);
	while (answer.count == 0)
		wire_turn(wire);
	assert_true(address_equal(answer.addresses, &address_loopback));
	assert_int_equal(resolver_recall(resolver, "127.0.0.1")->count, 1);
	assert_int_equal(cancelled.count, 0);
	resolver_free(resolver);
}

int main(void)
{
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	signal(SIGPIPE, SIG_IGN);

	const struct CMUnitTest tests[] = {
		wire_test(a_blocked_request_says_why_and_what_allows_it),
		wire_test(a_blocked_body_is_not_read_as_a_request),
		wire_test(each_request_on_a_connection_is_judged),
		wire_test(blocked_https_is_answered_under_the_sandboxes_own_ca),
		wire_test(a_blocked_tunnel_without_tls_is_answered_in_plain),
		wire_test(only_the_user_opens_loopback),
		wire_test(the_end_of_install_and_a_new_deny_end_their_connections),
		wire_test(unreadable_settings_block_everything),
		wire_test(a_malformed_request_is_refused_and_logged),
		wire_test(connections_are_capped),
		wire_test(only_the_certificates_of_the_extra_file_reach_a_guest),
		wire_test(look_ups_answer_on_the_loop_unless_cancelled),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
