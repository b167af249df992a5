#include "backend/microvm/accelerator.h"

#include <cpuid.h>
#include <fcntl.h>
#include <unistd.h>

#include "backend/microvm/qemu.h"
#include "base/files.h"
#include "base/paths.h"

enum {
	TRIAL_TIMEOUT_MS = 10000,
	TRIAL_MEMORY = 256 * 1024 * 1024,
	CPUID_VMX = 1 << 5,
	CPUID_SVM = 1 << 2,
};

static bool has_feature(unsigned leaf, unsigned ecx_bit)
{
	unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
	return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

static bool trial_boot(const char *kernel, Job *job)
{
	auto_fd int log = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const MachineSpec machine = { .kernel = kernel, .cpus = 1, .memory = TRIAL_MEMORY };
	const QemuSpec spec = { &machine, .kvm = true, .lock_fd = -1, .log_fd = log };
	g_autoptr(Qemu) qemu = qemu_start(&spec, NULL);
	return qemu && qemu_await_guest(qemu, TRIAL_TIMEOUT_MS, job, NULL);
}

static bool kvm_boots(const char *kernel, Job *job)
{
	g_autofree char *boot = files_read("/proc/sys/kernel/random/boot_id", 64, NULL, NULL);
	g_autofree char *worked = g_strconcat("yes ", boot, NULL);
	g_autofree char *failed = g_strconcat("no ", boot, NULL);
	g_autofree char *path = paths_cache("kvm");
	g_autofree char *known = files_read(path, 128, NULL, NULL);
	if (g_strcmp0(known, worked) == 0 || g_strcmp0(known, failed) == 0)
		return g_str_equal(known, worked);

	const bool works = trial_boot(kernel, job);
	if (job_check(job, NULL))
		files_write(path, works ? worked : failed, -1, 0600, NULL);
	return works;
}

bool accelerator_use_kvm(const char *kernel, Job *job, const char **reason)
{
	if (!has_feature(1, CPUID_VMX) && !has_feature(0x80000001, CPUID_SVM))
		*reason = _("the CPU shows no vmx or svm flag");
	else if (access("/dev/kvm", F_OK) < 0)
		*reason = _("there is no /dev/kvm");
	else if (access("/dev/kvm", R_OK | W_OK) < 0)
		*reason = _("this user may not open /dev/kvm; join the group kvm");
	else if (!kernel)
		*reason = _("KVM will be tried once the guest kernel is fetched");
	else if (!kvm_boots(kernel, job))
		*reason = _("a trial boot under KVM did not answer");
	else {
		*reason = _("a trial boot under KVM answered");
		return true;
	}
	return false;
}
