#include "backend/guest/docker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/module.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/channel/protocol.h"
#include "backend/guest/account.h"
#include "backend/guest/file.h"

#define SOCKET "/var/run/docker.sock"

enum {
	PING_INTERVAL_US = 100000,
};

/* What Docker's networks need. The kernel would ask modprobe for them, which few images have. */
static const char *const modules[] = {
	"/br_netfilter.ko", "/veth.ko",	       "/xfrm_user.ko",	   "/nf_conntrack_netlink.ko",
	"/nft_compat.ko",   "/xt_addrtype.ko", "/xt_conntrack.ko", "/xt_MASQUERADE.ko",
	"/xt_nat.ko",	    "/xt_tcpudp.ko",   "/xt_set.ko",
};

/* A line of modules.dep names a module, and then all that it needs, the most basic last. */
static void load_line(int directory, char *line)
{
	line[strcspn(line, "\n")] = '\0';
	for (char *space = line; space;) {
		space = strrchr(line, ' ');
		char *path = space ? space + 1 : line;
		path[strcspn(path, ":")] = '\0';
		const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
		syscall(SYS_finit_module, fd, "", MODULE_INIT_COMPRESSED_FILE);
		close(fd);
		if (space)
			*space = '\0';
	}
}

static bool is_wanted(const char *line)
{
	for (size_t i = 0; i < sizeof modules / sizeof *modules; i++)
		if (memmem(line, strcspn(line, ":"), modules[i], strlen(modules[i])))
			return true;
	return false;
}

/* The engine names what it then lacks. */
static void load_modules(void)
{
	struct utsname kernel;
	char path[PATH_MAX];
	uname(&kernel);
	snprintf(path, sizeof path, "/usr/lib/modules/%s", kernel.release);
	const int directory = open(path, O_PATH | O_CLOEXEC);
	FILE *list = fdopen(openat(directory, "modules.dep", O_RDONLY | O_CLOEXEC), "r");

	for (char line[PATH_MAX]; list && fgets(line, sizeof line, list);)
		if (is_wanted(line))
			load_line(directory, line);
	if (list)
		fclose(list);
	close(directory);
}

static _Noreturn void give_up(const char *subject, const char *cause)
{
	dprintf(STDERR_FILENO, "%s: %s\n", subject, cause);
	_exit(EXIT_FAILURE);
}

/* No flag is given, so that the image's daemon.json decides everything. */
static pid_t spawn_engine(void)
{
	posix_spawn_file_actions_t files;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, GUEST_DOCKER_LOG,
					 O_WRONLY | O_CREAT | O_TRUNC, 0644);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	/* In a session of its own, it is not hung up on when the host stops waiting. */
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

	pid_t pid = 0;
	const int problem = posix_spawnp(&pid, "dockerd", &files, &attributes,
					 (char *[]){ (char[]){ "dockerd" }, NULL }, environ);
	if (problem)
		give_up("dockerd", problem == ENOENT ? "command not found" : strerror(problem));
	return pid;
}

static bool answers(void)
{
	static const struct sockaddr_un address = { AF_UNIX, SOCKET };
	static const char request[] = "GET /_ping HTTP/1.0\r\n\r\n";
	char status[sizeof "HTTP/1.0 200"] = "";

	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const bool replied = connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
			     send(fd, request, sizeof request - 1, MSG_NOSIGNAL) > 0 &&
			     recv(fd, status, sizeof status - 1, MSG_WAITALL) > 0;
	close(fd);
	return replied && strstr(status, " 200");
}

/* It gives its containerd 15 s, which nothing changes, and which emulation on a busy host exceeds.
 */
static bool was_impatient(void)
{
	FILE *log = fopen(GUEST_DOCKER_LOG, "re");
	bool found = false;
	for (char line[LINE_MAX]; log && !found && fgets(line, sizeof line, log);)
		found = strstr(line, "timeout waiting for containerd to start");
	if (log)
		fclose(log);
	return found;
}

static void await_engine(void)
{
	for (pid_t engine = spawn_engine(); !answers(); usleep(PING_INTERVAL_US)) {
		if (waitpid(engine, NULL, WNOHANG) == 0)
			continue;
		if (!was_impatient())
			give_up("dockerd", "it ended");
		engine = spawn_engine();
	}
}

void docker_start(const char *owner)
{
	/* With no exec to close init's descriptors, we do. */
	close_range(STDERR_FILENO + 1, ~0U, 0);
	load_modules();
	make_directories("/var/log", strlen("/var/log"));
	if (symlink("/run", "/var/run") < 0 && errno != EEXIST)
		give_up("/var/run", strerror(errno));
	/* Where that is no link, the last run's is still there, and its number may be in use. */
	unlink("/var/run/docker.pid");
	await_engine();

	Account account;
	if (!account_find(owner, &account) || chown(SOCKET, account.uid, (gid_t)-1) < 0)
		give_up(SOCKET, strerror(errno));
	_exit(EXIT_SUCCESS);
}
