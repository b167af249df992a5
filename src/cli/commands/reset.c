/* reset, and policy reset. */
#include "core/sandbox/reset.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "core/workspace/unsaved.h"

static const Option policy_options[] = {
	{ "force", 'f', NULL, N_("Do not ask") },
	{ 0 },
};

static const Option reset_options[] = {
	{ "force", 'f', NULL, N_("Do not ask, and discard unsaved work") },
	{ "preserve-secrets", 0, NULL, N_("Keep global secrets and their bindings") },
	{ 0 },
};

static bool check_all_saved(Job *job, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++)
		if (!unsaved_check(sandboxes->pdata[i], job, error))
			return false;
	return sandboxes != NULL;
}

static bool run_reset(Call *call, GError **error)
{
	Job *job = progress_job(call);
	const bool keep = call_has(call, "preserve-secrets");
	const char *question =
		keep ? _("Remove every sandbox, volume, template, rule and approval?")
		     : _("Remove every sandbox, volume, template, rule, approval and secret?");
	if ((!call_has(call, "force") && !check_all_saved(job, error)) ||
	    !progress_confirm_removal(call, question, error) || !reset_all(keep, job, error))
		return false;
	output_line("%s", _("✓ Reset kitbox"));
	return true;
}

static bool run_policy_reset(Call *call, GError **error)
{
	if (!progress_confirm_removal(
		    call, _("Remove all your rules, denies included, and the choice of a preset?"),
		    error) ||
	    !reset_policy(error))
		return false;
	output_line("%s", _("✓ Reset the policy"));
	return true;
}

const Command reset_commands[] = {
	{
		.name = "reset",
		.summary = N_("Remove every sandbox, rule and secret"),
		.details =
			N_("Volumes, host mounts, templates and approvals go too. Direct "
			   "workspaces, skills, the cache and all settings but the preset stay."),
		.options = { reset_options },
		.run = run_reset,
	},
	{ 0 },
};

const Command policy_reset_commands[] = {
	{
		.name = "reset",
		.summary = N_("Remove all your rules, and go back to the preset deny-all"),
		.options = { policy_options },
		.run = run_policy_reset,
	},
	{ 0 },
};
