/* The command table, joined from those that commands.def names. */
#include <errno.h>
#include <string.h>

#include "base/paths.h"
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

const Command *command_root(void)
{
	static Command root = {
		.name = PACKAGE,
		.summary = N_("Run AI agents in microVM sandboxes that kits configure"),
		.details = N_("With no command, on a terminal, kitbox opens the workbench."),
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

bool call_set_variables(const Call *call, GError **error)
{
	if (call_has(call, "offline"))
		g_setenv("KITBOX_PULL_POLICY", "never", TRUE);
	const char *app = call_value(call, "app-name");
	if (!app)
		return true;
	if (!g_ascii_isalnum(*app) ||
	    app[strspn(app, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
		return error_set(error, ERROR_INVALID,
				 _("--app-name takes letters, digits, \".\", \"_\" and \"-\""));

	/* A host command that kitbox runs for this app has its home already. */
	g_autofree char *below = g_strconcat("/apps/", app, NULL);
	g_autofree char *now = paths_data(NULL);
	g_autofree char *home = paths_data(g_str_has_suffix(now, below) ? NULL : below);
	return g_setenv("KITBOX_HOME", home, TRUE);
}
