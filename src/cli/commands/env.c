/* env plan, create, run, exec and rm. */
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/ask.h"
#include "cli/commands/exec.h"
#include "cli/commands/remove.h"
#include "cli/describe.h"
#include "cli/diagnostic.h"
#include "cli/kit_args.h"
#include "cli/kit_diff.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "core/environment/apply.h"

static const Option file_options[] = {
	{ "name", 0, "NAME", N_("The sandbox's name, in place of the file's") },
	{ "env-arg", 0, "NAME=VALUE", N_("Answer an argument of the file"), .repeatable = true },
	{ "env-args-file", 0, "FILE", N_("Read such answers from a file, one a line"),
	  .repeatable = true },
	{ 0 },
};

static const Option lifecycle_options[] = {
	{ "skip-host-commands", 0, NULL, N_("Leave out the file's lifecycle commands") },
	{ 0 },
};

static const Option plan_options[] = {
	{ "clone", 0, NULL, N_("Work in a private clone; with =false, in the directory itself") },
	{ 0 },
};

static const Option apply_options[] = {
	{ "force", 'f', NULL, N_("Like --yes, but the approval is not remembered") },
	{ "auto-approve", 'y', .means = "force" },
	{ "ssh-agent", 0, NULL, N_("Let the sandbox sign with the keys in your SSH agent") },
	{ 0 },
};

static const Option run_options[] = {
	{ "detach", 'd', NULL, N_("Start it, print its id and leave") },
	{ "detached", .means = "detach" },
	{ 0 },
};

static const Option rm_options[] = {
	{ "force", 'f', NULL, N_("Do not ask, end open sessions, and discard unsaved work") },
	{ "prune-bindings", 0, NULL, N_("Remove the file's bindings too, for all sandboxes") },
	{ 0 },
};

typedef bool Action(Call *call, const Env *env, GError **error);

static KitValues *load_arguments(const Call *call, GError **error)
{
	const char *const *pairs = call_values(call, "env-arg");

	for (const char *const *pair = pairs; *pair; pair++) {
		const char *equals = strchr(*pair, '=');
		if (!equals || equals == *pair) {
			error_set(error, ERROR_INVALID, _("--env-arg takes NAME=VALUE"));
			return NULL;
		}
	}
	return kit_values_load(call_values(call, "env-args-file"), pairs, error);
}

static bool ask_for_missing(const Call *call, const Env *env, KitValues *arguments, GError **error)
{
	LIST_EACH(arg, env->declared.args) {
		if (!arg->required || kit_values_get(arguments, NULL, arg->name) ||
		    !progress_can_ask(call))
			continue;
		g_autofree char *value = ask_argument(call, ENV_FILE_NAME, arg, error);
		if (!value)
			return false;
		kit_values_set(arguments, NULL, arg->name, value);
	}
	return true;
}

static void print_diagnostics(const Diagnostics *diagnostics, DiagnosticLevel level)
{
	LIST_EACH(diagnostic, diagnostics->list)
		if (diagnostic->level == level)
			diagnostic_print(diagnostic);
}

/* An error that has a place in a file is shown there, with a caret. */
static bool with_environment(Call *call, Action *action, bool warns, GError **error)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(KitValues) arguments = load_arguments(call, error);
	g_autoptr(KitValues) kit_values = arguments ? kit_args_load(call, error) : NULL;
	g_autoptr(Env) env = kit_values ? env_read(call->args, diagnostics, error) : NULL;
	const bool clone = call_has(call, "clone");
	const EnvChoices choices = { arguments, kit_values, call_value(call, "name"),
				     clone || call_is_off(call, "clone") ? &clone : NULL,
				     call_has(call, "skip-host-commands") };
	const bool resolved = env && ask_for_missing(call, env, arguments, error) &&
			      env_resolve(env, &choices, error);

	if (warns)
		print_diagnostics(diagnostics, DIAGNOSTIC_WARNING);
	const bool done = resolved && action(call, env, error);
	if (diagnostics->error_count > 0) {
		print_diagnostics(diagnostics, DIAGNOSTIC_ERROR);
		g_clear_error(error);
	}
	return done;
}

static void print_plan(const EnvPlan *plan)
{
	g_auto(GStrv) notes = env_plan_notes(plan);

	kit_diff_print(plan->diff);
	for (char **note = notes; *note; note++)
		output_line("%s", *note);
}

/* It belongs to the question, so it must not vanish into a pipe that waits for the result. */
static void print_plan_aside(const EnvPlan *plan)
{
	output_flush();
	auto_fd int results = dup(STDOUT_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	print_plan(plan);
	output_flush();
	dup2(results, STDOUT_FILENO);
}

static json_t *describe_plan(const EnvPlan *plan)
{
	g_auto(GStrv) notes = env_plan_notes(plan);
	json_t *result = plan_diff_to_json(plan->diff);

	json_object_update_new(result,
			       json_pack("{ss sb sb sb sb so}", "name", plan->env->name, "exists",
					 plan->sandbox != NULL, "changed", !env_plan_is_empty(plan),
					 "needsApproval", plan->needs_approval, "complete",
					 !plan->deferred, "notes",
					 json_from_strv((const char *const *)notes)));
	return result;
}

static bool show_plan(Call *call, const Env *env, GError **error)
{
	g_autoptr(EnvPlan) plan = env_plan_new(env, false, progress_job(call), error);
	if (!plan)
		return false;

	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) result = describe_plan(plan);
		output_data(call, result);
	} else if (env_plan_is_empty(plan)) {
		output_line(_("Sandbox %s is up to date."), env->name);
	} else {
		print_plan(plan);
		output_line(plan->sandbox ? _("This changes sandbox %s in place.")
					  : _("This creates sandbox %s."),
			    env->name);
	}
	return true;
}

/* @outcome, which may be NULL, gets a line on what was done. */
static Sandbox *apply(const Call *call, const Env *env, char **outcome, GError **error)
{
	const bool forced = call_has(call, "force"), agreed = call_has(call, "yes");
	const EnvOptions options = { .once = forced && !agreed,
				     .attached = true,
				     .ssh_agent = call_has(call, "ssh-agent"),
				     .unattended = forced || agreed };
	Job *job = progress_job(call);
	if (forced)
		progress_agree();
	g_autoptr(EnvPlan) plan = env_plan_new(env, false, job, error);
	if (!plan)
		return NULL;

	const bool same = env_plan_is_empty(plan);
	if (plan->needs_approval || (plan->sandbox && !same))
		print_plan_aside(plan);
	if (outcome && same)
		*outcome = g_strdup_printf(_("Sandbox %s is up to date."), env->name);
	else if (outcome)
		*outcome = g_strdup_printf(plan->sandbox ? _("✓ Changed sandbox %s")
							 : _("✓ Created sandbox %s"),
					   env->name);
	return env_confirm(plan, job, error) ? env_apply(plan, &options, job, error) : NULL;
}

static bool create(Call *call, const Env *env, GError **error)
{
	g_autofree char *outcome = NULL;
	g_autoptr(Sandbox) sandbox = apply(call, env, &outcome, error);

	if (sandbox && output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) row = describe_json(sandbox);
		output_data(call, row);
	} else if (sandbox) {
		output_line("%s", outcome);
	}
	return sandbox;
}

static bool attach(Call *call, const Env *env, GError **error)
{
	const bool detach = call_has(call, "detach");
	if (detach && *call->tail)
		return error_set(error, ERROR_INVALID,
				 _("--detach runs no agent, so it takes no arguments"));
	g_autoptr(Sandbox) sandbox = apply(call, env, NULL, error);
	if (!sandbox)
		return false;
	if (detach) {
		output_line("%s", sandbox->id);
		return true;
	}

	const bool terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	g_auto(GStrv) argv = env_agent_argv(env, sandbox, terminal, call->tail, error);
	const SessionSpec spec = { .argv = (const char *const *)argv,
				   .input = true,
				   .terminal = terminal };
	return argv && session_join(call, sandbox, &spec, error);
}

static bool execute(Call *call, const Env *env, GError **error)
{
	g_autoptr(Sandbox) sandbox = env_find_sandbox(env, error);
	return sandbox && exec_in(call, sandbox, error);
}

/* --force is about the sandbox. It is no approval of commands that the user has never seen. */
static bool take_down(Call *call, const Env *env, GError **error)
{
	Job *job = progress_job(call);
	g_autoptr(EnvPlan) plan = env_plan_removal(env, error);
	if (!plan)
		return false;

	if (plan->needs_approval)
		print_plan_aside(plan);
	return env_confirm(plan, job, error) && remove_confirm(call, plan->sandbox, error) &&
	       env_prepare_removal(plan, &(EnvOptions){ .attached = true }, job, error) &&
	       remove_confirmed(call, plan->sandbox, error) &&
	       (!call_has(call, "prune-bindings") || env_prune_bindings(env, error));
}

static bool run_plan(Call *call, GError **error)
{
	return with_environment(call, show_plan, true, error);
}

static bool run_create(Call *call, GError **error)
{
	return with_environment(call, create, true, error);
}

static bool run_run(Call *call, GError **error)
{
	return with_environment(call, attach, true, error);
}

static bool run_exec(Call *call, GError **error)
{
	if (!*call->tail)
		return error_set(error, ERROR_INVALID,
				 _("give the command after --, as in \"kitbox env exec -- make\""));
	return with_environment(call, execute, false, error);
}

static bool run_rm(Call *call, GError **error)
{
	return with_environment(call, take_down, false, error);
}

static const Command subcommands[] = {
	{
		.name = "plan",
		.operands = "[PATH...]",
		.summary = N_("Show what the file would change and open, and do none of it"),
		.max_args = ARGS_ANY,
		.options = { file_options, kit_args_options, plan_options, lifecycle_options,
			     progress_options, output_options },
		.run = run_plan,
	},
	{
		.name = "create",
		.operands = "[PATH...]",
		.summary = N_("Create the file's sandbox, or bring it up to date"),
		.max_args = ARGS_ANY,
		.options = { file_options, kit_args_options, plan_options, apply_options,
			     lifecycle_options, progress_options, output_options },
		.run = run_create,
	},
	{
		.name = "run",
		.operands = "[PATH...] [-- ARGUMENT...]",
		.summary = N_("Create or update the file's sandbox, and run its agent"),
		.max_args = ARGS_ANY,
		.tail = TAIL_AFTER_DASHES,
		.options = { file_options, kit_args_options, plan_options, apply_options,
			     run_options, lifecycle_options, progress_options },
		.run = run_run,
	},
	{
		.name = "exec",
		.operands = "[PATH...] -- COMMAND [ARGUMENT...]",
		.summary = N_("Run a command in the file's sandbox, as that is now"),
		.max_args = ARGS_ANY,
		.tail = TAIL_AFTER_DASHES,
		.options = { file_options, exec_options, session_workdir_options,
			     session_env_options },
		.run = run_exec,
		.failure_code = EXIT_NOT_RUN,
	},
	{
		.name = "rm",
		.operands = "[PATH...]",
		.summary = N_("Remove the file's sandbox, with its secrets"),
		.max_args = ARGS_ANY,
		.options = { file_options, rm_options, lifecycle_options },
		.run = run_rm,
	},
	{ 0 },
};

const Command env_commands[] = {
	{
		.name = "env",
		.summary = N_("Make and run the sandbox that an sbxenv.yaml describes"),
		.details = N_("Each PATH is an environment file, or a directory that holds "
			      "sbxenv.yaml; later ones are merged over earlier ones. With none, "
			      "./sbxenv.yaml is merged over ~/.sbxenv.yaml."),
		.subcommands = subcommands,
	},
	{ 0 },
};
