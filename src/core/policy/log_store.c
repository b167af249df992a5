#include "core/policy/log_store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/files.h"

static const char database_name[] = "log.db";
static const char pending_name[] = "log.pending";

/*
 * A released format is never edited: a change is a new entry. Times are in microseconds. What many
 * events have in common is a subject, which also keeps their totals.
 */
static const char *const formats[] = {
	"CREATE TABLE subjects ("
	"  id INTEGER PRIMARY KEY,"
	"  host TEXT NOT NULL,"
	"  port INTEGER NOT NULL,"
	"  verdict TEXT NOT NULL,"
	"  reason TEXT NOT NULL,"
	"  phase TEXT NOT NULL,"
	"  rule TEXT NOT NULL,"
	"  origin TEXT NOT NULL,"
	"  proxy TEXT NOT NULL,"
	"  address TEXT NOT NULL,"
	"  count INTEGER NOT NULL DEFAULT 0,"
	"  first_seen INTEGER NOT NULL,"
	"  last_seen INTEGER NOT NULL DEFAULT 0,"
	"  last_event INTEGER NOT NULL DEFAULT 0"
	");"
	"CREATE UNIQUE INDEX subjects_by_content ON subjects (" LOG_SUBJECT_COLUMNS ");"

	"CREATE TABLE events ("
	"  id INTEGER PRIMARY KEY,"
	"  time INTEGER NOT NULL,"
	"  subject_id INTEGER NOT NULL,"
	"  method TEXT,"
	"  path TEXT,"
	"  program TEXT,"
	"  credential TEXT," /* the outcome */
	"  service TEXT,"
	"  duration INTEGER," /* from here on, NULL until it has ended */
	"  status INTEGER,"
	"  sent INTEGER,"
	"  received INTEGER,"
	"  failure TEXT"
	");"

	"CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);"
	"INSERT INTO counters VALUES ('dropped', 0);",

	NULL,
};

bool log_store_exists(const char *directory)
{
	g_autofree char *path = g_build_filename(directory, database_name, NULL);
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static int64_t written_at(const char *directory, const char *suffix)
{
	g_autofree char *path = g_strconcat(directory, "/", database_name, suffix, NULL);
	struct stat status;
	/* Rounded up, since files' clocks are coarse. */
	return stat(path, &status) == 0 && status.st_size > 0
		       ? (status.st_mtime + 2) * G_USEC_PER_SEC
		       : 0;
}

int64_t log_store_written_at(const char *directory)
{
	/* In this order, because the last connection moves the journal into the database. */
	const int64_t journal = written_at(directory, "-wal");
	const int64_t database = written_at(directory, "");
	return MAX(journal, database);
}

sqlite3 *log_store_open(const char *directory, GError **error)
{
	g_autofree char *path = g_build_filename(directory, database_name, NULL);
	return database_open(path, formats, error);
}

sqlite3 *log_store_open_at_rest(const char *directory, int64_t last_write)
{
	/* A write within the same tick of the files' clock would not be noticed. */
	if (last_write > g_get_real_time() || written_at(directory, "-wal") > 0)
		return NULL;
	g_autofree char *escaped = g_uri_escape_string(directory, "/", false);
	g_autofree char *uri =
		g_strconcat("file:", escaped, "/", database_name, "?immutable=1", NULL);
	g_autoptr(sqlite3) db = NULL;
	if (sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
			    NULL))
		return NULL;
	g_autoptr(sqlite3_stmt) row = database_query(db, NULL, "PRAGMA user_version", "");
	const bool current = row && database_next(row, NULL) &&
			     sqlite3_column_int(row, 0) == G_N_ELEMENTS(formats) - 1;
	return current ? g_steal_pointer(&db) : NULL;
}

bool log_store_set_aside(const char *directory)
{
	/* SQLite drops a journal that it finds beside an empty database. */
	g_autofree char *path = g_build_filename(directory, database_name, NULL);
	g_autofree char *aside = g_strconcat(path, ".damaged", NULL);
	return rename(path, aside) == 0;
}

int log_pending_open(const char *directory, GError **error)
{
	g_autofree char *path = g_build_filename(directory, pending_name, NULL);
	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		error_set_errno(error, _("cannot open %s"), path);
	return fd;
}

void log_pending_mark(int fd, int64_t batch, bool pending)
{
	struct flock lock = { .l_type = pending ? F_WRLCK : F_UNLCK, .l_start = batch, .l_len = 1 };
	fcntl(fd, F_OFD_SETLK, &lock);
}

void log_pending_wait(const char *directory, int timeout_ms)
{
	g_autofree char *path = g_build_filename(directory, pending_name, NULL);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	const int64_t deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;

	/* Pending batches are neighbours, and so one lock. Those that start later do not count. */
	struct flock first = { .l_type = F_RDLCK };
	if (fd < 0 || fcntl(fd, F_OFD_GETLK, &first) < 0)
		return;
	for (struct flock lock = first;
	     lock.l_type != F_UNLCK && g_get_monotonic_time() < deadline;) {
		g_usleep(G_TIME_SPAN_MILLISECOND);
		lock = (struct flock){ .l_type = F_RDLCK,
				       .l_start = first.l_start,
				       .l_len = first.l_len };
		if (fcntl(fd, F_OFD_GETLK, &lock) < 0)
			return;
	}
}
