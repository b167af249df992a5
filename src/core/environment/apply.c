#include "core/environment/apply.h"

#include "core/environment/commands.h"
#include "core/environment/provision.h"
#include "core/environment/state.h"
#include "core/sandbox/change.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/root.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/workspace.h"

#define UNFINISHED "unfinished" /* in a state: the postCreate commands have yet to succeed */

typedef struct {
	const EnvPlan *plan;
	const EnvOptions *options;
	json_t *state; /* the one to be */
} Run;

static bool refuse_unapproved(Job *job, GError **error)
{
	return job_check(job, error) &&
	       error_set(error, ERROR_FAILED,
			 _("this needs your approval, so it was not applied; answer on a "
			   "terminal, or give it ahead with --yes"));
}

bool env_confirm(const EnvPlan *plan, Job *job, GError **error)
{
	return !plan->needs_approval ||
	       job_confirm(job, _("Approve this for %s?"), plan->env->name) ||
	       refuse_unapproved(job, error);
}

static bool remember(const EnvPlan *plan, const EnvOptions *options, GError **error)
{
	return !plan->needs_approval || options->once ||
	       approvals_save(plan->env, plan->manifest->commands,
			      plan->deferred ? NULL : plan->access, error);
}

/* Asks about what @later opens and @approved did not. */
static bool confirm_rest(const EnvPlan *approved, const EnvPlan *later, Job *job, GError **error)
{
	g_autofree char *list = env_plan_list_opened(later, approved);

	if (!later->needs_approval || !*list ||
	    job_confirm(job, _("The environment now also asks for:\n%sApprove that?"), list))
		return true;
	refuse_unapproved(job, error);
	g_prefix_error(error, _("the environment now also asks for:\n%s"), list);
	return false;
}

/* A link can be swapped between the question and the answer. */
static bool check_shares(const Sandbox *sandbox, const Manifest *manifest, GError **error)
{
	for (size_t i = 0; i < manifest->shares.count; i++)
		if (!g_str_equal(sandbox->workspaces[i].source, manifest->shares.items[i].source))
			return error_set(error, ERROR_FAILED,
					 _("%s now leads to %s, which you have not approved"),
					 manifest->shares.items[i].source,
					 sandbox->workspaces[i].source);
	return true;
}

static bool prepare(const Sandbox *sandbox, void *data, Job *job, GError **error)
{
	const Run *run = data;
	return state_save(sandbox, run->state, error) &&
	       provision_new(sandbox, run->plan->manifest, job, error);
}

static Sandbox *create(Run *run, Job *job, GError **error)
{
	const EnvPlan *plan = run->plan;
	const Env *env = plan->env;
	g_autofree const char **ports = g_new0(const char *, env->ports.count + 1);
	LIST_EACH(port, env->ports)
		ports[port - env->ports.items] = port->spec;

	const SandboxRequest request = { .approved = plan->kits.kits,
					 .values = plan->kits.values,
					 .workspaces = manifest_workspaces(plan->manifest),
					 .env = env->variables,
					 .ports = ports,
					 .skills = env->skills,
					 .image = { .template = env->template, .pull = env->pull },
					 .name = env->name,
					 .cpus = env->cpus,
					 .memory = env->memory,
					 .disks = env->disks,
					 .clone = plan->manifest->sharing.clone,
					 .ssh_agent = run->options->ssh_agent,
					 .unattended = run->options->unattended };
	g_autoptr(SandboxDraft) draft = sandbox_draft_new(&request, job, error);
	if (!draft || !check_shares(draft->sandbox, plan->manifest, error))
		return NULL;
	draft->prepare = prepare;
	draft->data = run;
	return sandbox_create(draft, job, error);
}

/* What the files ask for, and then what the user has mounted by hand. */
static char **list_workspaces(const Sandbox *sandbox, const EnvPlan *plan)
{
	g_auto(GStrv) applied = json_to_strv(json_object_get(plan->state, "workspaces"));
	const char *const *wanted = manifest_workspaces(plan->manifest);
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();

	g_strv_builder_addv(all, (const char **)wanted);
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		const char *spec = manifest_spec(plan->arena, &sandbox->workspaces[i]);
		if (!g_strv_contains((const char *const *)applied, spec) &&
		    !g_strv_contains(wanted, spec))
			g_strv_builder_add(all, spec);
	}
	return g_strv_builder_end(all);
}

static bool revise_workspaces(Sandbox *revised, const EnvPlan *plan, GError **error)
{
	g_auto(GStrv) specs = list_workspaces(revised, plan);
	g_autoptr(GArray) shares = workspace_parse_all((const char *const *)specs, error);
	if (!shares)
		return false;
	for (size_t i = 0; i < revised->workspace_count; i++)
		workspace_clear(&revised->workspaces[i]);
	g_free(revised->workspaces);
	revised->workspaces = g_array_steal(shares, &revised->workspace_count);
	return check_shares(revised, plan->manifest, error);
}

/* What the files no longer say goes back to its default. */
static bool revise_machine(SandboxChange *change, const EnvPlan *plan, GError **error)
{
	const Env *env = plan->env;
	Sandbox *revised = change->draft->sandbox;

	change->restarts = true;
	change->is_empty = false;
	if (env->cpus || json_get_integer(plan->state, "cpus"))
		revised->cpus = env->cpus ? env->cpus : request_default_cpus();
	if (env->memory || json_get_integer(plan->state, "memory"))
		revised->memory = env->memory ? env->memory >> 20 << 20 : request_default_memory();
	if (env->skills || json_get_string(plan->state, "skills")) {
		g_autofree char *mode = env->skills
						? g_strdup(env->skills)
						: settings_get_string(SETTING_SKILLS_MODE, error);
		if (!mode || !skills_mode_parse(mode, &revised->grants.skills, error))
			return false;
	}
	return revise_workspaces(revised, plan, error);
}

static SandboxChange *draft_change(const Run *run, Job *job, GError **error)
{
	const EnvPlan *plan = run->plan;
	const ChangeRequest request = { .approved = plan->kits.kits,
					.values = plan->kits.values,
					.env = plan->env->variables,
					.ssh_agent = run->options->ssh_agent,
					.unattended = run->options->unattended };
	g_autoptr(SandboxChange) change = change_new(plan->sandbox, &request, job, error);

	return change && (!plan->changes_machine || revise_machine(change, plan, error)) &&
			       (!change->restarts ||
				change_confirm_restart(change->sandbox, job, error))
		       ? g_steal_pointer(&change)
		       : NULL;
}

static Sandbox *update(const Run *run, Job *job, GError **error)
{
	const EnvPlan *plan = run->plan;
	g_autoptr(SandboxChange) change = NULL;

	if ((plan->changes_kits || plan->changes_machine) &&
	    !(change = draft_change(run, job, error)))
		return NULL;
	/* Secrets come first, as a new kit may need one. */
	if (!provision_changes(plan->sandbox, plan->state, plan->manifest, job, error) ||
	    (change && !change_apply(change, job, error)) ||
	    (!json_equal(plan->state, run->state) && !state_save(plan->sandbox, run->state, error)))
		return NULL;
	for (char **line = change ? change->leftovers : NULL; line && *line; line++)
		job_report(job, JOB_WARNING, "%s", *line);

	g_autoptr(Sandbox) sandbox = sandbox_load(plan->sandbox->id, error);
	return sandbox && sandbox_start(sandbox, job, error) ? g_steal_pointer(&sandbox) : NULL;
}

static bool finish(const Run *run, const Sandbox *sandbox, Job *job, GError **error)
{
	if (!json_get_boolean(run->state, UNFINISHED))
		return true;
	if (!commands_run(run->plan->manifest, ENV_POST_CREATE, run->options->attached, job,
			  error)) {
		g_prefix_error(error,
			       _("sandbox '%s' is kept, and the next run tries this again: "),
			       sandbox->name);
		return false;
	}
	json_object_del(run->state, UNFINISHED);
	return state_save(sandbox, run->state, error);
}

static Sandbox *carry_out(const EnvPlan *plan, const EnvOptions *options, Job *job, GError **error)
{
	g_autoptr(json_t) state =
		state_new(plan->manifest, (const char *const *)plan->kits.answers);
	Run run = { plan, options, state };

	if (commands_exist(plan->env, ENV_POST_CREATE) &&
	    (!plan->sandbox || json_get_boolean(plan->state, UNFINISHED)))
		json_object_set_new(state, UNFINISHED, json_true());
	g_autoptr(Sandbox) sandbox =
		plan->sandbox ? update(&run, job, error) : create(&run, job, error);
	return sandbox && finish(&run, sandbox, job, error) ? g_steal_pointer(&sandbox) : NULL;
}

/* A script is read-only from the next boot on, so until then its guest must not run. */
static bool shield_scripts(const EnvPlan *plan, Job *job, GError **error)
{
	LIST_EACH(opening, plan->manifest->openings)
		if (plan->sandbox && opening->guards_script &&
		    !json_object_get(state_openings(plan->state), opening->key))
			return change_confirm_restart(plan->sandbox, job, error) &&
			       sandbox_stop(plan->sandbox, job, error);
	return true;
}

/* The first commands may have made or changed workspaces, kits and scripts. */
static Sandbox *plan_again(const EnvPlan *approved, const EnvOptions *options, Job *job,
			   GError **error)
{
	g_autoptr(EnvPlan) later = env_plan_new(approved->env, true, job, error);
	return later && confirm_rest(approved, later, job, error) &&
			       remember(later, options, error) && shield_scripts(later, job, error)
		       ? carry_out(later, options, job, error)
		       : NULL;
}

Sandbox *env_apply(const EnvPlan *approved, const EnvOptions *options, Job *job, GError **error)
{
	const Env *env = approved->env;
	const bool pulls = !approved->sandbox || approved->deferred || approved->changes_kits;
	Sandbox *sandbox = NULL;

	if (remember(approved, options, error) && shield_scripts(approved, job, error) &&
	    commands_run(approved->manifest, ENV_INITIALIZE, options->attached, job, error) &&
	    (!pulls || provision_logins(approved->manifest, job, error)))
		sandbox = approved->deferred || commands_exist(env, ENV_INITIALIZE)
				  ? plan_again(approved, options, job, error)
				  : carry_out(approved, options, job, error);
	provision_end_logins(env);
	return sandbox;
}

bool env_prepare_removal(const EnvPlan *approved, const EnvOptions *options, Job *job,
			 GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (!commands_run(approved->manifest, ENV_PRE_REMOVE, options->attached, job, &problem) &&
	    job_check(job, NULL))
		job_report(job, JOB_WARNING, "%s", problem->message);
	return job_check(job, error);
}

char **env_agent_argv(const Env *env, const Sandbox *sandbox, bool terminal,
		      const char *const *arguments, GError **error)
{
	const bool has_program = env->entrypoint && *env->entrypoint;
	if (!has_program && (!env->command || *arguments))
		return sandbox_agent_argv(sandbox, terminal, arguments, error);

	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, error);
	if (!plan)
		return NULL;
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	if (has_program || (plan->entrypoint && *plan->entrypoint))
		g_strv_builder_addv(
			argv, (const char **)(has_program ? env->entrypoint : plan->entrypoint));
	else if (plan->launch && *plan->launch && (!*env->command || **env->command == '-'))
		g_strv_builder_add(argv, *plan->launch);
	if (*arguments || env->command)
		g_strv_builder_addv(argv, (const char **)(*arguments ? arguments : env->command));
	return root_launch(sandbox, g_strv_builder_end(argv));
}
