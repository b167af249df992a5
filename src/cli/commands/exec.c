#include "cli/commands/exec.h"

#include "cli/session.h"

const Option exec_options[] = {
	{ "interactive", 'i', NULL, N_("Pass standard input on") },
	{ "tty", 't', NULL, N_("Give the command a terminal") },
	{ "user", 'u', "USER[:GROUP]", N_("Run as this user, not as agent") },
	{ "detach", 'd', .refusal = N_("exec waits for its command; start one with setsid -f") },
	{ "detach-keys", .refusal = N_("a session cannot be left running") },
	{ "privileged", .refusal = N_("use -u root") },
	{ 0 },
};

bool exec_in(Call *call, const Sandbox *sandbox, GError **error)
{
	g_auto(GStrv) env = session_env_load(call, error);
	const SessionSpec spec = {
		.argv = call->tail,
		.env = (const char *const *)env,
		.user = call_value(call, "user"),
		.directory = call_value(call, "workdir"),
		.input = call_has(call, "interactive"),
		.terminal = call_has(call, "tty"),
	};
	return env && session_join(call, sandbox, &spec, error);
}

static bool run_exec(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	return sandbox && exec_in(call, sandbox, error);
}

const Command exec_commands[] = {
	{
		.name = "exec",
		.operands = "SANDBOX [--] COMMAND [ARGUMENT...]",
		.summary = N_("Run a command in a sandbox, starting it if it is stopped"),
		.details = N_(
			"No shell reads the command. The exit code is the command's own; 127 if "
			"it "
			"is missing, 126 if it is no program, and 125 if kitbox could not run it."),
		.min_args = 1,
		.max_args = 1,
		.tail = TAIL_AFTER_OPERANDS,
		.options = { exec_options, session_workdir_options, session_env_options },
		.run = run_exec,
		.failure_code = EXIT_NOT_RUN,
	},
	{ 0 },
};
