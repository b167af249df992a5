#include "core/gateway/proxy.h"

#include "core/gateway/connection.h"

static bool read_destination(const GatewayClient *client, Host *host)
{
	if (client->port < 1 || client->port > UINT16_MAX || strlen(client->host) >= HOST_NAME_SIZE)
		return false;
	char text[HOST_TEXT_SIZE];
	host_join(client->host, (uint16_t)client->port, text);
	return host_parse(host, text, strlen(text), 0);
}

static Visit *visit_new(const GatewayClient *client)
{
	Visit *visit = g_rc_box_new0(Visit);
	g_strlcpy(visit->program, client->program ? client->program : "", sizeof visit->program);
	for (char *at = visit->program; *at; at++)
		if (!g_ascii_isprint(*at))
			*at = '?';
	visit->transparent = client->host != NULL;
	visit->in_tunnel = visit->transparent && read_destination(client, &visit->host);
	return visit;
}

void proxy_accept(Proxy *proxy, Stream *stream, const GatewayClient *client, Buffer *received)
{
	Visit *visit = visit_new(client);
	if (connection_admit(proxy, visit, stream, false)) {
		Connection *connection = connection_new(proxy, visit, stream, false);
		http_write_slice(&connection->client.in, slice_of(received));
		if (visit->in_tunnel) {
			tunnel_start(connection, &visit->host);
		} else if (visit->transparent) {
			egress_log_refusal(
				&connection->egress, NULL, REASON_BAD_REQUEST,
				&(LogOutcome){ .failure = "the host or port is malformed" });
			connection_abort(connection, NULL);
		}
	}
	buffer_clear(received);
	visit_unref(visit);
}

static void enforce(Connection *connection)
{
	const char *objection = egress_is_allowed(&connection->egress)
					? tunnel_objection(connection)
					: "ended, as policy no longer allows it";
	if (objection) {
		connection_abort(connection, objection);
		return;
	}
	pool_clear(&connection->visit->pool);
	connection->stale = true;
	task_queue(&connection->pump, connection->proxy->context->loop);
}

void proxy_enforce(Proxy *proxy)
{
	for (GList *link = proxy->connections.head, *next = NULL; link; link = next) {
		next = link->next;
		enforce(link->data);
	}
}

void proxy_clear(Proxy *proxy)
{
	while (proxy->connections.tail)
		connection_abort(proxy->connections.tail->data, "the sandbox stopped");
}
