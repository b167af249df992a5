/* Commands about kitbox itself. */
#include "base/files.h"
#include "base/paths.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/output.h"
#include "core/supervisor/supervisor.h"
#include "tui/tui.h"

enum {
	SCRIPT_LIMIT = 64 * 1024,
};

static bool run_version(Call *call, GError **error)
{
	if (output_format(call) == OUTPUT_TEXT) {
		help_print_version();
		return true;
	}
	/* The one program is both, so a client of sbx finds that they match. */
	g_autoptr(json_t) part =
		json_pack("{ss ss}", "version", command_is_sbx() ? SBX_RELEASE : PACKAGE_VERSION,
			  "revision", PACKAGE "-" PACKAGE_VERSION);
	json_t *server = json_pack("{ss ss}", "state", "running", "api_version", "");
	json_object_update(server, part);
	g_autoptr(json_t) version = json_pack("{sO so}", "client", part, "server", server);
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

static bool run_tui(Call *call, GError **error)
{
	return tui_run(NULL, error);
}

static bool run_completion(Call *call, GError **error)
{
	if (!g_strv_contains((const char *const[]){ "bash", "zsh", "fish", NULL }, call->args[0]))
		return error_set(error, ERROR_UNSUPPORTED,
				 _("there is completion for bash, zsh and fish, not for \"%s\""),
				 call->args[0]);
	g_autofree char *name = g_strconcat("completions/" PACKAGE ".", call->args[0], NULL);
	g_autofree char *path = paths_resource(name);
	g_autofree char *text = files_read(path, SCRIPT_LIMIT, NULL, error);
	if (!text)
		return false;
	g_autoptr(GString) script = g_string_new(text);
	if (command_is_sbx())
		g_string_replace(script, PACKAGE, "sbx", 0);
	output_document(script->str, script->len);
	return true;
}

static bool run_complete(Call *call, GError **error)
{
	g_autofree char *line = g_strjoinv(" ", (char **)call->args);
	complete_print(line);
	return true;
}

static bool run_manual(Call *call, GError **error)
{
	return manual_write(call->args[0], error);
}

static bool run_supervise(Call *call, GError **error)
{
	call->exit_code = supervisor_main(call->args[0]);
	return call->exit_code == 0;
}

const Command program_commands[] = {
	{ .name = "tui", .summary = N_("Open the workbench"), .run = run_tui },
	{
		.name = "completion",
		.operands = "bash|zsh|fish",
		.summary = N_("Print a shell's completion script"),
		.details = N_("\"make install\" puts the same where each shell looks for it."),
		.min_args = 1,
		.max_args = 1,
		.run = run_completion,
	},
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
	{ .name = "complete", .operands = "LINE...", .max_args = ARGS_ANY, .run = run_complete },
	{ .name = "manual",
	  .operands = "DIRECTORY",
	  .min_args = 1,
	  .max_args = 1,
	  .run = run_manual },
	{
		.name = "supervise",
		.operands = "ID",
		.min_args = 1,
		.max_args = 1,
		.run = run_supervise,
	},
	{ 0 },
};
