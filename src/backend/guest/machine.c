#include "backend/guest/machine.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/guest/balloon.h"
#include "backend/guest/boot.h"
#include "backend/guest/patches.h"
#include "backend/guest/rehearsal.h"

enum {
	OPEN_FILES = 1024 * 1024,
	PORT_POLL_US = 1000,
	CLEARED_BYTES = 32 * 1024 * 1024,
};

static const struct {
	const char *type;
	const char *target;
	unsigned long flags;
	const char *options;
} mounts[] = {
	{ "devtmpfs", "/dev", MS_NOSUID, "mode=755" },
	{ "devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666" },
	{ "tmpfs", "/dev/shm", MS_NOSUID | MS_NODEV, "mode=1777" },
	{ "proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL },
	{ "sysfs", "/sys", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL },
	{ "cgroup2", "/sys/fs/cgroup", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL },
	{ "tmpfs", "/run", MS_NOSUID | MS_NODEV, "mode=755" },
};

static const char *const links[][2] = {
	{ "/proc/self/fd", "/dev/fd" },
	{ "/proc/self/fd/0", "/dev/stdin" },
	{ "/proc/self/fd/1", "/dev/stdout" },
	{ "/proc/self/fd/2", "/dev/stderr" },
};

/* The console is all that we have until the port is open. */
static bool complain(const char *subject)
{
	perror(subject);
	return false;
}

static bool mount_kernel_file_systems(void)
{
	for (size_t i = 0; i < sizeof mounts / sizeof *mounts; i++) {
		mkdir(mounts[i].target, 0755);
		if (mount(mounts[i].type, mounts[i].target, mounts[i].type, mounts[i].flags,
			  mounts[i].options) < 0)
			return complain(mounts[i].target);
	}
	for (size_t i = 0; i < sizeof links / sizeof *links; i++)
		if (symlink(links[i][0], links[i][1]) < 0)
			return complain(links[i][1]);
	return true;
}

static bool load_modules(void)
{
	glob_t found = { 0 };
	bool loaded = glob("/modules/*", 0, NULL, &found) == 0 || complain("/modules");

	for (size_t i = 0; loaded && i < found.gl_pathc; i++) {
		const int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		loaded = syscall(SYS_finit_module, fd, "", 0) == 0 || complain(found.gl_pathv[i]);
		close(fd);
		unlink(found.gl_pathv[i]);
	}
	globfree(&found);
	return loaded;
}

/* The driver adds the port, and then learns that the host is there, in its own time. */
static int open_port(void)
{
	glob_t found = { 0 };
	while (glob("/dev/vport*", 0, NULL, &found) != 0)
		usleep(PORT_POLL_US);

	struct pollfd port = { .events = POLLOUT };
	while ((port.fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC)) < 0)
		usleep(PORT_POLL_US);
	globfree(&found);
	while (poll(&port, 1, -1) < 0 || (port.revents & POLLHUP))
		usleep(PORT_POLL_US);
	return port.fd;
}

static bool is_virtual;

bool machine_is_virtual(void)
{
	return is_virtual;
}

int machine_prepare(void)
{
	is_virtual = true;
	umask(022);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ OPEN_FILES, OPEN_FILES });
	if (!mount_kernel_file_systems() || !load_modules())
		return -1;
	balloon_prepare();
	boot_prepare();
	return open_port();
}

/* Pages that the boot has freed are the first to be used again, and a template leaves out zeros. */
static void clear_free_memory(void)
{
	void *pages = mmap(NULL, CLEARED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	madvise(pages, CLEARED_BYTES, MADV_NOHUGEPAGE);
	madvise(pages, CLEARED_BYTES, MADV_POPULATE_WRITE);
	munmap(pages, CLEARED_BYTES);
}

bool machine_greet(int port)
{
	char greeting = GUEST_GREETING;
	patches_provoke();
	rehearsal_prepare();
	clear_free_memory();
	if (write(port, &greeting, 1) != 1 || read(port, &greeting, 1) != 1)
		return false;
	rehearsal_begin();
	return write(port, &greeting, 1) == 1;
}
