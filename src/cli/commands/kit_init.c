/* kit init */
#include "base/text.h"
#include "cli/output.h"
#include "core/author/starter.h"

static const Option options[] = {
	{ "kind", 0, "KIND", N_("Start a mixin (the default), a workload or a set") },
	{ 0 },
};

static bool read_kind(const char *word, KitKind *kind, GError **error)
{
	for (*kind = KIT_MIXIN; *kind <= KIT_SET; (*kind)++)
		if (!word || g_str_equal(word, kit_kind_name(*kind)))
			return true;
	return error_set(error, ERROR_INVALID, _("--kind: \"%s\" is not mixin, workload or set"),
			 word);
}

static bool run(Call *call, GError **error)
{
	const char *directory = call->arg_count > 0 ? call->args[0] : ".";
	KitKind kind = KIT_MIXIN;

	if (!read_kind(call_value(call, "kind"), &kind, error))
		return false;
	g_auto(GStrv) paths = starter_write(directory, kind, error);
	if (!paths)
		return false;
	for (char **path = paths; *path; path++)
		output_line(_("✓ Wrote %s"), *path);

	g_autofree char *reference =
		g_strconcat(*directory == '/' || *directory == '.' ? "" : "./", directory, NULL);
	g_autofree char *word = text_shell_word(reference);
	output_note(_("Edit it, and check it with: kitbox kit validate %s"), word);
	return true;
}

const Command kit_init_commands[] = {
	{
		.name = "init",
		.operands = "[DIRECTORY]",
		.summary = N_("Write a commented kit to start from"),
		.details = N_("The kit is named after DIRECTORY, by default the current one. No "
			      "file is overwritten."),
		.max_args = 1,
		.options = { options },
		.run = run,
	},
	{ 0 },
};
