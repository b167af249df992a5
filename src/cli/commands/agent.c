/* sessions and acp: the ways into an agent that its kit declares. */
#include "cli/progress.h"
#include "cli/session.h"
#include "core/agent/acp.h"
#include "core/agent/sessions.h"
#include "core/sandbox/lifecycle.h"

static bool run_sessions(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	g_autoptr(Plan) plan = sandbox ? sandbox_load_plan(sandbox, error) : NULL;
	g_auto(GStrv) argv = plan ? agent_session_argv(plan, AGENT_LIST, NULL, false, error) : NULL;
	return argv &&
	       session_join(call, sandbox, &(SessionSpec){ (const char *const *)argv }, error);
}

static bool run_acp(Call *call, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(call->args[0], error);
	return sandbox && sandbox_start(sandbox, progress_job(call), error) &&
	       acp_run(sandbox, call->args[1], &call->exit_code, error);
}

const Command agent_commands[] = {
	{
		.name = "sessions",
		.operands = "SANDBOX",
		.summary = N_("List the agent's sessions, for run --resume"),
		.min_args = 1,
		.max_args = 1,
		.run = run_sessions,
	},
	{
		.name = "acp",
		.operands = "SANDBOX [AGENT]",
		.summary = N_("Serve the Agent Client Protocol on standard input and output"),
		.min_args = 1,
		.max_args = 2,
		.run = run_acp,
	},
	{ 0 },
};
