/* port ls, publish and unpublish; and ports, which is all three. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/ports.h"

static const Option ports_options[] = {
	{ "publish", 'p', "SPEC", N_("Publish a port"), .repeatable = true },
	{ "unpublish", 0, "SPEC", N_("Withdraw a port"), .repeatable = true },
	{ 0 },
};

static void print_list(const Call *call, const Sandbox *sandbox)
{
	g_autoptr(json_t) rows = json_array();
	g_autoptr(Table) table = table_new(4);
	table_add(table, _("HOST IP"), _("HOST PORT"), _("SANDBOX PORT"), _("PROTOCOL"));

	for (size_t i = 0; i < sandbox->port_count; i++) {
		const Port *port = &sandbox->ports[i];
		json_t *row = port_to_json(port);
		g_autofree char *host = json_format(json_object_get(row, "host_port"), 0);
		g_autofree char *guest = json_format(json_object_get(row, "sandbox_port"), 0);
		table_add(table, port->host_ip, host, guest, port->protocol);
		json_array_append_new(rows, row);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (sandbox->port_count > 0)
		table_print(table, 0);
	else
		output_line("%s", _("No published ports"));
}

/* Takes @ports, which is NULL after a failure. */
static bool report(const Call *call, GArray *ports, bool published, json_t *rows)
{
	g_autoptr(GArray) owned = ports;
	for (unsigned i = 0; owned && i < owned->len; i++) {
		const Port *port = &g_array_index(owned, Port, i);
		json_t *row = port_to_json(port);
		json_object_set_new(row, "action",
				    json_string(published ? "published" : "unpublished"));
		json_array_append_new(rows, row);

		g_autofree char *text = port_format(port);
		g_auto(GStrv) sides = g_strsplit(text, "->", 2);
		if (output_format(call) == OUTPUT_TEXT)
			output_line(published ? _("Published %s -> %s") : _("Unpublished %s -> %s"),
				    sides[0], sides[1]);
	}
	return owned;
}

static bool change(const Call *call, const char *const *publish, const char *const *unpublish,
		   GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	g_autoptr(json_t) rows = json_array();
	if (!sandbox ||
	    (*unpublish &&
	     !report(call, ports_unpublish(sandbox, unpublish, error), false, rows)) ||
	    (*publish &&
	     !report(call, ports_publish(sandbox, publish, progress_job(call), error), true, rows)))
		return false;
	if (!*publish && !*unpublish)
		print_list(call, sandbox);
	else if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	return true;
}

static const char *const none[] = { NULL };

static bool run_ls(Call *call, GError **error)
{
	return change(call, none, none, error);
}

static bool run_publish(Call *call, GError **error)
{
	return change(call, call->args + 1, none, error);
}

static bool run_unpublish(Call *call, GError **error)
{
	return change(call, none, call->args + 1, error);
}

static bool run_ports(Call *call, GError **error)
{
	return change(call, call_values(call, "publish"), call_values(call, "unpublish"), error);
}

static const Command subcommands[] = {
	{
		.name = "ls",
		.alias = "list",
		.operands = "SANDBOX",
		.summary = N_("List a sandbox's published ports"),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_ls,
	},
	{
		.name = "publish",
		.operands = "SANDBOX SPEC...",
		.summary = N_("Let this computer reach a port of the sandbox"),
		.details = N_("SPEC is [[HOST_IP:]HOST_PORT:]PORT[/PROTOCOL]. The defaults are "
			      "loopback, a free port and tcp4. The port returns "
			      "at each start."),
		.min_args = 2,
		.max_args = ARGS_ANY,
		.options = { output_options },
		.run = run_publish,
	},
	{
		.name = "unpublish",
		.operands = "SANDBOX SPEC...",
		.summary = N_("Withdraw published ports"),
		.min_args = 2,
		.max_args = ARGS_ANY,
		.options = { output_options },
		.run = run_unpublish,
	},
	{ 0 },
};

const Command port_commands[] = {
	{
		.name = "port",
		.summary = N_("Publish a sandbox's ports"),
		.subcommands = subcommands,
	},
	{
		.name = "ports",
		.operands = "SANDBOX",
		.min_args = 1,
		.max_args = 1,
		.options = { ports_options, output_options },
		.run = run_ports,
	},
	{ 0 },
};
