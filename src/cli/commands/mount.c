/* mount and umount. */
#include "cli/output.h"
#include "cli/progress.h"
#include "core/sandbox/remount.h"

static bool run_mount(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	if (!sandbox || !remount_add(sandbox, call->args[1], progress_job(call), error))
		return false;
	output_line(_("✓ Mounted %s in %s"), call->args[1], sandbox->name);
	return true;
}

static bool run_umount(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	if (!sandbox || !remount_remove(sandbox, call->args[1], progress_job(call), error))
		return false;
	output_line(_("✓ Unmounted %s from %s"), call->args[1], sandbox->name);
	return true;
}

static const char restarts[] = N_("A running sandbox restarts for this, and keeps its files.");

const Command mount_commands[] = {
	{
		.name = "mount",
		.operands = "SANDBOX PATH[:TARGET][:ro]",
		.summary = N_("Give a sandbox one more workspace"),
		.details = restarts,
		.min_args = 2,
		.max_args = 2,
		.options = { progress_options },
		.run = run_mount,
	},
	{
		.name = "umount",
		.operands = "SANDBOX PATH[:TARGET]",
		.summary = N_("Take such a workspace away"),
		.details = restarts,
		.min_args = 2,
		.max_args = 2,
		.options = { progress_options },
		.run = run_umount,
	},
	{ 0 },
};
