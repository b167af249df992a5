#include "core/supervisor/requests.h"

#include "core/supervisor/state.h"

void requests_serve(Call *call)
{
	const Supervisor *supervisor = call->data;
	const Message *request = &call->request;

	if (request->type == CALL_CONNECT) {
		const GatewayClient client = { .program = message_field(request, "program"),
					       .host = message_field(request, "host"),
					       .port = message_number(request, "port", 0) };
		gateway_accept(supervisor->gateway, g_steal_pointer(&call->stream), &client,
			       &call->input);
	}
	stream_close(call_steal_stream(call));
}
