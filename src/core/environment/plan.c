#include "core/environment/plan.h"

#include <string.h>

#include "base/yaml.h"
#include "core/environment/commands.h"
#include "core/environment/judge.h"
#include "core/environment/state.h"
#include "core/image/context.h"
#include "core/kit/delta.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/root.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/workspace.h"

static bool refuse_in_place(const EnvPlan *plan, const char *what, GError **error)
{
	return error_set(error, ERROR_UNSUPPORTED,
			 _("%s Nothing was changed; \"kitbox rm %s\" makes way for a new one."),
			 what, plan->sandbox->name);
}

/* What a sandbox keeps for life. One that is a clone may stay one, which is the narrower. */
static bool check_lasting(const EnvPlan *plan, GError **error)
{
	const Sandbox *sandbox = plan->sandbox;
	const Manifest *manifest = plan->manifest;

	if (g_strcmp0(json_get_string(plan->state, "workspace"),
		      manifest->shares.count ? manifest->shares.items->source : NULL) != 0)
		return refuse_in_place(plan, _("A sandbox keeps its first workspace."), error);
	if (manifest->sharing.clone != (sandbox->setup.mode == WORKSPACE_CLONE))
		return refuse_in_place(plan, _("A sandbox is a clone for life, or never."), error);
	if (g_strcmp0(root_template(sandbox), plan->env->template) != 0)
		return refuse_in_place(plan, _("A sandbox keeps its template."), error);
	return true;
}

static bool check_workspaces(EnvPlan *plan, bool may_wait, GError **error)
{
	const Env *env = plan->env;
	const EnvWorkspace *missing = plan->manifest->missing;

	if (missing && may_wait) {
		plan->deferred = arena_printf(
			plan->arena,
			_("%s does not exist yet; the initialize commands must make it."),
			missing->path);
		return true;
	}
	if (missing) {
		error_set(error, ERROR_NOT_FOUND,
			  strchr(missing->path, '$')
				  ? _("%s does not exist; your variables are not filled in, so "
				      "write ~/ or use an argument")
				  : _("%s does not exist"),
			  missing->path);
		return env_blame(env, &missing->origin, error);
	}
	g_autoptr(GArray) shares = workspace_parse_all(manifest_workspaces(plan->manifest), error);
	return shares || env_blame(env, &env->workspace.origin, error);
}

static bool check_secrets(const EnvPlan *plan, GError **error)
{
	const EnvSecret *exposed = plan->manifest->exposed;
	if (!exposed)
		return true;
	error_set(
		error, ERROR_INVALID,
		_("the sandbox could change a script that this command keeps running on the host; "
		  "move the script out of the workspace, or add snapshot: true"));
	return env_blame(plan->env, &exposed->origin, error);
}

static bool check_mounts(const EnvPlan *plan, GError **error)
{
	LIST_EACH(workspace, plan->env->workspaces) {
		bool declared = !workspace->for_kit;
		LIST_EACH(mount, plan->after->host_mounts)
			declared |= g_strcmp0(mount->path, workspace->target) == 0;
		if (declared)
			continue;
		error_set(error, ERROR_INVALID,
			  _("no kit declares a host mount at %s; use \"additionalWorkspaces\""),
			  workspace->target);
		return env_blame(plan->env, &workspace->origin, error);
	}
	return true;
}

/* The stored kits as a preview, so that only what the files change shows as a difference. */
static Plan *preview_stored(const Plan *stored, GError **error)
{
	g_autoptr(GPtrArray) kits = plan_kits(stored, error);
	g_autoptr(KitValues) values = plan_values(stored);
	return kits ? plan_new_in(kits, values, PLAN_CHECK, &stored->context, error) : NULL;
}

static bool plan_kits_anew(EnvPlan *plan, const Plan *stored, bool may_wait, Job *job,
			   GError **error)
{
	const Env *env = plan->env;
	g_auto(GStrv) answered = json_to_strv(json_object_get(plan->state, "answers"));
	g_autoptr(GError) problem = NULL;

	if (!env_kits_load(&plan->kits, plan->manifest, stored, (const char *const *)answered, job,
			   &problem)) {
		if (may_wait && !error_is(problem, ERROR_CANCELLED)) {
			plan->deferred =
				arena_printf(plan->arena,
					     _("The kits are planned after the initialize commands "
					       "and registry logins, as they do not load yet: %s"),
					     problem->message);
			return true;
		}
		g_propagate_error(error, g_steal_pointer(&problem));
		return env_blame(env, plan->kits.blame, error);
	}
	const Share *first = plan->manifest->shares.items;
	PlanContext context =
		stored ? stored->context : (PlanContext){ first ? first->target : NULL, env->name };
	context.overrides = env->variables;
	plan->after = plan_new_in(plan->kits.kits, plan->kits.values, PLAN_CHECK, &context, error);
	if (plan->after && stored && g_strcmp0(plan->after->workload, stored->workload) != 0)
		return refuse_in_place(plan, _("A sandbox keeps its agent."), error);
	return plan->after && check_mounts(plan, error);
}

/* A build reaches every public address, and a guest may have written what it runs. */
static bool add_builds(EnvPlan *plan, Job *job, GError **error)
{
	LIST_EACH(layer, plan->after->layers) {
		if (layer->kind != PLAN_LAYER_RECIPE ||
		    plan_find_kit(plan->after, layer->kit)->pin ||
		    (layer->base && plan->sandbox && !plan->changes_kits))
			continue;
		g_autoptr(BuildContext) context = context_new(layer, NULL, job, error);
		if (!context)
			return false;
		manifest_add_build(plan->manifest, layer, context->key);
		const Openings *all = &plan->manifest->openings;
		plan->changes_kits |=
			plan->sandbox && !json_object_get(state_openings(plan->state),
							  all->items[all->count - 1].key);
	}
	return true;
}

static bool changes_machine(const EnvPlan *plan)
{
	const Env *env = plan->env;
	g_autoptr(json_t) workspaces = json_from_strv(manifest_workspaces(plan->manifest));

	return !json_equal(json_object_get(plan->state, "workspaces"), workspaces) ||
	       json_get_integer(plan->state, "cpus") != env->cpus ||
	       (uint64_t)json_get_integer(plan->state, "memory") != env->memory ||
	       g_strcmp0(json_get_string(plan->state, "skills"), env->skills) != 0;
}

static EnvPlan *begin(const Env *env, GError **error)
{
	g_autoptr(EnvPlan) plan = g_new0(EnvPlan, 1);

	*plan = (EnvPlan){ arena_new(), env };
	if (!state_find(env, &plan->sandbox, &plan->state, error))
		return NULL;
	const Sandbox *sandbox = plan->sandbox;
	g_autofree char *name =
		sandbox ? g_strdup(sandbox->backend) : settings_get_string(SETTING_BACKEND, error);
	const Backend *backend = name ? backend_find(name, error) : NULL;
	if (!backend)
		return NULL;
	const bool stays_clone =
		sandbox && !env->choices.clone && sandbox->setup.mode == WORKSPACE_CLONE;
	plan->manifest = manifest_new(plan->arena, env,
				      (Sharing){ env->clone || stays_clone, backend->own_kernel });
	return g_steal_pointer(&plan);
}

EnvPlan *env_plan_new(const Env *env, bool final, Job *job, GError **error)
{
	const bool initializes = !final && commands_exist(env, ENV_INITIALIZE);
	g_autoptr(EnvPlan) plan = begin(env, error);
	if (!plan || !check_workspaces(plan, initializes, error) || !check_secrets(plan, error) ||
	    (plan->sandbox && !check_lasting(plan, error)))
		return NULL;

	g_autoptr(Plan) stored = plan->sandbox ? sandbox_load_plan(plan->sandbox, error) : NULL;
	g_autoptr(Plan) before = stored ? preview_stored(stored, error) : NULL;
	if ((plan->sandbox && !before) ||
	    !plan_kits_anew(plan, stored, initializes || (!final && env->registries.count > 0), job,
			    error))
		return NULL;
	plan->changes_kits = before && plan->after && !delta_is_none(before, plan->after);
	if (plan->after && !add_builds(plan, job, error))
		return NULL;
	plan->changes_machine = plan->sandbox && changes_machine(plan);
	judge_plan(plan, plan->after ? before : NULL);
	return g_steal_pointer(&plan);
}

static bool refuse_absent(const Env *env, GError **error)
{
	return error_set(error, ERROR_NOT_FOUND, "sandbox '%s' not found", env->name);
}

EnvPlan *env_plan_removal(const Env *env, GError **error)
{
	g_autoptr(EnvPlan) plan = begin(env, error);
	if (!plan || (!plan->sandbox && !refuse_absent(env, error)))
		return NULL;

	judge_removal(plan);
	return g_steal_pointer(&plan);
}

void env_plan_free(EnvPlan *plan)
{
	g_clear_pointer(&plan->diff, plan_diff_free);
	g_clear_pointer(&plan->after, plan_free);
	env_kits_clear(&plan->kits);
	json_decref(plan->state);
	g_clear_pointer(&plan->sandbox, sandbox_free);
	arena_free(plan->arena);
	g_free(plan);
}

bool env_plan_is_empty(const EnvPlan *plan)
{
	return plan->sandbox && !plan->deferred && !plan->changes_kits && !plan->changes_machine &&
	       plan_diff_is_empty(plan->diff);
}

char **env_plan_notes(const EnvPlan *plan)
{
	g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
	bool binds = false, builds = false;

	LIST_EACH(opening, plan->manifest->openings) {
		const bool is_new = !json_object_get(state_openings(plan->state), opening->key);
		binds |= is_new && opening->binding;
		builds |= is_new && opening->builds;
	}
	if (plan->deferred)
		g_strv_builder_add(notes, plan->deferred);
	if (judge_opens(plan, PERMISSION_HOST_COMMAND))
		g_strv_builder_add(notes, _("Host commands run outside the sandbox, as you."));
	if (binds)
		g_strv_builder_add(notes, _("Bindings hold for all your sandboxes."));
	if (builds)
		g_strv_builder_add(notes,
				   _("A Dockerfile's build can reach every public address."));
	if (plan->sandbox && (plan->sandbox->disks.root != plan->env->disks.root ||
			      plan->sandbox->disks.docker != plan->env->disks.docker))
		g_strv_builder_add(notes, _("A disk keeps its size; another needs a new sandbox."));
	if (!plan->manifest->sharing.guards_files &&
	    (plan->env->disks.root || plan->env->disks.docker))
		g_strv_builder_add(notes,
				   _("A container has no disks, so their sizes have no effect."));
	if (plan->changes_machine && sandbox_is_running(plan->sandbox))
		g_strv_builder_add(notes, _("The sandbox restarts, and keeps its files."));
	return g_strv_builder_end(notes);
}

char *env_plan_list_opened(const EnvPlan *plan, const EnvPlan *earlier)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	GString *list = g_string_new(NULL);

	for (size_t i = 0; earlier && i < earlier->opened.count; i++)
		g_hash_table_add(known, (char *)earlier->opened.items[i].key);
	LIST_EACH(opening, plan->opened) {
		if (g_hash_table_contains(known, opening->key))
			continue;
		permission_list_opened(list, &opening->permission);
		/* A question may cover the plan, and the end of a command must not hide there. */
		g_autofree char *whole = opening->runs && manifest_shortens(opening->runs)
						 ? yaml_quote(opening->runs)
						 : NULL;
		if (whole)
			g_string_append_printf(list, "    %s\n", whole);
	}
	return g_string_free(list, FALSE);
}

Sandbox *env_find_sandbox(const Env *env, GError **error)
{
	Sandbox *sandbox = NULL;
	g_autoptr(json_t) state = NULL;

	if (state_find(env, &sandbox, &state, error) && !sandbox)
		refuse_absent(env, error);
	return sandbox;
}
