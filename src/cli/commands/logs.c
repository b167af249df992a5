#include "cli/output.h"
#include "core/sandbox/failed.h"
#include "core/supervisor/hook_log.h"

static void print_hook(const HookRecord *record, char *output)
{
	static const char *const marks[] = {
		[HOOK_PENDING] = "·", [HOOK_RUNNING] = "▸", [HOOK_SUCCEEDED] = "✓",
		[HOOK_FAILED] = "✗",  [HOOK_SKIPPED] = "-", [HOOK_STOPPED] = "■"
	};
	g_autofree char *name = hook_record_describe(record);
	const char *state = hook_state_name(record->state);

	if (record->exit_code >= 0)
		output_line(_("%s %s, %s: %s with exit code %d in %.2f s"), marks[record->state],
			    name, record->origin, state, record->exit_code,
			    (double)record->duration / G_USEC_PER_SEC);
	else
		output_line("%s %s, %s: %s", marks[record->state], name, record->origin, state);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
	for (char **line = lines; *line; line++)
		output_line("  │ %s", *line);
}

static bool run_logs(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = failed_find_logs(call->args[0], error);
	if (!sandbox)
		return false;
	g_autoptr(GPtrArray) records = hook_log_read(sandbox->directory);
	g_autoptr(json_t) rows = json_array();

	for (unsigned i = 0; i < records->len; i++) {
		g_autofree char *output = hook_log_output(sandbox->directory, records->pdata[i]);
		json_t *row = hook_record_to_json(records->pdata[i]);
		json_object_set_new(row, "output", json_text(output));
		json_array_append_new(rows, row);
		if (output_format(call) == OUTPUT_TEXT)
			print_hook(records->pdata[i], output);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (sandbox->stage == SANDBOX_FAILED)
		output_note(_("This create failed. Its decisions: kitbox policy log %s"),
			    sandbox->name);
	else if (records->len == 0)
		output_note(_("The kits of %s have no hooks."), sandbox->name);
	return true;
}

const Command logs_commands[] = {
	{
		.name = "logs",
		.operands = "SANDBOX",
		.summary = N_("Show each hook's state, time and output"),
		.details = N_(
			"These are the install hooks, and the startup hooks of the latest start. "
			"They can still be read after a create has failed."),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_logs,
	},
	{ 0 },
};
