/* The template group. */
#include <string.h>

#include "cli/describe.h"
#include "cli/progress.h"
#include "core/image/templates.h"

static const Option save_options[] = {
	{ "output", 'o', "FILE", N_("Also write an archive that Docker and OCI tools read") },
	{ 0 },
};

static const Option load_options[] = {
	{ "tag", 't', "NAME", N_("Store it under this name, not the archive's") },
	{ 0 },
};

static const Option rm_options[] = {
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static json_t *describe_template(const Template *template)
{
	const char *colon = strrchr(template->name, ':');
	g_autofree char *repository =
		g_strndup(template->name, colon ? (size_t)(colon - template->name) : 0);
	return json_pack("{so so so so sI}", "id", json_text(template->id), "repository",
			 json_text(repository), "tag", json_text(colon ? colon + 1 : ""),
			 "created_at", json_timestamp(template->created_at), "size",
			 (json_int_t) template->size);
}

static json_t *describe_templates(const GPtrArray *templates)
{
	json_t *rows = json_array();
	for (unsigned i = 0; i < templates->len; i++)
		json_array_append_new(rows, describe_template(templates->pdata[i]));
	return rows;
}

static bool run_save(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	g_autoptr(Template) template =
		sandbox ? templates_save(sandbox, call->args[1], call_value(call, "output"),
					 progress_job(call), error)
			: NULL;
	if (!template)
		return false;
	g_autoptr(json_t) row = describe_template(template);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, row);
	else
		output_line(_("✓ Saved template %s"), template->name);
	return true;
}

static bool run_load(Call *call, GError **error)
{
	g_autoptr(GPtrArray) loaded =
		templates_load(call->args[0], call_value(call, "tag"), progress_job(call), error);
	if (!loaded)
		return false;
	g_autoptr(json_t) rows = describe_templates(loaded);
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	for (unsigned i = 0; output_format(call) == OUTPUT_TEXT && i < loaded->len; i++)
		output_line(_("✓ Loaded template %s"), ((const Template *)loaded->pdata[i])->name);
	return true;
}

static bool run_ls(Call *call, GError **error)
{
	g_autoptr(GPtrArray) all = templates_list(error);
	if (!all)
		return false;
	g_autoptr(json_t) rows = describe_templates(all);
	g_autoptr(Table) table = table_new(5);
	table_add(table, _("REPOSITORY"), _("TAG"), _("ID"), _("CREATED"), _("SIZE"));
	for (unsigned i = 0; i < all->len; i++) {
		const Template *template = all->pdata[i];
		const json_t *row = json_array_get(rows, i);
		g_autofree char *size = g_format_size(template->size);
		table_add(table, json_get_string(row, "repository"), json_get_string(row, "tag"),
			  template->id, json_get_string(row, "created_at"), size);
		if (output_format(call) == OUTPUT_QUIET)
			output_line("%s", template->name);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (output_format(call) == OUTPUT_TEXT)
		table_print(table, 0);
	return true;
}

static bool run_rm(Call *call, GError **refusal)
{
	g_autofree char *names = g_strjoinv(", ", (char **)call->args);
	g_autofree char *question = g_strdup_printf(_("Remove %s?"), names);
	if (!progress_confirm_removal(call, question, refusal))
		return false;

	g_autoptr(json_t) results = json_array();
	bool all_done = true;
	for (const char *const *name = call->args; *name; name++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Template) template = templates_find(*name, &error);
		const bool done = template && templates_remove(template, &error);
		if (!done)
			output_error(error);
		else if (output_format(call) == OUTPUT_TEXT)
			output_line(_("✓ Removed template %s"), template->name);
		json_array_append_new(results,
				      describe_outcome("removed", "template", *name,
						       template ? template->id : NULL, error));
		all_done &= done;
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, results);
	return all_done;
}

static const Command subcommands[] = {
	{
		.name = "save",
		.operands = "SANDBOX NAME[:TAG]",
		.summary = N_("Keep the files of a stopped sandbox as a template"),
		.details =
			N_("Workspaces, volumes and /var/lib/docker are left out. Any key that was "
			   "written inside the sandbox is in the template too."),
		.min_args = 2,
		.max_args = 2,
		.options = { save_options, output_options, progress_options },
		.run = run_save,
	},
	{
		.name = "load",
		.operands = "FILE",
		.summary = N_("Store the images of a Docker or OCI archive as templates"),
		.min_args = 1,
		.max_args = 1,
		.options = { load_options, output_options, progress_options },
		.run = run_load,
	},
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List templates"),
		.options = { output_options, output_quiet_options },
		.run = run_ls,
	},
	{
		.name = "rm",
		.operands = "NAME|ID...",
		.summary = N_("Remove templates"),
		.details = N_("Sandboxes that were made from them keep their files."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { rm_options, output_options },
		.run = run_rm,
	},
	{ 0 },
};

const Command template_commands[] = {
	{ .name = "template",
	  .summary = N_("Save and load images for --template"),
	  .subcommands = subcommands },
	{ 0 },
};
