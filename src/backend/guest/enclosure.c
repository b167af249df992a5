#include "backend/guest/enclosure.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/channel/protocol.h"
#include "backend/guest/file.h"

#define BIT(number) (UINT64_C(1) << (number))

/* What sudo, package managers and daemons use on their own files and processes. */
#define KEPT_CAPABILITIES                                                                          \
	(BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_FOWNER) | BIT(CAP_FSETID) |              \
	 BIT(CAP_KILL) | BIT(CAP_SETGID) | BIT(CAP_SETUID) | BIT(CAP_SETPCAP) |                    \
	 BIT(CAP_NET_BIND_SERVICE) | BIT(CAP_SYS_CHROOT) | BIT(CAP_SETFCAP))

enum {
	/* Above the ranges that useradd and systemd hand out. */
	UNUSED_IDS = 0x70000000,
};

static bool complain(const char *subject)
{
	fprintf(stderr, "kitbox-init: %s: %m\n", subject);
	return false;
}

/* A rootless engine gives us the user's subordinate ids, from 1. Any other gives us all ids. */
static unsigned first_spare_id(const char *map)
{
	char text[64] = "";
	const int fd = open(map, O_RDONLY | O_CLOEXEC);
	const bool was_read = read(fd, text, sizeof text - 1) > 0;
	close(fd);
	char *next = text;
	unsigned long count = 0;
	for (int column = 0; was_read && column < 3; column++)
		count = strtoul(next, &next, 10);
	return count > UNUSED_IDS + LAYOUT_ID_COUNT ? UNUSED_IDS : 1;
}

unsigned enclosure_agent_id(const char *which)
{
	const char *text = getenv(which);
	return text ? (unsigned)strtoul(text, NULL, 10) : GUEST_AGENT_ID;
}

static bool write_map(const char *ours, const char *theirs, unsigned agent, unsigned host_user)
{
	const unsigned spare = first_spare_id(ours);
	const unsigned ranges[][3] = { { 0, spare, agent },
				       { agent, host_user, 1 },
				       { agent + 1, spare + agent, LAYOUT_ID_COUNT - agent - 1 } };
	char map[128] = "";
	for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
		if (ranges[i][2] > 0)
			snprintf(map + strlen(map), sizeof map - strlen(map), "%u %u %u\n",
				 ranges[i][0], ranges[i][1], ranges[i][2]);
	return write_text(theirs, map) ||
	       complain("cannot map 65536 ids; see /etc/subuid and /etc/subgid");
}

/* Only a process that stays outside may say what the ids are. It does so once @moved closes. */
static _Noreturn void map_ids(int moved)
{
	struct stat own;
	char byte = 0;
	_exit(read(moved, &byte, 1) == 1 && (stat(LAYOUT_OWN, &own) == 0 || complain(LAYOUT_OWN)) &&
			      write_map("/proc/self/uid_map", "/proc/1/uid_map",
					enclosure_agent_id(LAYOUT_UID), own.st_uid) &&
			      write_map("/proc/self/gid_map", "/proc/1/gid_map",
					enclosure_agent_id(LAYOUT_GID), own.st_gid)
		      ? EXIT_SUCCESS
		      : EXIT_FAILURE);
}

static bool enter(int namespaces)
{
	int moved[2];
	const pid_t mapper = pipe2(moved, O_CLOEXEC) == 0 ? fork() : -1;
	if (mapper < 0)
		return complain("fork");
	if (mapper == 0)
		map_ids(moved[0]);

	int status = 0;
	if (unshare(CLONE_NEWUSER | namespaces) < 0 || write(moved[1], "", 1) < 0)
		return complain("cannot make a user namespace");
	close(moved[0]);
	close(moved[1]);
	umask(022);
	return waitpid(mapper, &status, 0) == mapper && status == 0 &&
	       ((setgroups(0, NULL) == 0 && setgid(0) == 0 && setuid(0) == 0) ||
		complain("cannot become root"));
}

static bool load_filter(void)
{
	static struct sock_filter program[BPF_MAXINSNS];
	const int fd = open(LAYOUT_OWN "/" LAYOUT_FILTER, O_RDONLY | O_CLOEXEC);
	const ssize_t size = read(fd, program, sizeof program);
	close(fd);
	const struct sock_fprog filter = { (unsigned short)(size / (ssize_t)sizeof *program),
					   program };
	return (size > 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) ||
	       complain("cannot load the system call filter");
}

/* We keep the others, for mounts. No program can get them, nor reach into a process that has. */
static bool bound_capabilities(void)
{
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (!(KEPT_CAPABILITIES & BIT(capability)) &&
		    prctl(PR_CAPBSET_DROP, capability) < 0)
			return complain("cannot drop a capability");
	return prctl(PR_SET_DUMPABLE, 0) == 0;
}

int enclosure_prepare(bool builder)
{
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	/* /sys shows the engine's loopback interface for as long as its namespace is held. */
	open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	/* With a network of our own, it does not matter which one the engine was told to give. */
	if (!enter(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC) ||
	    !(builder || (load_filter() && bound_capabilities())))
		return -1;

	const struct sockaddr_un host = { AF_UNIX, LAYOUT_OWN "/" LAYOUT_CHANNEL };
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connect(fd, (const struct sockaddr *)&host, sizeof host) == 0)
		return fd;
	complain("cannot reach the host");
	return -1;
}

void enclosure_run(char **argv)
{
	if (enter(0) && execv(argv[0], argv) < 0)
		complain(argv[0]);
}
