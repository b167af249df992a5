#include "backend/guest/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/random.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "backend/guest/balloon.h"
#include "backend/guest/basics.h"
#include "backend/guest/file.h"
#include "backend/guest/machine.h"
#include "backend/guest/refresh.h"
#include "backend/guest/rehearsal.h"

/* After sys/mount.h, whose names it repeats. */
#include <linux/fs.h>

#define DISK "/mnt/disk"
#define DISK_OPTIONS "noinit_itable,no_prefetch_block_bitmaps"
#define NEW_DISK "/dev/vda"
#define ROOT "/mnt/root"
#define SHARES "/run/kitbox/shares"

enum {
	LONGEST_TICK_MS = 20,
	NANOSECONDS = 1000000000,
	CLOCK_TOLERANCE_S = 3,
	MAX_DISKS = 32,
	MOST_WARM_CHUNKS = 64,
	TERM_GRACE_MS = 2000,
	KILL_GRACE_MS = 2000,
};

/* The writable disks, each by a descriptor of its root. */
static int disks[MAX_DISKS];
static size_t disk_count;

/* What a template has mounted of NEW_DISK. A guest whose disk is another mounts that over it. */
static struct {
	bool disk;
	bool root;
} ahead;

static void note_disk(const char *target)
{
	if (disk_count < MAX_DISKS)
		disks[disk_count++] = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool mount_at(Call *call, const char *source, const char *target, const char *type,
		     unsigned long flags, const char *options)
{
	return (make_directories(target, strlen(target)) &&
		mount(source, target, type, flags, options) == 0) ||
	       call_fail(call, "cannot mount %s on %s", source, target);
}

static bool mount_early(const char *device, const char *target)
{
	if (make_directories(target, strlen(target)) &&
	    mount(device, target, "squashfs", MS_RDONLY, NULL) == 0)
		return true;
	rmdir(target);
	return false;
}

/* Sets errno, like the next. */
static bool mount_own_disk(const char *device)
{
	if (!make_directories(DISK, strlen(DISK)) ||
	    mount(device, DISK, "ext4", MS_NOATIME, DISK_OPTIONS) < 0)
		return false;
	mkdir(DISK "/upper", 0755);
	mkdir(DISK "/work", 0755);
	return true;
}

static bool mount_overlay(const char *layers)
{
	char options[4096];
	snprintf(options, sizeof options,
		 BOOT_OVERLAY_OPTIONS ",upperdir=" DISK "/upper,workdir=" DISK "/work,lowerdir=%s",
		 layers);
	return make_directories(ROOT, strlen(ROOT)) &&
	       mount("overlay", ROOT, "overlay", MS_NOATIME, options) == 0;
}

/* What every create writes to is copied up from the image, by a change that changes nothing. */
static void copy_up(void)
{
	static const char *const written[] = { ROOT GUEST_CA_BUNDLE,
					       ROOT "/usr/local/share/ca-certificates",
					       ROOT "/home/agent", ROOT "/usr/share" };
	for (size_t i = 0; i < sizeof written / sizeof *written; i++)
		if (lchown(written[i], (uid_t)-1, (gid_t)-1) < 0)
			continue;
}

/* With further layers, which a template lacks, the root cannot be put together yet. */
static void prepare_new_root(long layers)
{
	ahead.disk = mount_own_disk(NEW_DISK);
	ahead.root = ahead.disk && layers == GUEST_TEMPLATE_LAYERS &&
		     mount_overlay(BOOT_WORKLOAD ":/mnt/vdb");
	if (ahead.root)
		copy_up();
	sync();
}

void boot_prepare(void)
{
	/* What nearly every start reads. A missing file does no harm. */
	static const char *const wanted[] = {
		BOOT_WORKLOAD "/etc/passwd",
		BOOT_WORKLOAD "/etc/group",
		BOOT_WORKLOAD "/etc/hosts",
		BOOT_WORKLOAD "/etc/ld.so.cache",
		BOOT_WORKLOAD "/etc/ssl/certs/ca-certificates.crt",
		BOOT_WORKLOAD "/etc/hostname",
		BOOT_WORKLOAD "/etc/resolv.conf",
		BOOT_WORKLOAD GUEST_PERSISTENT_SCRIPT,
		BOOT_WORKLOAD "/home/agent/.gitconfig",
		BOOT_WORKLOAD "/tmp",
		BOOT_WORKLOAD "/usr/share/sandbox",
		BOOT_WORKLOAD "/usr/bin/sh",
		BOOT_WORKLOAD "/usr/bin/true",
		BOOT_WORKLOAD "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
		BOOT_WORKLOAD BOOT_LIBC,
	};
	if (!mount_early("/dev/vdb", "/mnt/vdb") || !mount_early("/dev/vdc", BOOT_WORKLOAD))
		return;
	for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
		const int fd = open(wanted[i], O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		char chunk[64 * 1024];
		for (int n = 0; n < MOST_WARM_CHUNKS && read(fd, chunk, sizeof chunk) > 0; n++)
			continue;
		close(fd);
	}
	const char *layers = getenv(GUEST_TEMPLATE_VARIABLE);
	if (layers)
		prepare_new_root(strtol(layers, NULL, 10));
}

static bool seed_randomness(const char *seed)
{
	struct {
		int bits;
		int size;
		char bytes[64];
	} pool = { 256, sizeof pool.bytes };
	memcpy(pool.bytes, seed, strnlen(seed, sizeof pool.bytes));

	const int fd = open("/dev/random", O_WRONLY | O_CLOEXEC);
	const bool seeded = ioctl(fd, RNDADDENTROPY, &pool) == 0 && ioctl(fd, RNDRESEEDCRNG) == 0;
	close(fd);
	return seeded;
}

static bool set_clock(const Message *request, int64_t tolerance_s)
{
	const int64_t time = message_number(request, "time", 0);
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return llabs(now.tv_sec - time / NANOSECONDS) < tolerance_s ||
	       clock_settime(CLOCK_REALTIME,
			     &(struct timespec){ time / NANOSECONDS, time % NANOSECONDS }) == 0;
}

/* The request may have waited on a busy guest, and a clock that jumps about harms builds. */
void boot_clock_call(Call *call)
{
	set_clock(&call->request, CLOCK_TOLERANCE_S);
	call_done(call, "soon", balloon_adjust(message_number(&call->request, "held", 0)));
}

static bool take_identity(Call *call)
{
	const char *name = message_field(&call->request, "hostname");

	return (set_clock(&call->request, 0) && sethostname(name, strlen(name)) == 0 &&
		seed_randomness(message_field(&call->request, "seed"))) ||
	       call_fail(call, "cannot set the clock, name and random seed");
}

static bool mount_root(Call *call)
{
	char layers[2048] = "";
	const char *separator = "";

	for (const char *layer = NULL; (layer = message_next(&call->request, "layer", layer));) {
		char target[64];
		snprintf(target, sizeof target, "/mnt%s", strrchr(layer, '/'));
		if (access(target, F_OK) < 0 &&
		    !mount_at(call, layer, target, "squashfs", MS_RDONLY, NULL))
			return false;
		const size_t used = strlen(layers);
		snprintf(layers + used, sizeof layers - used, "%s%s", separator, target);
		separator = ":";
	}
	const char *device = message_field(&call->request, "disk");
	const bool is_new = strcmp(device, NEW_DISK) == 0;
	if (is_new && ahead.root)
		rehearsal_skip_root();
	if (!(is_new && ahead.disk) && !mount_own_disk(device))
		return call_fail(call, "cannot mount %s", device);
	note_disk(DISK);
	return (is_new && ahead.root) || mount_overlay(layers) ||
	       call_fail(call, "cannot mount the root file system");
}

static bool enter_root(Call *call)
{
	static const char *const carried[] = { ROOT "/dev", ROOT "/proc", ROOT "/sys",
					       ROOT "/run" };

	for (size_t i = 0; i < sizeof carried / sizeof *carried; i++)
		if (!mount_at(call, carried[i] + strlen(ROOT), carried[i], NULL, MS_MOVE, NULL))
			return false;
	return (chdir(ROOT) == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 &&
		chroot(".") == 0) ||
	       call_fail(call, "cannot enter the root file system");
}

/* The one virtiofs device holds every share, each under its path in the guest. */
static bool mount_share(Call *call, const char *target, bool *attached)
{
	if (!*attached && !write_text("/sys/class/pci_bus/0000:01/rescan", "1"))
		return call_fail(call, "cannot find the shares' device");
	if (!*attached &&
	    !mount_at(call, GUEST_SHARES_TAG, SHARES, "virtiofs", MS_NOSUID | MS_NODEV, NULL))
		return false;
	*attached = true;

	char source[PATH_MAX + sizeof SHARES];
	snprintf(source, sizeof source, SHARES "%s", target);
	return mount_at(call, source, target, NULL, MS_BIND, NULL);
}

static bool mount_disk(Call *call, const char *device, const char *target)
{
	if (!mount_at(call, device, target, "ext4", MS_NOATIME, DISK_OPTIONS ",discard"))
		return false;
	note_disk(target);
	/* Programs such as initdb want a new volume to be empty. */
	char leftover[PATH_MAX];
	snprintf(leftover, sizeof leftover, "%s/lost+found", target);
	rmdir(leftover);
	return true;
}

static bool mount_others(Call *call)
{
	bool attached = false;
	for (const char *entry = NULL; (entry = message_next(&call->request, "mount", entry));) {
		char type[16] = "";
		char source[64] = "";
		int length = 0;
		sscanf(entry, "%15s %63s %n", type, source, &length);
		const char *target = entry + length;
		if (!(strcmp(type, "share") == 0 ? mount_share(call, target, &attached)
		      : strcmp(type, "disk") == 0
			      ? mount_disk(call, source, target)
			      : mount_at(call, type, target, type, MS_NOSUID | MS_NODEV, source)))
			return false;
	}
	if (attached && !refresh_start(call->stream->loop, SHARES))
		return call_fail(call, "cannot follow the host's changes");
	return !attached || umount2(SHARES, MNT_DETACH) == 0 ||
	       call_fail(call, "cannot unmount " SHARES);
}

void boot_call(Call *call)
{
	balloon_adjust(message_number(&call->request, "held", 0));
	if (!take_identity(call) || !mount_root(call) || !enter_root(call))
		return;
	basics_provide(message_field(&call->request, "user"),
		       message_field(&call->request, "directory"));
	if (mount_others(call))
		call_done(call, NULL, 0);
}

static void thaw_disks(void)
{
	for (size_t i = 0; i < disk_count; i++)
		ioctl(disks[i], FITHAW, 0);
}

static void thaw_when_closed(void *data)
{
	Call *call = data;
	if (stream_write_from(call->stream, &call->replies) && !call->stream->peer_gone)
		return;
	thaw_disks();
	stream_close(call_steal_stream(call));
}

void boot_freeze_call(Call *call)
{
	for (size_t i = 0; i < disk_count; i++) {
		if (ioctl(disks[i], FIFREEZE, 0) < 0) {
			call_fail(call, "cannot freeze a disk");
			thaw_disks();
			return;
		}
	}
	message_append(&call->replies, REPLY_DONE, NULL, 0);
	stream_set_handler(call->stream, thaw_when_closed, call);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

void boot_sync_call(Call *call)
{
	/* Files are stamped by the coarse clock, and by a host's Linux 6.13 also by the fine one.
	 */
	const int64_t now =
		read_clock(machine_is_virtual() ? CLOCK_REALTIME_COARSE : CLOCK_REALTIME);
	sync();
	/* Only this tells of writes that failed, as they do when the host's disk is full. */
	for (size_t i = 0; i < disk_count; i++) {
		if (syncfs(disks[i]) < 0) {
			call_fail(call, "cannot write to the sandbox's disk");
			return;
		}
	}
	/* What is written next must be stamped later. The clock may be set back meanwhile. */
	for (int ms = 0; ms < LONGEST_TICK_MS && read_clock(CLOCK_REALTIME_COARSE) < now; ms++)
		usleep(1000);
	call_done(call, "time", now);
}

/* Signals every process and reaps until none is left. False if some outlast @grace_ms. */
static bool end_processes(int signal, int grace_ms)
{
	kill(-1, signal);
	for (int waited_ms = 0; waited_ms < grace_ms;) {
		const pid_t pid = waitpid(-1, NULL, WNOHANG);
		if (pid < 0)
			return true;
		if (pid == 0) {
			usleep(2000);
			waited_ms += 2;
		}
	}
	return false;
}

void boot_shutdown_call(Call *call)
{
	thaw_disks();
	refresh_stop();
	/* An interactive shell ignores SIGTERM, and saves its history on SIGHUP. */
	kill(-1, SIGTERM);
	if (!end_processes(SIGHUP, TERM_GRACE_MS))
		end_processes(SIGKILL, KILL_GRACE_MS);
	/* A freeze empties a disk's journal, which the next start would have to replay. */
	for (size_t i = 0; i < disk_count; i++)
		ioctl(disks[i], FIFREEZE, 0);
	thaw_disks();
	boot_sync_call(call);
}
