#include "core/sandbox/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"

#define DATABASE "kitbox.db"
#define RESERVE "reserve"

enum {
	RESERVE_SIZE = 4 * 1024 * 1024,
	/* In parts, since whatever filled the disk may take what is freed. */
	RESERVE_PART = 128 * 1024,
	MOST_TRIES = 4,
};

/* A released format is never edited: a change is a new entry. Times are in microseconds. */
static const char *const formats[] = {
	"CREATE TABLE sandboxes ("
	"  id TEXT PRIMARY KEY,"
	"  name TEXT NOT NULL UNIQUE COLLATE NOCASE,"
	"  stage TEXT NOT NULL," /* creating, created, removing or failed */
	"  agent TEXT NOT NULL,"
	"  backend TEXT NOT NULL,"
	"  cpus INTEGER NOT NULL,"
	"  memory INTEGER NOT NULL,"
	"  created_at INTEGER NOT NULL,"
	"  last_used_at INTEGER NOT NULL,"
	"  summary TEXT NOT NULL," /* JSON: what else a listing shows */
	"  details TEXT NOT NULL"  /* JSON: what else a start needs */
	");"

	"CREATE TABLE plans ("
	"  sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes (id) ON DELETE CASCADE,"
	"  plan TEXT NOT NULL" /* JSON */
	");"

	/* What a sandbox was before a change that is under way. */
	"CREATE TABLE changes ("
	"  sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes (id) ON DELETE CASCADE,"
	"  begun INTEGER NOT NULL,"
	"  fresh INTEGER NOT NULL," /* it replaces the writable layer */
	"  cpus INTEGER NOT NULL,"
	"  memory INTEGER NOT NULL,"
	"  summary TEXT NOT NULL,"
	"  details TEXT NOT NULL,"
	"  plan TEXT NOT NULL"
	");"

	"CREATE TABLE ports ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,"
	"  host_ip TEXT NOT NULL,"
	"  host_port INTEGER NOT NULL,"
	"  bound_port INTEGER NOT NULL DEFAULT 0,"
	"  sandbox_port INTEGER NOT NULL,"
	"  protocol TEXT NOT NULL"
	");"
	"CREATE INDEX ports_by_sandbox ON ports (sandbox_id);"

	"CREATE TABLE rules ("
	"  position INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  sandbox_id TEXT REFERENCES sandboxes (id) ON DELETE CASCADE," /* NULL: global */
	"  action TEXT NOT NULL,"					 /* allow or deny */
	"  pattern TEXT NOT NULL,"
	"  methods TEXT," /* these two are NULL unless it is an HTTP rule */
	"  path TEXT,"
	"  approved INTEGER NOT NULL DEFAULT 0,"
	"  created_at INTEGER NOT NULL"
	");"
	"CREATE INDEX rules_by_scope ON rules (sandbox_id, pattern);"

	"CREATE TABLE policy_modes ("
	"  sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes (id) ON DELETE CASCADE,"
	"  ask INTEGER NOT NULL,"
	"  isolated INTEGER NOT NULL"
	");"

	/* Values are never here: each is in a vault, under its id. */
	"CREATE TABLE secrets ("
	"  id TEXT PRIMARY KEY,"
	"  sandbox_id TEXT REFERENCES sandboxes (id) ON DELETE CASCADE," /* NULL: global */
	"  awaits TEXT COLLATE NOCASE," /* or not global, but for the next sandbox of this name */
	"  kind TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  updated_at INTEGER NOT NULL,"
	"  details TEXT NOT NULL" /* JSON */
	");"
	"CREATE TRIGGER take_awaiting_secrets AFTER UPDATE OF stage ON sandboxes"
	"  WHEN new.stage = 'created' BEGIN"
	"  UPDATE secrets SET sandbox_id = new.id, awaits = NULL WHERE awaits = new.name;"
	"END;"

	"CREATE TABLE bindings (service TEXT NOT NULL, domain TEXT NOT NULL,"
	"  UNIQUE (service, domain));"

	/* The services whose real OAuth tokens the user lets a guest have. */
	"CREATE TABLE passthroughs ("
	"  sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,"
	"  service TEXT NOT NULL"
	");",

	NULL,
};

sqlite3 *store_open(GError **error)
{
	g_autofree char *directory = paths_data(NULL);
	g_autofree char *path = paths_data(DATABASE);
	if (!files_make_directory(directory, error))
		return NULL;
	for (int tries = 1;; tries++) {
		g_autoptr(GError) problem = NULL;
		sqlite3 *db = database_open(path, formats, &problem);
		if (db)
			return db;
		if (tries == MOST_TRIES || !store_use_reserve(problem)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return NULL;
		}
	}
}

bool store_exists(void)
{
	g_autofree char *path = paths_data(DATABASE);
	return access(path, F_OK) == 0;
}

void store_fill_reserve(void)
{
	g_autofree char *path = paths_data(RESERVE);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && lseek(fd, 0, SEEK_END) < RESERVE_SIZE)
		posix_fallocate(fd, 0, RESERVE_SIZE);
}

bool store_use_reserve(const GError *problem)
{
	g_autofree char *path = paths_data(RESERVE);
	struct stat status;
	return error_is(problem, ERROR_FAILED) && stat(path, &status) == 0 && status.st_size > 0 &&
	       truncate(path, MAX(0, status.st_size - RESERVE_PART)) == 0;
}
