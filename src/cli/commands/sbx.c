/* The commands of sbx for what kitbox does not need, or leaves out. Help lists none of them. */
#include <unistd.h>

#include "base/paths.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/policy/preset.h"
#include "core/sandbox/lifecycle.h"

static const Option login_options[] = {
	{ "username", 'u', "NAME" },
	{ "password-stdin" },
	{ "force", 'f' },
	{ 0 },
};

static const Option start_options[] = {
	{ "detach", 'd' },
	{ "policy", 0, "deny-all|balanced|allow-all",
	  N_("Choose this preset, as \"policy init\" does") },
	{ 0 },
};

static const Option force_options[] = {
	{ "force", 'f' },
	{ 0 },
};

static const char no_account[] = N_("kitbox needs no account, so there is none to sign in to.");
static const char no_daemon[] =
	N_("kitbox needs no daemon: each sandbox has a process of its own.");
static const char no_cloud[] = N_("kitbox runs sandboxes on this machine only, not in a cloud");

/* For a command whose details say all that there is to say. */
static bool run_needless(Call *call, GError **error)
{
	output_line("%s", _(call->command->details));
	return true;
}

static bool run_login(Call *call, GError **error)
{
	/* Whoever writes the password into a pipe must not find it closed. */
	char unused[4096];
	while (call_has(call, "password-stdin") && !isatty(STDIN_FILENO) &&
	       read(STDIN_FILENO, unused, sizeof unused) > 0)
		continue;
	return run_needless(call, error);
}

static bool run_start(Call *call, GError **error)
{
	const char *preset = call_value(call, "policy");
	return (!preset || preset_choose(preset, error)) && run_needless(call, error);
}

static bool run_stop(Call *call, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++)
		if (!sandbox_stop(sandboxes->pdata[i], progress_job(call), error))
			return false;
	return sandboxes && run_needless(call, error);
}

/* Scripts wait for "running", which says that commands can be given. */
static bool run_status(Call *call, GError **error)
{
	g_autofree char *logs = paths_data("sandboxes");
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) status = json_pack("{ss ss so}", "status", "running", "socket",
						     "", "logs", json_text(logs));
		output_data(call, status);
	} else {
		output_line("Status: running\nSocket: none\nLogs: %s", logs);
		output_flush();
		output_note("%s", _(no_daemon));
	}
	return true;
}

static bool run_no_rows(Call *call, GError **error)
{
	g_autoptr(json_t) rows = json_array();
	if (output_format(call) != OUTPUT_DATA)
		return run_needless(call, error);
	output_data(call, rows);
	return true;
}

static const char no_mcp[] =
	N_("kitbox has no MCP gateway; run the server in the sandbox, or allow its host");

/* Careful clients make sure that no server is registered, so a listing succeeds. */
static bool run_mcp(Call *call, GError **error)
{
	static const Command listing[] = {
		{ .name = "ls",
		  .alias = "list",
		  .details = no_mcp,
		  .options = { output_options },
		  .run = run_no_rows },
		{ 0 },
	};
	static const Command group = { "mcp", .subcommands = listing };
	g_autoptr(Call) inner = call_parse(&group, call->tail, NULL);
	return inner && inner->command->run ? inner->command->run(inner, error)
					    : command_refuse(call, error);
}

static const Command daemon_commands[] = {
	{
		.name = "start",
		.summary = N_("Succeed, as nothing needs starting"),
		.details = no_daemon,
		.options = { start_options },
		.run = run_start,
	},
	{
		.name = "restart",
		.summary = N_("Succeed, as settings apply at once"),
		.details = no_daemon,
		.options = { start_options },
		.run = run_start,
	},
	{
		.name = "status",
		.summary = N_("Say that commands can be given"),
		.options = { output_options },
		.run = run_status,
	},
	{
		.name = "stop",
		.summary = N_("Stop every sandbox"),
		.details = N_("kitbox has no daemon; every sandbox is now stopped."),
		.run = run_stop,
	},
	{ .name = "log-level", .details = no_daemon, .tail = TAIL_ALL, .run = run_needless },
	COMMAND_LEFT_OUT("logs", N_("kitbox has no daemon; see \"kitbox logs SANDBOX\"")),
	{ 0 },
};

const Command sbx_commands[] = {
	{
		.name = "login",
		.details = no_account,
		.options = { login_options },
		.run = run_login,
	},
	{ .name = "logout",
	  .details = no_account,
	  .options = { force_options },
	  .run = run_needless },
	{ .name = "daemon", .details = no_daemon, .subcommands = daemon_commands },
	COMMAND_LEFT_OUT("attach", no_cloud),
	COMMAND_LEFT_OUT("move", no_cloud),
	COMMAND_LEFT_OUT("ttl", no_cloud),
	{ .name = "mcp", .details = no_mcp, .tail = TAIL_ALL, .run = run_mcp },
	{ 0 },
};

static const char no_profiles[] = N_("kitbox has no governance profiles.");

static const Command profile_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.details = no_profiles,
		.options = { output_options },
		.run = run_no_rows,
	},
	{ 0 },
};

const Command policy_sbx_commands[] = {
	{ .name = "profile", .details = no_profiles, .subcommands = profile_commands },
	{ 0 },
};
