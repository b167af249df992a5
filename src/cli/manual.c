/* The pages are made by the build, so nothing here is translated. */
#include "cli/manual.h"

#include "base/files.h"
#include "cli/help.h"
#include "core/sandbox/settings.h"

static const char *const exit_codes[][2] = {
	{ "0, 1", "Success; any error, bad flags included." },
	{ "125, 126, 127", "exec and run: kitbox could not run the command; it is no program; it "
			   "is missing. Otherwise they exit with the command's own code." },
	{ "130", "Cancelled with Ctrl-C." },
	{ "141", "The reader of the output went away." },
	{ 0 },
};

static const char *const locations[][2] = {
	{ "KITBOX_HOME", "Moves settings, secrets and sandboxes from ~/.config/kitbox and "
			 "~/.local/share/kitbox." },
	{ "KITBOX_CACHE", "Moves kernels, images and fetched kits from ~/.cache/kitbox." },
	{ 0 },
};

/* Adds @request, which may be empty, and then @text as roff must get it to print it as it is. */
static void add_line(GString *page, const char *request, const char *text)
{
	g_autoptr(GString) safe = g_string_new(text);
	g_string_replace(safe, "\\", "\\e", 0);
	g_string_replace(safe, "-", "\\-", 0);
	g_string_replace(safe, "\"", "\\(dq", 0);
	g_string_replace(safe, "'", "\\(aq", 0);
	g_string_replace(safe, "~", "\\(ti", 0);
	g_string_replace(safe, "\n", "\n\\&", 0);
	g_string_replace(safe, "\n\\&\n", "\n.PP\n", 0);
	g_string_append_printf(page, "%s%s%s\n", request, *safe->str == '.' ? "\\&" : "",
			       safe->str);
}

static void add_item(GString *page, const char *term, const char *text)
{
	add_line(page, ".TP\n.B ", term);
	add_line(page, "", text);
}

static void add_items(GString *page, const char *title, const char *const (*items)[2])
{
	add_line(page, ".SH ", title);
	for (; (*items)[0]; items++)
		add_item(page, (*items)[0], (*items)[1]);
}

static char *page_name(const char *path)
{
	return g_strdelimit(g_strdup(path), " ", '-');
}

static void add_head(GString *page, const Command *command, const char *path)
{
	g_autofree char *name = page_name(path);
	g_autofree char *title = g_ascii_strup(name, -1);
	g_autofree char *purpose = g_strconcat(name, " - ", command->summary, NULL);
	g_autofree char *synopsis = help_synopsis(command);
	g_string_append_printf(page, ".TH %s 1 \"\" \"%s\" \"User Commands\"\n.nh\n.ad l\n", title,
			       PACKAGE_STRING);
	add_line(page, ".SH NAME\n", purpose);
	add_line(page, ".SH SYNOPSIS\n.B ", path);
	add_line(page, "", synopsis);
	if (command->details)
		add_line(page, ".SH DESCRIPTION\n", command->details);
}

static void add_commands(GString *page, const Command *group, const char *path)
{
	g_autofree char *name = page_name(path);
	g_string_append(page, ".SH COMMANDS\n");
	for (const Command *each = group->subcommands; each->name; each++) {
		g_autofree char *term = g_strdup_printf("%s-%s(1)", name, each->name);
		if (each->summary)
			add_item(page, term, each->summary);
	}
}

static void add_options(GString *page, const Command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);
	g_string_append(page, ".SH OPTIONS\n");
	for (unsigned i = 0; i < options->len; i++) {
		const Option *option = options->pdata[i];
		g_autofree char *form = help_option_form(option);
		if (option->help)
			add_item(page, g_strchug(form), option->help);
	}
}

static void add_environment(GString *page)
{
	add_items(page, "ENVIRONMENT", locations);
	for (const Setting *setting = settings_table; setting->key; setting++) {
		g_autofree char *names =
			g_strjoin(", ", setting->variable, setting->sbx_variable, NULL);
		g_autofree char *text = g_strdup_printf("%s. Overrides the setting %s.",
							setting->description, setting->key);
		add_item(page, names, text);
	}
}

/* @parent is the path of its group, or NULL for the program itself. */
static bool write_pages(const Command *command, const char *parent, const char *directory,
			GError **error)
{
	g_autofree char *path =
		parent ? g_strjoin(" ", parent, command->name, NULL) : g_strdup(command->name);
	g_autoptr(GString) page = g_string_new(NULL);
	add_head(page, command, path);
	if (command->subcommands)
		add_commands(page, command, path);
	add_options(page, command);
	if (parent) {
		g_autofree char *above = page_name(parent);
		add_line(page, ".SH SEE ALSO\n.BR ", above);
		g_string_insert(page, (gssize)page->len - 1, " (1)");
	} else {
		add_items(page, "EXIT STATUS", exit_codes);
		add_environment(page);
	}

	g_autofree char *name = page_name(path);
	g_autofree char *file = g_strdup_printf("%s/%s.1", directory, name);
	bool written = g_file_set_contents_full(file, page->str, -1, G_FILE_SET_CONTENTS_NONE, 0644,
						error);
	for (const Command *each = command->subcommands; written && each && each->name; each++)
		written = !each->summary || write_pages(each, path, directory, error);
	return written;
}

bool manual_write(const char *directory, GError **error)
{
	return files_make_directory(directory, error) &&
	       write_pages(command_root(), NULL, directory, error);
}
