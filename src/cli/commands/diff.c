/* diff. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/workspace/changes.h"
#include "core/workspace/hazards.h"
#include "core/workspace/setup.h"

static const Option diff_options[] = {
	{ "name-status", 0, NULL, N_("List the changed files, without their content") },
	{ "accept", 0, NULL, N_("Keep the changes that can make git run a program") },
	{ 0 },
};

static bool print_patch(const char *directory, const char *base, Job *job, GError **error)
{
	g_autoptr(GString) patch = workspace_patch(directory, base, job, error);
	if (patch && patch->len > 0)
		output_document(patch->str, patch->len);
	return patch != NULL;
}

static void add_row(json_t *rows, const Share *workspace, const WorkspaceChanges *changes)
{
	json_t *files = changes ? json_array() : json_null();
	for (size_t i = 0; changes && i < changes->files.count; i++)
		json_array_append_new(files, json_pack("{ss# so}", "status",
						       &changes->files.items[i].status, 1, "path",
						       json_text(changes->files.items[i].path)));
	json_array_append_new(rows, json_pack("{so so so}", "path", json_text(workspace->target),
					      "branch", json_text(changes ? changes->branch : NULL),
					      "files", files));
}

static bool show(const Call *call, const Sandbox *sandbox, size_t index, json_t *rows,
		 GError **error)
{
	Job *job = progress_job(call);
	g_autofree char *directory = setup_directory(sandbox, index);
	g_autofree char *base = setup_base(sandbox, index);
	g_autoptr(GError) problem = NULL;
	g_autoptr(WorkspaceChanges) changes = workspace_changes(directory, base, job, &problem);
	if (!changes && !error_is(problem, ERROR_NOT_FOUND)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return false;
	}
	add_row(rows, &sandbox->workspaces[index], changes);
	if (output_format(call) == OUTPUT_DATA)
		return true;
	if (!changes) {
		output_note("%s", problem->message);
		return true;
	}
	if (sandbox->workspace_count > 1)
		output_line("# %s", sandbox->workspaces[index].target);
	if (!call_has(call, "name-status"))
		return print_patch(directory, base, job, error);
	LIST_EACH(file, changes->files)
		output_line("%c\t%s", file->status, file->path);
	return true;
}

static bool run_diff(Call *call, GError **error)
{
	Job *job = progress_job(call);
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	if (!sandbox)
		return false;
	if (sandbox->workspace_count == 0)
		return error_set(error, ERROR_INVALID,
				 _("sandbox '%s' has no workspace to compare; \"kitbox cp\" copies "
				   "its files out"),
				 sandbox->name);
	g_auto(GStrv) hazards = hazards_find(sandbox, job);
	if (call_has(call, "accept")) {
		for (char **hazard = hazards; *hazard && output_format(call) == OUTPUT_TEXT;
		     hazard++)
			output_line(_("✓ Accepted %s"), *hazard);
		return hazards_accept(sandbox, job, error);
	}

	g_autoptr(json_t) rows = json_array();
	bool shown = true;
	for (size_t i = 0; shown && i < sandbox->workspace_count; i++)
		shown = sandbox->workspaces[i].read_only || show(call, sandbox, i, rows, error);
	g_autoptr(json_t) all = json_pack("{sO so}", "workspaces", rows, "hazards",
					  json_from_strv((const char *const *)hazards));
	if (shown && output_format(call) == OUTPUT_DATA)
		output_data(call, all);
	/* Last, where a long patch cannot push it out of sight; and also if git is broken. */
	g_autofree char *warning = hazards_explain(sandbox, hazards);
	output_flush();
	if (warning)
		output_warning(warning);
	return shown;
}

const Command diff_commands[] = {
	{
		.name = "diff",
		.operands = "SANDBOX",
		.summary = N_("Show what has changed in a sandbox's workspaces"),
		.details = N_("A direct workspace is compared with its last commit, and a clone or "
			      "worktree with the commit that it began at. It also lists changes "
			      "that can make git run a program on the host."),
		.min_args = 1,
		.max_args = 1,
		.options = { diff_options, output_options },
		.run = run_diff,
	},
	{ 0 },
};
