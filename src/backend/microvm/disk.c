#include "backend/microvm/disk.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/microvm/blank.h"
#include "backend/microvm/sparse.h"
#include "base/files.h"
#include "base/process.h"

#define DEFAULT_SIZE ((off_t)20 << 30)
#define LEAST_SIZE ((off_t)4 << 20) /* with room for a journal */

/* A new sparse file reads as zeros, so nothing in it needs clearing. */
static const char *const format_argv[] = {
	"mke2fs",
	"-qF",
	"-t",
	"ext4",
	"-m",
	"0",
	"-O",
	"sparse_super2,^resize_inode,^metadata_csum,uninit_bg",
	"-E",
	"lazy_itable_init=1,lazy_journal_init=1,nodiscard,root_owner=0:0,num_backup_sb=0",
	"/proc/self/fd/3",
	NULL,
};

static bool format(int fd, const void *data, Job *job, GError **error)
{
	const ProcessSpec spec = { .argv = format_argv,
				   .fds = &(ProcessFd){ fd, 3 },
				   .fd_count = 1 };
	return (ftruncate(fd, *(const off_t *)data) == 0 ||
		error_set_errno(error, _("cannot make a disk"))) &&
	       process_run(&spec, job, NULL, error);
}

/* Copying a formatted disk is some ten times quicker than formatting one. */
static bool copy_blank(int fd, Job *job, GError **error)
{
	static const off_t size = DEFAULT_SIZE;
	g_autofree char *key = g_strjoinv(" ", (char **)format_argv);
	auto_fd int blank = blank_open(key, format, &size, job, error);
	return blank >= 0 && ((ftruncate(fd, size) == 0 && sparse_copy(blank, fd, size)) ||
			      error_set_errno(error, _("cannot make a disk")));
}

bool disk_ensure(const char *path, uint64_t size, Job *job, GError **error)
{
	if (access(path, F_OK) == 0)
		return true;
	g_autofree char *parent = g_path_get_dirname(path);
	/* No volume's own name has a comma. */
	g_autofree char *partial = g_strconcat(path, ",new", NULL);
	if (!files_make_directory(parent, error))
		return false;
	auto_fd int fd = open(partial, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_set_errno(error, _("cannot create %s"), partial);

	const off_t chosen = MAX((off_t)size, LEAST_SIZE);
	return (size ? format(fd, &chosen, job, error) : copy_blank(fd, job, error)) &&
	       (rename(partial, path) == 0 || error_set_errno(error, _("cannot create %s"), path));
}

bool disk_copy(const char *from, const char *to, Job *job, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(to);
	if (!job_check(job, error) || !files_make_directory(parent, error))
		return false;
	auto_fd int source = open(from, O_RDONLY | O_CLOEXEC);
	const off_t size = source < 0 ? -1 : lseek(source, 0, SEEK_END);
	auto_fd int copy = size < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return (copy >= 0 &&
		(ioctl(copy, FICLONE, source) == 0 ||
		 (ftruncate(copy, size) == 0 && sparse_copy(source, copy, size))) &&
		fsync(copy) == 0) ||
	       error_set_errno(error, _("cannot copy %s"), from);
}
