#include "cli/order.h"

#include <string.h>

#include "base/text.h"
#include "cli/ask.h"
#include "cli/kit_args.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/policy/rules.h"

const Option request_options[] = {
	{ "name", 0, "NAME", N_("The sandbox's name") },
	{ "clone", 0, NULL, N_("Work in a private clone of the repository") },
	{ "branch", 0, "NAME|auto", N_("Work in a worktree on that branch") },
	{ "guest-dir", 0, "FOLDER", N_("Keep this folder of the workspace on the guest's disk"),
	  .repeatable = true },
	{ "cpus", 0, "COUNT", N_("CPUs; by default all of the host's") },
	{ "memory", 'm', "SIZE", N_("Memory, as in 8g; by default half the host's, at most 4g") },
	{ "backend", 0, "microvm|container", N_("What runs the sandbox") },
	{ "publish", 'p', "[[HOST_IP:]HOST_PORT:]PORT",
	  N_("Publish a port, by default on loopback"), .repeatable = true },
	{ "ssh-agent", 0, NULL, N_("Let the sandbox sign with the keys in your SSH agent") },
	{ "skills", 0, "off|readonly|readwrite", N_("What it may do with your skills") },
	{ "no-share-skills", .means = "skills", .implies = "off" },
	{ "without", 0, "TYPE", N_("Refuse a type of capability"), .repeatable = true },
	{ "keep-failed", 0, NULL, N_("If a hook fails, keep the sandbox to look into") },
	{ "template", 't', "IMAGE", N_("Use this image or template, not the workload's") },
	{ "pull", 0, "always|missing|never", N_("When to look for a newer image") },
	{ "deny-network", 0, "PATTERN", N_("Block this host for the sandbox"), .repeatable = true },
	{ "mount", 0, "PATH:TARGET", N_("Use this directory for a kit's host mount at TARGET"),
	  .repeatable = true },
	{ "kit", 0, "KIT", N_("Add a mixin kit"), .repeatable = true },
	{ 0 },
};

const Option order_options[] = {
	{ "quiet", 'q', .means = "no-progress" },
	{ "profile", .refusal = N_("kitbox has no governance profiles") },
	{ "static-mcp", .refusal = N_("kitbox has no MCP gateway") },
	{ "model", .refusal = N_("kitbox routes no models; give the agent its own flag after --") },
	{ 0 },
};

void order_clear(Order *order)
{
	g_clear_pointer(&order->values, kit_values_free);
	g_strfreev(order->env);
	g_strfreev(order->denied);
}

/* One that stays missing is refused later. */
static bool offer_to_make_workspaces(const Call *call, GError **error)
{
	for (unsigned i = 1; i < call->arg_count && progress_can_ask(call); i++) {
		const char *path = call->args[i];
		if (!strchr(path, ':') && !g_file_test(path, G_FILE_TEST_EXISTS) &&
		    job_confirm(progress_job(call),
				_("The workspace %s does not exist. Create it?"), path) &&
		    g_mkdir_with_parents(path, 0777) < 0)
			return error_set_errno(error, _("cannot create %s"), path);
	}
	return true;
}

static bool read_cpus(const Call *call, unsigned *cpus, GError **error)
{
	if (!call_number(call, "cpus", G_MAXUINT16, cpus, error))
		return false;
	/* Clients of sbx send a fixed count, whatever the host. */
	if (command_is_sbx() && *cpus > request_default_cpus()) {
		*cpus = request_default_cpus();
		output_note(_("warning: the sandbox gets %u CPUs, as this host has no more"),
			    *cpus);
	}
	return true;
}

bool order_read(Order *order, const Call *call, GError **error)
{
	order->denied = call_list(call, "deny-network");
	order->values = kit_args_load(call, error);
	order->env = order->values ? session_env_load(call, error) : NULL;
	order->request = (SandboxRequest){
		.workload = call->args[0],
		.workspaces = call->arg_count > 1 ? call->args + 1 : NULL,
		.kits = call_values(call, "kit"),
		.values = order->values,
		.env = (const char *const *)order->env,
		.name = call_value(call, "name"),
		.clone = call_has(call, "clone"),
		.branch = call_value(call, "branch"),
		.guest_directories = call_values(call, "guest-dir"),
		.ports = call_values(call, "publish"),
		.mounts = call_values(call, "mount"),
		.denied = (const char *const *)order->denied,
		.without = call_values(call, "without"),
		.skills = call_value(call, "skills"),
		.ssh_agent = call_has(call, "ssh-agent"),
		.unattended = call_has(call, "yes"),
		.keep_failed = call_has(call, "keep-failed"),
		.backend = call_value(call, "backend"),
		.image.template = call_value(call, "template"),
	};
	const char *pull = call_value(call, "pull");
	if (order->env && pull && !pull_policy_parse(pull, &order->request.image.pull, error)) {
		g_prefix_error(error, "--pull: ");
		return false;
	}
	if (!order->env || !read_cpus(call, &order->request.cpus, error) ||
	    !offer_to_make_workspaces(call, error))
		return false;

	const char *memory = call_value(call, "memory");
	if (!memory || text_parse_size(memory, &order->request.memory, error))
		return true;
	g_prefix_error(error, "--memory: ");
	return false;
}

SandboxDraft *order_draft(Order *order, const Call *call, GError **error)
{
	const SandboxRequest *request = &order->request;
	const AskedKits kits = { request->workload, request->kits, request->image.pull };

	return ask_kit_arguments(call, &kits, order->values, error)
		       ? sandbox_draft_new(request, progress_job(call), error)
		       : NULL;
}

bool order_reuse(const Order *order, const Call *call, const Sandbox *sandbox, GError **error)
{
	const SandboxRequest mounts = { .workspaces = order->request.mounts };
	return request_check_satisfied(&order->request, sandbox, error) &&
	       request_check_satisfied(&mounts, sandbox, error) &&
	       sandbox_deny_hosts(sandbox, order->request.denied, error);
}
