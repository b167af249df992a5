#include "cli/order.h"

#include "base/text.h"
#include "cli/kit_args.h"
#include "cli/session.h"
#include "core/sandbox/root.h"
#include "core/source/reference.h"

const Option request_options[] = {
	{ "name", 0, "NAME", N_("The sandbox's name") },
	{ "clone", 0, NULL, N_("Work in a private clone of the repository") },
	{ "branch", 0, "NAME|auto", N_("Work in a worktree on that branch") },
	{ "guest-dir", 0, "FOLDER", N_("Keep this folder of the workspace on the guest's disk"),
	  .repeatable = true },
	{ "cpus", 0, "COUNT", N_("CPUs; by default all of the host's") },
	{ "memory", 'm', "SIZE", N_("Memory, as in 8g; by default half the host's, at most 4g") },
	{ "backend", 0, "BACKEND", N_("What runs the sandbox") },
	{ "publish", 'p', "[[HOST_IP:]HOST_PORT:]PORT",
	  N_("Publish a port, by default on loopback"), .repeatable = true },
	{ "ssh-agent", 0, NULL, N_("Let the sandbox sign with the keys in your SSH agent") },
	{ "skills", 0, "MODE", N_("Your skills: off, readonly or readwrite") },
	{ "without", 0, "TYPE", N_("Refuse a type of capability"), .repeatable = true },
	{ "keep-failed", 0, NULL, N_("If a hook fails, keep the sandbox to look into") },
	{ "template", 't', "IMAGE", N_("Use this image or template, not the workload's") },
	{ "pull", 0, "WHEN", N_("Look for a newer image: always, missing or never") },
	{ "kit", 0, "KIT", N_("Add a mixin kit"), .repeatable = true },
	{ 0 },
};

void order_clear(Order *order)
{
	g_clear_pointer(&order->values, kit_values_free);
	g_strfreev(order->env);
}

bool order_read(Order *order, const Call *call, GError **error)
{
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
	if (!order->env || !call_number(call, "cpus", G_MAXUINT16, &order->request.cpus, error))
		return false;

	const char *memory = call_value(call, "memory");
	if (!memory || text_parse_size(memory, &order->request.memory, error))
		return true;
	g_prefix_error(error, "--memory: ");
	return false;
}
