#include "backend/guest/rehearsal.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/guest/boot.h"
#include "backend/guest/file.h"
#include "backend/guest/launch.h"

#define STAGE "/mnt/stage"
#define ROOT STAGE "/root"
#define NEW_FILE ROOT "/etc/rehearsal/file"

enum {
	MAPPED = 64 * 1024,
};

/* Shared with the rehearsing process. */
static struct {
	atomic_bool begun;
	atomic_bool root_is_ready;
} * cues;

static void mount_root(void)
{
	mkdir(STAGE, 0755);
	mount("tmpfs", STAGE, "tmpfs", 0, NULL);
	mkdir(STAGE "/upper", 0755);
	mkdir(STAGE "/work", 0755);
	mkdir(ROOT, 0755);
	mount("overlay", ROOT, "overlay", MS_NOATIME,
	      BOOT_OVERLAY_OPTIONS ",upperdir=" STAGE "/upper,workdir=" STAGE
				   "/work,lowerdir=" BOOT_WORKLOAD);
}

static void write_files(void)
{
	unlink(ROOT "/etc/hosts");
	write_text(ROOT "/etc/hosts", "\n");
	make_directories(NEW_FILE, strlen(NEW_FILE) - strlen("/file"));
	write_text(NEW_FILE, "\n");
	if (chown(NEW_FILE, 1, 1) == 0)
		chmod(ROOT "/etc/passwd", 0644);
}

/* What a dynamic loader asks of the kernel. */
static void map_library(void)
{
	const int fd = open(BOOT_WORKLOAD BOOT_LIBC, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	volatile char *pages = fstat(fd, &status) < 0 || status.st_size < MAPPED
				       ? MAP_FAILED
				       : mmap(NULL, MAPPED, PROT_READ, MAP_PRIVATE, fd, 0);
	if (pages != MAP_FAILED && mmap((void *)pages, MAPPED / 2, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED) {
		pages[0] = pages[MAPPED - 1];
		mprotect((void *)pages, MAPPED / 4, PROT_READ);
		munmap((void *)pages, MAPPED);
	}
	close(fd);
}

/* Run as anything but process 1, this program says so and ends. */
static void run_command(void)
{
	static const char fields[] = "arg=/init\0user=1\0env=PATH=/\0directory=/";
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	const pid_t pid = fork();
	if (pid == 0) {
		for (int fd = 0; fd < 3; fd++)
			dup2(ends[1], fd);
		launch(&(Message){ CALL_EXEC, sizeof fields, fields }, false);
	}
	close(ends[1]);
	for (char byte[128]; read(ends[0], byte, sizeof byte) > 0;)
		continue;
	close(ends[0]);
	waitpid(pid, NULL, 0);
}

void rehearsal_prepare(void)
{
	cpu_set_t cpus;
	if (sched_getaffinity(0, sizeof cpus, &cpus) < 0 || CPU_COUNT(&cpus) < 2)
		return;
	void *shared =
		mmap(NULL, sizeof *cues, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	cues = shared == MAP_FAILED ? NULL : shared;
	if (!cues || fork() != 0)
		return;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	if (sched_setaffinity(0, sizeof cpus, &cpus) < 0 ||
	    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }) < 0 ||
	    unshare(CLONE_NEWNS) < 0)
		_exit(EXIT_FAILURE);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	/* It spins, so that it needs no waking. Its mounts end with it. */
	while (!cues->begun)
		continue;
	run_command();
	map_library();
	if (cues->root_is_ready) {
		sync();
	} else {
		mount_root();
		write_files();
	}
	_exit(EXIT_SUCCESS);
}

void rehearsal_begin(void)
{
	if (cues)
		cues->begun = true;
}

void rehearsal_skip_root(void)
{
	if (cues)
		cues->root_is_ready = true;
}
