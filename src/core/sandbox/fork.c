#include "core/sandbox/fork.h"

#include "base/files.h"
#include "core/sandbox/docker.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/ports.h"
#include "core/sandbox/request.h"
#include "core/sandbox/root.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/store.h"
#include "core/sandbox/undo.h"
#include "core/supervisor/client.h"
#include "core/workspace/place.h"
#include "core/workspace/setup.h"

static void move_to(char **path, const char *from, const char *to)
{
	g_autofree char *old = *path;
	*path = g_strconcat(to, old + strlen(from), NULL);
}

static Sandbox *record_for(const Sandbox *source, const char *name, GError **error)
{
	Sandbox *copy = sandbox_load(source->id, error);
	if (!copy)
		return NULL;
	g_free(copy->id);
	g_free(copy->name);
	g_free(copy->directory);
	copy->id = g_uuid_string_random();
	copy->name = g_strdup(name);
	copy->directory = sandbox_directory(copy->id);
	copy->stage = SANDBOX_CREATING;
	copy->created_at = copy->last_used_at = g_get_real_time();
	copy->keep_failed = false;
	copy->forked = true;
	if (copy->kernel)
		move_to(&copy->kernel, source->directory, copy->directory);
	for (char **layer = copy->layers; *layer; layer++)
		move_to(layer, source->directory, copy->directory);
	return copy;
}

/* Kits' files may name the sandbox and its workspace. */
static Plan *plan_for(const Sandbox *source, const Sandbox *copy, GError **error)
{
	g_autoptr(Plan) old = sandbox_load_plan(source, error);
	g_autoptr(GPtrArray) kits = old ? plan_kits(old, error) : NULL;
	if (!kits)
		return NULL;
	g_autoptr(KitValues) values = plan_values(old);
	PlanContext context = old->context;
	context.workspace = place_of(copy);
	context.sandbox_name = copy->name;
	context.sandbox_id = copy->id;
	return plan_new_in(kits, values, PLAN_CREATE, &context, error);
}

/* Without the user's denies, a copy could reach more than its original. */
static bool copy_policy(const Sandbox *source, const Sandbox *copy, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) rules =
		db ? database_query(db, error,
				    "SELECT id FROM rules WHERE sandbox_id = ? ORDER BY position",
				    "s", source->id)
		   : NULL;
	if (!rules || !database_run(db, error, "BEGIN IMMEDIATE", ""))
		return false;
	while (database_next(rules, error)) {
		g_autofree char *id = g_uuid_string_random();
		if (!database_run(db, error,
				  "INSERT INTO rules (id, sandbox_id, action, pattern, methods, "
				  "path, approved, created_at)"
				  " SELECT ?, ?, action, pattern, methods, path, approved, "
				  "created_at FROM rules WHERE id = ?",
				  "sss", id, copy->id, database_text(rules, 0)))
			return false;
	}
	return !*error &&
	       database_run(db, error,
			    "INSERT INTO policy_modes SELECT ?, ask, isolated FROM policy_modes "
			    "WHERE sandbox_id = ?",
			    "ss", copy->id, source->id) &&
	       database_run(db, error, "COMMIT", "");
}

static bool copy_files(const Sandbox *source, const Sandbox *copy, Job *job, GError **error)
{
	const Backend *backend = backend_find(source->backend, error);
	auto_fd int hold = backend ? supervisor_hold_still(source->directory, error) : -1;
	job_report(job, JOB_STEP, _("Copying the files of %s"), source->name);
	return hold >= 0 && backend->copy(source->directory, copy->directory, job, error) &&
	       storage_copy_volumes(source, copy, backend, job, error) &&
	       docker_copy_disk(source, copy, backend, job, error) &&
	       supervisor_check_held(source->directory, hold, error) &&
	       root_link_same(source, copy, job, error);
}

Sandbox *sandbox_fork(const Sandbox *original, const char *name, Job *job, GError **error)
{
	sandbox_sweep();
	if (!request_check_name(name, error))
		return NULL;
	auto_fd int source_claim = sandbox_claim(original->id, false, error);
	g_autoptr(Sandbox) source = source_claim < 0 ? NULL : undo_settle(original, error);
	g_autoptr(Sandbox) copy = source ? record_for(source, name, error) : NULL;
	g_autoptr(Plan) plan =
		copy && setup_draft_fork(copy, error) ? plan_for(source, copy, error) : NULL;
	auto_fd int claim = plan ? sandbox_claim(copy->id, true, error) : -1;
	if (claim < 0 || !sandbox_insert(copy, plan, error))
		return NULL;

	if (copy_policy(source, copy, error) && ports_store_initial(copy, plan, NULL, error) &&
	    copy_files(source, copy, job, error) && setup_make_fork(source, copy, job, error) &&
	    supervisor_start(copy->id, copy->directory, job, error))
		return sandbox_load(copy->id, error);
	sandbox_remove_claimed(copy->id, NULL);
	return NULL;
}
