#include "backend/guest/sockets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/securebits.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/guest/enclosure.h"

#define DEAD LAYOUT_SCRATCH "/socket"

enum {
	MAX_DEPTH = 4096,
};

/* A server notices nothing: a datagram socket sends nothing yet, and fits no other kind. */
static bool is_served(int file)
{
	struct sockaddr_un address = { AF_UNIX };
	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const bool served = connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 ||
			    errno != ECONNREFUSED;
	close(fd);
	return served;
}

static bool cover(int file)
{
	const int dead = open_tree(AT_FDCWD, DEAD, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	const bool covered =
		dead >= 0 && move_mount(dead, "", file, "",
					MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
	close(dead);
	return covered;
}

/* What has gone meanwhile, or is closed to us, is no fault. */
static bool is_out_of_reach(void)
{
	return errno == ENOENT || errno == EACCES || errno == EPERM || errno == ESTALE ||
	       errno == ENOTCONN;
}

static bool visit(int parent, const char *name, int depth);

static bool visit_entries(int file, int depth)
{
	errno = ENAMETOOLONG;
	const int fd = depth < MAX_DEPTH ? openat(file, ".", O_RDONLY | O_CLOEXEC) : -1;
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	if (!directory)
		return false;
	bool done = true;
	for (const struct dirent *entry; done && (entry = readdir(directory));)
		if ((entry->d_type == DT_DIR || entry->d_type == DT_SOCK ||
		     entry->d_type == DT_UNKNOWN) &&
		    strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			done = visit(fd, entry->d_name, depth + 1);
	closedir(directory);
	return done;
}

/* One that nobody serves is left, since the guest's own program may want to remove it. */
static bool visit(int parent, const char *name, int depth)
{
	struct stat status;
	const int file = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	bool done = false;
	if (file < 0 || fstat(file, &status) < 0)
		done = is_out_of_reach();
	else if (S_ISDIR(status.st_mode))
		done = visit_entries(file, depth) || is_out_of_reach();
	else
		done = !S_ISSOCK(status.st_mode) || !is_served(file) || cover(file) ||
		       errno == ENOENT;
	if (file >= 0)
		close(file);
	return done;
}

bool sockets_cover(const char *path)
{
	if (mknod(DEAD, S_IFSOCK, 0) < 0 || chmod(DEAD, 0666) < 0 ||
	    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) < 0)
		return false;
	/* As both root and the agent: root may not enter what has a group of the host's. */
	setfsuid(enclosure_agent_id(LAYOUT_UID));
	setfsgid(enclosure_agent_id(LAYOUT_GID));
	const bool done = visit(AT_FDCWD, path, 0);
	setfsuid(0);
	setfsgid(0);
	return prctl(PR_SET_SECUREBITS, 0) == 0 && done;
}
