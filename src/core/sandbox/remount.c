#include "core/sandbox/remount.h"

#include <stdlib.h>
#include <string.h>

#include "base/changes.h"
#include "base/files.h"
#include "core/sandbox/change.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/sandbox/undo.h"
#include "core/sandbox/workspace.h"

/* Changes the workspaces of @record, and sets *@changed if it did. */
typedef bool Edit(Sandbox *record, const Plan *plan, const char *spec, bool *changed,
		  GError **error);

static bool add(Sandbox *record, const Plan *plan, const char *spec, bool *changed, GError **error)
{
	g_autoptr(GArray) parsed = workspace_parse_all((const char *const[]){ spec, NULL }, error);
	if (!parsed)
		return false;
	Share *added = &g_array_index(parsed, Share, 0);
	for (size_t i = 0; i < record->workspace_count; i++) {
		const Share *each = &record->workspaces[i];
		if (g_str_equal(each->target, added->target))
			return (g_str_equal(each->source, added->source) &&
				each->read_only == added->read_only) ||
			       error_set(error, ERROR_EXISTS,
					 _("two workspaces would both be at %s"), each->target);
	}
	record->workspaces = g_renew(Share, record->workspaces, record->workspace_count + 1);
	record->workspaces[record->workspace_count++] = *added;
	*added = (Share){ 0 };
	*changed = true;
	return true;
}

/* The index of the workspace that @spec names, or their count. */
static size_t find(const Sandbox *record, const char *spec)
{
	const char *colon = g_file_test(spec, G_FILE_TEST_EXISTS) ? NULL : g_strrstr(spec, ":/");
	g_autofree char *path = g_strndup(spec, colon ? (size_t)(colon - spec) : strlen(spec));
	g_autofree char *resolved = realpath(path, NULL);
	g_autofree char *source = g_canonicalize_filename(resolved ? resolved : path, NULL);
	g_autofree char *target = g_canonicalize_filename(colon ? colon + 1 : source, NULL);

	size_t index = 0;
	while (index < record->workspace_count &&
	       !(g_str_equal(record->workspaces[index].source, source) &&
		 g_str_equal(record->workspaces[index].target, target)))
		index++;
	return index;
}

static bool drop(Sandbox *record, const Plan *plan, const char *spec, bool *changed, GError **error)
{
	const size_t index = find(record, spec);
	if (index == record->workspace_count)
		return error_set(error, ERROR_NOT_FOUND,
				 _("%s is not mounted; \"kitbox inspect %s\" lists what is"), spec,
				 record->name);
	if (index == 0 && plan->context.workspace)
		return error_set(error, ERROR_INVALID,
				 _("a sandbox keeps the first workspace that it was created with"));
	Share *gone = &record->workspaces[index];
	workspace_clear(gone);
	memmove(gone, gone + 1, (--record->workspace_count - index) * sizeof *gone);
	*changed = true;
	return true;
}

static bool store(const Sandbox *record, const Plan *plan, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !database_run(db, error, "BEGIN IMMEDIATE", "") ||
	    !sandbox_rewrite(db, record, plan, error) || !database_run(db, error, "COMMIT", ""))
		return false;
	changes_announce(CHANGE_SANDBOXES, record->id);
	return true;
}

static bool apply(const Sandbox *sandbox, Edit *edit, const char *spec, Job *job, GError **error)
{
	auto_fd int claim = sandbox_claim(sandbox->id, false, error);
	g_autoptr(Sandbox) record = claim < 0 ? NULL : undo_settle(sandbox, error);
	g_autoptr(Plan) plan = record ? sandbox_load_plan(record, error) : NULL;
	bool changed = false;
	if (!plan || !edit(record, plan, spec, &changed, error))
		return false;
	if (!changed)
		return true;
	if (!change_confirm_restart(record, job, error))
		return false;

	/* The stop comes second, so that no start by another command can keep the old ones. */
	const bool running = sandbox_is_running(record);
	return store(record, plan, error) && sandbox_stop(record, job, error) &&
	       (!running || sandbox_start(record, job, error));
}

bool remount_add(const Sandbox *sandbox, const char *spec, Job *job, GError **error)
{
	return apply(sandbox, add, spec, job, error);
}

bool remount_remove(const Sandbox *sandbox, const char *spec, Job *job, GError **error)
{
	return apply(sandbox, drop, spec, job, error);
}
