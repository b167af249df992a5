#include "core/sandbox/assets.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/paths.h"

enum {
	COPY_STEP = 8 << 20,
};

static bool make_link(const char *source, const char *target, GError **error)
{
	return linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0 ||
	       error_set_errno(error, _("cannot link %s to %s"), target, source);
}

/* Deletes the copies that no sandbox links to, and any that was cut short. */
static void drop_unused(const char *directory)
{
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		struct stat status;
		if (lstat(path, &status) == 0 && status.st_nlink == 1)
			unlink(path);
	}
}

static bool copy(int from, const char *path, Job *job, GError **error)
{
	g_autofree char *partial = g_strconcat(path, ".partial", NULL);
	auto_fd int to = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	ssize_t count = to < 0 ? -1 : 1;

	while (count > 0 && job_check(job, error))
		count = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, COPY_STEP));
	if (count == 0 && fsync(to) == 0 && rename(partial, path) == 0)
		return true;
	if (count <= 0)
		error_set_errno(error, _("cannot write %s"), path);
	unlink(partial);
	return false;
}

static bool link_copy(const char *source, const char *target, Job *job, GError **error)
{
	auto_fd int from = open(source, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (from < 0 || fstat(from, &status) < 0)
		return error_set_errno(error, _("cannot read %s"), source);

	g_autofree char *directory = paths_data("assets");
	g_autofree char *lock_path = paths_data("assets.lock");
	auto_fd int lock = files_lock(lock_path, true, error);
	if (lock < 0 || !files_make_directory(directory, error))
		return false;

	g_autofree char *name = g_path_get_basename(source);
	g_autofree char *path =
		g_strdup_printf("%s/%jx-%jx.%lx-%s", directory, (intmax_t)status.st_size,
				(intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, name);
	if (access(path, F_OK) < 0) {
		job_report(job, JOB_STEP, _("Copying %s from the cache"), name);
		drop_unused(directory);
		if (!copy(from, path, job, error))
			return false;
	}
	return make_link(path, target, error);
}

bool assets_link(const char *source, const char *target, Job *job, GError **error)
{
	/* A link fails across file systems, and to a file that another user owns. */
	return make_link(source, target, NULL) || link_copy(source, target, job, error);
}
