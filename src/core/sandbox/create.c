#include "core/sandbox/create.h"

#include "base/files.h"
#include "core/image/image.h"
#include "core/policy/review.h"
#include "core/sandbox/assets.h"
#include "core/sandbox/failed.h"
#include "core/sandbox/grants.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/settings.h"
#include "core/sandbox/workspace.h"
#include "core/secret/review.h"
#include "core/source/source.h"
#include "core/supervisor/client.h"

/* Where a sandbox keeps its links, in its directory. */
#define KERNEL_DIRECTORY "kernel"
#define MODULES_LAYER KERNEL_DIRECTORY "/" KERNEL_MODULES_LAYER
#define WORKLOAD_LAYER "workload.sqfs"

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
	return shares != NULL;
}

/* A first plan says what the kits ask for. The second has what the user and the host give them. */
static Plan *plan_granted(Sandbox *sandbox, const GPtrArray *kits, const SandboxRequest *request,
			  Job *job, GError **error)
{
	PlanContext context = { .workspace = sandbox->workspace_count
						     ? sandbox->workspaces[0].target
						     : NULL,
				.sandbox_name = request->name,
				.sandbox_id = sandbox->id,
				.overrides = request->env,
				.refused = request->without };
	g_autoptr(Plan) asked = plan_new_in(kits, request->values, PLAN_CHECK, &context, error);
	g_auto(GStrv) refused =
		asked ? grants_decide(&sandbox->grants, request, asked, job, error) : NULL;
	if (!refused)
		return NULL;
	context.refused = (const char *const *)refused;
	return plan_new_in(kits, request->values, PLAN_CREATE, &context, error);
}

static bool draft_kits(SandboxDraft *draft, const SandboxRequest *request, Job *job, GError **error)
{
	g_autoptr(GPtrArray) kits =
		source_load_composition(request->workload, request->kits, job, error);
	draft->plan = kits ? plan_granted(draft->sandbox, kits, request, job, error) : NULL;
	if (!draft->plan) {
		g_prefix_error(error, _("resolve kits: "));
		return false;
	}
	LIST_EACH(skip, draft->plan->skipped)
		job_report(job, JOB_WARNING, "%s:%u: %s", skip->origin.file, skip->origin.line,
			   skip->reason);
	if (!plan_find_kit(draft->plan, draft->plan->workload)->builtin)
		return error_set(
			error, ERROR_UNSUPPORTED,
			_("workload \"%s\" needs an image of its own, and only the built-in "
			  "workload \"%s\" can run"),
			draft->plan->workload, KIT_SHELL);

	g_autoptr(GStrvBuilder) references = g_strv_builder_new();
	LIST_EACH(kit, draft->plan->kits)
		g_strv_builder_add(references, kit->reference);
	draft->sandbox->kits = g_strv_builder_end(references);
	draft->sandbox->agent = g_strdup(draft->plan->workload);
	return true;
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
	sandbox->directory = sandbox_directory(sandbox->id);
	sandbox->created_at = sandbox->last_used_at = g_get_real_time();
	sandbox->env = request->env ? g_strdupv((char **)request->env) : g_new0(char *, 1);
	sandbox->kernel = g_build_filename(sandbox->directory, KERNEL_DIRECTORY, NULL);
	sandbox->layers = g_new0(char *, 3);
	sandbox->layers[0] = g_build_filename(sandbox->directory, MODULES_LAYER, NULL);
	sandbox->layers[1] = g_build_filename(sandbox->directory, WORKLOAD_LAYER, NULL);
	return sandbox;
}

SandboxDraft *sandbox_draft_new(const SandboxRequest *request, Job *job, GError **error)
{
	g_autoptr(SandboxDraft) draft = g_new0(SandboxDraft, 1);
	draft->sandbox = record_new(request);
	if (!draft_backend(draft->sandbox, request, error) || !draft_ports(draft, request, error) ||
	    !draft_workspaces(draft->sandbox, request, error) ||
	    !draft_kits(draft, request, job, error) || !draft_machine(draft, request, error) ||
	    !draft_name(draft->sandbox, request->name, error))
		return NULL;
	return g_steal_pointer(&draft);
}

void sandbox_draft_free(SandboxDraft *draft)
{
	sandbox_free(draft->sandbox);
	g_clear_pointer(&draft->plan, plan_free);
	g_strfreev(draft->ports);
	g_free(draft);
}

static bool fill_directory(const Sandbox *sandbox, const char *kernel, const char *image, Job *job,
			   GError **error)
{
	static const char *const names[] = { KERNEL_FILE, KERNEL_BOOT_MODULES,
					     KERNEL_MODULES_LAYER };
	if (!files_make_directory(sandbox->kernel, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *source = g_build_filename(kernel, names[i], NULL);
		g_autofree char *target = g_build_filename(sandbox->kernel, names[i], NULL);
		if (!assets_link(source, target, job, error))
			return false;
	}
	g_autofree char *layer = g_build_filename(sandbox->directory, WORKLOAD_LAYER, NULL);
	return assets_link(image, layer, job, error);
}

Sandbox *sandbox_create(const SandboxDraft *draft, Job *job, GError **error)
{
	const Sandbox *sandbox = draft->sandbox;
	g_autofree char *kernel = image_kernel_ensure(job, error);
	g_autofree char *image = kernel ? image_shell_ensure(job, error) : NULL;
	if (!image || !job_check(job, error))
		return NULL;

	/* The record comes before any file, so that the sweep finds all that a kill leaves. */
	auto_fd int claim = sandbox_claim(sandbox->id, true, error);
	if (claim < 0 || !sandbox_insert(sandbox, draft->plan, error))
		return NULL;
	const bool usual = !draft->policy.ask && !draft->policy.isolated;
	if ((usual || policy_mode_set(sandbox, draft->policy, error)) &&
	    policy_review_kits(sandbox, job, error) &&
	    secrets_review_kits(sandbox, draft->plan, job, error) &&
	    ports_store_initial(sandbox, draft->plan, (const char *const *)draft->ports, error) &&
	    fill_directory(sandbox, kernel, image, job, error) &&
	    supervisor_start(sandbox->id, sandbox->directory, job, error))
		return sandbox_load(sandbox->id, error);

	g_autoptr(Sandbox) kept = sandbox->keep_failed ? sandbox_find(sandbox->name, NULL) : NULL;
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
