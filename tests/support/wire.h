/*
 * A gateway between sockets that the test holds: socket pairs in place of a guest, and a loopback
 * listener in place of servers. Whatever waits here turns the gateway's loop.
 */
#pragma once

#include "core/gateway/gateway.h"
#include "core/policy/log.h"
#include "support/record.h"

/*
 * The sandbox is "box". Its kit allows api.test, localhost and *.localhost at runtime, and pkg.test
 * at install. Ports 80 and 443 of api.test, pkg.test and other.test lead to the listener.
 */
typedef struct {
	void *fixture;
	Loop *loop;
	Sandbox *sandbox;
	Gateway *gateway;
	int listener;
	uint16_t port;
	GArray *sockets;
	GPtrArray *events;
	Timer tick;
	int64_t deadline;
} Wire;

int wire_setup(void **state);
int wire_teardown(void **state);
#define wire_test(test) cmocka_unit_test_setup_teardown(test, wire_setup, wire_teardown)

/* One turn of the loop. Fails the test once that has run for minutes. */
void wire_turn(Wire *wire);

/* These sockets are closed with @wire. */
int wire_guest(Wire *wire);
int wire_client(Wire *wire, const GatewayClient *client);
int wire_accept(Wire *wire);

void wire_assert_not_dialled(const Wire *wire);

void wire_send(Wire *wire, int fd, const char *text);
void wire_send_bytes(Wire *wire, int fd, const char *bytes, size_t size);

/* Fails unless the next bytes are @text. */
void wire_expect(Wire *wire, int fd, const char *text);

/* Everything up to the end. The caller frees it. */
char *wire_read_all(Wire *wire, int fd);
void wire_expect_end(Wire *wire, int fd);

/* Adds a rule for the sandbox and reloads the gateway. */
void wire_add_rule(Wire *wire, RuleAction action, const char *pattern);

/* The latest decision, borrowed until the next call. */
const LogEvent *wire_last_event(Wire *wire);
