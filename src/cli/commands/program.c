/* Commands about kitbox itself. */
#include "cli/help.h"
#include "cli/output.h"
#include "core/supervisor/supervisor.h"

static bool run_version(Call *call, GError **error)
{
	if (output_format(call) == OUTPUT_TEXT) {
		output_line("%s", PACKAGE_STRING);
		return true;
	}
	g_autoptr(json_t) version = json_pack("{s{ss}}", "client", "version", PACKAGE_VERSION);
	output_data(call, version);
	return true;
}

static bool run_help(Call *call, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add(builder, "--help");
	g_strv_builder_addv(builder, call->args);
	g_auto(GStrv) words = g_strv_builder_end(builder);

	g_autoptr(Call) topic = call_parse(command_root(), (const char *const *)words, error);
	if (topic)
		help_print(topic);
	return topic != NULL;
}

static bool run_supervise(Call *call, GError **error)
{
	call->exit_code = supervisor_main(call->args[0]);
	return call->exit_code == 0;
}

const Command program_commands[] = {
	{
		.name = "version",
		.summary = N_("Show the version"),
		.options = { output_options },
		.run = run_version,
	},
	{
		.name = "help",
		.operands = "[COMMAND...]",
		.summary = N_("Show a command's help"),
		.max_args = ARGS_ANY,
		.run = run_help,
	},
	{
		.name = "supervise",
		.operands = "ID",
		.min_args = 1,
		.max_args = 1,
		.run = run_supervise,
	},
	{ 0 },
};
