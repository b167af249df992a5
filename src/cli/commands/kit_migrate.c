/* kit migrate */
#include "cli/kit_diff.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/author/migrate.h"
#include "core/source/source.h"

static const Option options[] = {
	{ "dry-run", 0, NULL, N_("Print the new files, and write nothing") },
	{ 0 },
};

static json_t *to_json(const Migration *migration)
{
	json_t *files = json_array(), *notes = json_array();

	LIST_EACH(file, migration->files)
		json_array_append_new(files, json_pack("{so so}", "path", json_text(file->path),
						       "text", json_text(file->text)));
	LIST_EACH(note, migration->notes)
		json_array_append_new(notes,
				      json_pack("{so si sb so}", "file", json_text(note->file),
						"line", note->line, "lost", note->lost, "message",
						json_text(note->text)));
	return json_pack("{sb so so so}", "same", plan_diff_is_empty(migration->diff), "files",
			 files, "notes", notes, "diff", plan_diff_to_json(migration->diff));
}

static void print_notes(const Migration *migration, bool lost, const char *title)
{
	LIST_EACH(note, migration->notes) {
		if (note->lost != lost)
			continue;
		if (title)
			output_line("\n%s", title);
		title = NULL;
		output_line("  %s:%u: %s", note->file, note->line, note->text);
	}
}

static void print_text(const Migration *migration, bool written)
{
	LIST_EACH(file, migration->files) {
		if (written)
			output_line(_("✓ Wrote %s"), file->path);
		else
			output_line("==> %s <==\n%s", file->path, file->text);
	}
	if (plan_diff_is_empty(migration->diff)) {
		output_line("%s", _("✓ Loaded again, it has the same effective result"));
	} else {
		output_line("%s\n", _("! Loaded again, its effective result differs:"));
		kit_diff_print(migration->diff);
	}
	print_notes(migration, true, _("What v3 cannot say"));
	print_notes(migration, false, _("What v3 does differently"));
}

static bool run(Call *call, GError **error)
{
	const bool writes = !call_has(call, "dry-run");
	g_autoptr(Kit) kit = source_load(call->args[0], progress_job(call), NULL, error);
	g_autoptr(Migration) migration = kit ? migration_new(kit, error) : NULL;

	if (!migration || (writes && !migration_write(migration, error)))
		return false;
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) json = to_json(migration);
		output_data(call, json);
		return true;
	}
	print_text(migration, writes);
	output_flush();
	if (writes)
		output_note(_("\nThe directory now means the v3 kit. The original is still %s."),
			    kit->source.file);
	return true;
}

const Command kit_migrate_commands[] = {
	{
		.name = "migrate",
		.operands = "DIRECTORY",
		.summary = N_("Write the v3 form of a v1 or v2 kit beside it"),
		.details = N_("The new kit is loaded again and compared with the old one, and what "
			      "v3 cannot say is listed. No file is overwritten."),
		.min_args = 1,
		.max_args = 1,
		.options = { options, output_options },
		.run = run,
	},
	{ 0 },
};
