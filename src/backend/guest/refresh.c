#include "backend/guest/refresh.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/channel/notice.h"
#include "backend/guest/file.h"

enum {
	FUSE_HANDLE_TYPE = 0x81, /* the halves of a node id, and a generation */
	HIGHEST_PRIORITY = -20,
	RETRY_US = 100000,
};

static int share = -1;
static int settings = -1; /* of its file system */
static Watch child_end;

/* Fails unless the kernel has @inode in memory. It also makes the inode's latest name expire. */
static int open_inode(uint64_t inode, int flags)
{
	const uint32_t words[] = { inode >> 32, (uint32_t)inode, 0 };
	union {
		struct file_handle handle;
		char bytes[sizeof(struct file_handle) + sizeof words];
	} name = { .handle = { sizeof words, FUSE_HANDLE_TYPE } };
	memcpy(name.bytes + sizeof name.handle, words, sizeof words);
	return open_by_handle_at(share, &name.handle, flags);
}

/* A link from another file system looks the name up afresh, and then fails. */
static void look_up_again(uint64_t inode, const char *name)
{
	const int directory = open_inode(inode, O_PATH);
	if (directory >= 0 && linkat(AT_FDCWD, "/", directory, name, 0) < 0)
		close(directory);
}

/* Reconfiguring a file system, even to no change, drops its unused entries. */
static void forget_unused(void)
{
	fsconfig(settings, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

static void refresh(const NoticeHeader *notice, const char *name)
{
	/* With its name expired, a file that is not in use is forgotten on closing. */
	close(open_inode(notice->inode, O_PATH));
	const int fd = open_inode(notice->inode, O_PATH);
	if (fd < 0)
		return;
	struct statx status;
	/* An open drops the file's pages, which its attributes alone may not. */
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) == 0 &&
	    S_ISREG(status.stx_mode))
		close(open_inode(notice->inode, O_RDONLY | O_NONBLOCK));
	close(fd);
	if (*name)
		look_up_again(notice->directory, name);
}

static _Noreturn void follow_notices(void)
{
	static char batch[NOTICE_BATCH_SIZE];
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "kitbox-refresh");
	setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
	write_text("/proc/self/oom_score_adj", "-1000");

	for (int size = 0; (size = ioctl(share, NOTICE_WAIT, batch)) >= 0 || errno != ESHUTDOWN;) {
		if (size < 0)
			usleep(RETRY_US);
		for (const char *at = batch; at < batch + size; at += strlen(at) + 1) {
			NoticeHeader notice;
			memcpy(&notice, at, sizeof notice);
			at += sizeof notice;
			if (notice.inode == NOTICE_FLOOD)
				forget_unused();
			else
				refresh(&notice, at);
		}
	}
	_exit(EXIT_SUCCESS);
}

static bool spawn(Loop *loop)
{
	const pid_t child = fork();
	if (child == 0) {
		share = dup2(share, STDIN_FILENO);
		settings = dup2(settings, STDOUT_FILENO);
		close_range(STDERR_FILENO + 1, ~0U, 0);
		follow_notices();
	}
	return child > 0 && watch_start(&child_end, loop, pidfd_open(child, 0), EPOLLIN);
}

/* Root can kill it. The notices that it had taken are given again. */
static void child_ended(void *data, uint32_t events)
{
	Loop *loop = child_end.loop;
	const int fd = child_end.fd;
	watch_stop(&child_end);
	close(fd);
	if (share >= 0)
		spawn(loop);
}

bool refresh_start(Loop *loop, const char *path)
{
	share = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	settings = fspick(AT_FDCWD, path, FSPICK_CLOEXEC);
	child_end.run = child_ended;
	return share >= 0 && settings >= 0 && spawn(loop);
}

void refresh_stop(void)
{
	if (share < 0)
		return;
	ioctl(share, NOTICE_END);
	close(share);
	share = -1;
}
