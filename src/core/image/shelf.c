#include "core/image/shelf.h"

#include <poll.h>

#include "base/files.h"
#include "base/paths.h"

enum {
	LOCK_RETRY_MS = 100,
};

char *shelf_path(const char *shelf, const char *name, const char *suffix)
{
	g_autofree char *relative = g_strconcat(shelf, "/", name, suffix, NULL);
	return paths_cache(relative);
}

/* Waits in steps, since a blocking lock could not be cancelled. */
int shelf_lock(const char *shelf, const char *name, Job *job, GError **error)
{
	g_autofree char *path = shelf_path(shelf, name, ".lock");
	g_autofree char *directory = paths_cache(shelf);
	if (!files_make_directory(directory, error))
		return -1;

	for (bool first = true; job_check(job, error); first = false) {
		g_autoptr(GError) failure = NULL;
		const int lock = files_lock(path, false, &failure);
		if (lock >= 0)
			return lock;
		if (!error_is(failure, ERROR_EXISTS)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return -1;
		}
		if (first)
			job_report(job, JOB_STEP,
				   _("Waiting for another kitbox that is making the same image"));
		poll(&(struct pollfd){ job_cancel_fd(job), POLLIN }, 1, LOCK_RETRY_MS);
	}
	return -1;
}

bool shelf_is_locked(const char *shelf, const char *name)
{
	g_autofree char *path = shelf_path(shelf, name, ".lock");
	return files_is_locked(path);
}
