/* The skills group. */
#include "core/agent/skills.h"

#include "cli/output.h"
#include "cli/progress.h"

static const Option force_options[] = {
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static const Option add_options[] = {
	{ "skill", 's', "NAME,...", N_("Only these skills"), .repeatable = true },
	{ 0 },
};

static const Option import_options[] = {
	{ "dry-run", 0, NULL, N_("Only say what would be imported") },
	{ 0 },
};

static bool install(const Call *call, const Skill *skill, bool asks, GError **error)
{
	if (call_has(call, "dry-run")) {
		output_line(_("Would import %s from %s"), skill->name, skill->directory);
		return true;
	}
	g_autofree char *question = g_strdup_printf(_("Replace the skill %s?"), skill->name);
	if ((asks && skills_has(skill->name) && !progress_confirm_removal(call, question, error)) ||
	    !skills_install(skill, error))
		return false;
	output_line(_("✓ Installed skill %s"), skill->name);
	return true;
}

static const Skill *find(const SkillOffer *offer, const char *name, GError **error)
{
	for (unsigned i = 0; i < offer->skills->len; i++)
		if (g_str_equal(((const Skill *)offer->skills->pdata[i])->name, name))
			return offer->skills->pdata[i];
	error_set(error, ERROR_NOT_FOUND, _("the repository has no skill \"%s\""), name);
	return NULL;
}

/* Those with the NULL-terminated @names, or with none all. One failure does not stop the rest. */
static bool install_some(const Call *call, const SkillOffer *offer, const char *const *names,
			 GError **error)
{
	for (const char *const *name = names; *name; name++)
		if (!find(offer, *name, error))
			return false;
	bool all_done = true;
	for (unsigned i = 0; i < offer->skills->len && job_check(progress_job(call), NULL); i++) {
		const Skill *skill = offer->skills->pdata[i];
		g_autoptr(GError) problem = NULL;
		if ((*names && !g_strv_contains(names, skill->name)) ||
		    install(call, skill, true, &problem))
			continue;
		g_autofree char *label = g_strconcat(skill->name, ": ", NULL);
		g_prefix_error_literal(&problem, label);
		output_error(problem);
		all_done = false;
	}
	return job_check(progress_job(call), error) && all_done;
}

static bool run_add(Call *call, GError **error)
{
	g_auto(GStrv) names = call_list(call, "skill");
	g_autoptr(SkillOffer) offer = skills_find_remote(call->args[0], progress_job(call), error);
	return offer && install_some(call, offer, (const char *const *)names, error);
}

static bool run_import(Call *call, GError **error)
{
	g_autoptr(SkillOffer) offer = skills_find_local();
	if (offer->skills->len == 0)
		output_line("%s", _("No agent on this machine has skills."));
	return install_some(call, offer, call->args, error);
}

static bool update(const Call *call, const char *name, GError **error)
{
	g_autofree char *origin = skills_origin(name);
	if (!origin)
		return call->arg_count == 0 ||
		       error_set(error, ERROR_NOT_FOUND,
				 _("no skill \"%s\" was added from a repository"), name);
	g_autoptr(SkillOffer) offer = skills_find_remote(origin, progress_job(call), error);
	const Skill *skill = offer ? find(offer, name, error) : NULL;
	return skill && install(call, skill, false, error);
}

static bool run_update(Call *call, GError **error)
{
	g_auto(GStrv) names = call->arg_count ? g_strdupv((char **)call->args) : skills_list();
	for (char **name = names; *name; name++)
		if (!update(call, *name, error))
			return false;
	return true;
}

static bool run_ls(Call *call, GError **error)
{
	g_auto(GStrv) names = skills_list();
	g_autoptr(json_t) rows = json_array();
	g_autoptr(Table) table = table_new(2);
	table_add(table, _("SKILL"), _("SOURCE"));
	for (char **name = names; *name; name++) {
		g_autofree char *origin = skills_origin(*name);
		table_add(table, *name, origin ? origin : "local");
		json_array_append_new(rows, json_pack("{so so}", "name", json_text(*name), "source",
						      json_text(origin ? origin : "local")));
		if (output_format(call) == OUTPUT_QUIET)
			output_line("%s", *name);
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, rows);
	else if (output_format(call) == OUTPUT_TEXT)
		table_print(table, 0);
	return true;
}

static bool run_rm(Call *call, GError **error)
{
	for (const char *const *name = call->args; *name; name++) {
		g_autofree char *question = g_strdup_printf(_("Remove %s?"), *name);
		if ((skills_has(*name) && !progress_confirm_removal(call, question, error)) ||
		    !skills_remove(*name, error))
			return false;
		output_line(_("✓ Removed skill %s"), *name);
	}
	return true;
}

static const Command subcommands[] = {
	{
		.name = "add",
		.operands = "REPOSITORY",
		.summary = N_("Install the skills of a git repository"),
		.details = N_("REPOSITORY is an https or ssh URL, or OWNER/NAME on GitHub. Each "
			      "directory in it with a SKILL.md is a skill."),
		.min_args = 1,
		.max_args = 1,
		.options = { add_options, force_options, progress_options },
		.run = run_add,
	},
	{
		.name = "import",
		.summary = N_("Copy the skills of the agents on this machine"),
		.details =
			N_("It looks for skills/ in ~/.agents, ~/.claude, ~/.config/opencode, "
			   "~/.copilot, ~/.cursor and ~/.factory. The first of each name counts."),
		.options = { import_options, force_options },
		.run = run_import,
	},
	{
		.name = "ls",
		.alias = "list",
		.summary = N_("List your skills"),
		.options = { output_options, output_quiet_options },
		.run = run_ls,
	},
	{
		.name = "update",
		.operands = "[SKILL...]",
		.summary = N_("Replace skills with what their repositories now hold"),
		.max_args = ARGS_ANY,
		.options = { progress_options },
		.run = run_update,
	},
	{
		.name = "rm",
		.operands = "SKILL...",
		.summary = N_("Remove skills"),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { force_options },
		.run = run_rm,
	},
	{ 0 },
};

const Command skills_commands[] = {
	{ .name = "skills",
	  .summary = N_("Keep the skills that agents get in their sandboxes"),
	  .subcommands = subcommands },
	{ 0 },
};
