#include "core/sandbox/failed.h"

#include <stdio.h>

#include "base/files.h"
#include "core/sandbox/store.h"
#include "core/supervisor/hook_log.h"

/* After the name in such a record. No sandbox's name has it, so the name itself stays free. */
#define SUFFIX "!"
#define MOST_KEPT "10"

static char *select_id(sqlite3 *db, const char *sql, const char *name, GError **error)
{
	g_autoptr(sqlite3_stmt) row = database_query(db, error, sql, "s", name);
	return row && database_next(row, error) ? g_strdup(database_text(row, 0)) : NULL;
}

static bool make_room(sqlite3 *db, const char *name)
{
	for (;;) {
		g_autofree char *id = select_id(
			db,
			"SELECT id FROM sandboxes WHERE stage = 'failed' AND (name = ? || '" SUFFIX
			"' OR id NOT IN"
			" (SELECT id FROM sandboxes WHERE stage = 'failed' ORDER BY created_at "
			"DESC LIMIT " MOST_KEPT "))",
			name, NULL);
		if (!id || !sandbox_discard(id, NULL))
			return !id;
	}
}

void failed_keep(const Sandbox *sandbox)
{
	g_autoptr(GPtrArray) hooks = hook_log_read(sandbox->directory);
	g_autoptr(sqlite3) db = hooks->len > 0 ? store_open(NULL) : NULL;
	g_autofree char *id = g_uuid_string_random();
	g_autofree char *directory = sandbox_directory(id);
	if (!db || !make_room(db, sandbox->name) ||
	    !database_run(db, NULL,
			  "INSERT INTO sandboxes (id, name, stage, agent, backend, cpus, memory,"
			  " created_at, last_used_at, summary, details)"
			  " SELECT ?, name || '" SUFFIX "', 'failed', agent, backend, cpus, memory,"
			  " created_at, last_used_at, summary, '{}' FROM sandboxes WHERE id = ?",
			  "ss", id, sandbox->id) ||
	    sqlite3_changes(db) == 0 || !files_make_directory(directory, NULL))
		return;

	g_autoptr(GDir) entries = g_dir_open(sandbox->directory, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *from = g_build_filename(sandbox->directory, name, NULL);
		g_autofree char *to = g_build_filename(directory, name, NULL);
		if (g_str_equal(name, HOOK_LOG_DIRECTORY) || g_str_has_prefix(name, "log."))
			rename(from, to);
	}
}

Sandbox *failed_find_logs(const char *name, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db)
		return NULL;
	g_autofree char *id = select_id(db,
					"SELECT id FROM sandboxes WHERE name IN (?1, ?1 || '" SUFFIX
					"') AND stage != 'removing'"
					" ORDER BY stage = 'failed'",
					name, NULL);
	Sandbox *sandbox = id ? sandbox_load(id, error) : sandbox_find(name, error);
	if (sandbox)
		sandbox->name[strcspn(sandbox->name, SUFFIX)] = '\0';
	return sandbox;
}
