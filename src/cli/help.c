#include "cli/help.h"

#include "base/text.h"
#include "cli/output.h"

enum {
	HELP_WIDTH = 80,
	LIST_INDENT = 2,
};

/* @text with its lines broken at spaces to fit @width columns. */
static char *wrap(const char *text, int width)
{
	char *wrapped = text_clean_lines(text);
	char *space = NULL;
	int column = 0;

	for (char *at = wrapped; *at; at = g_utf8_next_char(at)) {
		if (*at == ' ')
			space = at;
		column += text_char_width(g_utf8_get_char(at));
		if (column > width && space && *at != '\n') {
			at = space;
			*at = '\n';
		}
		if (*at == '\n') {
			space = NULL;
			column = 0;
		}
	}
	return wrapped;
}

static void print_paragraph(const char *text)
{
	g_autofree char *wrapped = wrap(text, HELP_WIDTH);
	output_line("\n%s", wrapped);
}

/* @list holds a term, then its description, and so on. */
static void print_list(const char *title, GStrvBuilder *list)
{
	g_auto(GStrv) texts = g_strv_builder_end(list);
	if (!*texts)
		return;
	int widest = 0;
	for (char **term = texts; *term; term += 2)
		widest = MAX(widest, text_width(*term));

	g_autoptr(Table) table = table_new(2);
	for (char **term = texts; *term; term += 2) {
		g_autofree char *wrapped =
			wrap(term[1], HELP_WIDTH - LIST_INDENT - widest - TABLE_GAP);
		g_auto(GStrv) lines = g_strsplit(wrapped, "\n", -1);
		for (size_t i = 0; lines[i]; i++)
			table_add(table, i == 0 ? *term : NULL, lines[i]);
	}
	output_line("\n%s", title);
	table_print(table, LIST_INDENT);
}

static void print_commands(const Command *commands)
{
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();
	for (const Command *command = commands; command->name; command++)
		if (command->summary)
			g_strv_builder_add_many(list, command->name, _(command->summary), NULL);
	print_list(_("Commands:"), list);
}

char *help_option_form(const Option *option)
{
	GString *form = g_string_new("    ");
	if (option->letter)
		g_string_printf(form, "-%c, ", option->letter);
	g_string_append_printf(form, "--%s", option->name);
	if (option->value)
		g_string_append_printf(form, " %s%s", option->value,
				       option->repeatable ? "..." : "");
	return g_string_free(form, FALSE);
}

char *help_synopsis(const Command *command)
{
	return command->subcommands ? g_strdup("COMMAND")
				    : g_strjoin(" ", "[FLAGS]", command->operands, NULL);
}

static void print_options(const Command *command)
{
	g_autoptr(GStrvBuilder) list = g_strv_builder_new();
	g_autoptr(GPtrArray) options = command_options(command);
	for (unsigned i = 0; i < options->len; i++) {
		const Option *option = options->pdata[i];
		g_autofree char *form = help_option_form(option);
		if (option->help)
			g_strv_builder_add_many(list, form, _(option->help), NULL);
	}
	print_list(_("Flags:"), list);
}

void help_print(const Call *call)
{
	const Command *command = call->command;
	g_autofree char *synopsis = help_synopsis(command);

	output_line(_("Usage: %s %s"), call->path, synopsis);
	if (command->summary)
		print_paragraph(_(command->summary));
	if (command->details)
		print_paragraph(_(command->details));
	if (command->subcommands)
		print_commands(command->subcommands);
	print_options(command);
}

void help_print_version(void)
{
	if (command_is_sbx())
		output_line("sbx version: %s compatible (%s)", SBX_RELEASE, PACKAGE_STRING);
	else
		output_line("%s", PACKAGE_STRING);
}
