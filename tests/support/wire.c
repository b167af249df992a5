#include "support/wire.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/sandbox/settings.h"
#include "support/fixture.h"

enum {
	PATIENCE_MS = 180000,
	SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
};

static void listen_on_loopback(Wire *wire)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;
	wire->listener = socket(AF_INET, SOCKET_TYPE, 0);
	assert_int_equal(bind(wire->listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(wire->listener, 16), 0);
	assert_int_equal(getsockname(wire->listener, (struct sockaddr *)&address, &size), 0);
	wire->port = ntohs(address.sin_port);

	static const char *const names[] = { "api.test:80",  "api.test:443",  "pkg.test:80",
					     "pkg.test:443", "other.test:80", "other.test:443" };
	g_autoptr(json_t) routes = json_object();
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		json_object_set_new(routes, names[i], json_sprintf("127.0.0.1:%u", wire->port));
	g_autofree char *text = json_format(routes, 0);
	assert_true(settings_set(SETTING_NETWORK_HOSTS, text, NULL));
}

static void wake(void *data)
{
}

int wire_setup(void **state)
{
	Wire *wire = g_new0(Wire, 1);
	*state = wire;
	fixture_setup(&wire->fixture);
	g_auto(GStrv) variables = g_listenv();
	for (char **name = variables; *name; name++)
		if (g_str_has_suffix(*name, "_proxy") || g_str_has_suffix(*name, "_PROXY"))
			g_unsetenv(*name);
	listen_on_loopback(wire);
	wire->sockets = g_array_new(FALSE, FALSE, sizeof(int));
	wire->loop = loop_new();
	wire->tick.run = wake;
	wire->deadline = loop_now(wire->loop) + PATIENCE_MS;
	wire->sandbox =
		record_store("box", "{install: {allow: [pkg.test]},"
				    " runtime: {allow: [api.test, localhost, '*.localhost']}}");
	wire->gateway = gateway_new(wire->loop, wire->sandbox, NULL);
	assert_non_null(wire->gateway);
	return 0;
}

int wire_teardown(void **state)
{
	g_autofree Wire *wire = *state;
	gateway_free(wire->gateway);
	loop_free(wire->loop);
	for (guint i = 0; i < wire->sockets->len; i++)
		close(g_array_index(wire->sockets, int, i));
	close(wire->listener);
	g_array_unref(wire->sockets);
	g_clear_pointer(&wire->events, g_ptr_array_unref);
	sandbox_free(wire->sandbox);
	return fixture_teardown(&wire->fixture);
}

void wire_turn(Wire *wire)
{
	assert_true(loop_now(wire->loop) < wire->deadline);
	timer_start(&wire->tick, wire->loop, 1);
	loop_turn(wire->loop);
	timer_stop(&wire->tick);
}

int wire_guest(Wire *wire)
{
	return wire_client(wire, &(GatewayClient){ 0 });
}

int wire_client(Wire *wire, const GatewayClient *client)
{
	int pair[2];
	assert_int_equal(socketpair(AF_UNIX, SOCKET_TYPE, 0, pair), 0);
	gateway_accept(wire->gateway, stream_from_fd(wire->loop, pair[0]), client, &(Buffer){ 0 });
	g_array_append_val(wire->sockets, pair[1]);
	return pair[1];
}

int wire_accept(Wire *wire)
{
	int fd = -1;
	while ((fd = accept4(wire->listener, NULL, NULL, SOCK_NONBLOCK)) < 0)
		wire_turn(wire);
	g_array_append_val(wire->sockets, fd);
	return fd;
}

void wire_assert_not_dialled(const Wire *wire)
{
	assert_int_equal(accept(wire->listener, NULL, NULL), -1);
}

void wire_send(Wire *wire, int fd, const char *text)
{
	wire_send_bytes(wire, fd, text, strlen(text));
}

void wire_send_bytes(Wire *wire, int fd, const char *bytes, size_t size)
{
	for (size_t left = size; left > 0; wire_turn(wire)) {
		const ssize_t count = send(fd, bytes, left, MSG_NOSIGNAL);
		assert_true(count > 0 || errno == EAGAIN);
		bytes += MAX(count, 0);
		left -= (size_t)MAX(count, 0);
	}
}

static char *read_up_to(Wire *wire, int fd, size_t limit)
{
	GString *text = g_string_new(NULL);
	while (text->len < limit) {
		char piece[65536];
		const ssize_t count = read(fd, piece, MIN(sizeof piece, limit - text->len));
		if (count > 0)
			g_string_append_len(text, piece, count);
		else if (count < 0 && errno == EAGAIN)
			wire_turn(wire);
		else
			break;
	}
	return g_string_free(text, FALSE);
}

void wire_expect(Wire *wire, int fd, const char *text)
{
	g_autofree char *seen = read_up_to(wire, fd, strlen(text));
	assert_string_equal(seen, text);
}

char *wire_read_all(Wire *wire, int fd)
{
	return read_up_to(wire, fd, SIZE_MAX);
}

void wire_expect_end(Wire *wire, int fd)
{
	g_autofree char *rest = wire_read_all(wire, fd);
	assert_string_equal(rest, "");
}

void wire_add_rule(Wire *wire, RuleAction action, const char *pattern)
{
	record_add_rule(wire->sandbox->name, action, pattern);
	assert_true(gateway_reload(wire->gateway, NULL));
}

const LogEvent *wire_last_event(Wire *wire)
{
	assert_true(log_settle(wire->sandbox->name, NULL));
	g_autoptr(LogFeed) feed = log_feed_new(wire->sandbox->name, 1);
	g_clear_pointer(&wire->events, g_ptr_array_unref);
	wire->events = log_feed_read(feed, NULL, 1, NULL);
	assert_int_equal(wire->events->len, 1);
	return wire->events->pdata[0];
}
