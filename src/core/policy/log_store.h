/* The files of one sandbox's log, for its writer and its readers. */
#pragma once

#include "base/database.h"
#include "core/policy/log.h"

typedef struct Sandbox Sandbox;

/* The columns that make a subject, in the order of LogSubject. */
#define LOG_SUBJECT_COLUMNS "host, port, verdict, reason, phase, rule, origin, proxy, address"

bool log_store_exists(const char *directory);
sqlite3 *log_store_open(const char *directory, GError **error);

/* Renames a damaged log, so that a new one can begin. */
bool log_store_set_aside(const char *directory);

/* A time after which nothing was written to the log, or 0 if there is none. */
int64_t log_store_written_at(const char *directory);

/*
 * Opens a log that nobody has open as a plain file, which costs a fraction of the above; gives NULL
 * for any other. What was read counts only if log_store_written_at() is still @last_write
 * afterwards.
 */
sqlite3 *log_store_open_at_rest(const char *directory, int64_t last_write);

/* log.c: the events that the SQL @selection picks, and the one at the present row. */
sqlite3_stmt *log_select_events(sqlite3 *db, const char *selection, GError **error);
LogEvent *log_read_event(sqlite3_stmt *row, const Sandbox *record);

/*
 * The writer locks one byte of a file for each batch that it has not yet committed, so a reader can
 * wait for them without asking the supervisor, and a crash leaves nothing to wait for.
 */
int log_pending_open(const char *directory, GError **error);
void log_pending_mark(int fd, int64_t batch, bool pending);
void log_pending_wait(const char *directory, int timeout_ms);
