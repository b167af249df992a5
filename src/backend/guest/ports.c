#include "backend/guest/ports.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/channel/endpoint.h"
#include "backend/guest/account.h"
#include "backend/guest/uplink.h"

/* What each connection to one listener asks of the host. */
typedef struct {
	MessageType type;
	int64_t number;
} Request;

static bool read_endpoint(const Message *request, const char *address, Endpoint *endpoint)
{
	return endpoint_parse(endpoint, address, (unsigned)message_number(request, "port", 0),
			      message_number(request, "udp", 0));
}

void ports_dial_call(Call *call)
{
	Stream *service = NULL;
	Endpoint endpoint;
	for (const char *address = NULL;
	     !service && (address = message_next(&call->request, "address", address));)
		if (read_endpoint(&call->request, address, &endpoint))
			service = endpoint_dial(call->stream->loop, &endpoint);

	if (service) {
		relay_start(call->stream, NULL, service, &call->input, NULL, NULL);
		call->stream = NULL;
	}
	stream_close(call_steal_stream(call));
}

static void relay_to_host(Stream *stream, void *data)
{
	const Request *request = data;
	Buffer fields = { 0 };
	fields_add_number(&fields, "number", request->number);
	uplink_relay(stream, request->type, &fields);
}

static bool hand_over(const char *path, const char *user)
{
	Account owner;
	return account_find(user, &owner) && chown(path, owner.uid, owner.gid) == 0 &&
	       chmod(path, 0600) == 0;
}

void ports_listen_call(Call *call)
{
	const char *address = message_field(&call->request, "address");
	const char *user = message_field(&call->request, "user");
	Request *request = allocate(sizeof *request);
	*request = (Request){ (MessageType)message_number(&call->request, "request", 0),
			      message_number(&call->request, "number", 0) };

	Endpoint endpoint;
	if (!read_endpoint(&call->request, address, &endpoint) ||
	    !listener_new(call->stream->loop, &endpoint, relay_to_host, request)) {
		call_fail(call, "cannot listen on %s", address);
		free(request);
	} else if (user && !hand_over(address, user)) {
		call_fail(call, "cannot give %s to %s", address, user);
	} else {
		call_done(call, NULL, 0);
	}
}
