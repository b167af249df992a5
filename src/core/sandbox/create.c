#include "core/sandbox/create.h"

#include "base/files.h"
#include "core/image/build.h"
#include "core/kit/delta.h"
#include "core/policy/review.h"
#include "core/policy/rules.h"
#include "core/sandbox/docker.h"
#include "core/sandbox/failed.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/root.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/store.h"
#include "core/sandbox/workspace.h"
#include "core/secret/review.h"
#include "core/source/approval.h"
#include "core/source/source.h"
#include "core/supervisor/client.h"
#include "core/workspace/place.h"
#include "core/workspace/setup.h"

#define WHOLE_MIB (~((UINT64_C(1) << 20) - 1))

/* The user's size, or else the kits', or else the default. */
static bool draft_machine(SandboxDraft *draft, const SandboxRequest *request, GError **error)
{
	Sandbox *sandbox = draft->sandbox;
	const PlanResources *asked = &draft->plan->resources;
	const unsigned whole_cpus = (unsigned)MIN(asked->cpu + 0.999, G_MAXUINT16);
	const unsigned cpus = whole_cpus ? whole_cpus : request_default_cpus();
	const uint64_t memory =
		asked->memory ? MAX(asked->memory, REQUEST_LEAST_MEMORY) : request_default_memory();
	sandbox->cpus = request->cpus ? request->cpus : cpus;
	sandbox->memory = (request->memory ? request->memory : memory) & WHOLE_MIB;

	if (request_check_resources(sandbox->cpus, sandbox->memory, error))
		return true;
	if (!request_check_resources(request->cpus ? 1 : cpus,
				     request->memory ? REQUEST_LEAST_MEMORY : memory, NULL))
		g_prefix_error(
			error,
			_("kit \"%s\" asks for too much, which --cpus and --memory override: "),
			asked->origin.kit);
	return false;
}

static bool draft_backend(Sandbox *sandbox, const SandboxRequest *request, GError **error)
{
	sandbox->backend = request->backend ? g_strdup(request->backend)
					    : settings_get_string(SETTING_BACKEND, error);
	return sandbox->backend && backend_find(sandbox->backend, error);
}

/* The supervisor reads them, where a mistake would go unseen. */
static bool check_disk_sizes(GError **error)
{
	g_autoptr(json_t) root = settings_get(SETTING_ROOT_SIZE, NULL, error);
	g_autoptr(json_t) docker = root ? settings_get(SETTING_DOCKER_SIZE, NULL, error) : NULL;
	return docker != NULL;
}

static bool draft_ports(SandboxDraft *draft, const SandboxRequest *request, GError **error)
{
	draft->ports = g_strdupv((char **)request->ports);
	for (char **spec = draft->ports; spec && *spec; spec++)
		if (!port_parse(*spec, &(Port){ 0 }, error))
			return false;
	return true;
}

static bool draft_workspaces(Sandbox *sandbox, const SandboxRequest *request, GError **error)
{
	g_autoptr(GArray) shares = workspace_parse_all(request->workspaces, error);
	if (shares)
		sandbox->workspaces = g_array_steal(shares, &sandbox->workspace_count);
	return shares && setup_draft(sandbox, request, error);
}

/* Whether planning for create is sure to fail, so that nothing need be pulled or built for it. */
static bool is_hopeless(const Plan *asked, const GPtrArray *kits, const KitValues *values)
{
	LIST_EACH(skip, asked->skipped)
		if (skip->required)
			return true;
	for (unsigned i = 0; i < kits->len; i++) {
		const Kit *kit = kits->pdata[i];
		LIST_EACH(arg, kit->args)
			if (arg->required && !arg->build_arg &&
			    !kit_values_get(values, kit->source.handle, arg->name))
				return true;
	}
	return !asked->workload;
}

/* What a recipe makes also depends on files that no plan shows. */
static bool may_change_images(const Plan *before, const Plan *asked)
{
	LIST_EACH(layer, asked->layers)
		if (layer->kind == PLAN_LAYER_RECIPE && !layer->base && layer->context &&
		    g_file_test(layer->context, G_FILE_TEST_IS_DIR))
			return true;
	return delta_changes_layers(before, asked);
}

static Plan *plan_with_images(SandboxDraft *draft, const Plan *asked, const GPtrArray *kits,
			      const SandboxRequest *request, PlanContext context, Job *job,
			      GError **error)
{
	if (is_hopeless(asked, kits, request->values)) {
		g_autoptr(Plan) possible =
			plan_new_in(kits, request->values, PLAN_CREATE, &context, error);
		if (!possible)
			return NULL;
	}
	if (draft->before && !may_change_images(draft->before, asked)) {
		context.image_env = draft->before->context.image_env;
		context.entrypoint = draft->before->context.entrypoint;
		context.command = draft->before->context.command;
		return plan_new_in(kits, request->values, PLAN_CREATE, &context, error);
	}
	for (unsigned i = 0; i < kits->len; i++)
		if (!build_check_arguments(kits->pdata[i], NULL, error))
			return NULL;
	StackOptions options = request->image;
	options.backend = draft->sandbox->backend;
	draft->stack = stack_new(asked, &options, job, error);
	if (!draft->stack)
		return NULL;
	context.workspace = place_choose(draft->sandbox, draft->stack->workspace, job);
	context.image_env = (const char *const *)draft->stack->variables;
	context.entrypoint = (const char *const *)draft->stack->entrypoint;
	context.command = (const char *const *)draft->stack->command;
	return plan_new_in(kits, request->values, PLAN_CREATE, &context, error);
}

/* A first plan says what the kits ask for. The second has what the user and the host give them. */
static Plan *plan_granted(SandboxDraft *draft, const GPtrArray *kits, const SandboxRequest *request,
			  Job *job, GError **error)
{
	Sandbox *sandbox = draft->sandbox;
	PlanContext context = { .workspace = place_of(sandbox),
				.sandbox_name = request->name,
				.sandbox_id = sandbox->id,
				.overrides = request->env,
				.refused = request->without };
	g_autoptr(Plan) asked = plan_new_in(kits, request->values, PLAN_CHECK, &context, error);
	g_auto(GStrv) refused =
		asked ? grants_decide(sandbox, request, draft->before, asked, job, error) : NULL;
	if (!refused)
		return NULL;
	context.refused = (const char *const *)refused;
	Plan *plan = plan_with_images(draft, asked, kits, request, context, job, error);

	/* With no capability left to restrict it, as when its group is skipped, a grant would be
	 * whole. */
	if (plan && asked->ssh_agents.count > 0 && plan->ssh_agents.count == 0)
		g_clear_pointer(&sandbox->grants.ssh_agent, g_free);
	return plan;
}

/* @kits is NULL if they could not be had. */
static bool draft_plan(SandboxDraft *draft, const GPtrArray *kits, const SandboxRequest *request,
		       Job *job, GError **error)
{
	draft->plan = kits ? plan_granted(draft, kits, request, job, error) : NULL;
	if (!draft->plan) {
		g_prefix_error(error, _("resolve kits: "));
		return false;
	}
	LIST_EACH(skip, draft->plan->skipped)
		job_report(job, JOB_WARNING, "%s:%u: %s", skip->origin.file, skip->origin.line,
			   skip->reason);
	if (draft->stack)
		root_describe(draft->sandbox, draft->plan, draft->stack, &request->image);
	if (!draft->before)
		docker_warn_if_impossible(draft->sandbox, job);

	g_autoptr(GStrvBuilder) references = g_strv_builder_new();
	LIST_EACH(kit, draft->plan->kits)
		g_strv_builder_add(references, kit->reference);
	g_strfreev(draft->sandbox->kits);
	g_free(draft->sandbox->agent);
	draft->sandbox->kits = g_strv_builder_end(references);
	draft->sandbox->agent = g_strdup(draft->plan->workload);
	return true;
}

static bool draft_kits(SandboxDraft *draft, const SandboxRequest *request, Job *job, GError **error)
{
	if (request->approved)
		return draft_plan(draft, request->approved, request, job, error);
	g_autoptr(GPtrArray) kits = source_load_composition(
		request->workload, request->kits, request->values, request->image.pull, job, error);
	const bool approved = kits && approval_require(kits, request->values, job, error);
	return draft_plan(draft, approved ? kits : NULL, request, job, error);
}

static bool draft_name(Sandbox *sandbox, const char *name, GError **error)
{
	/* A create that was killed must not keep its name taken. */
	sandbox_sweep();
	if (name) {
		sandbox->name = g_strdup(name);
		return request_check_name(name, error) && sandbox_check_name_free(name, error);
	}
	const char *workspace = sandbox->workspace_count ? sandbox->workspaces[0].source : NULL;
	sandbox->name = request_default_name(sandbox->agent, workspace, error);
	return sandbox->name != NULL;
}

static Sandbox *record_new(const SandboxRequest *request)
{
	Sandbox *sandbox = g_new0(Sandbox, 1);
	sandbox->id = g_uuid_string_random();
	sandbox->stage = SANDBOX_CREATING;
	sandbox->keep_failed = request->keep_failed;
	sandbox->disks = request->disks;
	sandbox->directory = sandbox_directory(sandbox->id);
	sandbox->created_at = sandbox->last_used_at = g_get_real_time();
	sandbox->env = request->env ? g_strdupv((char **)request->env) : g_new0(char *, 1);
	return sandbox;
}

static bool declares_mount(const Plan *plan, const char *target)
{
	LIST_EACH(mount, plan->host_mounts)
		if (g_str_equal(mount->path, target))
			return true;
	return false;
}

/* They are the last @count workspaces. */
static bool check_mounts(const SandboxDraft *draft, size_t count, GError **error)
{
	const Sandbox *sandbox = draft->sandbox;
	for (size_t i = sandbox->workspace_count - count; i < sandbox->workspace_count; i++)
		if (!declares_mount(draft->plan, sandbox->workspaces[i].target))
			return error_set(
				error, ERROR_INVALID,
				_("--mount: no kit declares a host mount at %s; for one more "
				  "workspace, give PATH:TARGET without the flag"),
				sandbox->workspaces[i].target);
	return true;
}

/* A mount is a workspace at a place that a kit has named. */
static bool draft_shares(Sandbox *sandbox, const SandboxRequest *request, GError **error)
{
	SandboxRequest whole = *request;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (request->workspaces)
		g_strv_builder_addv(builder, (const char **)request->workspaces);
	if (request->mounts)
		g_strv_builder_addv(builder, (const char **)request->mounts);
	g_auto(GStrv) workspaces = g_strv_builder_end(builder);
	whole.workspaces = (const char *const *)workspaces;
	return draft_workspaces(sandbox, &whole, error);
}

bool sandbox_deny_hosts(const Sandbox *sandbox, const char *const *patterns, GError **error)
{
	if (!patterns || !*patterns)
		return true;
	g_autoptr(GPtrArray) rules = rules_add_to(sandbox, RULE_DENY, patterns, error);
	return rules != NULL;
}

SandboxDraft *sandbox_draft_new(const SandboxRequest *request, Job *job, GError **error)
{
	g_autoptr(SandboxDraft) draft = g_new0(SandboxDraft, 1);
	draft->sandbox = record_new(request);
	draft->unattended = request->unattended;
	draft->denied = g_strdupv((char **)request->denied);
	/* A name that is given is checked before anything is pulled or built. */
	if ((request->name && !draft_name(draft->sandbox, request->name, error)) ||
	    !draft_backend(draft->sandbox, request, error) || !check_disk_sizes(error) ||
	    !draft_ports(draft, request, error) || !draft_shares(draft->sandbox, request, error) ||
	    !draft_kits(draft, request, job, error) ||
	    (request->mounts &&
	     !check_mounts(draft, g_strv_length((char **)request->mounts), error)) ||
	    !draft_machine(draft, request, error) ||
	    (!request->name && !draft_name(draft->sandbox, NULL, error)))
		return NULL;
	return g_steal_pointer(&draft);
}

static const PlanLayer *base_of(const Plan *plan)
{
	static const PlanLayer none = { 0 };
	return plan->layers.count > 0 ? plan->layers.items : &none;
}

static bool check_same_base(const Plan *before, const Plan *after, GError **error)
{
	const PlanLayer *old = base_of(before), *new = base_of(after);
	return (old->kind == new->kind &&g_strcmp0(old->image, new->image) == 0 &&
		g_strcmp0(old->recipe, new->recipe) == 0) ||
	       error_set(error, ERROR_UNSUPPORTED,
			 _("a sandbox keeps its workload's image; another needs a new sandbox"));
}

SandboxDraft *sandbox_draft_revise(const Sandbox *current, const Plan *before,
				   const GPtrArray *kits, const SandboxRequest *request, Job *job,
				   GError **error)
{
	g_autoptr(SandboxDraft) draft = g_new0(SandboxDraft, 1);
	draft->before = before;
	draft->unattended = request->unattended;
	draft->sandbox = sandbox_load(current->id, error);
	if (!draft->sandbox)
		return NULL;
	g_strfreev(draft->sandbox->env);
	draft->sandbox->env = g_strdupv((char **)request->env);

	SandboxRequest whole = *request;
	whole.name = current->name;
	if (!whole.without)
		whole.without = (const char *const *)current->grants.without;
	whole.image.template = root_template(current);
	if (!draft_plan(draft, kits, &whole, job, error) ||
	    !check_same_base(before, draft->plan, error))
		return NULL;
	whole.cpus = draft->plan->resources.cpu == before->resources.cpu ? current->cpus : 0;
	whole.memory =
		draft->plan->resources.memory == before->resources.memory ? current->memory : 0;
	return draft_machine(draft, &whole, error) ? g_steal_pointer(&draft) : NULL;
}

void sandbox_draft_free(SandboxDraft *draft)
{
	g_clear_pointer(&draft->sandbox, sandbox_free);
	g_clear_pointer(&draft->plan, plan_free);
	g_clear_pointer(&draft->stack, stack_free);
	g_strfreev(draft->ports);
	g_strfreev(draft->denied);
	g_free(draft);
}

Sandbox *sandbox_create(const SandboxDraft *draft, Job *job, GError **error)
{
	const Sandbox *sandbox = draft->sandbox;
	if (!root_ensure(sandbox, draft->stack, job, error) || !job_check(job, error))
		return NULL;

	/* The record comes before any file, so that the sweep finds all that a kill leaves. */
	auto_fd int claim = sandbox_claim(sandbox->id, true, error);
	if (claim < 0 || !sandbox_insert(sandbox, draft->plan, error))
		return NULL;
	store_fill_reserve();
	const bool usual = !draft->policy.ask && !draft->policy.isolated;
	if ((usual || policy_mode_set(sandbox, draft->policy, error)) &&
	    sandbox_deny_hosts(sandbox, (const char *const *)draft->denied, error) &&
	    (!draft->prepare || draft->prepare(sandbox, draft->data, job, error)) &&
	    policy_review_kits(sandbox, job, error) &&
	    secrets_review_kits(sandbox, draft->plan, draft->unattended, job, error) &&
	    ports_store_initial(sandbox, draft->plan, (const char *const *)draft->ports, error) &&
	    root_link(sandbox, draft->stack, job, error) && setup_make(sandbox, job, error) &&
	    supervisor_start(sandbox->id, sandbox->directory, job, error))
		return sandbox_load(sandbox->id, error);

	g_autoptr(Sandbox) kept = sandbox->keep_failed ? sandbox_find(sandbox->name, NULL) : NULL;
	if (kept && draft->throwaway)
		return NULL;
	if (kept) {
		job_report(job, JOB_WARNING,
			   _("sandbox '%s' is kept as it failed; \"kitbox exec -it %s sh\" looks "
			     "inside"),
			   kept->name, kept->name);
		return NULL;
	}
	if (job_check(job, NULL))
		failed_keep(sandbox);
	g_autoptr(GError) problem = NULL;
	if (!sandbox_remove_claimed(sandbox->id, &problem))
		job_report(job, JOB_WARNING, "%s", problem->message);
	return NULL;
}
