/* The command table, joined from those that commands.def names. */
#include <errno.h>

#include "cli/command.h"

#define COMMANDS(table) SUBCOMMANDS(NULL, table)

#define SUBCOMMANDS(group, table) extern const Command table[];
#include "cli/commands.def"
#undef SUBCOMMANDS

static const struct {
	const char *group; /* NULL for the top level */
	const Command *commands;
} tables[] = {
#define SUBCOMMANDS(group, table) { group, table },
#include "cli/commands.def"
#undef SUBCOMMANDS
};

static const Command *join_tables(const char *group)
{
	GArray *all = g_array_new(TRUE, TRUE, sizeof(Command));

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		if (g_strcmp0(tables[i].group, group) != 0)
			continue;
		for (const Command *row = tables[i].commands; row->name; row++) {
			Command command = *row;
			if (!command.run && !command.subcommands)
				command.subcommands = join_tables(command.name);
			g_array_append_val(all, command);
		}
	}
	return (const Command *)g_array_free(all, FALSE);
}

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
	if (!root.subcommands)
		root.subcommands = join_tables(NULL);
	return &root;
}

bool command_is_sbx(void)
{
	return g_str_equal(program_invocation_short_name, "sbx");
}

bool command_refuse(Call *call, GError **error)
{
	return error_set(error, ERROR_UNSUPPORTED, "%s", _(call->command->details));
}
