#include "backend/guest/owner.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MOST_PROCESSES = 4096,
	MOST_DESCRIPTORS = 1024, /* looked at for one connection */
};

static unsigned socket_inode(const struct sockaddr_in *from, const struct sockaddr_in *to)
{
	static int fd = -1;
	const struct {
		struct nlmsghdr message;
		struct inet_diag_req_v2 body;
	} request = { { sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		      { AF_INET, IPPROTO_TCP,
			.id = { from->sin_port,
				to->sin_port,
				{ from->sin_addr.s_addr },
				{ to->sin_addr.s_addr },
				.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } } };
	struct {
		struct nlmsghdr message;
		struct inet_diag_msg body;
	} answer;

	if (fd < 0)
		fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	return send(fd, &request, sizeof request, 0) > 0 &&
			       recv(fd, &answer, sizeof answer, 0) == sizeof answer &&
			       answer.message.nlmsg_type == SOCK_DIAG_BY_FAMILY
		       ? answer.body.idiag_inode
		       : 0;
}

static bool holds(int pid, const char *link, int *budget)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/fd", pid);
	DIR *directory = opendir(path);
	bool found = false;

	for (const struct dirent *entry;
	     directory && !found && *budget > 0 && (entry = readdir(directory)); --*budget) {
		char target[32] = "";
		found = entry->d_type == DT_LNK &&
			readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) >
				0 &&
			strcmp(target, link) == 0;
	}
	if (directory)
		closedir(directory);
	return found;
}

static int find_holder(const char *link)
{
	/* Most often it is the same as last time, or else one of the newest. */
	static int last;
	static int pids[MOST_PROCESSES];
	int budget = MOST_DESCRIPTORS;
	if (last > 0 && holds(last, link, &budget))
		return last;

	size_t count = 0;
	DIR *processes = opendir("/proc");
	for (const struct dirent *entry;
	     processes && count < MOST_PROCESSES && (entry = readdir(processes));)
		if ((pids[count] = (int)strtol(entry->d_name, NULL, 10)) > 1)
			count++;
	if (processes)
		closedir(processes);
	while (count > 0 && budget > 0)
		if (holds(last = pids[--count], link, &budget))
			return last;
	return last = 0;
}

bool owner_find(const struct sockaddr_in *from, const struct sockaddr_in *to,
		char name[OWNER_NAME_SIZE])
{
	const unsigned inode = socket_inode(from, to);
	char text[32];
	snprintf(text, sizeof text, "socket:[%u]", inode);
	const int pid = inode ? find_holder(text) : 0;
	if (pid == 0)
		return false;

	snprintf(text, sizeof text, "/proc/%d/comm", pid);
	const int fd = open(text, O_RDONLY | O_CLOEXEC);
	const ssize_t size = read(fd, name, OWNER_NAME_SIZE);
	close(fd);
	if (size > 0)
		name[size - 1] = '\0';
	return size > 0;
}
