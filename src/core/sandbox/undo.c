#include "core/sandbox/undo.h"

#include <stdio.h>
#include <unistd.h>

#include "base/changes.h"
#include "base/files.h"
#include "core/sandbox/root.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"

#define SAVED "before-change" /* the machine's files, in the sandbox's directory */

bool undo_begin(const Sandbox *sandbox, const Plan *plan, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db && database_run(db, error, "BEGIN IMMEDIATE", "") &&
	       database_run(db, error,
			    "INSERT INTO changes SELECT id, 0, cpus, memory, summary, details, plan"
			    " FROM sandboxes JOIN plans ON sandbox_id = id WHERE id = ?",
			    "s", sandbox->id) &&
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

bool undo_revert(const Sandbox *sandbox, const Backend *backend, GError **error)
{
	g_autofree char *saved = saved_path(sandbox);
	if (backend && access(saved, F_OK) == 0 &&
	    (!backend->restore(saved, sandbox->directory, error) ||
	     !storage_restore_volumes(sandbox, saved, error)))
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
	return backend && undo_take_change(sandbox, backend, &unused, error)
		       ? sandbox_load(sandbox->id, error)
		       : NULL;
}

/* A copy is whole under its name, so that a kill at any point leaves either it or the original. */
static bool save_files(const Sandbox *sandbox, const Backend *backend, GError **error)
{
	g_autofree char *saved = saved_path(sandbox);
	g_autofree char *partial = g_strconcat(saved, ".new", NULL);
	if (drop_copies(sandbox, error) &&
	    backend->copy(sandbox->directory, partial, NULL, error) &&
	    storage_save_volumes(sandbox, partial, backend, error) &&
	    (rename(partial, saved) == 0 || error_set_errno(error, _("cannot create %s"), saved)))
		return true;
	backend_remove_tree(partial, NULL);
	return false;
}

bool undo_take_change(const Sandbox *sandbox, const Backend *backend, Plan **before, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error,
				    "SELECT begun, plan FROM changes WHERE sandbox_id = ?", "s",
				    sandbox->id)
		   : NULL;
	/* A kill may have come between the end of a change and its tidying. */
	if (!row || !database_next(row, error))
		return row && !*error && drop_copies(sandbox, error);
	const bool begun = sqlite3_column_int(row, 0);
	g_autoptr(json_t) json = json_parse(database_text(row, 1), error);
	sqlite3_reset(row);
	if (begun)
		return undo_revert(sandbox, backend, error);

	g_autoptr(Plan) plan = json ? plan_from_json(json, error) : NULL;
	if (!plan ||
	    !(backend ? save_files(sandbox, backend, error) : drop_copies(sandbox, error)) ||
	    !database_run(db, error, "UPDATE changes SET begun = 1 WHERE sandbox_id = ?", "s",
			  sandbox->id)) {
		undo_revert(sandbox, NULL, NULL);
		return false;
	}
	*before = g_steal_pointer(&plan);
	return true;
}
