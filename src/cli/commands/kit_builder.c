/* kit builder: the sandboxes that run recipes, and the builds that they ran. */
#include <string.h>

#include "base/files.h"
#include "cli/describe.h"
#include "cli/progress.h"
#include "core/image/build_history.h"
#include "core/image/builder.h"

static const Option force_options[] = {
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static const Option forget_options[] = {
	{ "all", 0, NULL, N_("Every build") },
	{ 0 },
};

static const Option export_options[] = {
	{ "output", 'o', "FILE", N_("Where to write it") },
	{ 0 },
};

static bool run_status(Call *call, GError **error)
{
	g_autoptr(GPtrArray) builders = builder_list(error);
	if (!builders)
		return false;
	g_autoptr(json_t) rows = json_array();
	g_autoptr(Table) table = table_new(2);
	table_add(table, _("SANDBOX"), _("STATUS"));
	for (unsigned i = 0; i < builders->len; i++) {
		const Sandbox *builder = builders->pdata[i];
		json_array_append_new(rows, describe_json(builder));
		table_add(table, builder->name, describe_status(builder));
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (builders->len > 0)
		table_print(table, 0);
	else
		output_line("%s", _("No build is running. Each build gets a new builder."));
	return true;
}

static bool run_remove(Call *call, GError **error)
{
	if (!progress_confirm_removal(call, _("Remove idle builders and the history of builds?"),
				      error))
		return false;
	builder_sweep();
	return build_history_remove(NULL, error);
}

/* Takes their logs out of @records. */
static void print_records(const Call *call, json_t *records, const json_t *document)
{
	g_autoptr(Table) table = table_new(5);
	table_add(table, _("ID"), _("KIT"), _("STATUS"), _("CREATED"), _("DURATION"));
	for (size_t i = 0; i < json_array_size(records); i++) {
		json_t *record = json_array_get(records, i);
		json_object_del(record, "log");
		g_autofree char *duration = g_strdup_printf(
			_("%d s"), (int)(json_get_integer(record, "duration_ms") / 1000));
		table_add(table, json_get_string(record, "id"), json_get_string(record, "kit"),
			  json_get_string(record, "status"), json_get_string(record, "started_at"),
			  duration);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, document);
	else
		table_print(table, 0);
}

static bool run_list(Call *call, GError **error)
{
	g_autoptr(json_t) records = build_history_list();
	print_records(call, records, records);
	return true;
}

static bool run_inspect(Call *call, GError **error)
{
	g_autoptr(json_t) record = build_history_find(call->args[0], error);
	if (!record)
		return false;
	g_autoptr(json_t) records = json_pack("[O]", record);
	print_records(call, records, record);
	const char *result = json_get_string(record, "digest");
	result = result ? result : json_get_string(record, "error");
	if (result && output_format(call) == OUTPUT_TEXT)
		output_line("\n%s", result);
	return true;
}

static bool run_logs(Call *call, GError **error)
{
	g_autoptr(json_t) record = build_history_find(call->args[0], error);
	const char *log = json_get_string(record, "log");
	if (log)
		output_document(log, strlen(log));
	return record != NULL;
}

static bool run_export(Call *call, GError **error)
{
	g_autoptr(json_t) record = build_history_find(call->args[0], error);
	if (!record)
		return false;
	g_autofree char *text = json_format(record, JSON_INDENT(2));
	if (call_has(call, "output"))
		return files_create(call_value(call, "output"), text, error);
	output_json_line(record);
	return true;
}

static bool run_forget(Call *call, GError **error)
{
	if (call_has(call, "all") == (call->arg_count > 0))
		return error_set(error, ERROR_INVALID, _("name a build, or give --all"));
	for (const char **id = call->args; *id; id++) {
		g_autoptr(json_t) record = build_history_find(*id, error);
		if (!record || !build_history_remove(record, error))
			return false;
	}
	return call->arg_count > 0 || build_history_remove(NULL, error);
}

static const Command history_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List the latest builds"),
		.options = { output_options },
		.run = run_list,
	},
	{
		.name = "inspect",
		.operands = "[ID]",
		.summary = N_("Show a build, by default the latest"),
		.max_args = 1,
		.options = { output_options },
		.run = run_inspect,
	},
	{
		.name = "logs",
		.operands = "[ID]",
		.summary = N_("Print a build's output"),
		.max_args = 1,
		.run = run_logs,
	},
	{
		.name = "export",
		.operands = "[ID]",
		.summary = N_("Write a build's whole record as JSON"),
		.max_args = 1,
		.options = { export_options },
		.run = run_export,
	},
	{
		.name = "rm",
		.operands = "[ID...]",
		.summary = N_("Forget builds"),
		.max_args = ARGS_ANY,
		.options = { forget_options },
		.run = run_forget,
	},
	COMMAND_LEFT_OUT("trace", N_("builds are run by buildah, which records no trace")),
	{ 0 },
};

static const Command subcommands[] = {
	{
		.name = "status",
		.summary = N_("List the sandboxes that are running recipes"),
		.options = { output_options },
		.run = run_status,
	},
	{
		.name = "rm",
		.summary = N_("Remove idle builders and the history of builds"),
		.options = { force_options },
		.run = run_remove,
	},
	{ .name = "history", .summary = N_("See past builds"), .subcommands = history_commands },
	{ 0 },
};

const Command kit_builder_commands[] = {
	{ .name = "builder",
	  .summary = N_("See running and past builds"),
	  .subcommands = subcommands },
	{ 0 },
};
