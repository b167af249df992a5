#include "backend/microvm/disk.h"

#include <stdio.h>
#include <unistd.h>

#include "base/process.h"

#define DISK_SIZE "20G"

bool disk_ensure(const char *path, Job *job, GError **error)
{
	if (access(path, F_OK) == 0)
		return true;

	/* A new sparse file reads as zeros, so nothing in it needs clearing. */
	g_autofree char *partial = g_strconcat(path, ".new", NULL);
	const char *const argv[] = {
		"mke2fs", "-qF",
		"-t",	  "ext4",
		"-m",	  "0",
		"-O",	  "sparse_super2,^resize_inode",
		"-E",	  "lazy_itable_init=1,lazy_journal_init=1,nodiscard,root_owner=0:0",
		partial,  DISK_SIZE,
		NULL
	};
	unlink(partial);
	return process_run(&(ProcessSpec){ .argv = argv }, job, NULL, error) &&
	       (rename(partial, path) == 0 || error_set_errno(error, _("cannot create %s"), path));
}
