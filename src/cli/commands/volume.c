/* What kits store on the host: volumes, and the directories behind host mounts. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/storage.h"

static const Option rm_options[] = {
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static void add_volumes(json_t *rows, const char *name, bool in_use)
{
	g_auto(GStrv) paths = storage_list_volumes(name);
	for (char **path = paths; *path; path++)
		json_array_append_new(rows, json_pack("{so ss so sb}", "sandbox", json_text(name),
						      "type", "volume", "path", json_text(*path),
						      "in_use", in_use));
}

typedef struct {
	json_t *rows;
	json_t *users; /* from a host mount's directory to the names of its sandboxes */
} Listing;

static void note_users(json_t *users, const Sandbox *sandbox)
{
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, NULL);
	if (!plan)
		return;
	LIST_EACH(mount, plan->host_mounts) {
		g_autofree char *source = storage_host_mount(plan, mount);
		if (!json_object_get(users, source))
			json_object_set_new_nocheck(users, source, json_array());
		json_array_append_new(json_object_get(users, source), json_text(sandbox->name));
	}
}

/* One row for each sandbox that has it, or one with no sandbox. */
static void add_host_mount(const char *kit, const char *path, const char *source, void *data)
{
	const Listing *listing = data;
	const json_t *names = json_object_get(listing->users, source);
	for (size_t i = 0; i < MAX(json_array_size(names), 1); i++)
		json_array_append_new(listing->rows,
				      json_pack("{sO? ss so sb so so}", "sandbox",
						json_array_get(names, i), "type", "host-mount",
						"path", json_text(path), "in_use", names != NULL,
						"host_path", json_text(source), "kit",
						json_text(kit)));
}

static bool run_ls(Call *call, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	g_autoptr(json_t) rows = json_array();
	g_autoptr(json_t) users = json_object();
	if (!sandboxes)
		return false;
	for (unsigned i = 0; i < sandboxes->len; i++) {
		add_volumes(rows, ((const Sandbox *)sandboxes->pdata[i])->name, true);
		note_users(users, sandboxes->pdata[i]);
	}
	g_auto(GStrv) unused = storage_list_unused();
	for (char **name = unused; *name; name++)
		add_volumes(rows, *name, false);
	storage_each_host_mount(add_host_mount, &(Listing){ rows, users });

	if (output_format(call) == OUTPUT_DATA) {
		output_data(call, rows);
		return true;
	}
	g_autoptr(Table) table = table_new(4);
	table_add(table, _("SANDBOX"), _("STATUS"), _("PATH"), _("ON THIS COMPUTER"));
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		table_add(table, json_get_string(row, "sandbox"),
			  json_get_boolean(row, "in_use") ? _("in use") : _("kept"),
			  json_get_string(row, "path"), json_get_string(row, "host_path"));
	}
	table_print(table, 0);
	return true;
}

static bool run_rm(Call *call, GError **error)
{
	const char *name = call->args[0];
	const char *path = call->args[1];
	g_auto(GStrv) paths = storage_list_volumes(name);
	if (path ? !g_strv_contains((const char *const *)paths, path) : !*paths)
		return error_set(error, ERROR_NOT_FOUND,
				 _("no such volume is kept under the name '%s'"), name);
	if (!call_has(call, "force") && progress_can_ask(call) &&
	    !job_confirm(progress_job(call), _("Delete what is kept under the name %s?"), name))
		return error_set(error, ERROR_FAILED, _("nothing was deleted"));
	return storage_remove_volumes(name, path, error);
}

static const Command subcommands[] = {
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List volumes and host mounts"),
		.options = { output_options },
		.run = run_ls,
	},
	{
		.name = "rm",
		.operands = "SANDBOX [PATH]",
		.summary = N_("Delete the volumes of a removed sandbox"),
		.min_args = 1,
		.max_args = 2,
		.options = { rm_options },
		.run = run_rm,
	},
	{ 0 },
};

const Command volume_commands[] = {
	{
		.name = "volume",
		.summary = N_("Show and delete what kits have stored"),
		.subcommands = subcommands,
	},
	{ 0 },
};
