/* ls and inspect. */
#include "cli/describe.h"
#include "core/kit/permissions.h"
#include "core/sandbox/lifecycle.h"
#include "core/supervisor/client.h"

static void print_table(const GPtrArray *sandboxes)
{
	if (sandboxes->len == 0) {
		output_line("%s", _("No sandboxes yet. \"kitbox run shell\" makes one."));
		return;
	}
	/* Clients of sbx read the first fields, and the last one as the workspace. */
	g_autoptr(Table) table = table_new(6);
	table_add(table, _("SANDBOX"), _("AGENT"), _("STATUS"), _("PORTS"), _("BACKEND"),
		  _("WORKSPACE"));
	for (unsigned i = 0; i < sandboxes->len; i++) {
		const Sandbox *each = sandboxes->pdata[i];
		g_autofree char *ports = describe_ports(each);
		table_add(table, each->name, each->agent, describe_status(each), ports,
			  each->backend, each->workspace_count ? each->workspaces[0].source : "-");
	}
	table_print(table, 0);
}

static bool run_ls(Call *call, GError **error)
{
	sandbox_sweep();
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	if (!sandboxes)
		return false;

	if (output_format(call) == OUTPUT_TEXT) {
		print_table(sandboxes);
	} else if (output_format(call) == OUTPUT_QUIET) {
		for (unsigned i = 0; i < sandboxes->len; i++)
			output_line("%s", ((const Sandbox *)sandboxes->pdata[i])->name);
	} else {
		g_autoptr(json_t) rows = json_array();
		for (unsigned i = 0; i < sandboxes->len; i++)
			json_array_append_new(rows, describe_json(sandboxes->pdata[i]));
		output_data(call, rows);
	}
	return true;
}

/* Such as "1h2m3s". */
static char *format_uptime(const SupervisorStatus *status)
{
	const long seconds = MAX(0, g_get_real_time() - status->started_at) / G_USEC_PER_SEC;
	if (seconds >= 3600)
		return g_strdup_printf("%ldh%ldm%lds", seconds / 3600, seconds / 60 % 60,
				       seconds % 60);
	return seconds >= 60 ? g_strdup_printf("%ldm%lds", seconds / 60, seconds % 60)
			     : g_strdup_printf("%lds", seconds);
}

/* The values may be secrets. */
static char **variable_names(const Sandbox *sandbox)
{
	char **names = g_strdupv(sandbox->env);
	for (char **name = names; *name; name++)
		(*name)[strcspn(*name, "=")] = '\0';
	return names;
}

static json_t *selection_json(const Plan *plan)
{
	json_t *selection = json_pack("{s[] s[]}", "selected", "skipped");
	LIST_EACH(choice, plan->choices)
		json_array_append_new(
			json_object_get(selection, choice->taken ? "selected" : "skipped"),
			json_pack("{ss ss ss* ss* s{ss}}", "type", choice->type, "path",
				  choice->path, "name", choice->name, "message", choice->message,
				  "source", "kit", choice->origin.kit));
	return selection;
}

/* From each reference to the commit or digest that it meant at create. */
static json_t *pins_json(const Plan *plan)
{
	json_t *pins = json_object();
	LIST_EACH(kit, plan->kits)
		if (kit->pin)
			json_object_set_new(pins, kit->reference, json_text(kit->pin));
	return pins;
}

static json_t *inspect_json(const Sandbox *sandbox, const Plan *plan, const char *uptime,
			    unsigned sessions)
{
	json_t *arguments = json_object();
	LIST_EACH(arg, plan->args) {
		g_autofree char *key = g_strjoin(".", arg->kit, arg->name, NULL);
		json_object_set_new(arguments, key, json_text(arg->value));
	}
	g_auto(GStrv) names = variable_names(sandbox);
	g_autoptr(Arena) arena = arena_new();
	const Permissions permissions = permissions_of(plan, arena);
	json_t *all = describe_json(sandbox);
	json_object_update_new(
		all,
		json_pack("{sO ss si so so ss so so so}", "state", json_object_get(all, "status"),
			  "uptime", uptime ? uptime : "", "sessions", (int)sessions, "kits",
			  json_from_strv((const char *const *)sandbox->kits), "kit_args", arguments,
			  "workspace",
			  sandbox->workspace_count ? sandbox->workspaces[0].source : "",
			  "selection", selection_json(plan), "permissions",
			  permissions_to_json(&permissions), "env_names",
			  json_from_strv((const char *const *)names)));
	json_object_set_new(all, "kit_pins", pins_json(plan));
	describe_for_sbx(all, sandbox, plan);
	return all;
}

static void print_details(const Sandbox *sandbox, const Plan *plan, const char *uptime,
			  unsigned sessions)
{
	g_autoptr(Table) table = table_new(2);
	describe_rows(table, sandbox, plan);
	const char *label = _("Pinned to");
	LIST_EACH(kit, plan->kits) {
		g_autofree char *pin = g_strjoin(" ", kit->handle, kit->pin, NULL);
		if (kit->pin)
			table_add(table, g_steal_pointer(&label), pin);
	}
	g_auto(GStrv) names = variable_names(sandbox);
	for (size_t i = 0; names[i]; i++)
		table_add(table, i == 0 ? _("Variables") : NULL, names[i]);

	table_add(table, _("Status"), describe_status(sandbox));
	if (uptime) {
		g_autofree char *count = g_strdup_printf("%u", sessions);
		table_add(table, _("Uptime"), uptime);
		table_add(table, _("Sessions"), count);
	}
	g_autoptr(GDateTime) created =
		g_date_time_new_from_unix_local(sandbox->created_at / G_USEC_PER_SEC);
	g_autofree char *time = created ? g_date_time_format(created, "%F %T") : NULL;
	table_add(table, _("Created"), time);
	table_add(table, _("ID"), sandbox->id);
	table_print(table, 0);
}

static bool run_inspect(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	g_autoptr(Plan) plan = sandbox ? sandbox_load_plan(sandbox, error) : NULL;
	if (!plan)
		return false;
	SupervisorStatus status = { 0 };
	g_autofree char *uptime = supervisor_status(sandbox->directory, &status, NULL)
					  ? format_uptime(&status)
					  : NULL;

	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) all = inspect_json(sandbox, plan, uptime, status.sessions);
		json_object_set_new(all, "memory_used", json_integer(status.memory));
		json_object_set_new(all, "cpu_time_us", json_integer(status.cpu_time));
		output_data(call, all);
	} else {
		print_details(sandbox, plan, uptime, status.sessions);
	}
	return true;
}

const Command list_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List the sandboxes"),
		.options = { output_options, output_quiet_options },
		.run = run_ls,
	},
	{
		.name = "inspect",
		.operands = "SANDBOX",
		.summary = N_("Show what a sandbox is made of"),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_inspect,
	},
	{ 0 },
};
