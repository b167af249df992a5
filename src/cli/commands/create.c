/* create and run. */
#include "core/sandbox/create.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/describe.h"
#include "cli/kit_args.h"
#include "cli/order.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/agent/sessions.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/root.h"
#include "core/source/reference.h"
#include "core/workspace/unsaved.h"

static const Option create_options[] = {
	{ "dry-run", 0, NULL, N_("Check and show it, and only fetch its images") },
	{ 0 },
};

static const Option run_options[] = {
	{ "detach", 'd', NULL, N_("Start it, print its id and leave") },
	{ "prompt", 0, "TEXT", N_("Give the agent this task") },
	{ "continue", 0, NULL, N_("Go on with the agent's last session") },
	{ "resume", 0, "ID", N_("Go on with that session, or with \"pick\" choose one") },
	{ "rm", 0, NULL, N_("Remove the new sandbox when the agent ends") },
	{ "detached", .means = "detach" },
	{ "no-remove" }, /* an SDK's word for what happens anyway */
	{ 0 },
};

static bool run_create(Call *call, GError **error)
{
	g_auto(Order) order = { 0 };
	if (!order_read(&order, call, error))
		return false;
	Job *job = progress_job(call);
	g_autoptr(SandboxDraft) draft = order_draft(&order, call, error);
	const bool dry = call_has(call, "dry-run");
	g_autoptr(Sandbox) made = draft && !dry ? sandbox_create(draft, job, error) : NULL;
	const Sandbox *sandbox = draft && dry ? draft->sandbox : made;
	if (!sandbox)
		return false;

	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) row = describe_json(sandbox);
		output_data(call, row);
		return true;
	}
	g_autoptr(Table) table = table_new(2);
	describe_rows(table, sandbox, draft->plan);
	table_print(table, 2);
	if (dry)
		return true;
	output_line(_("✓ Created sandbox %s"), sandbox->name);
	output_flush();
	output_note(_("  try: kitbox run --name %s"), sandbox->name);
	return true;
}

/* Sets *@existing to the sandbox to attach to, or completes @request for a new one. */
static bool choose_sandbox(const Call *call, SandboxRequest *request, Sandbox **existing,
			   GError **error)
{
	static const char *const here[] = { ".", NULL };

	if (!request->workload && !request->name)
		return error_set(error, ERROR_INVALID,
				 _("name an agent, as in \"kitbox run shell\", or a sandbox with "
				   "--name"));
	if (!request->workload) {
		*existing = sandbox_find(request->name, error);
		return *existing != NULL;
	}
	/* A bare word that is no agent may be a sandbox. */
	if (!request->name && !reference_is_name(request->workload))
		*existing = sandbox_find(request->workload, NULL);
	if (*existing) {
		output_note(_("warning: \"run SANDBOX\" is an old spelling; use: run --name %s"),
			    (*existing)->name);
		request->workload = NULL;
		return true;
	}

	SandboxRequest whole = *request;
	if (!whole.workspaces)
		whole.workspaces = here;
	const bool always_new = call_has(call, "rm") && !request->name;
	if (!always_new && !request_find_existing(&whole, existing, error))
		return false;
	if (!*existing)
		*request = whole;
	return true;
}

static Sandbox *find_or_create(const Call *call, Order *order, GError **error)
{
	g_autoptr(Sandbox) existing = NULL;
	if (!choose_sandbox(call, &order->request, &existing, error))
		return NULL;
	if (existing && call_has(call, "rm")) {
		error_set(error, ERROR_EXISTS,
			  _("sandbox '%s' already exists, and --rm is only for a new one"),
			  existing->name);
		return NULL;
	}
	if (existing)
		return order_reuse(order, call, existing, error) ? g_steal_pointer(&existing)
								 : NULL;

	Job *job = progress_job(call);
	g_autoptr(SandboxDraft) draft = order_draft(order, call, error);
	Sandbox *sandbox = draft ? sandbox_create(draft, job, error) : NULL;
	if (sandbox)
		job_report(job, JOB_STEP, _("✓ Created sandbox %s"), sandbox->name);
	return sandbox;
}

static char **agent_argv(const Call *call, const Sandbox *sandbox, bool terminal, GError **error)
{
	const char *prompt = call_value(call, "prompt");
	const char *session = call_value(call, "resume");
	const int wishes = !!prompt + !!session + call_has(call, "continue");
	if (wishes == 0)
		return sandbox_agent_argv(sandbox, terminal, call->tail, error);
	if (wishes > 1 || *call->tail) {
		error_set(error, ERROR_INVALID,
			  _("give only one of --prompt, --continue, --resume and arguments"));
		return NULL;
	}
	const AgentAction action = prompt			  ? AGENT_PROMPT
				   : !session			  ? AGENT_CONTINUE
				   : g_str_equal(session, "pick") ? AGENT_PICK
								  : AGENT_RESUME;
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	return plan ? root_launch(sandbox,
				  agent_session_argv(plan, action, prompt ? prompt : session,
						     terminal, error))
		    : NULL;
}

static bool attach(Call *call, const Sandbox *sandbox, const char *const *env, GError **error)
{
	const bool terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	g_auto(GStrv) argv = agent_argv(call, sandbox, terminal, error);
	const SessionSpec spec = {
		.argv = (const char *const *)argv,
		.env = env,
		.directory = call_value(call, "workdir"),
		.input = true,
		.terminal = terminal,
	};
	return argv && session_join(call, sandbox, &spec, error);
}

static bool run_run(Call *call, GError **error)
{
	const bool detach = call_has(call, "detach");
	if (detach && (call_has(call, "rm") || *call->tail))
		return error_set(
			error, ERROR_INVALID,
			_("--detach runs no agent, so it takes neither --rm nor arguments"));
	g_auto(Order) order = { 0 };
	g_autoptr(Sandbox) sandbox =
		order_read(&order, call, error) ? find_or_create(call, &order, error) : NULL;
	if (!sandbox)
		return false;

	if (detach) {
		if (!sandbox_start(sandbox, progress_job(call), error))
			return false;
		output_line("%s", sandbox->id);
		return true;
	}
	const bool ran = attach(call, sandbox, order.request.env, error);
	GError **first = ran ? error : NULL;
	return (!call_has(call, "rm") ||
		(unsaved_check(sandbox, NULL, first) && sandbox_remove(sandbox, first))) &&
	       ran;
}

const Command create_commands[] = {
	{
		.name = "run",
		.operands = "[AGENT [PATH[:ro]...]] [-- ARGUMENT...]",
		.summary = N_("Run an agent, in a new sandbox or the one that it had"),
		.details =
			N_("Each PATH is a workspace; with none, the current directory is shared. "
			   "With --name and no AGENT, it attaches to that sandbox."),
		.max_args = ARGS_ANY,
		.tail = TAIL_AFTER_DASHES,
		.options = { request_options, order_options, kit_args_options, session_env_options,
			     session_workdir_options, run_options, progress_options },
		.run = run_run,
	},
	{
		.name = "create",
		.operands = "AGENT [PATH[:ro]...]",
		.summary = N_("Create a sandbox and leave it running"),
		.details =
			N_("AGENT is the built-in \"shell\", a name such as \"claude\", or a "
			   "workload kit. "
			   "Each PATH is a workspace: a directory that the sandbox sees at the "
			   "same path, "
			   "or at TARGET if given as PATH:TARGET. With none, nothing is shared."),
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { request_options, order_options, kit_args_options, session_env_options,
			     create_options, progress_options, output_options },
		.run = run_create,
	},
	{ 0 },
};
