#include "core/sandbox/ports.h"

#include <string.h>

#include "base/changes.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"

static const char *const protocols[] = { "tcp", "tcp4", "tcp6", "udp", "udp4", "udp6", NULL };

/* Cuts the last part off @text, which is left empty when there was no @separator. */
static char *cut_last(char *text, char separator)
{
	char *at = strrchr(text, separator);
	char *last = g_strdup(at ? at + 1 : text);
	*(at ? at : text) = '\0';
	return last;
}

static bool read_number(const char *text, unsigned least, unsigned *number)
{
	guint64 value = 0;
	const bool valid = g_ascii_string_to_unsigned(text, 10, least, G_MAXUINT16, &value, NULL);
	*number = (unsigned)value;
	return valid;
}

static bool read_address(char *text, Port *port)
{
	const bool bracketed = *text == '[' && g_str_has_suffix(text, "]");
	if (bracketed)
		text[strlen(text) - 1] = '\0';
	g_strlcpy(port->host_ip, text + bracketed, sizeof port->host_ip);

	const char family = strchr(port->host_ip, ':') ? '6' : '4';
	struct in6_addr address;
	return inet_pton(family == '6' ? AF_INET6 : AF_INET, text + bracketed, &address) == 1 &&
	       (!port->protocol[3] || port->protocol[3] == family);
}

bool port_parse(const char *spec, Port *port, GError **error)
{
	g_autofree char *rest = g_ascii_strdown(spec, -1);
	g_autofree char *protocol = strchr(rest, '/') ? cut_last(rest, '/') : NULL;
	g_autofree char *guest = cut_last(rest, ':');
	g_autofree char *host = cut_last(rest, ':');
	*port = (Port){ 0 };
	g_strlcpy(port->protocol, protocol ? protocol : "", sizeof port->protocol);

	return ((!protocol || g_strv_contains(protocols, protocol)) &&
		read_number(guest, 1, &port->sandbox_port) &&
		(!*host || read_number(host, 0, &port->host_port)) &&
		(!*rest || read_address(rest, port))) ||
	       error_set(
		       error, ERROR_INVALID,
		       _("\"%s\" is not a port such as 3000, 8080:3000 or 0.0.0.0:8080:3000/tcp4"),
		       spec);
}

static unsigned shown_port(const Port *port)
{
	return port->bound_port ? port->bound_port : port->host_port;
}

char *port_format(const Port *port)
{
	return g_strdup_printf(strchr(port->host_ip, ':') ? "[%s]:%u->%u/%s" : "%s:%u->%u/%s",
			       port->host_ip, shown_port(port), port->sandbox_port, port->protocol);
}

json_t *port_to_json(const Port *port)
{
	return json_pack("{ss si si ss}", "host_ip", port->host_ip, "host_port",
			 (int)shown_port(port), "sandbox_port", (int)port->sandbox_port, "protocol",
			 port->protocol);
}

/* Only a protocol with no digit and no address stands for both families. */
static void fill_defaults(Port *port)
{
	if (!*port->protocol)
		g_strlcpy(port->protocol, *port->host_ip ? "tcp" : "tcp4", sizeof port->protocol);
	if (*port->host_ip)
		port->protocol[3] = strchr(port->host_ip, ':') ? '6' : '4';
	else
		g_strlcpy(port->host_ip, port->protocol[3] == '6' ? "::1" : "127.0.0.1",
			  sizeof port->host_ip);
}

static bool insert(sqlite3 *db, const Sandbox *sandbox, Port *port, GError **error)
{
	fill_defaults(port);
	if (!database_run(
		    db, error,
		    "INSERT INTO ports (sandbox_id, host_ip, host_port, sandbox_port, protocol)"
		    " VALUES (?, ?, ?, ?, ?)",
		    "ssiis", sandbox->id, port->host_ip, (int)port->host_port,
		    (int)port->sandbox_port, port->protocol))
		return false;
	port->id = sqlite3_last_insert_rowid(db);
	return true;
}

static bool erase(sqlite3 *db, const Sandbox *sandbox, Port *port, GError **error)
{
	return database_run(db, error, "DELETE FROM ports WHERE id = ?", "I", port->id);
}

static bool change_all(const Sandbox *sandbox, GArray *ports,
		       bool (*change)(sqlite3 *, const Sandbox *, Port *, GError **),
		       GError **error)
{
	if (ports->len == 0)
		return true;
	g_autoptr(sqlite3) db = store_open(error);
	bool changed = db && database_run(db, error, "BEGIN IMMEDIATE", "");
	for (unsigned i = 0; changed && i < ports->len; i++)
		changed = change(db, sandbox, &g_array_index(ports, Port, i), error);
	changed = changed && database_run(db, error, "COMMIT", "");
	changes_announce(CHANGE_SANDBOXES, sandbox->id);
	return changed;
}

static GArray *parse_all(const char *const *specs, GError **error)
{
	g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(Port));
	for (Port port; specs && *specs; specs++) {
		if (!port_parse(*specs, &port, error))
			return NULL;
		g_array_append_val(ports, port);
	}
	return g_steal_pointer(&ports);
}

static bool matches(const Port *wanted, const Port *port)
{
	return wanted->sandbox_port == port->sandbox_port &&
	       (!wanted->host_port || wanted->host_port == shown_port(port)) &&
	       (!*wanted->host_ip || g_str_equal(wanted->host_ip, port->host_ip)) &&
	       (g_str_has_prefix(port->protocol, wanted->protocol) ||
		g_str_has_prefix(wanted->protocol, port->protocol));
}

static Port port_of(const PlanPort *declared)
{
	Port port = { .sandbox_port = declared->container };
	g_strlcpy(port.protocol, declared->udp ? "udp4" : "tcp4", sizeof port.protocol);
	return port;
}

static bool declares(const Plan *plan, const Port *port)
{
	for (size_t i = 0; plan && i < plan->ports.count; i++) {
		const Port declared = port_of(&plan->ports.items[i]);
		if (matches(&declared, port))
			return true;
	}
	return false;
}

/* Adds the ports that are new in @after to @ports, except those that the user has placed. */
static void add_declared(GArray *ports, const Plan *before, const Plan *after, const Port *placed,
			 size_t count)
{
	LIST_EACH(declared, after->ports) {
		const Port port = port_of(declared);
		bool covered = declares(before, &port);
		for (size_t i = 0; i < count; i++)
			covered |= matches(&port, &placed[i]);
		if (!covered)
			g_array_append_val(ports, port);
	}
}

bool ports_store_initial(const Sandbox *sandbox, const Plan *plan, const char *const *specs,
			 GError **error)
{
	g_autoptr(GArray) placed = parse_all(specs, error);
	if (!placed)
		return false;
	g_autoptr(GArray) ports = g_array_copy(placed);
	add_declared(ports, NULL, plan, (const Port *)(void *)placed->data, placed->len);
	return change_all(sandbox, ports, insert, error);
}

bool ports_follow_plan(const Sandbox *sandbox, const Plan *before, const Plan *after,
		       GError **error)
{
	g_autoptr(GArray) gone = parse_all(NULL, NULL);
	g_autoptr(GArray) added = parse_all(NULL, NULL);
	for (const Port *port = sandbox->ports; port < sandbox->ports + sandbox->port_count; port++)
		if (!port->host_port && declares(before, port) && !declares(after, port))
			g_array_append_vals(gone, port, 1);
	add_declared(added, before, after, sandbox->ports, sandbox->port_count);
	return change_all(sandbox, gone, erase, error) &&
	       change_all(sandbox, added, insert, error) &&
	       supervisor_publish(sandbox->directory, error);
}

static bool take_bound_ports(const Sandbox *sandbox, GArray *ports, GError **error)
{
	g_autoptr(Sandbox) now = sandbox_load(sandbox->id, error);
	for (size_t i = 0; now && i < now->port_count; i++)
		for (unsigned j = 0; j < ports->len; j++)
			if (g_array_index(ports, Port, j).id == now->ports[i].id)
				g_array_index(ports, Port, j) = now->ports[i];
	return now;
}

GArray *ports_publish(const Sandbox *sandbox, const char *const *specs, Job *job, GError **error)
{
	g_autoptr(GArray) ports = parse_all(specs, error);
	if (!ports || !sandbox_start(sandbox, job, error) ||
	    !change_all(sandbox, ports, insert, error))
		return NULL;
	if (supervisor_publish(sandbox->directory, error) &&
	    take_bound_ports(sandbox, ports, error))
		return g_steal_pointer(&ports);
	change_all(sandbox, ports, erase, NULL);
	supervisor_publish(sandbox->directory, NULL);
	return NULL;
}

GArray *ports_unpublish(const Sandbox *sandbox, const char *const *specs, GError **error)
{
	g_autoptr(GArray) wanted = parse_all(specs, error);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Port));

	for (unsigned i = 0; wanted && i < wanted->len; i++) {
		const unsigned before = found->len;
		for (size_t j = 0; j < sandbox->port_count; j++)
			if (matches(&g_array_index(wanted, Port, i), &sandbox->ports[j]))
				g_array_append_val(found, sandbox->ports[j]);
		if (found->len == before) {
			error_set(error, ERROR_NOT_FOUND, _("sandbox '%s' has not published %s"),
				  sandbox->name, specs[i]);
			return NULL;
		}
	}
	return wanted && change_all(sandbox, found, erase, error) &&
			       supervisor_publish(sandbox->directory, error)
		       ? g_steal_pointer(&found)
		       : NULL;
}

bool ports_note_bound(const Sandbox *sandbox, const Port *port, unsigned bound, GError **error)
{
	if (port->bound_port == bound)
		return true;
	g_autoptr(sqlite3) db = store_open(error);
	const bool noted =
		db && database_run(db, error, "UPDATE ports SET bound_port = ? WHERE id = ?", "iI",
				   (int)bound, port->id);
	changes_announce(CHANGE_SANDBOXES, sandbox->id);
	return noted;
}
