#include "backend/microvm/disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "backend/microvm/blank.h"
#include "backend/microvm/sparse.h"
#include "base/files.h"
#include "base/process.h"

#define DISK_SIZE ((off_t)20 << 30)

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
	return (ftruncate(fd, DISK_SIZE) == 0 || error_set_errno(error, _("cannot make a disk"))) &&
	       process_run(&spec, job, NULL, error);
}

bool disk_ensure(const char *path, Job *job, GError **error)
{
	if (access(path, F_OK) == 0)
		return true;
	g_autofree char *key = g_strjoinv(" ", (char **)format_argv);
	auto_fd int blank = blank_open(key, format, NULL, job, error);
	if (blank < 0)
		return false;

	g_autofree char *partial = g_strconcat(path, ".new", NULL);
	auto_fd int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return (fd >= 0 && ftruncate(fd, DISK_SIZE) == 0 && sparse_copy(blank, fd, DISK_SIZE) &&
		rename(partial, path) == 0) ||
	       error_set_errno(error, _("cannot create %s"), path);
}
