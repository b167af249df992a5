#include "cli/help.h"

#include "base/text.h"
#include "cli/output.h"

enum {
	HELP_WIDTH = 80,
};

/* Prints @text after a blank line, breaking its long lines at spaces. */
static void print_paragraph(const char *text)
{
	g_autofree char *wrapped = text_clean_lines(text);
	char *space = NULL;
	int column = 0;

	for (char *at = wrapped; *at; at = g_utf8_next_char(at)) {
		if (*at == ' ')
			space = at;
		column += text_char_width(g_utf8_get_char(at));
		if (*at != '\n' && (column <= HELP_WIDTH || !space))
			continue;
		if (*at != '\n')
			at = space;
		*at = '\n';
		space = NULL;
		column = 0;
	}
	output_line("\n%s", wrapped);
}

static void print_commands(const Command *commands)
{
	g_autoptr(Table) table = table_new(2);
	for (const Command *command = commands; command->name; command++)
		if (command->summary)
			table_add(table, command->name, _(command->summary));
	output_line("\n%s", _("Commands:"));
	table_print(table, 2);
}

static void add_options(Table *table, const Option *options)
{
	for (const Option *option = options; option->name; option++) {
		if (!option->help)
			continue;
		g_autoptr(GString) form = g_string_new("    ");
		if (option->letter)
			g_string_printf(form, "-%c, ", option->letter);
		g_string_append_printf(form, "--%s", option->name);
		if (option->value)
			g_string_append_printf(form, " %s%s", option->value,
					       option->repeatable ? "..." : "");
		table_add(table, form->str, _(option->help));
	}
}

static void print_options(const Command *command)
{
	g_autoptr(Table) table = table_new(2);
	for (const Option *const *set = command->options; *set; set++)
		add_options(table, *set);
	add_options(table, global_options);
	output_line("\n%s", _("Flags:"));
	table_print(table, 2);
}

void help_print(const Call *call)
{
	const Command *command = call->command;

	if (command->subcommands)
		output_line(_("Usage: %s COMMAND"), call->path);
	else if (command->operands)
		output_line(_("Usage: %s [FLAGS] %s"), call->path, command->operands);
	else
		output_line(_("Usage: %s [FLAGS]"), call->path);
	if (command->summary)
		print_paragraph(_(command->summary));
	if (command->details)
		print_paragraph(_(command->details));
	if (command->subcommands)
		print_commands(command->subcommands);
	print_options(command);
}
