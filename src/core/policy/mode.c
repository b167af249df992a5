#include "core/policy/mode.h"

#include "core/policy/rules.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/store.h"

bool policy_mode_get(const Sandbox *record, PolicyMode *mode, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error,
				    "SELECT max(ask), max(isolated) FROM policy_modes"
				    " WHERE sandbox_id = ?",
				    "s", record->id)
		   : NULL;
	if (!row || !database_next(row, error))
		return false;
	*mode = (PolicyMode){ sqlite3_column_int(row, 0), sqlite3_column_int(row, 1) };
	return true;
}

bool policy_mode_set(const Sandbox *record, PolicyMode mode, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	return db &&
	       database_run(
		       db, error,
		       "REPLACE INTO policy_modes (sandbox_id, ask, isolated) VALUES (?, ?, ?)",
		       "sii", record->id, mode.ask, mode.isolated) &&
	       policy_publish(CHANGE_RULES, record, error);
}

char **policy_mode_list_asking(GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(
			     db, error,
			     "SELECT json_group_array(sandbox_id) FROM policy_modes WHERE ask", "")
		   : NULL;
	if (!row || !database_next(row, error))
		return NULL;
	g_autoptr(json_t) ids = json_parse(database_text(row, 0), error);
	return ids ? json_to_strv(ids) : NULL;
}
