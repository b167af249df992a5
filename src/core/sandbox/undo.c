#include "core/sandbox/undo.h"

#include <stdio.h>
#include <unistd.h>

#include "base/changes.h"
#include "base/files.h"
#include "core/sandbox/docker.h"
#include "core/sandbox/root.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"
#include "core/workspace/unsaved.h"

#define SAVED "before-change" /* the machine's files, in the sandbox's directory */

bool undo_begin(const Sandbox *sandbox, const Plan *plan, bool fresh, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db && database_run(db, error, "BEGIN IMMEDIATE", "") &&
	       database_run(
		       db, error,
		       "INSERT INTO changes SELECT id, 0, ?, cpus, memory, summary, details, plan"
		       " FROM sandboxes JOIN plans ON sandbox_id = id WHERE id = ?",
		       "is", fresh, sandbox->id) &&
	       sandbox_rewrite(db, sandbox, plan, error) && database_run(db, error, "COMMIT", "");
}

static char *saved_path(const Sandbox *sandbox)
{
	return g_build_filename(sandbox->directory, SAVED, NULL);
}

static bool drop_copies(const Sandbox *sandbox, GError **error)
{
	g_autofree char *saved = saved_path(sandbox);
	g_autofree char *partial = g_strconcat(saved, ".new", NULL);
	return backend_remove_tree(saved, error) && backend_remove_tree(partial, error);
}

static void tidy(const Sandbox *sandbox)
{
	g_autoptr(Sandbox) now = sandbox_load(sandbox->id, NULL);
	drop_copies(sandbox, NULL);
	if (now)
		root_drop_unused(now);
	changes_announce(CHANGE_SANDBOXES, sandbox->id);
	changes_announce(CHANGE_RULES, sandbox->id);
}

static bool forget(sqlite3 *db, const Sandbox *sandbox, GError **error)
{
	return database_run(db, error, "DELETE FROM changes WHERE sandbox_id = ?", "s",
			    sandbox->id);
}

bool undo_keep(const Sandbox *sandbox, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !forget(db, sandbox, error))
		return false;
	tidy(sandbox);
	return true;
}

/* Ends the transaction that @db is in. */
static bool revert_records(sqlite3 *db, const Sandbox *sandbox, GError **error)
{
	if (!database_run(
		    db, error,
		    "UPDATE sandboxes SET (cpus, memory, summary, details) = (c.cpus, c.memory,"
		    " c.summary, c.details) FROM changes c WHERE id = ?1 AND c.sandbox_id = ?1",
		    "s", sandbox->id) ||
	    !database_run(db, error,
			  "UPDATE plans SET plan = c.plan FROM changes c"
			  " WHERE plans.sandbox_id = ?1 AND c.sandbox_id = ?1",
			  "s", sandbox->id) ||
	    !forget(db, sandbox, error) || !database_run(db, error, "COMMIT", ""))
		return false;
	tidy(sandbox);
	return true;
}

static bool restore_files(const Sandbox *sandbox, const char *saved, const Backend *backend,
			  GError **error)
{
	unsaved_copy(saved, sandbox->directory);
	return backend->restore(saved, sandbox->directory, error) &&
	       storage_restore_volumes(sandbox, saved, error) &&
	       docker_restore_disk(sandbox, saved, error);
}

bool undo_revert(const Sandbox *sandbox, const Backend *backend, GError **error)
{
	g_autofree char *saved = saved_path(sandbox);
	if (backend && access(saved, F_OK) == 0 && !restore_files(sandbox, saved, backend, error))
		return false;
	g_autoptr(sqlite3) db = store_open(error);
	return db && database_run(db, error, "BEGIN IMMEDIATE", "") &&
	       revert_records(db, sandbox, error);
}

/* Takes back a change that no supervisor has begun, and else sets *@begun if there is one. */
static bool withdraw(const Sandbox *sandbox, bool *begun, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db && database_run(db, error, "BEGIN IMMEDIATE", "")
			? database_query(db, error,
					 "SELECT begun FROM changes WHERE sandbox_id = ?", "s",
					 sandbox->id)
			: NULL;
	if (!row || !database_next(row, error))
		return row && !*error;
	*begun = sqlite3_column_int(row, 0);
	sqlite3_reset(row);
	return *begun ||
	       (revert_records(db, sandbox, error) && supervisor_reload(sandbox->directory, error));
}

Sandbox *undo_settle(const Sandbox *sandbox, GError **error)
{
	bool begun = false;
	if (!withdraw(sandbox, &begun, error))
		return NULL;
	if (!begun)
		return sandbox_load(sandbox->id, error);

	auto_fd int lock = supervisor_lock_out(sandbox->directory);
	if (lock < 0) {
		error_set(error, ERROR_EXISTS,
			  _("an earlier change is still being applied or undone"));
		return NULL;
	}
	/* The last supervisor may have finished meanwhile, so its change is looked up again. */
	const Backend *backend = backend_find(sandbox->backend, error);
	g_autoptr(Plan) unused = NULL;
	return backend && undo_take_change(sandbox, backend, &unused, &(bool){ false }, error)
		       ? sandbox_load(sandbox->id, error)
		       : NULL;
}

static bool copy_files(const Sandbox *sandbox, const char *to, const Backend *backend, bool fresh,
		       GError **error)
{
	if (!(fresh ? files_make_directory(to, error)
		    : backend->copy(sandbox->directory, to, NULL, error)))
		return false;
	unsaved_copy(sandbox->directory, to);
	return storage_save_volumes(sandbox, to, backend, error) &&
	       docker_save_disk(sandbox, to, backend, error);
}

/* A copy is whole under its name, so that a kill at any point leaves either it or the original. */
static bool save_files(const Sandbox *sandbox, const Backend *backend, bool fresh, GError **error)
{
	g_autofree char *saved = saved_path(sandbox);
	g_autofree char *partial = g_strconcat(saved, ".new", NULL);
	if (drop_copies(sandbox, error) && copy_files(sandbox, partial, backend, fresh, error) &&
	    (rename(partial, saved) == 0 || error_set_errno(error, _("cannot create %s"), saved)))
		return true;
	backend_remove_tree(partial, NULL);
	return false;
}

bool undo_take_change(const Sandbox *sandbox, const Backend *backend, Plan **before, bool *fresh,
		      GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error,
				    "SELECT begun, plan, fresh FROM changes WHERE sandbox_id = ?",
				    "s", sandbox->id)
		   : NULL;
	/* A kill may have come between the end of a change and its tidying. */
	if (!row || !database_next(row, error))
		return row && !*error && drop_copies(sandbox, error);
	const bool begun = sqlite3_column_int(row, 0);
	const bool anew = backend && sqlite3_column_int(row, 2);
	g_autoptr(json_t) json = json_parse(database_text(row, 1), error);
	sqlite3_reset(row);
	if (begun)
		return undo_revert(sandbox, backend, error);

	g_autoptr(Plan) plan = json ? plan_from_json(json, error) : NULL;
	g_autofree char *saved = saved_path(sandbox);
	if (!plan ||
	    !(backend ? save_files(sandbox, backend, anew, error) : drop_copies(sandbox, error)) ||
	    !database_run(db, error, "UPDATE changes SET begun = 1 WHERE sandbox_id = ?", "s",
			  sandbox->id)) {
		undo_revert(sandbox, NULL, NULL);
		return false;
	}
	/* The old layer moves aside only now that a kill would bring it back. */
	if (anew && !backend->restore(sandbox->directory, saved, error)) {
		undo_revert(sandbox, backend, NULL);
		return false;
	}
	*before = g_steal_pointer(&plan);
	*fresh = anew;
	return true;
}
