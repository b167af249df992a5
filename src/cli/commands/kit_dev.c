/* kit dev: the workbench, opened on one kit. */
#include <unistd.h>

#include "cli/command.h"
#include "tui/tui.h"

static bool run(Call *call, GError **error)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("kit dev needs a terminal; in a script, use \"kitbox kit edit\""));
	return tui_run(call->arg_count > 0 ? call->args[0] : ".", error);
}

const Command kit_dev_commands[] = {
	{ "dev", "[DIRECTORY]", N_("Write a kit in the workbench"), .max_args = 1, .run = run },
	{ 0 },
};
