#include "core/sandbox/change.h"

#include <unistd.h>

#include "base/files.h"
#include "core/kit/delta.h"
#include "core/policy/review.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/root.h"
#include "core/sandbox/undo.h"
#include "core/secret/review.h"
#include "core/source/approval.h"
#include "core/source/source.h"
#include "core/supervisor/client.h"
#include "core/supervisor/hook_log.h"
#include "core/workspace/unsaved.h"

static gboolean has_handle(const void *kit, const void *handle)
{
	return g_str_equal(((const Kit *)kit)->source.handle, handle);
}

/* It keeps its reference, which orders kits, wherever this command is run from. */
static Kit *reread(const KitSource *stored, const KitValues *values, Job *job, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(stored->location);
	const bool is_file = g_str_has_suffix(stored->reference, ".yaml") ||
			     g_str_has_suffix(stored->reference, ".yml");
	g_autoptr(GPtrArray) fresh = source_load_all(
		(const char *const[]){ is_file ? stored->location : directory, NULL }, values, job,
		error);
	if (!fresh)
		return NULL;
	KitSource source = ((const Kit *)fresh->pdata[0])->source;
	source.reference = stored->reference;
	return kit_decode(&source, NULL, error);
}

static bool reread_local_kits(GPtrArray *kits, const Plan *before, Job *job, GError **error)
{
	g_autoptr(KitValues) values = plan_values(before);
	for (unsigned i = 0; i < kits->len; i++) {
		const KitSource *stored = &((const Kit *)kits->pdata[i])->source;
		if (!stored->location || stored->pin)
			continue;
		if (access(stored->location, F_OK) < 0) {
			job_report(job, JOB_WARNING, _("%s is gone, so kit \"%s\" stays as it is"),
				   stored->location, stored->handle);
			continue;
		}
		Kit *kit = reread(stored, values, job, error);
		if (!kit)
			return false;
		kit_free(kits->pdata[i]);
		kits->pdata[i] = kit;
	}
	return true;
}

static bool remove_kits(GPtrArray *kits, const Plan *before, const char *const *handles,
			GError **error)
{
	for (unsigned index = 0; handles && *handles; handles++) {
		if (g_str_equal(*handles, before->workload))
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" is the workload, which a sandbox keeps"),
					 *handles);
		if (!g_ptr_array_find_with_equal_func(kits, *handles, has_handle, &index))
			return error_set(error, ERROR_NOT_FOUND,
					 _("the sandbox has no kit \"%s\"; \"kitbox inspect\" "
					   "lists its kits"),
					 *handles);
		g_ptr_array_remove_index(kits, index);
	}
	return true;
}

static GPtrArray *gather_kits(const Plan *before, const ChangeRequest *request, Job *job,
			      GError **error)
{
	if (request->approved)
		return g_ptr_array_ref(request->approved);
	g_autoptr(GPtrArray) kits = plan_kits(before, error);
	if (!kits || !remove_kits(kits, before, request->remove, error) ||
	    (request->reread && !reread_local_kits(kits, before, job, error)))
		return NULL;
	g_autoptr(GPtrArray) added = source_load_all(request->add, request->values, job, error);
	if (!added || !approval_require(added, request->values, job, error))
		return NULL;

	for (unsigned i = kits->len; request->fresh && added->len > 0 && i-- > 0;)
		if (!has_handle(kits->pdata[i], before->workload))
			g_ptr_array_remove_index(kits, i);
	while (added->len > 0) {
		Kit *kit = g_ptr_array_steal_index(added, 0);
		unsigned index = kits->len;
		if (g_ptr_array_find_with_equal_func(kits, kit->source.handle, has_handle, &index))
			g_ptr_array_remove_index(kits, index);
		g_ptr_array_insert(kits, (int)index, kit);
	}
	return g_steal_pointer(&kits);
}

static bool declares(const GPtrArray *kits, const PlanArg *answered)
{
	unsigned index = 0;
	if (g_ptr_array_find_with_equal_func((GPtrArray *)kits, answered->kit, has_handle, &index))
		LIST_EACH(arg, ((const Kit *)kits->pdata[index])->args)
			if (g_str_equal(arg->name, answered->name))
				return true;
	return false;
}

/* The stored answers that still have a question, under the new ones. */
static KitValues *gather_values(const Plan *before, const GPtrArray *kits, const KitValues *given)
{
	KitValues *values = kit_values_new();
	LIST_EACH(arg, before->args)
		if (arg->given && declares(kits, arg) &&
		    !kit_values_get(given, arg->kit, arg->name))
			kit_values_set(values, arg->kit, arg->name, arg->value);
	kit_values_set_all(values, given);
	return values;
}

static unsigned mode_of(const PlanMount *volume)
{
	return volume->mode ? (unsigned)g_ascii_strtoull(volume->mode, NULL, 8) : G_MAXUINT;
}

/* Whether @after asks for @volume, which exists, to be of another size, mode or kind. */
static bool reshapes(const Plan *after, const PlanMount *volume)
{
	LIST_EACH(other, after->volumes)
		if (g_str_equal(other->path, volume->path))
			return other->size != volume->size || other->tmpfs != volume->tmpfs ||
			       mode_of(other) != mode_of(volume);
	return false;
}

static char **list_leftovers(const Plan *before, const Plan *after, bool fresh)
{
	GPtrArray *lines = g_ptr_array_new_null_terminated(1, NULL, TRUE);
	LIST_EACH(hook, before->install) {
		HookRecord *record = hook_record_new(hook, KIT_PHASE_INSTALL, 0);
		g_autofree char *name = hook_record_describe(record);
		hook_record_free(record);
		if (!fresh && !delta_has_hook(after, hook))
			g_ptr_array_add(
				lines,
				g_strdup_printf(_("What %s installed or changed stays."), name));
	}
	LIST_EACH(file, before->files)
		if (file->in_workspace && !delta_has_path(after, file->path))
			g_ptr_array_add(
				lines, g_strdup_printf(_("%s stays, since it is in the workspace."),
						       file->path));
	LIST_EACH(volume, before->volumes)
		if (!volume->tmpfs && !delta_has_volume(after, volume->path))
			g_ptr_array_add(
				lines,
				g_strdup_printf(_("The volume %s is kept, but no longer mounted."),
						volume->path));
		else if (!volume->tmpfs && reshapes(after, volume))
			g_ptr_array_add(lines, g_strdup_printf(_("The volume %s is kept with the "
								 "size and mode that it has."),
							       volume->path));
	return (char **)g_ptr_array_free(lines, FALSE);
}

static void judge(SandboxChange *change)
{
	const Sandbox *old = change->sandbox;
	const Sandbox *new = change->draft->sandbox;
	const Plan *after = change->draft->plan;

	change->diff = plan_diff(change->before, after);
	change->leftovers = list_leftovers(change->before, after, change->fresh);
	change->restarts =
		change->fresh || delta_needs_restart(change->before, after) ||
		!old->grants.ssh_agent != !new->grants.ssh_agent ||
		!g_strv_equal((const char *const *)old->layers, (const char *const *)new->layers);
	change->is_empty =
		!change->restarts && plan_diff_is_empty(change->diff) &&
		g_strv_equal((const char *const *)old->kits, (const char *const *)new->kits) &&
		g_strv_equal((const char *const *)old->env, (const char *const *)new->env);
	LIST_EACH(file, after->files)
		change->is_empty &= delta_has_file(change->before, file);
}

static bool check_fresh(const SandboxChange *change, bool force, GError **error)
{
	LIST_EACH(volume, change->before->volumes)
		if (reshapes(change->draft->plan, volume))
			return error_set(error, ERROR_UNSUPPORTED,
					 _("the volume %s cannot change its size, mode or kind"),
					 volume->path);

	g_autoptr(GError) problem = NULL;
	return force || change->sandbox->workspace_count > 0 ||
	       unsaved_check_guest(change->sandbox, &problem) ||
	       error_set(error, ERROR_FAILED,
			 _("this could lose work that the host does not have: %s; --force discards "
			   "it"),
			 problem->message);
}

SandboxChange *change_new(const Sandbox *sandbox, const ChangeRequest *request, Job *job,
			  GError **error)
{
	g_autoptr(SandboxChange) change = g_new(SandboxChange, 1);
	*change = (SandboxChange){ .fresh = request->fresh,
				   .claim = sandbox_claim(sandbox->id, false, error) };
	change->sandbox = change->claim < 0 ? NULL : undo_settle(sandbox, error);
	change->before = change->sandbox ? sandbox_load_plan(change->sandbox, error) : NULL;
	g_autoptr(GPtrArray) kits =
		change->before ? gather_kits(change->before, request, job, error) : NULL;
	if (!kits)
		return NULL;

	g_autoptr(KitValues) values = gather_values(change->before, kits, request->values);
	const SandboxRequest revised = { .values = request->approved ? request->values : values,
					 .env = request->env
							? request->env
							: (const char *const *)change->sandbox->env,
					 .without = request->without,
					 .ssh_agent = request->ssh_agent,
					 .unattended = request->unattended };
	change->draft =
		sandbox_draft_revise(change->sandbox, change->before, kits, &revised, job, error);
	if (!change->draft || (change->fresh && !check_fresh(change, request->force, error)))
		return NULL;
	judge(change);
	return g_steal_pointer(&change);
}

void change_free(SandboxChange *change)
{
	g_clear_pointer(&change->sandbox, sandbox_free);
	g_clear_pointer(&change->before, plan_free);
	g_clear_pointer(&change->draft, sandbox_draft_free);
	g_clear_pointer(&change->diff, plan_diff_free);
	g_strfreev(change->leftovers);
	fd_clear(&change->claim);
	g_free(change);
}

bool change_confirm(const SandboxChange *change, Job *job, GError **error)
{
	const char *name = change->sandbox->name;
	if (plan_diff_widens(change->diff) &&
	    !job_confirm(job, _("This widens what %s may reach. Apply it?"), name))
		return error_set(error, ERROR_FAILED,
				 _("nothing was changed: wider access needs your confirmation, "
				   "which --yes gives"));
	if (change->fresh && !job_confirm(job,
					  _("This deletes the files of %s, but for its workspaces "
					    "on the host, its volumes and Docker's data. Go on?"),
					  name))
		return error_set(error, ERROR_FAILED,
				 _("nothing was changed: deleting its files needs your "
				   "confirmation, which --yes gives"));
	return !change->restarts || change_confirm_restart(change->sandbox, job, error);
}

bool change_confirm_restart(const Sandbox *sandbox, Job *job, GError **error)
{
	if (sandbox_count_sessions(sandbox) > 0 &&
	    !job_confirm(job, _("This restarts %s, which ends its open sessions. Apply it?"),
			 sandbox->name))
		return error_set(error, ERROR_FAILED,
				 _("nothing was changed: ending open sessions needs your "
				   "confirmation, which --yes gives"));
	return true;
}

/* Or the next start would apply what a supervisor never came to. */
static void take_back(const SandboxChange *change)
{
	g_autoptr(GError) ignored = NULL;
	g_autoptr(Sandbox) settled = undo_settle(change->sandbox, &ignored);
}

/* The sandbox ends up running or stopped as it was. */
static bool carry_out(const SandboxChange *change, Job *job, GError **error)
{
	const Sandbox *sandbox = change->draft->sandbox;
	const bool running = sandbox_is_running(sandbox);
	const bool live = running && !change->restarts;
	const bool applied =
		live ? supervisor_change(sandbox->directory, error)
		     : sandbox_stop(sandbox, NULL, error) && sandbox_start(sandbox, job, error);
	if (!live && (!applied || !running))
		sandbox_stop(sandbox, NULL, NULL);
	if (!applied)
		take_back(change);
	if (!applied && !live && running)
		sandbox_start(change->sandbox, NULL, NULL);
	return applied;
}

static bool took_effect(const SandboxChange *change, GError **error)
{
	g_autoptr(Plan) stored = sandbox_load_plan(change->sandbox, error);
	return stored && (delta_is_none(stored, change->draft->plan) ||
			  error_set(error, ERROR_FAILED,
				    _("another command stopped the sandbox during the change")));
}

static bool apply_whole(const SandboxChange *change, Job *job, GError **error)
{
	const SandboxDraft *draft = change->draft;
	const Sandbox *sandbox = draft->sandbox;
	return secrets_review_kits(sandbox, draft->plan, draft->unattended, job, error) &&
	       (!draft->stack || root_link_mixins(sandbox, draft->stack, job, error)) &&
	       undo_begin(sandbox, draft->plan, change->fresh, error) &&
	       carry_out(change, job, error) && took_effect(change, error);
}

bool change_apply(const SandboxChange *change, Job *job, GError **error)
{
	const SandboxDraft *draft = change->draft;
	const Sandbox *sandbox = draft->sandbox;
	if (change->is_empty)
		return true;
	const bool applied = apply_whole(change, job, error);
	secrets_trim_passthroughs(sandbox, applied ? draft->plan : change->before);
	if (!applied) {
		g_prefix_error(error, _("nothing was changed: "));
		return false;
	}

	g_autoptr(GError) problem = NULL;
	if (!ports_follow_plan(change->sandbox, change->before, draft->plan, &problem) ||
	    (plan_diff_widens(change->diff) && !policy_review_kits(sandbox, job, &problem)))
		job_report(job, JOB_WARNING, "%s", problem->message);
	return true;
}
