#include "backend/microvm/disk.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/microvm/sparse.h"
#include "base/files.h"
#include "base/process.h"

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

bool disk_format(int fd, uint64_t size, Job *job, GError **error)
{
	const ProcessSpec spec = { .argv = format_argv,
				   .fds = &(ProcessFd){ fd, 3 },
				   .fd_count = 1 };
	return (ftruncate(fd, size ? MAX((off_t)size, LEAST_SIZE) : DISK_DEFAULT_SIZE) == 0 ||
		error_set_errno(error, _("cannot make a disk"))) &&
	       process_run(&spec, job, NULL, error);
}

static bool copy_data(int from, int to, off_t size)
{
	return ftruncate(to, size) == 0 &&
	       sparse_copy((FilePlace){ from }, (FilePlace){ to }, size);
}

/* With a @model of -1, it formats @size bytes. */
static bool make(const char *path, int model, uint64_t size, Job *job, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	/* No volume's own name has a comma. */
	g_autofree char *partial = g_strconcat(path, ",new", NULL);
	if (!files_make_directory(parent, error))
		return false;
	auto_fd int fd = open(partial, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_set_errno(error, _("cannot create %s"), partial);

	return (model < 0 ? disk_format(fd, size, job, error)
			  : copy_data(model, fd, DISK_DEFAULT_SIZE) ||
				    error_set_errno(error, _("cannot make a disk"))) &&
	       (rename(partial, path) == 0 || error_set_errno(error, _("cannot create %s"), path));
}

bool disk_ensure(const char *path, uint64_t size, Job *job, GError **error)
{
	return access(path, F_OK) == 0 || make(path, -1, size, job, error);
}

bool disk_make_like(const char *path, int model, GError **error)
{
	return make(path, model, 0, NULL, error);
}

bool disk_copy(const char *from, const char *to, Job *job, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(to);
	if (!job_check(job, error) || !files_make_directory(parent, error))
		return false;
	auto_fd int source = open(from, O_RDONLY | O_CLOEXEC);
	const off_t size = source < 0 ? -1 : lseek(source, 0, SEEK_END);
	auto_fd int copy = size < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return (copy >= 0 && (ioctl(copy, FICLONE, source) == 0 || copy_data(source, copy, size)) &&
		fsync(copy) == 0) ||
	       error_set_errno(error, _("cannot copy %s"), from);
}
