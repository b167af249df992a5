#include "backend/microvm/qemu.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "backend/channel/protocol.h"
#include "backend/microvm/confine.h"
#include "backend/microvm/initramfs.h"
#include "backend/share/vhost.h"
#include "base/files.h"

#define KERNEL_ARGUMENTS                                                                           \
	"console=ttyS0 quiet loglevel=3 panic=-1 reboot=t no_timer_check tsc=reliable "            \
	"cryptomgr.notests swiotlb=noforce audit=0 pcie_ports=compat "                             \
	"page_reporting.page_reporting_order=5"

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

static unsigned count_disks(const QemuSpec *spec)
{
	return spec->disks ? g_strv_length((char **)spec->disks) : 0;
}

static bool is_layer(const QemuSpec *spec, unsigned index)
{
	return index >= 1 && index <= g_strv_length((char **)spec->machine->layers);
}

/* The host's file for a disk, or NULL where a template has a stand-in. */
static const char *disk_file(const QemuSpec *spec, unsigned index)
{
	const bool early = index == 0 || (is_layer(spec, index) && index <= GUEST_TEMPLATE_LAYERS);
	return *spec->disks[index] && (early || !spec->template) ? spec->disks[index] : NULL;
}

static void add_files(Confined *qemu, const QemuSpec *spec)
{
	g_autofree char *kernel = g_build_filename(spec->machine->kernel, KERNEL_FILE, NULL);
	confined_add(qemu, "--ro-bind", kernel, "/vm/kernel", NULL);
	for (unsigned i = 0; i < count_disks(spec); i++) {
		g_autofree char *name = g_strdup_printf("/vm/disk%u", i);
		if (disk_file(spec, i))
			confined_add(qemu, is_layer(spec, i) ? "--ro-bind" : "--bind",
				     disk_file(spec, i), name, NULL);
	}
	if (spec->kvm)
		confined_add(qemu, "--dev-bind", "/dev/kvm", "/dev/kvm", NULL);
	confined_add(qemu, "--remount-ro", "/", NULL);
}

static int pass_copy(Confined *qemu, int fd)
{
	return confined_pass(qemu, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static void add_machine(Confined *qemu, const QemuSpec *spec, int memory_fd)
{
	const uint64_t mebibytes = spec->machine->memory / MIB;

	/* The default firmware puts large ACPI tables where the initramfs then goes. */
	confined_add(qemu, "-bios", "qboot.rom", NULL);
	confined_add(qemu, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
		     "-sandbox",
		     "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		     "-machine", "microvm,memory-backend=ram,pcie=on,pic=off,pit=off,rtc=on",
		     "-global", "virtio-mmio.force-legacy=false", "-chardev",
		     "stdio,id=console,signal=off", "-serial", "chardev:console", "-device",
		     "pcie-root-port,id=spare,power_controller_present=off", "-device",
		     "virtio-balloon-device,free-page-reporting=on", NULL);
	confined_option(qemu, "-smp", "%u", spec->machine->cpus);
	confined_option(qemu, "-m", "%" PRIu64 "M", mebibytes);
	confined_option(qemu, "-object",
			"memory-backend-file,id=ram,share=on,size=%" PRIu64
			"M,mem-path=/proc/self/fd/%d",
			mebibytes, pass_copy(qemu, memory_fd));
	if (spec->kvm)
		confined_add(qemu, "-accel", "kvm", "-cpu", "host", NULL);
	else /* Emulated, the "fast" string instructions copy a byte at a time. */
		confined_add(qemu, "-accel", "tcg,tb-size=64", "-cpu", "max,-erms,-fsrm,-la57",
			     NULL);
}

static bool add_kernel(Confined *qemu, const QemuSpec *spec, GError **error)
{
	const int initramfs = initramfs_new(spec->machine->kernel, error);
	if (initramfs < 0)
		return false;
	confined_add(qemu, "-kernel", "/vm/kernel", NULL);
	confined_option(qemu, "-initrd", "/proc/self/fd/%d", confined_pass(qemu, initramfs));
	g_autoptr(GString) arguments = g_string_new(KERNEL_ARGUMENTS);
	/* QEMU 7 can leave garbage in the flags after the allocator's cmpxchg16b. */
	if (!spec->kvm)
		g_string_append_printf(arguments, " clearcpuid=cx16 tsc_early_khz=%u",
				       counter_khz());
	if (spec->template)
		g_string_append_printf(arguments, " " GUEST_TEMPLATE_VARIABLE "=%u",
				       g_strv_length((char **)spec->machine->layers));
	confined_add(qemu, "-append", arguments->str, NULL);
	return true;
}

/*
 * A restored guest still takes each disk to be as large as its stand-in. That does no harm, since
 * a file system knows its own size, and it saves probing the disks at every start.
 */
static void add_disks(Confined *qemu, const QemuSpec *spec)
{
	for (unsigned i = 0; i < count_disks(spec); i++) {
		g_autofree char *source =
			disk_file(spec, i) ? g_strdup_printf("format=raw,file=/vm/disk%u", i)
					   : g_strdup("driver=null-co,read-zeroes=on,size=16T");
		confined_option(qemu, "-drive", "if=none,id=disk%u,%s,%s", i, source,
				is_layer(spec, i) ? "readonly=on" : "discard=unmap,werror=report");
		confined_option(qemu, "-device", "virtio-blk-device,drive=disk%u", i);
	}
}

char *qemu_disk_name(unsigned index)
{
	return g_strdup_printf("/dev/vd%c", 'a' + index);
}

/* Adds a character device called @id, and returns our end of it. */
static int add_socket(Confined *qemu, const char *id, GError **error)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_set_errno(error, "socketpair");
		return -1;
	}
	confined_option(qemu, "-chardev", "socket,id=%s,fd=%d", id, confined_pass(qemu, ends[1]));
	return ends[0];
}

static bool launch(Qemu *qemu, const QemuSpec *spec, GError **error)
{
	g_autofree char *program = process_find(QEMU_PROGRAM);
	if (!program)
		return error_set(error, ERROR_NOT_FOUND, _("the program %s is not installed"),
				 QEMU_PROGRAM);
	qemu->memory_fd = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (qemu->memory_fd < 0 || ftruncate(qemu->memory_fd, (off_t)spec->machine->memory) < 0 ||
	    fcntl(qemu->memory_fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) < 0)
		return error_set_errno(error, _("cannot make the guest's memory"));

	g_autoptr(Confined) command = confined_new();
	add_files(command, spec);
	confined_add(command, "--", program, NULL);
	add_machine(command, spec, qemu->memory_fd);
	if (spec->restoring)
		confined_add(command, "-incoming", "defer", NULL);
	else if (!add_kernel(command, spec, error))
		return false;

	qemu->channel_fd = add_socket(command, "channel", error);
	const int monitor = qemu->channel_fd < 0 ? -1 : add_socket(command, "monitor", error);
	if (monitor < 0)
		return false;
	qemu->monitor = qmp_new(monitor);
	qmp_send(qemu->monitor, "migrate-set-capabilities",
		 "{\"capabilities\":[{\"capability\":\"x-ignore-shared\",\"state\":true},"
		 "{\"capability\":\"events\",\"state\":true}]}",
		 -1);
	confined_add(command, "-mon", "chardev=monitor,mode=control", "-device",
		     "virtio-serial-device,max_ports=2", "-device",
		     "virtserialport,chardev=channel", NULL);
	add_disks(command, spec);
	if (spec->lock_fd >= 0)
		pass_copy(command, spec->lock_fd);
	qemu->process = confined_start(command, spec->log_fd, error);
	return qemu->process;
}

Qemu *qemu_start(const QemuSpec *spec, GError **error)
{
	g_autoptr(Qemu) qemu = g_new(Qemu, 1);
	*qemu = (Qemu){ .channel_fd = -1, .memory_fd = -1 };
	return launch(qemu, spec, error) ? g_steal_pointer(&qemu) : NULL;
}

void qemu_free(Qemu *qemu)
{
	g_clear_pointer(&qemu->process, process_free);
	g_clear_pointer(&qemu->monitor, qmp_free);
	fd_clear(&qemu->channel_fd);
	fd_clear(&qemu->memory_fd);
	g_free(qemu);
}

bool qemu_await_guest(const Qemu *qemu, int timeout_ms, Job *job, GError **error)
{
	char greeting = 0;
	return job_wait_readable(job, qemu->channel_fd, timeout_ms, error) &&
	       ((read(qemu->channel_fd, &greeting, 1) == 1 && greeting == GUEST_GREETING) ||
		error_set(error, ERROR_FAILED, _("QEMU ended")));
}

bool qemu_release_guest(const Qemu *qemu, int timeout_ms, Job *job, GError **error)
{
	send(qemu->channel_fd, &(char){ GUEST_GREETING }, 1, MSG_NOSIGNAL);
	return qemu_await_guest(qemu, timeout_ms, job, error);
}

static bool migrate(const Qemu *qemu, const char *command, int state_fd, GError **error)
{
	qmp_send(qemu->monitor, "getfd", "{\"fdname\":\"state\"}", state_fd);
	qmp_send(qemu->monitor, command, "{\"uri\":\"fd:state\"}", -1);
	return qmp_wait_migration(qemu->monitor, error);
}

bool qemu_save(const Qemu *qemu, int state_fd, GError **error)
{
	return migrate(qemu, "migrate", state_fd, error);
}

bool qemu_restore(const Qemu *qemu, int state_fd, GError **error)
{
	return migrate(qemu, "migrate-incoming", state_fd, error);
}

bool qemu_plug_shares(const Qemu *qemu, int socket, unsigned cpus, GError **error)
{
	qmp_send(qemu->monitor, "getfd", "{\"fdname\":\"shares\"}", socket);
	qmp_send(qemu->monitor, "chardev-add",
		 "{\"id\":\"shares\",\"backend\":{\"type\":\"socket\",\"data\":{\"server\":false,"
		 "\"addr\":{\"type\":\"fd\",\"data\":{\"str\":\"shares\"}}}}}",
		 -1);
	/* With a ring of its own, a CPU gets its replies without waking another. */
	g_autofree char *device = g_strdup_printf(
		"{\"driver\":\"vhost-user-fs-pci\",\"bus\":\"spare\",\"chardev\":\"shares\","
		"\"tag\":\"" GUEST_SHARES_TAG "\",\"num-request-queues\":%u}",
		MIN(cpus, VHOST_MOST_REQUEST_RINGS));
	qmp_send(qemu->monitor, "device_add", device, -1);
	return qmp_wait(qemu->monitor, error);
}
