#include "backend/microvm/virtiofs.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/microvm/confine.h"
#include "base/files.h"
#include "base/paths.h"

#define SHARED_ROOT "/shares"
#define FCHMODAT2 452
#define SERVER "/kitbox-share"

/* All that the guest makes is the host user's, so none of it may be set-user-id. */
static int write_filter(GError **error)
{
	static const struct {
		int call;
		unsigned mode_argument;
	} with_mode[] = { { SCMP_SYS(chmod), 1 },
			  { SCMP_SYS(fchmod), 1 },
			  { SCMP_SYS(fchmodat), 2 },
			  { SCMP_SYS(mknodat), 2 },
			  { SCMP_SYS(openat), 3 } };

	auto_fd int fd = memfd_create("filter", MFD_CLOEXEC);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	bool made = fd >= 0 && filter;
	for (size_t i = 0; made && i < G_N_ELEMENTS(with_mode); i++)
		made = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), with_mode[i].call, 1,
					SCMP_CMP(with_mode[i].mode_argument, SCMP_CMP_MASKED_EQ,
						 S_ISUID, S_ISUID)) == 0;
	/* A filter cannot see, or libseccomp name, the modes in these. The C library does without.
	 */
	made = made &&
	       seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0) == 0 &&
	       seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), FCHMODAT2, 0) == 0;
	made = made && seccomp_export_bpf(filter, fd) == 0 && lseek(fd, 0, SEEK_SET) == 0;
	seccomp_release(filter);
	if (made)
		return g_steal_fd(&fd);
	error_set(error, ERROR_FAILED, _("cannot build the system call filter for kitbox-share"));
	return -1;
}

static bool bind_share(Confined *confined, const Share *share, GError **error)
{
	const int fd = backend_open_share(share, error);
	if (fd < 0)
		return false;

	g_autofree char *target = g_strconcat(SHARED_ROOT, share->target, NULL);
	confined_option(confined, share->read_only ? "--ro-bind-fd" : "--bind-fd", "%d",
			confined_pass(confined, fd));
	confined_add(confined, target, NULL);
	return true;
}

/* Binds the shares, and then names them to the server, which guards them by their paths too. */
static bool add_shares(Confined *confined, const MachineSpec *spec, GError **error)
{
	const Share *end = spec->shares + spec->share_count;
	for (const Share *share = spec->shares; share < end; share++)
		if (share->kind == SHARE_DIRECTORY && !bind_share(confined, share, error))
			return false;
	confined_add(confined, "--remount-ro", "/", "--", SERVER, SHARED_ROOT, NULL);
	for (const Share *share = spec->shares; share < end; share++)
		if (share->kind == SHARE_DIRECTORY || share->kind == SHARE_GONE)
			confined_add(confined, share->read_only ? "ro" : "rw", share->target, NULL);
	return true;
}

Process *virtiofs_start(const MachineSpec *spec, int log_fd, int *socket, GError **error)
{
	g_autoptr(Confined) confined = confined_new();
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_set_errno(error, "socketpair");
		return NULL;
	}
	*socket = ends[0];
	confined_pass(confined, ends[1]); /* first, and so as descriptor 3 */

	const int filter = write_filter(error);
	if (filter < 0)
		return NULL;
	confined_option(confined, "--seccomp", "%d", confined_pass(confined, filter));
	/*
	 * The namespace has one id, so the host user's files show as the agent's. The capability,
	 * which is for root in the guest, reaches only those.
	 */
	g_autofree char *server = paths_share_server();
	confined_option(confined, "--uid", "%u", spec->uid);
	confined_option(confined, "--gid", "%u", spec->gid);
	confined_add(confined, "--cap-add", "CAP_DAC_OVERRIDE", "--ro-bind", server, SERVER, NULL);
	return add_shares(confined, spec, error) ? confined_start(confined, log_fd, error) : NULL;
}
