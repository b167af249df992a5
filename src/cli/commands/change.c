/* kit add, kit rm and kit apply; recreate and fork. */
#include "core/sandbox/change.h"

#include "cli/ask.h"
#include "cli/describe.h"
#include "cli/kit_args.h"
#include "cli/kit_diff.h"
#include "cli/progress.h"
#include "core/sandbox/fork.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/lifecycle.h"

static const Option change_options[] = {
	{ "ssh-agent", 0, NULL, N_("Let the sandbox sign with the keys in your SSH agent") },
	{ "dry-run", 0, NULL, N_("Show the change, and make none") },
	{ 0 },
};

static const Option recreate_options[] = {
	{ "without", 0, "TYPE", N_("Refuse a type of capability"), .repeatable = true },
	{ "with", 0, "TYPE", N_("Stop refusing a type of capability"), .repeatable = true },
	{ "force", 'f', NULL, N_("Discard work in a workspace that only the guest has") },
	{ 0 },
};

static void show(const SandboxChange *change)
{
	progress_clear();
	if (change->is_empty) {
		output_line(_("Sandbox %s is up to date."), change->sandbox->name);
		return;
	}
	kit_diff_print(change->diff);
	for (char **line = change->leftovers; *line; line++)
		output_line("%s", *line);
	if (change->restarts && !change->fresh && sandbox_is_running(change->sandbox))
		output_line("%s", _("The sandbox restarts, and keeps its files."));
	output_flush();
}

/* What the sandbox was given before is not asked again. */
static bool ask_for_added(const Call *call, const Sandbox *sandbox, const char *const *added,
			  KitValues *values, GError **error)
{
	if (!added || !progress_can_ask(call))
		return true;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	return plan && ask_kit_arguments(call, &(AskedKits){ .mixins = added, .answered = plan },
					 values, error);
}

static bool run_change(Call *call, ChangeRequest request, GError **error)
{
	g_autoptr(KitValues) values = kit_args_load(call, error);
	g_autoptr(Sandbox) sandbox = values ? sandbox_find(call->args[0], error) : NULL;
	request.values = values;
	request.ssh_agent = call_has(call, "ssh-agent");
	request.unattended = call_has(call, "yes");
	Job *job = progress_job(call);
	if (!sandbox || !ask_for_added(call, sandbox, request.add, values, error))
		return false;
	g_autoptr(SandboxChange) change = change_new(sandbox, &request, job, error);
	if (!change)
		return false;

	/* Whoever is asked has seen what about. */
	const bool data = output_format(call) == OUTPUT_DATA;
	if (!data || progress_can_ask(call))
		show(change);
	const bool applies = !call_has(call, "dry-run") && !change->is_empty;
	if (applies && (!change_confirm(change, job, error) || !change_apply(change, job, error)))
		return false;
	if (data) {
		g_autoptr(json_t) result = plan_diff_to_json(change->diff);
		json_object_update_new(
			result, json_pack("{sb sb so}", "applied", applies, "restart",
					  change->restarts, "leftovers",
					  json_from_strv((const char *const *)change->leftovers)));
		output_data(call, result);
	} else if (applies) {
		output_line(_("✓ Changed sandbox %s"), sandbox->name);
	}
	return true;
}

static bool run_add(Call *call, GError **error)
{
	return run_change(call, (ChangeRequest){ .add = call->args + 1 }, error);
}

static bool run_remove(Call *call, GError **error)
{
	return run_change(call, (ChangeRequest){ .remove = call->args + 1 }, error);
}

static bool run_apply(Call *call, GError **error)
{
	return run_change(call, (ChangeRequest){ .reread = true }, error);
}

static bool run_recreate(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	if (!sandbox)
		return false;
	g_auto(GStrv) without = grants_revise_refusals(
		&sandbox->grants, call_values(call, "without"), call_values(call, "with"));
	return run_change(call,
			  (ChangeRequest){ .add = call->args + 1,
					   .without = (const char *const *)without,
					   .fresh = true,
					   .force = call_has(call, "force") },
			  error);
}

static bool run_fork(Call *call, GError **error)
{
	g_autoptr(Sandbox) source = sandbox_find(call->args[0], error);
	g_autoptr(Sandbox) copy =
		source ? sandbox_fork(source, call->args[1], progress_job(call), error) : NULL;
	if (copy && output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) row = describe_json(copy);
		output_data(call, row);
	} else if (copy) {
		output_line(_("✓ Created sandbox %s"), copy->name);
	}
	return copy;
}

const Command kit_change_commands[] = {
	{
		.name = "add",
		.operands = "SANDBOX KIT...",
		.summary = N_("Add kits to a sandbox, keeping its files"),
		.details = N_("A kit with the handle of one that the sandbox has replaces it."),
		.min_args = 2,
		.max_args = ARGS_ANY,
		.options = { kit_args_options, change_options, progress_options, output_options },
		.run = run_add,
	},
	{
		.name = "rm",
		.operands = "SANDBOX HANDLE...",
		.summary = N_("Take kits out of a sandbox"),
		.min_args = 2,
		.max_args = ARGS_ANY,
		.options = { kit_args_options, change_options, progress_options, output_options },
		.run = run_remove,
	},
	{
		.name = "apply",
		.operands = "SANDBOX",
		.summary = N_("Give a sandbox other values, and its local kits as they are now"),
		.min_args = 1,
		.max_args = 1,
		.options = { kit_args_options, change_options, progress_options, output_options },
		.run = run_apply,
	},
	{ 0 },
};

const Command fork_commands[] = {
	{
		.name = "fork",
		.operands = "SANDBOX NEW",
		.summary = N_("Copy a sandbox, with all that is installed in it"),
		.min_args = 2,
		.max_args = 2,
		.options = { progress_options, output_options },
		.run = run_fork,
	},
	{
		.name = "recreate",
		.operands = "SANDBOX [KIT...]",
		.summary = N_("Install a sandbox anew, keeping its id, rules and storage"),
		.details = N_("Its workspaces on the host, its volumes and Docker's data stay, and "
			      "its other files go. Kits that you name replace all its mixins."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { kit_args_options, recreate_options, change_options, progress_options,
			     output_options },
		.run = run_recreate,
	},
	{ 0 },
};
