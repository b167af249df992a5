#include "backend/guest/handback.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backend/guest/enclosure.h"
#include "backend/guest/exec.h"

#define SUDO "/usr/bin/sudo"

typedef struct {
	pid_t pid;
	int status;
} End;

static Buffer shares; /* descriptors */
static struct timespec began;
static int sudo_watch = -1;
static pid_t sweeper;
static Buffer being_swept, unswept; /* Ends */

void handback_add(const char *path)
{
	static char last[PATH_MAX];
	const size_t length = strlen(last);
	if (length > 0 && strncmp(path, last, length) == 0 && path[length] == '/')
		return;
	snprintf(last, sizeof last, "%s", path);
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		buffer_append(&shares, &fd, sizeof fd);
}

static bool is_recent(int64_t seconds, int64_t nanoseconds)
{
	return seconds > began.tv_sec || (seconds == began.tv_sec && nanoseconds >= began.tv_nsec);
}

/* Such as the data of another of the user's containers, whose ids are from the same range. */
static bool is_a_strangers(const FTSENT *entry)
{
	struct statx status = { 0 };
	return entry->fts_statp->st_uid != ENCLOSURE_AGENT &&
	       !(statx(AT_FDCWD, entry->fts_accpath, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) ==
			 0 &&
		 is_recent(status.stx_btime.tv_sec, status.stx_btime.tv_nsec)) &&
	       (entry->fts_info == FTS_D ||
		!is_recent(entry->fts_statp->st_ctim.tv_sec, entry->fts_statp->st_ctim.tv_nsec));
}

static bool needs_handing_back(const struct stat *status)
{
	return is_recent(status->st_ctim.tv_sec, status->st_ctim.tv_nsec) &&
	       (status->st_uid != ENCLOSURE_AGENT || status->st_gid != ENCLOSURE_AGENT ||
		(S_ISREG(status->st_mode) && (status->st_mode & S_ISUID)));
}

/* The walk enters each directory, and checks it, so no link can lead it out of the share. */
static void sweep_share(int share)
{
	FTS *walk = fchdir(share) < 0
			    ? NULL
			    : fts_open((char *[]){ (char[]){ "." }, NULL }, FTS_PHYSICAL, NULL);
	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_DP || entry->fts_errno)
			continue;
		if (entry->fts_level > 0 && is_a_strangers(entry))
			fts_set(walk, entry, FTS_SKIP);
		/* That also clears the set-user-id bit. It fails for ids that are not the guest's.
		 */
		else if (needs_handing_back(entry->fts_statp) &&
			 lchown(entry->fts_accpath, ENCLOSURE_AGENT, ENCLOSURE_AGENT) < 0)
			continue;
	}
	if (walk)
		fts_close(walk);
}

static void sweep(void)
{
	for (int share = -1; buffer_take(&shares, &share, sizeof share) > 0;)
		sweep_share(share);
}

static void sweep_at_exit(void)
{
	if (getpid() == 1) {
		kill(-1, SIGKILL);
		sweep();
	}
}

/* The watch is set each time, since a package may bring sudo, or replace it. */
static bool sudo_was_used(void)
{
	char events[4096];
	bool used = false;
	while (read(sudo_watch, events, sizeof events) > 0)
		used = true;
	inotify_add_watch(sudo_watch, SUDO, IN_OPEN | IN_CLOSE_NOWRITE);
	return used;
}

void handback_begin(void)
{
	if (buffer_size(&shares) == 0)
		return;
	sudo_watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	sudo_was_used();
	clock_gettime(CLOCK_REALTIME_COARSE, &began); /* as files are stamped */
	atexit(sweep_at_exit);
}

static void release(Buffer *ends)
{
	for (End end; buffer_take(ends, &end, sizeof end) > 0;)
		exec_child_ended(end.pid, end.status);
}

/* One sweep at a time serves all that ended before it began. */
static void start_sweeper(void)
{
	if (sweeper > 0 || buffer_size(&unswept) == 0)
		return;
	sweeper = fork();
	if (sweeper == 0) {
		sweep();
		_exit(EXIT_SUCCESS);
	}
	buffer_clear(&being_swept);
	being_swept = unswept;
	unswept = (Buffer){ 0 };
	if (sweeper < 0)
		release(&being_swept);
}

void handback_child_ended(pid_t pid, uid_t user, int status)
{
	if (pid == sweeper) {
		sweeper = 0;
		release(&being_swept);
	} else if (buffer_size(&shares) > 0 && (sudo_was_used() || user != ENCLOSURE_AGENT)) {
		buffer_append(&unswept, &(End){ pid, status }, sizeof(End));
	} else {
		exec_child_ended(pid, status);
	}
	start_sweeper();
}
