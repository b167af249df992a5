/* SQLite files with a format version. A connection belongs to one thread at a time. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/*
 * Opens or creates @path, for the owner alone. @formats is NULL-terminated: entry N is the SQL that
 * takes format N to N + 1. A file in a newer format is refused untouched.
 */
sqlite3 *database_open(const char *path, const char *const *formats, GError **error);

/*
 * Prepares @sql and binds one argument for each letter of @types: 's' a string, which is copied
 * and may be NULL, 'i' an int, 'I' an int64_t.
 */
sqlite3_stmt *database_query(sqlite3 *db, GError **error, const char *sql, const char *types, ...);

/* The same, run to its end. */
bool database_run(sqlite3 *db, GError **error, const char *sql, const char *types, ...);

/* True while there is a row. False at the end, or with @error set. */
bool database_next(sqlite3_stmt *statement, GError **error);

/* A text column of the current row, borrowed; NULL for SQL's NULL. */
const char *database_text(sqlite3_stmt *statement, int column);

/* Sets @error from the connection's last failure and returns false. */
bool database_fail(sqlite3 *db, GError **error);
