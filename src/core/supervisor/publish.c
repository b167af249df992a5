#include "core/supervisor/publish.h"

#include "backend/channel/endpoint.h"
#include "core/sandbox/ports.h"

typedef struct {
	Supervisor *supervisor;
	Port port;
	Listener *listeners[2]; /* the second is for IPv6, where both families are asked for */
} Published;

static void published_free(void *data)
{
	Published *published = data;
	for (size_t i = 0; i < G_N_ELEMENTS(published->listeners); i++)
		g_clear_pointer(&published->listeners[i], listener_free);
	g_free(published);
}

static bool is_udp(const Port *port)
{
	return g_str_has_prefix(port->protocol, "udp");
}

static void relay_to_guest(Stream *client, void *data)
{
	const Published *published = data;
	Guest *guest = published->supervisor->guest;
	Stream *service = guest ? guest_open(guest, true, NULL) : NULL;
	if (!service) {
		stream_close(client);
		return;
	}
	Buffer fields = { 0 };
	Buffer request = { 0 };
	fields_add(&fields, "address", "127.0.0.1");
	fields_add(&fields, "address", "::1");
	fields_add_number(&fields, "port", published->port.sandbox_port);
	fields_add_number(&fields, "udp", is_udp(&published->port));
	message_append_fields(&request, CALL_DIAL, &fields);
	relay_start(client, NULL, service, &request, NULL, NULL);
}

static Listener *listen_on(Published *published, const char *address, unsigned port)
{
	Endpoint endpoint;
	return endpoint_parse(&endpoint, address, port, is_udp(&published->port))
		       ? listener_new(published->supervisor->loop, &endpoint, relay_to_guest,
				      published)
		       : NULL;
}

static bool open_port(Published *published, GError **error)
{
	const Port *port = &published->port;
	const Sandbox *sandbox = published->supervisor->sandbox;

	/* A port that we chose stays the same for as long as it is free. */
	Listener *first = listen_on(published, port->host_ip,
				    port->host_port ? port->host_port : port->bound_port);
	if (!first && !port->host_port)
		first = listen_on(published, port->host_ip, 0);
	if (!first) {
		error_set_errno(error, _("cannot publish port %u on %s port %u"),
				port->sandbox_port, port->host_ip, port->host_port);
		ports_note_bound(sandbox, port, 0, NULL);
		return false;
	}
	published->listeners[0] = first;
	if (!port->protocol[3])
		published->listeners[1] = listen_on(published, "::1", listener_port(first));
	return ports_note_bound(sandbox, port, listener_port(first), error);
}

static gboolean has_id(const void *published, const void *id)
{
	return ((const Published *)published)->port.id == *(const int64_t *)id;
}

bool publish_update(Supervisor *supervisor, GError **error)
{
	/* At the start, the record in hand is fresh. */
	g_autoptr(Sandbox) reloaded =
		supervisor->published ? sandbox_load(supervisor->sandbox->id, error) : NULL;
	if (supervisor->published && !reloaded)
		return false;
	const Sandbox *sandbox = reloaded ? reloaded : supervisor->sandbox;
	g_autoptr(GPtrArray) before = supervisor->published;
	supervisor->published = g_ptr_array_new_with_free_func(published_free);

	bool opened = true;
	for (const Port *port = sandbox->ports; port < sandbox->ports + sandbox->port_count;
	     port++) {
		unsigned index = 0;
		if (before && g_ptr_array_find_with_equal_func(before, &port->id, has_id, &index)) {
			g_ptr_array_add(supervisor->published,
					g_ptr_array_steal_index_fast(before, index));
			continue;
		}
		Published *published = g_new(Published, 1);
		*published = (Published){ supervisor, *port };
		g_ptr_array_add(supervisor->published, published);
		opened &= open_port(published, opened ? error : NULL);
	}
	return opened;
}

void publish_end(Supervisor *supervisor)
{
	g_clear_pointer(&supervisor->published, g_ptr_array_unref);
}
