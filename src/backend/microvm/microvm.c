#include "backend/microvm/microvm.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/channel/protocol.h"
#include "backend/microvm/accelerator.h"
#include "backend/microvm/confine.h"
#include "backend/microvm/disk.h"
#include "backend/microvm/template.h"
#include "backend/microvm/virtiofs.h"
#include "base/files.h"
#include "base/paths.h"

enum {
	TRIAL_TIMEOUT_MS = 30000,
	LOG_SIZE = 64 * 1024,
	LOG_LINES = 60, /* a kernel panic's headline comes before its trace */
	/* Of 24 virtio slots the last is useless: QEMU turns an I/O APIC's pin 0 into pin 2. */
	MAX_DISKS = 19,
};

typedef struct {
	Machine base;
	Qemu *qemu;
	Process *virtiofs;
	int log_fd; /* of the console and both programs */
} MicroVm;

static char *microvm_describe_end(Machine *machine)
{
	return files_read_log(((MicroVm *)machine)->log_fd, LOG_LINES);
}

static MachineUsage microvm_usage(const Machine *machine)
{
	const MicroVm *vm = (const MicroVm *)machine;
	struct stat ram = { 0 };
	fstat(vm->qemu->memory_fd, &ram);
	MachineUsage usage = { .memory = ram.st_blocks * S_BLKSIZE,
			       .ram = ram.st_blocks * S_BLKSIZE };
	process_add_usage(vm->qemu->process->pid, &usage.cpu_time, &usage.memory);
	if (vm->virtiofs)
		process_add_usage(vm->virtiofs->pid, &usage.cpu_time, &usage.memory);
	return usage;
}

static void microvm_destroy(Machine *machine)
{
	MicroVm *vm = (MicroVm *)machine;
	g_clear_pointer(&vm->qemu, qemu_free);
	g_clear_pointer(&vm->virtiofs, process_free);
	fd_clear(&vm->log_fd);
	fd_clear(&machine->channel_fd);
	fd_clear(&machine->ended_fd);
	buffer_clear(&machine->boot);
	g_free(vm);
}

static char *disk_in(const char *directory)
{
	return g_build_filename(directory, microvm_backend.writable, NULL);
}

/* QEMU holds this, so taking it waits for one whose supervisor was killed to be gone. */
static int lock_disks(const char *directory, GError **error)
{
	g_autofree char *path = g_build_filename(directory, "disk.lock", NULL);
	return files_lock(path, true, error);
}

static bool microvm_copy(const char *from, const char *to, Job *job, GError **error)
{
	g_autofree char *source = disk_in(from);
	g_autofree char *target = disk_in(to);
	return disk_copy(source, target, job, error);
}

static bool microvm_restore(const char *copy, const char *directory, GError **error)
{
	g_autofree char *source = disk_in(copy);
	g_autofree char *target = disk_in(directory);
	return rename(source, target) == 0 || errno == ENOENT ||
	       error_set_errno(error, _("cannot restore %s"), target);
}

/* Makes the volumes that are missing, and tells the guest where they and the layers are. */
static char **prepare_storage(Buffer *boot, const MachineSpec *spec, Job *job, GError **error)
{
	g_autoptr(GStrvBuilder) disks = g_strv_builder_new();
	g_strv_builder_add(disks, "");
	g_strv_builder_addv(disks, (const char **)spec->layers);
	unsigned count = 1 + g_strv_length((char **)spec->layers);
	for (unsigned i = count; --i > 0;) {
		g_autofree char *device = qemu_disk_name(i);
		fields_add(boot, "layer", device);
	}

	for (const Share *share = spec->shares; share < spec->shares + spec->share_count; share++) {
		g_autofree char *mount = NULL;
		if (share->kind == SHARE_GONE)
			continue;
		if (share->kind == SHARE_VOLUME) {
			if (!backend_check_volume(share, G_FILE_TEST_IS_REGULAR, error) ||
			    !disk_ensure(share->source, share->size, job, error))
				return NULL;
			g_strv_builder_add(disks, share->source);
			g_autofree char *device = qemu_disk_name(count++);
			mount = g_strdup_printf("disk %s %s", device, share->target);
		} else if (share->kind == SHARE_MEMORY) {
			mount = g_strdup_printf("tmpfs size=%" PRIu64 " %s",
						share->size ? share->size : spec->memory / 2,
						share->target);
		} else {
			mount = g_strconcat("share - ", share->target, NULL);
		}
		fields_add(boot, "mount", mount);
	}
	g_strv_builder_add(disks, "");
	return g_strv_builder_end(disks);
}

static unsigned count_shares(const MachineSpec *spec, ShareKind kind)
{
	unsigned count = 0;
	for (size_t i = 0; i < spec->share_count; i++)
		count += spec->shares[i].kind == kind;
	return count;
}

static bool watch_end(const MicroVm *vm, const Process *process, GError **error)
{
	struct epoll_event readable = { .events = EPOLLIN };
	return epoll_ctl(vm->base.ended_fd, EPOLL_CTL_ADD, process->pidfd, &readable) == 0 ||
	       error_set_errno(error, "epoll_ctl");
}

static bool boot(MicroVm *vm, const MachineSpec *spec, Job *job, GError **error)
{
	auto_fd int lock = lock_disks(spec->directory, error);
	g_auto(GStrv) disks = lock < 0 ? NULL : prepare_storage(&vm->base.boot, spec, job, error);
	if (!disks)
		return false;

	auto_fd int shares = -1;
	if (count_shares(spec, SHARE_DIRECTORY) > 0) {
		vm->virtiofs = virtiofs_start(spec, vm->log_fd, &shares, error);
		if (!vm->virtiofs || !watch_end(vm, vm->virtiofs, error))
			return false;
	}
	const char *reason = NULL;
	const QemuSpec qemu = { .machine = spec,
				.kvm = accelerator_use_kvm(spec->kernel, job, &reason),
				.disks = (const char *const *)disks,
				.lock_fd = lock,
				.log_fd = vm->log_fd };
	g_autofree char *own = disk_in(spec->directory);
	if (spec->disk_size && !disk_ensure(own, spec->disk_size, job, error))
		return false;
	unsigned place = 0;
	vm->qemu = template_start(&qemu, own, &place, job, error);
	if (!vm->qemu || (shares >= 0 && !qemu_plug_shares(vm->qemu, shares, spec->cpus, error)))
		return false;
	g_autofree char *device = qemu_disk_name(place);
	fields_add(&vm->base.boot, "disk", device);
	vm->base.channel_fd = g_steal_fd(&vm->qemu->channel_fd);
	return watch_end(vm, vm->qemu->process, error);
}

static Machine *microvm_start(const MachineSpec *spec, Job *job, GError **error)
{
	if (g_strv_length((char **)spec->layers) + count_shares(spec, SHARE_VOLUME) > MAX_DISKS) {
		error_set(error, ERROR_UNSUPPORTED,
			  _("a microVM takes at most %d images and volumes, counting its kernel "
			    "and workload; use fewer kits with images, or fewer volumes"),
			  MAX_DISKS);
		return NULL;
	}
	MicroVm *vm = g_new0(MicroVm, 1);
	vm->base = (Machine){ &microvm_backend, -1, epoll_create1(EPOLL_CLOEXEC) };
	vm->log_fd = files_new_log(LOG_SIZE, error);
	if (vm->log_fd >= 0 && boot(vm, spec, job, error))
		return &vm->base;
	g_autofree char *log = files_read_log(vm->log_fd, LOG_LINES);
	if (*log)
		g_prefix_error(error, "%s\n", log);
	g_prefix_error(error, _("the microVM did not start: "));
	microvm_destroy(&vm->base);
	return NULL;
}

static void check_program(const char *name, const char *path, const char *package,
			  CheckReport *report, void *data)
{
	g_autofree char *hint = g_strdup_printf(_("Run: sudo apt-get install %s"), package);
	if (path)
		report(name, CHECK_PASS, path, NULL, data);
	else
		report(name, CHECK_FAIL, _("not installed"), hint, data);
}

/* Takes @path. */
static void check_own_program(const char *name, char *path, CheckReport *report, void *data)
{
	if (access(path, R_OK) == 0)
		report(name, CHECK_PASS, path, NULL, data);
	else
		report(name, CHECK_FAIL, _("not installed"), _("Build or install kitbox again."),
		       data);
	g_free(path);
}

static void check_confinement(CheckReport *report, void *data)
{
	g_autoptr(Confined) trial = confined_new();
	confined_add(trial, "--", "/usr/bin/true", NULL);
	g_autoptr(GError) error = NULL;
	auto_fd int log = files_new_log(LOG_SIZE, &error);
	g_autoptr(Process) process = log < 0 ? NULL : confined_start(trial, log, &error);

	if (process && process_wait(process, TRIAL_TIMEOUT_MS) && process->exit_code == 0) {
		report(N_("Confinement"), CHECK_PASS, _("bubblewrap can make namespaces"), NULL,
		       data);
		return;
	}
	g_autofree char *said = files_read_log(log, LOG_LINES);
	report(N_("Confinement"), CHECK_FAIL, error ? error->message : said,
	       _("Install bubblewrap, and let this user create user namespaces."), data);
}

static void microvm_diagnose(const char *kernel, CheckReport *report, void *data)
{
	g_autofree char *qemu = process_find(QEMU_PROGRAM);
	g_autofree char *mke2fs = process_find("mke2fs");
	check_program("QEMU", qemu, "qemu-system-x86", report, data);
	check_program("mke2fs", mke2fs, "e2fsprogs", report, data);
	check_confinement(report, data);

	check_own_program("kitbox-init", paths_guest_init(), report, data);
	check_own_program("kitbox-share", paths_share_server(), report, data);

	const char *reason = NULL;
	const bool kvm = accelerator_use_kvm(kernel, NULL, &reason);
	g_autofree char *message =
		kvm ? g_strdup_printf(_("KVM: %s"), reason)
		    : g_strdup_printf(_("software emulation (TCG), which is slower: %s"), reason);
	report(N_("Accelerator"), kvm ? CHECK_PASS : CHECK_WARN, message, NULL, data);
}

const Backend microvm_backend = {
	.name = "microvm",
	.writable = "disk.ext4",
	.own_kernel = true,
	.start = microvm_start,
	.describe_end = microvm_describe_end,
	.usage = microvm_usage,
	.destroy = microvm_destroy,
	.copy = microvm_copy,
	.copy_volume = disk_copy,
	.restore = microvm_restore,
	.diagnose = microvm_diagnose,
};
