#include "backend/guest/handback.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/guest/account.h"
#include "backend/guest/enclosure.h"
#include "backend/guest/exec.h"

#define SUDO "/usr/bin/sudo"
#define NEVER INT64_MAX

enum {
	LATENESS_S = 2, /* with which we may hear that sudo has started */
};

typedef struct {
	pid_t pid;
	int status;
} End;

static Buffer shares; /* descriptors */
static uid_t agent;
static gid_t agents_group;
static int64_t began, root_came = NEVER;
static Watch sudo_watch;
static pid_t sweeper;
static bool sweep_is_due;
static Buffer being_swept, unswept; /* Ends */

void handback_add(const char *path)
{
	static char last[PATH_MAX];
	const size_t length = strlen(last);
	if (length > 0 && strncmp(path, last, length) == 0 && path[length] == '/')
		return;
	snprintf(last, sizeof last, "%s", path);
	/* A link to /proc/self/fd can lead a command here. Above a detached tree lies nothing. */
	const int fd =
		open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	if (fd >= 0)
		buffer_append(&shares, &fd, sizeof fd);
}

/*
 * The user's other rootless containers have ids from the same range, though rarely our root's. So
 * a file with any other is taken for the guest's only if it changed while root was at work.
 */
static bool is_astray(const struct stat *status)
{
	const bool foreign_user = status->st_uid != agent,
		   foreign_group = status->st_gid != agents_group;
	if ((foreign_user && status->st_uid == 0) || (foreign_group && status->st_gid == 0) ||
	    (!foreign_user && S_ISREG(status->st_mode) && (status->st_mode & S_ISUID)))
		return status->st_ctime >= began;
	return (foreign_user || foreign_group) && status->st_ctime >= root_came;
}

/* The walk enters each directory, and checks it, so no link can lead it out of the share. */
static void sweep_share(int share)
{
	FTS *walk = fchdir(share) < 0
			    ? NULL
			    : fts_open((char *[]){ (char[]){ "." }, NULL }, FTS_PHYSICAL, NULL);
	if (!walk)
		return;
	/* The kernel refuses it for a file whose ids are not the guest's. */
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (!entry->fts_errno && entry->fts_info != FTS_DP && is_astray(entry->fts_statp) &&
		    lchown(entry->fts_accpath, agent, agents_group) < 0)
			continue;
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

static void release(Buffer *ends)
{
	for (End end; buffer_take(ends, &end, sizeof end) > 0;)
		exec_child_ended(end.pid, end.status);
}

/* One sweep at a time serves all that ended before it began. */
static void advance(void)
{
	if (sweeper > 0 && kill(sweeper, 0) == 0)
		return;
	release(&being_swept);
	sweeper = sweep_is_due ? fork() : -1;
	if (sweeper == 0) {
		sweep();
		_exit(EXIT_SUCCESS);
	}
	if (sweeper < 0) {
		release(&unswept);
		return;
	}
	buffer_clear(&being_swept);
	being_swept = unswept;
	unswept = (Buffer){ 0 };
	sweep_is_due = false;
	root_came = NEVER;
}

static void note_root(void)
{
	if (root_came == NEVER)
		root_came = time(NULL) - LATENESS_S;
}

/* The watch is set each time, since a package may bring sudo, or replace it. */
static void follow_sudo(void)
{
	for (struct inotify_event event; read(sudo_watch.fd, &event, sizeof event) > 0;) {
		note_root();
		sweep_is_due |= !(event.mask & IN_OPEN);
	}
	inotify_add_watch(sudo_watch.fd, SUDO, IN_OPEN | IN_CLOSE_NOWRITE);
}

static void sudo_stirred(void *data, uint32_t events)
{
	follow_sudo();
	advance();
}

void handback_begin(Loop *loop)
{
	if (buffer_size(&shares) == 0)
		return;
	agent = enclosure_agent_id(LAYOUT_UID);
	agents_group = enclosure_agent_id(LAYOUT_GID);
	began = time(NULL);
	sudo_watch.run = sudo_stirred;
	watch_start(&sudo_watch, loop, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), EPOLLIN);
	follow_sudo();
	atexit(sweep_at_exit);
}

void handback_exec_call(Call *call)
{
	const char *user = message_field(&call->request, "user");
	Account account;
	if (!user || (account_find(user, &account) && account.uid != agent))
		note_root();
	exec_call(call);
}

void handback_child_ended(pid_t pid, uid_t user, int status)
{
	if (buffer_size(&shares) == 0) {
		exec_child_ended(pid, status);
		return;
	}
	follow_sudo();
	if (pid != sweeper) {
		sweep_is_due |= user != agent;
		buffer_append(sweep_is_due ? &unswept : &being_swept, &(End){ pid, status },
			      sizeof(End));
	}
	advance();
}
