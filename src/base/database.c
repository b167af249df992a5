#include "base/database.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"

enum {
	BUSY_TIMEOUT_MS = 30000,
	LONGEST_PATH = 500, /* SQLite takes 512 bytes, with the ending of its journal */
};

/* SQLite's tally of its memory takes one lock, for all threads, at each allocation. */
__attribute__((constructor)) static void spare_the_tally(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool database_fail(sqlite3 *db, GError **error)
{
	const int cause = sqlite3_extended_errcode(db);
	const bool repeated =
		cause == SQLITE_CONSTRAINT_UNIQUE || cause == SQLITE_CONSTRAINT_PRIMARYKEY;
	const char *path = sqlite3_db_filename(db, "main");
	const int kind = sqlite3_errcode(db);
	const bool damaged = kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB;
	/* "disk I/O error" would hide, above all, that the disk is full. */
	const int system_cause = kind == SQLITE_IOERR ? sqlite3_system_errno(db) : 0;
	return error_set(error,
			 repeated  ? ERROR_EXISTS
			 : damaged ? ERROR_INVALID
				   : ERROR_FAILED,
			 _("database %s: %s"), path ? path : "",
			 system_cause ? g_strerror(system_cause) : sqlite3_errmsg(db));
}

static bool execute(sqlite3 *db, const char *sql, GError **error)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(db, error);
}

/* The file's format, or -1 if that is unreadable or above @newest. */
static int read_format(sqlite3 *db, int newest, GError **error)
{
	g_autoptr(sqlite3_stmt) row = database_query(db, error, "PRAGMA user_version", "");
	if (!row || !database_next(row, error))
		return -1;
	const int format = sqlite3_column_int(row, 0);
	if (format >= 0 && format <= newest)
		return format;
	error_set(error, ERROR_UNSUPPORTED,
		  _("%s has format %d, and this kitbox knows formats up to %d; upgrade kitbox"),
		  sqlite3_db_filename(db, "main"), format, newest);
	return -1;
}

static bool migrate(sqlite3 *db, const char *path, const char *const *formats, int newest,
		    GError **error)
{
	/* Switching to WAL does not wait for other connections, so first users take turns. */
	g_autofree char *lock_path = g_strconcat(path, "-lock", NULL);
	auto_fd int lock = files_lock(lock_path, true, error);
	if (lock < 0 || !execute(db, "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE", error))
		return false;
	int format = read_format(db, newest, error);
	if (format < 0)
		return false;
	for (; format < newest; format++)
		if (!execute(db, formats[format], error))
			return false;
	g_autofree char *commit = g_strdup_printf("PRAGMA user_version = %d; COMMIT", newest);
	return execute(db, commit, error);
}

sqlite3 *database_open(const char *path, const char *const *formats, GError **error)
{
	if (strlen(path) > LONGEST_PATH) {
		error_set(error, ERROR_UNSUPPORTED,
			  _("database %s: its path is longer than %d bytes; set KITBOX_HOME to a "
			    "shorter one"),
			  path, LONGEST_PATH);
		return NULL;
	}
	/* Sets the mode with no descriptor, as closing one would drop SQLite's POSIX locks. */
	mknod(path, S_IFREG | 0600, 0);

	g_autoptr(sqlite3) db = NULL;
	if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)) {
		error_set(error, ERROR_FAILED, _("database %s: %s"), path, sqlite3_errmsg(db));
		return NULL;
	}
	sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);

	const int newest = (int)g_strv_length((char **)formats);
	const int format = read_format(db, newest, error);
	if (format < 0 || (format < newest && !migrate(db, path, formats, newest, error)) ||
	    !execute(db, "PRAGMA foreign_keys = ON", error))
		return NULL;
	return g_steal_pointer(&db);
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql, const char *types, va_list args,
			     GError **error)
{
	g_autoptr(sqlite3_stmt) statement = NULL;
	int result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);

	for (int i = 0; result == SQLITE_OK && types[i]; i++) {
		if (types[i] == 's')
			result = sqlite3_bind_text(statement, i + 1, va_arg(args, const char *), -1,
						   SQLITE_TRANSIENT);
		else if (types[i] == 'i')
			result = sqlite3_bind_int(statement, i + 1, va_arg(args, int));
		else
			result = sqlite3_bind_int64(statement, i + 1, va_arg(args, int64_t));
	}
	if (result == SQLITE_OK)
		return g_steal_pointer(&statement);
	database_fail(db, error);
	return NULL;
}

sqlite3_stmt *database_query(sqlite3 *db, GError **error, const char *sql, const char *types, ...)
{
	va_list args;
	va_start(args, types);
	sqlite3_stmt *statement = prepare(db, sql, types, args, error);
	va_end(args);
	return statement;
}

bool database_run(sqlite3 *db, GError **error, const char *sql, const char *types, ...)
{
	va_list args;
	va_start(args, types);
	g_autoptr(sqlite3_stmt) statement = prepare(db, sql, types, args, error);
	va_end(args);
	if (!statement)
		return false;

	int result = SQLITE_ROW;
	while (result == SQLITE_ROW)
		result = sqlite3_step(statement);
	return result == SQLITE_DONE || database_fail(db, error);
}

bool database_next(sqlite3_stmt *statement, GError **error)
{
	const int result = sqlite3_step(statement);
	if (result != SQLITE_ROW && result != SQLITE_DONE)
		database_fail(sqlite3_db_handle(statement), error);
	return result == SQLITE_ROW;
}

const char *database_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}
