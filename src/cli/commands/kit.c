/* The kit group. commands.def names the tables of its subcommands. */
#include "cli/command.h"

const Command kit_commands[] = {
	{ .name = "kit", .summary = N_("Write, check and compare kits") },
	{ 0 },
};
