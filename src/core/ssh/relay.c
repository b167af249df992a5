#include "core/ssh/relay.h"

#include <errno.h>

#include "backend/channel/endpoint.h"

enum {
	MAX_MESSAGE = 256 * 1024, /* OpenSSH's own limit */
	MAX_CONNECTIONS = 64,
	READ_SIZE = 4096,
	LENGTH_SIZE = 4,
};

struct SshRelay {
	char *agent_socket;
	SshRules *rules[KIT_PHASE_RUNTIME + 1]; /* NULL where it is not granted */
	KitPhase phase;
	GPtrArray *connections;
};

typedef struct {
	Stream *stream;
	Buffer in;
	Buffer out;
} Side;

typedef struct {
	SshRelay *relay;
	Side guest;
	Side agent;
	bool awaits_agent;
	SshBinding binding;
} Connection;

static void side_clear(Side *side)
{
	stream_close(side->stream);
	buffer_clear(&side->in);
	buffer_clear(&side->out);
}

static void connection_free(void *data)
{
	Connection *connection = data;
	side_clear(&connection->guest);
	side_clear(&connection->agent);
	ssh_binding_clear(&connection->binding);
	g_free(connection);
}

/* Sets @body to the next whole message, or marks it bad if there is none yet. False at the end. */
static bool receive(Side *side, Wire *body)
{
	for (;;) {
		Wire held = { (const uint8_t *)buffer_data(&side->in), buffer_size(&side->in) };
		*body = wire_string(&held);
		if (!body->bad)
			return true;
		const ssize_t count = stream_read_into(side->stream, &side->in, READ_SIZE);
		if (count <= 0 || buffer_size(&side->in) > MAX_MESSAGE)
			return count < 0 && errno == EAGAIN;
	}
}

/* False once the connection is over. */
static bool exchange(Connection *connection)
{
	static const char failure[] = { 0, 0, 0, 1, 5 };
	Side *guest = &connection->guest;
	Side *agent = &connection->agent;

	while (stream_write_from(guest->stream, &guest->out) &&
	       stream_write_from(agent->stream, &agent->out)) {
		Side *from = connection->awaits_agent ? agent : guest;
		Wire body = { .bad = true };
		if (buffer_size(&guest->out) == 0 && !receive(from, &body))
			return false;
		if (body.bad)
			return !guest->stream->peer_gone;

		const SshRules *rules = connection->relay->rules[connection->relay->phase];
		if (from == agent ||
		    (rules && ssh_rules_allow(rules, &connection->binding, body))) {
			buffer_append(from == agent ? &guest->out : &agent->out,
				      buffer_data(&from->in), LENGTH_SIZE + body.size);
			connection->awaits_agent = from == guest;
		} else {
			buffer_append(&guest->out, failure, sizeof failure);
		}
		buffer_consume(&from->in, LENGTH_SIZE + body.size);
	}
	return false;
}

static void connection_ready(void *data)
{
	Connection *connection = data;
	if (!exchange(connection))
		g_ptr_array_remove_fast(connection->relay->connections, connection);
}

void ssh_relay_accept(SshRelay *relay, Stream *stream, Buffer *received)
{
	Endpoint endpoint;
	Stream *agent = relay->connections->len < MAX_CONNECTIONS &&
					endpoint_parse(&endpoint, relay->agent_socket, 0, false)
				? endpoint_dial(stream->loop, &endpoint)
				: NULL;
	if (!agent) {
		stream_close(stream);
		return;
	}
	Connection *connection = g_new(Connection, 1);
	*connection = (Connection){ relay, { stream, *received }, { agent } };
	*received = (Buffer){ 0 };
	g_ptr_array_add(relay->connections, connection);
	stream_set_handler(stream, connection_ready, connection);
	stream_set_handler(agent, connection_ready, connection);
}

SshRelay *ssh_relay_new(const Plan *plan, const char *agent_socket)
{
	SshRelay *relay = g_new(SshRelay, 1);
	*relay = (SshRelay){ g_strdup(agent_socket), .phase = KIT_PHASE_RUNTIME,
			     .connections = g_ptr_array_new_with_free_func(connection_free) };
	LIST_EACH(grant, plan->ssh_agents)
		relay->rules[grant->phase] = ssh_rules_new(grant);
	for (size_t phase = 0; plan->ssh_agents.count == 0 && phase < G_N_ELEMENTS(relay->rules);
	     phase++)
		relay->rules[phase] = ssh_rules_new(NULL);
	return relay;
}

void ssh_relay_free(SshRelay *relay)
{
	g_ptr_array_unref(relay->connections);
	for (size_t phase = 0; phase < G_N_ELEMENTS(relay->rules); phase++)
		g_clear_pointer(&relay->rules[phase], ssh_rules_free);
	g_free(relay->agent_socket);
	g_free(relay);
}

void ssh_relay_set_phase(SshRelay *relay, KitPhase phase)
{
	relay->phase = phase;
}
