#include "backend/guest/thrift.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define REMEMBERED "/sys/kernel/slab/fuse_inode/objects"

enum {
	FILES_PER_MS = 100, /* more than a guest can look up */
	LEAST_PAUSE_MS = 5,
	HIGHEST_PRIORITY = -20,
};

static int64_t read_count(int fd)
{
	char text[32] = "";
	return pread(fd, text, sizeof text - 1, 0) > 0 ? strtoll(text, NULL, 10) : 0;
}

/* The kernel gives no notice, so this sleeps for as long as the limit is out of reach. */
static _Noreturn void keep_below(int64_t limit, int share, int counter)
{
	prctl(PR_SET_NAME, "kitbox-thrift");
	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	for (;;) {
		const int64_t room = limit - read_count(counter);
		/* Reconfiguring a file system, even to no change, drops its unused entries. */
		if (room < limit / 3)
			fsconfig(share, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
		const int64_t ms =
			room / FILES_PER_MS > LEAST_PAUSE_MS ? room / FILES_PER_MS : LEAST_PAUSE_MS;
		nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
	}
}

bool thrift_start(const char *path, int64_t limit)
{
	const int share = fspick(AT_FDCWD, path, FSPICK_CLOEXEC);
	const int counter = open(REMEMBERED, O_RDONLY | O_CLOEXEC);
	const pid_t child = share >= 0 && counter >= 0 ? fork() : -1;
	if (child == 0) {
		dup2(share, STDIN_FILENO);
		dup2(counter, STDOUT_FILENO);
		close_range(STDERR_FILENO + 1, ~0U, 0);
		keep_below(limit, STDIN_FILENO, STDOUT_FILENO);
	}
	close(share);
	close(counter);
	return child > 0;
}
