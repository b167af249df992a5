/* The command table, joined from those that commands.def names. */
#include "cli/command.h"

#define COMMANDS(table) extern const Command table[];
#include "cli/commands.def"
#undef COMMANDS

static const Command *const tables[] = {
#define COMMANDS(table) table,
#include "cli/commands.def"
#undef COMMANDS
};

static const Option root_options[] = {
	{ "version", 0, NULL, N_("Show the version") },
	{ 0 },
};

const Command *command_root(void)
{
	static Command root = {
		.name = PACKAGE,
		.summary = N_("Run AI agents in microVM sandboxes that kits configure"),
		.details = N_("With no command, on a terminal, kitbox opens the workbench."),
		.options = { root_options },
	};
	if (root.subcommands)
		return &root;

	GArray *all = g_array_new(TRUE, TRUE, sizeof(Command));
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		for (const Command *command = tables[i]; command->name; command++)
			g_array_append_vals(all, command, 1);
	root.subcommands = (const Command *)g_array_free(all, FALSE);
	return &root;
}
