#include "backend/microvm/template.h"

#include <cpuid.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend/channel/protocol.h"
#include "backend/microvm/blank.h"
#include "backend/microvm/disk.h"
#include "backend/microvm/sparse.h"
#include "base/files.h"
#include "base/paths.h"

enum {
	BOOT_TIMEOUT_MS = 120000,
	RESUME_TIMEOUT_MS = 20000,
	CPUID_BRAND = 0x80000002,
};

static void add_file(GString *key, const char *path)
{
	struct stat status = { 0 };
	if (path)
		stat(path, &status);
	g_string_append_printf(key, " %ju:%jd:%jd.%ld", (uintmax_t)status.st_ino,
			       (intmax_t)status.st_size, (intmax_t)status.st_mtime,
			       status.st_mtim.tv_nsec);
}

/* The guest has learnt the CPU's features and rate, and KVM's state depends on the host kernel. */
static void add_host(GString *key)
{
	for (unsigned leaf = CPUID_BRAND; leaf < CPUID_BRAND + 3; leaf++) {
		unsigned words[4] = { 0 };
		__get_cpuid(leaf, &words[0], &words[1], &words[2], &words[3]);
		g_string_append_printf(key, " %.16s", (const char *)words);
	}
	struct utsname system;
	uname(&system);
	g_string_append_printf(key, " %s", system.release);
}

static char *key_for(const QemuSpec *spec)
{
	const MachineSpec *machine = spec->machine;
	g_autofree char *qemu = process_find(QEMU_PROGRAM);
	g_autofree char *init = paths_guest_init();
	g_autofree char *kernel = g_build_filename(machine->kernel, KERNEL_FILE, NULL);
	GString *key = g_string_new(NULL);

	g_string_printf(key, "boot %d %u %" PRIu64 " %u %u", spec->kvm, machine->cpus,
			machine->memory, g_strv_length((char **)machine->layers),
			g_strv_length((char **)spec->disks));
	add_host(key);
	add_file(key, "/proc/self/exe"); /* for QEMU's arguments */
	add_file(key, qemu);
	add_file(key, init);
	add_file(key, kernel);
	for (unsigned i = 0; i < GUEST_TEMPLATE_LAYERS && machine->layers[i]; i++)
		add_file(key, machine->layers[i]);
	return g_string_free(key, FALSE);
}

/* Starts QEMU with @disk in the place of the stand-in at @place. */
static Qemu *start_with(QemuSpec spec, const char *disk, unsigned place, GError **error)
{
	g_autofree const char **disks = g_memdup2(
		spec.disks, (g_strv_length((char **)spec.disks) + 1) * sizeof *spec.disks);
	disks[place] = disk;
	spec.disks = disks;
	return qemu_start(&spec, error);
}

/* A template is the guest's disk and its RAM, both sparse, and then QEMU's state. */
static FilePlace ram_in(int template)
{
	return (FilePlace){ template, DISK_DEFAULT_SIZE };
}

static bool seek_state(int template, const QemuSpec *spec)
{
	return lseek(template, ram_in(template).offset + (off_t)spec->machine->memory, SEEK_SET) >=
	       0;
}

static bool make(int fd, const char *path, const void *data, Job *job, GError **error)
{
	QemuSpec spec = *(const QemuSpec *)data;
	spec.template = true;
	spec.lock_fd = -1;

	job_report(job, JOB_DETAIL, _("making a boot template, for quicker starts"));
	g_autoptr(Qemu) qemu =
		disk_format(fd, 0, job, error) ? start_with(spec, path, 0, error) : NULL;
	if (!qemu || !qemu_await_guest(qemu, BOOT_TIMEOUT_MS, job, error))
		return false;
	seek_state(fd, &spec);
	return qemu_save(qemu, fd, error) &&
	       (sparse_squeeze((FilePlace){ qemu->memory_fd }, ram_in(fd),
			       (off_t)spec.machine->memory) ||
		error_set_errno(error, _("cannot write a boot template")));
}

static Qemu *restore(QemuSpec spec, int template, const char *disk, unsigned place, Job *job,
		     GError **error)
{
	if (place == 0 && !disk_make_like(disk, template, error))
		return NULL;
	/* The RAM is filled while QEMU starts. */
	spec.restoring = true;
	g_autoptr(Qemu) qemu = start_with(spec, disk, place, error);
	if (!qemu)
		return NULL;
	if (!sparse_copy(ram_in(template), (FilePlace){ qemu->memory_fd },
			 (off_t)spec.machine->memory) ||
	    !seek_state(template, &spec)) {
		error_set_errno(error, _("cannot read a boot template"));
		return NULL;
	}
	return qemu_restore(qemu, template, error) &&
			       qemu_release_guest(qemu, RESUME_TIMEOUT_MS, job, error)
		       ? g_steal_pointer(&qemu)
		       : NULL;
}

static Qemu *boot_cold(const QemuSpec *spec, const char *disk, unsigned place, Job *job,
		       GError **error)
{
	g_autoptr(Qemu) qemu =
		disk_ensure(disk, 0, job, error) ? start_with(*spec, disk, place, error) : NULL;
	return qemu && qemu_await_guest(qemu, BOOT_TIMEOUT_MS, job, error) &&
			       qemu_release_guest(qemu, RESUME_TIMEOUT_MS, job, error)
		       ? g_steal_pointer(&qemu)
		       : NULL;
}

Qemu *template_start(const QemuSpec *spec, const char *disk, unsigned *place, Job *job,
		     GError **error)
{
	const bool is_new = access(disk, F_OK) < 0 && errno == ENOENT;
	const unsigned last = g_strv_length((char **)spec->disks) - 1;
	*place = is_new ? 0 : last;

	g_autofree char *key = key_for(spec);
	g_autoptr(GError) problem = NULL;
	auto_fd int template = blank_open(key, make, spec, job, &problem);
	Qemu *qemu = template <0 ? NULL : restore(*spec, template, disk, *place, job, &problem);
	if (qemu)
		return qemu;
	if (is_new)
		unlink(disk);
	if (!job_check(job, error))
		return NULL;

	/* The cache may be full or read-only, and that must not keep anyone from their sandbox. */
	blank_discard(key);
	*place = last;
	qemu = boot_cold(spec, disk, last, job, error);
	if (qemu)
		job_report(job, JOB_WARNING, _("started without a boot template: %s"),
			   problem->message);
	return qemu;
}
