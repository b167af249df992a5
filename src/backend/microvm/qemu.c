#include "backend/microvm/qemu.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "backend/channel/protocol.h"
#include "backend/microvm/confine.h"
#include "backend/microvm/initramfs.h"
#include "base/files.h"

#define KERNEL_ARGUMENTS                                                                           \
	"console=ttyS0 quiet loglevel=3 panic=-1 reboot=t no_timer_check tsc=reliable "            \
	"cryptomgr.notests swiotlb=noforce audit=0 pci=off"

enum {
	MIB = 1024 * 1024,
	CALIBRATION_US = 4000,
};

typedef struct {
	double nanoseconds;
	double ticks;
} ClockReading;

/* Reads both clocks as nearly at once as several tries allow. */
static ClockReading read_clocks(void)
{
	ClockReading best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < 16; try++) {
		struct timespec now;
		const uint64_t before = __rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &now);
		const uint64_t taken = __rdtsc() - before;
		if (taken < least) {
			least = taken;
			best = (ClockReading){ (double)now.tv_sec * 1e9 + (double)now.tv_nsec,
					       (double)before + (double)taken / 2 };
		}
	}
	return best;
}

/* An emulated guest reads the host's counter, and now and then hangs if left to calibrate it. */
static unsigned counter_khz(void)
{
	const ClockReading start = read_clocks();
	g_usleep(CALIBRATION_US);
	const ClockReading end = read_clocks();
	return (unsigned)((end.ticks - start.ticks) * 1e6 / (end.nanoseconds - start.nanoseconds));
}

static void add_files(Confined *qemu, const QemuSpec *spec)
{
	g_autofree char *kernel = g_build_filename(spec->machine->kernel, KERNEL_FILE, NULL);
	confined_add(qemu, "--ro-bind", kernel, "/vm/kernel", NULL);
	if (spec->disk)
		confined_add(qemu, "--bind", spec->disk, "/vm/disk0", NULL);
	for (unsigned i = 0; spec->machine->layers && spec->machine->layers[i]; i++) {
		g_autofree char *name = g_strdup_printf("/vm/disk%u", i + 1);
		confined_add(qemu, "--ro-bind", spec->machine->layers[i], name, NULL);
	}
	if (spec->kvm)
		confined_add(qemu, "--dev-bind", "/dev/kvm", "/dev/kvm", NULL);
	confined_add(qemu, "--remount-ro", "/", NULL);
}

static void add_machine(Confined *qemu, const QemuSpec *spec)
{
	confined_add(qemu, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
		     "-sandbox",
		     "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		     "-machine", "microvm,memory-backend=ram,pic=off,pit=off,rtc=on", "-global",
		     "virtio-mmio.force-legacy=false", "-chardev", "stdio,id=console,signal=off",
		     "-serial", "chardev:console", NULL);
	confined_option(qemu, "-smp", "%u", spec->machine->cpus);
	confined_option(qemu, "-m", "%" PRIu64 "M", spec->machine->memory / MIB);
	confined_option(qemu, "-object", "memory-backend-memfd,id=ram,share=on,size=%" PRIu64 "M",
			spec->machine->memory / MIB);

	if (spec->kvm) {
		confined_add(qemu, "-accel", "kvm", "-cpu", "host", "-append", KERNEL_ARGUMENTS,
			     NULL);
		return;
	}
	/* Emulated, the "fast" string instructions copy a byte at a time. */
	confined_add(qemu, "-accel", "tcg,tb-size=64", "-cpu", "max,-erms,-fsrm,-la57", NULL);
	confined_option(qemu, "-append", KERNEL_ARGUMENTS " tsc_early_khz=%u", counter_khz());
}

static void add_disks(Confined *qemu, const QemuSpec *spec)
{
	const unsigned count = spec->disk ? 1 + g_strv_length((char **)spec->machine->layers) : 0;

	for (unsigned i = 0; i < count; i++) {
		confined_option(qemu, "-drive", "if=none,format=raw,id=disk%u,file=/vm/disk%u,%s",
				i, i, i == 0 ? "discard=unmap,werror=report" : "readonly=on");
		confined_option(qemu, "-device", "virtio-blk-device,drive=disk%u", i);
	}
}

char *qemu_disk_name(unsigned index)
{
	return g_strdup_printf("/dev/vd%c", 'a' + index);
}

static int pass_copy(Confined *qemu, int fd)
{
	return confined_pass(qemu, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static Process *start(const QemuSpec *spec, int channel_fd, GError **error)
{
	g_autofree char *program = process_find(QEMU_PROGRAM);
	if (!program) {
		error_set(error, ERROR_NOT_FOUND, _("the program %s is not installed"),
			  QEMU_PROGRAM);
		return NULL;
	}
	const int initramfs = initramfs_new(spec->machine->kernel, error);
	if (initramfs < 0)
		return NULL;

	g_autoptr(Confined) qemu = confined_new();
	add_files(qemu, spec);
	confined_add(qemu, "--", program, "-kernel", "/vm/kernel", NULL);
	confined_option(qemu, "-initrd", "/proc/self/fd/%d", confined_pass(qemu, initramfs));
	add_machine(qemu, spec);
	confined_option(qemu, "-chardev", "socket,id=channel,fd=%d", pass_copy(qemu, channel_fd));
	confined_add(qemu, "-device", "virtio-serial-device,max_ports=2", "-device",
		     "virtserialport,chardev=channel", NULL);
	add_disks(qemu, spec);
	if (spec->shares_fd >= 0) {
		confined_option(qemu, "-chardev", "socket,id=shares,fd=%d",
				pass_copy(qemu, spec->shares_fd));
		confined_add(qemu, "-device",
			     "vhost-user-fs-device,chardev=shares,tag=" GUEST_SHARES_TAG, NULL);
	}
	if (spec->lock_fd >= 0)
		pass_copy(qemu, spec->lock_fd);
	return confined_start(qemu, spec->log_fd, error);
}

Process *qemu_boot(const QemuSpec *spec, int timeout_ms, int *channel_fd, Job *job, GError **error)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_set_errno(error, "socketpair");
		return NULL;
	}
	auto_fd int ours = ends[0];
	g_autoptr(Process) qemu = start(spec, ends[1], error);
	close(ends[1]);
	if (!qemu || !job_wait_readable(job, ours, timeout_ms, error))
		return NULL;

	char greeting = 0;
	if (read(ours, &greeting, 1) != 1 || greeting != GUEST_GREETING) {
		error_set(error, ERROR_FAILED, _("QEMU ended"));
		return NULL;
	}
	*channel_fd = g_steal_fd(&ours);
	return g_steal_pointer(&qemu);
}
