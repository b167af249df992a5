#include "backend/microvm/blank.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"

enum {
	MOST_KEPT = 12,
	/* A finished file has this modification time, which any write to it replaces. */
	SEALED = 1000000000,
};

static char *path_of(const char *key)
{
	g_autofree char *directory = paths_cache("templates");
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	return g_build_filename(directory, name, NULL);
}

/* Seals the file, and notes its use in the access time, which mounts often leave alone. */
static bool stamp(int fd)
{
	return futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW }, { SEALED } }) == 0;
}

static int open_sealed(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0 || status.st_mtime != SEALED)
		return -1;
	stamp(fd);
	return g_steal_fd(&fd);
}

/* Removes the least recently used file if there are too many. One is added at a time. */
static void prune(const char *directory)
{
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	g_autofree char *oldest = NULL;
	time_t oldest_use = 0;
	unsigned count = 0;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		struct stat status;
		if (name[0] == '.' || stat(path, &status) < 0)
			continue;
		if (count++ == 0 || status.st_atime < oldest_use) {
			oldest_use = status.st_atime;
			g_free(oldest);
			oldest = g_steal_pointer(&path);
		}
	}
	if (count >= MOST_KEPT && oldest)
		unlink(oldest);
}

static bool build(const char *directory, const char *path, BlankMaker *make, const void *data,
		  Job *job, GError **error)
{
	prune(directory);
	g_autofree char *partial = g_build_filename(directory, ".partial", NULL);
	unlink(partial);
	auto_fd int fd = open(partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_set_errno(error, _("cannot create %s"), partial);
	const bool built = make(fd, partial, data, job, error) &&
			   ((fsync(fd) == 0 && stamp(fd) && rename(partial, path) == 0) ||
			    error_set_errno(error, _("cannot create %s"), path));
	unlink(partial);
	return built;
}

int blank_open(const char *key, BlankMaker *make, const void *data, Job *job, GError **error)
{
	g_autofree char *path = path_of(key);
	int fd = open_sealed(path);
	if (fd >= 0)
		return fd;

	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *lock_path = g_build_filename(directory, ".lock", NULL);
	auto_fd int lock =
		files_make_directory(directory, error) ? files_lock(lock_path, true, error) : -1;
	if (lock < 0)
		return -1;
	fd = open_sealed(path);
	if (fd < 0 && build(directory, path, make, data, job, error) &&
	    (fd = open_sealed(path)) < 0)
		error_set_errno(error, _("cannot read %s"), path);
	return fd;
}

void blank_discard(const char *key)
{
	g_autofree char *path = path_of(key);
	unlink(path);
}
