/* setup ssh, and the ProxyCommand that it writes. */
#include "cli/commands/ssh.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/ssh/access.h"

bool ssh_set_up(Call *call, GError **error)
{
	const char *action = call->args[1];
	if (call->arg_count > 2 ||
	    (action && !g_str_equal(action, "remove") && !g_str_equal(action, "rm")))
		return error_set(error, ERROR_INVALID, _("unexpected argument \"%s\""),
				 call->args[call->arg_count - 1]);
	g_autofree char *path =
		action ? ssh_access_remove(error) : ssh_access_install(progress_job(call), error);
	if (path)
		output_line(
			action ? _("✓ %s no longer leads to sandboxes")
			       : _("✓ With %s, \"ssh NAME.sbx\" reaches a sandbox that has sshd"),
			path);
	return path != NULL;
}

static bool run_proxy(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = ssh_access_find(call->args[0], progress_job(call), error);
	g_auto(GStrv) argv = sandbox ? ssh_access_server(sandbox, error) : NULL;
	const SessionSpec spec = { .argv = (const char *const *)argv, .input = true };
	return argv && session_join(call, sandbox, &spec, error);
}

const Command ssh_commands[] = {
	{
		.name = "ssh-proxy",
		.operands = "NAME.sbx",
		.min_args = 1,
		.max_args = 1,
		.run = run_proxy,
	},
	{ 0 },
};
