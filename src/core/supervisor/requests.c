#include "core/supervisor/requests.h"

#include "backend/channel/endpoint.h"

static const char *loopback_of(const PlanPort *port)
{
	return g_strcmp0(port->family, "ipv6") == 0 ? "::1" : "127.0.0.1";
}

static bool listen_in_guest(Supervisor *supervisor, const char *address, MessageType request,
			    Buffer *fields, GError **error)
{
	fields_add(fields, "address", address);
	fields_add_number(fields, "request", request);
	return guest_ask(supervisor->guest, CALL_LISTEN, fields, supervisor->job, error);
}

bool requests_open(Supervisor *supervisor, GError **error)
{
	const PlanPorts *ports = &supervisor->plan->host_ports;
	Buffer fields = { 0 };

	for (size_t i = 0; i < ports->count; i++) {
		const PlanPort *port = &ports->items[i];
		fields_add_number(&fields, "port", port->container ? port->container : port->host);
		fields_add_number(&fields, "udp", port->udp);
		fields_add_number(&fields, "number", (int64_t)i);
		if (!listen_in_guest(supervisor, "127.0.0.1", CALL_HOST_PORT, &fields, error))
			return false;
	}
	if (!supervisor->ssh)
		return true;
	fields_add(&fields, "user", supervisor->environment->user);
	return listen_in_guest(supervisor, SSH_RELAY_GUEST_SOCKET, CALL_SSH_AGENT, &fields, error);
}

static Stream *dial_host_port(const Supervisor *supervisor, int64_t number)
{
	const PlanPorts *ports = &supervisor->plan->host_ports;
	if (number < 0 || (size_t)number >= ports->count)
		return NULL;
	const PlanPort *port = &ports->items[number];
	Endpoint endpoint;
	endpoint_parse(&endpoint, loopback_of(port), port->host, port->udp);
	Stream *stream = endpoint_dial(supervisor->loop, &endpoint);
	if (stream || g_strcmp0(port->family, "dual") != 0)
		return stream;
	endpoint_parse(&endpoint, "::1", port->host, port->udp);
	return endpoint_dial(supervisor->loop, &endpoint);
}

void requests_serve(Call *call)
{
	const Supervisor *supervisor = call->data;
	const Message *request = &call->request;
	Stream *service = NULL;

	if (request->type == CALL_CONNECT) {
		const GatewayClient client = { .program = message_field(request, "program"),
					       .host = message_field(request, "host"),
					       .port = message_number(request, "port", 0) };
		gateway_accept(supervisor->gateway, g_steal_pointer(&call->stream), &client,
			       &call->input);
	} else if (request->type == CALL_SSH_AGENT && supervisor->ssh) {
		ssh_relay_accept(supervisor->ssh, g_steal_pointer(&call->stream), &call->input);
	} else if (request->type == CALL_HOST_PORT &&
		   (service = dial_host_port(supervisor, message_number(request, "number", -1)))) {
		relay_start(g_steal_pointer(&call->stream), NULL, service, &call->input, NULL,
			    NULL);
	}
	stream_close(call_steal_stream(call));
}
