#include "backend/microvm/virtiofs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/microvm/confine.h"
#include "base/files.h"
#include "base/socket.h"

#define SHARED_ROOT "/shares"
#define FCHMODAT2 452
#define MOST_FILES 1000000 /* what either daemon asks for */

/*
 * QEMU dropped its own daemon in version 8, in favour of one written in Rust. Both show the host
 * user as the agent: the old one by running under that id, the new one, which confines itself only
 * as root, by translation.
 */
static const struct Daemon {
	const char *path;
	bool translates;
	const char *options[12];
} daemons[] = {
	{ "/usr/libexec/virtiofsd",
	  true,
	  { "--shared-dir=" SHARED_ROOT, "--sandbox=chroot", "--cache=auto", "--log-level=error",
	    "--inode-file-handles=never", "--no-announce-submounts",
	    "--translate-uid=squash-guest:0:0:4294967295",
	    "--translate-gid=squash-guest:0:0:4294967295" } },
	{ "/usr/lib/qemu/virtiofsd",
	  false,
	  { "-osource=" SHARED_ROOT, "-osandbox=chroot", "-ocache=auto", "-olog_level=err" } },
};

static const struct Daemon *find_daemon(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(daemons); i++)
		if (access(daemons[i].path, X_OK) == 0)
			return &daemons[i];
	return NULL;
}

const char *virtiofs_program(void)
{
	const struct Daemon *daemon = find_daemon();
	return daemon ? daemon->path : NULL;
}

int64_t virtiofs_file_limit(void)
{
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	return (int64_t)MIN(files.rlim_cur, MOST_FILES);
}

/*
 * The daemon's user namespace has one id, the host user's. Changing to
 * another would fail, so those calls succeed without effect, and all that the guest makes is the
 * host user's. For that reason none of it may be set-user-id.
 */
static int write_filter(GError **error)
{
	static const int ignored[] = { SCMP_SYS(setresuid), SCMP_SYS(setresgid),
				       SCMP_SYS(setgroups), SCMP_SYS(fchown), SCMP_SYS(fchownat) };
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
	for (size_t i = 0; made && i < G_N_ELEMENTS(ignored); i++)
		made = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), ignored[i], 0) == 0;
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
	error_set(error, ERROR_FAILED, _("cannot build the system call filter for virtiofsd"));
	return -1;
}

static bool bind_share(Confined *confined, const Share *share, GError **error)
{
	/* A guest can write where a source lies, and must not swap it for a link to elsewhere. */
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	const int fd = (int)syscall(SYS_openat2, AT_FDCWD, share->source, &how, sizeof how);
	if (fd < 0 && errno == ELOOP)
		return error_set(error, ERROR_INVALID,
				 _("cannot share %s: it now leads through a symbolic link"),
				 share->source);
	if (fd < 0)
		return error_set_errno(error, _("cannot share %s"), share->source);

	g_autofree char *target = g_strconcat(SHARED_ROOT, share->target, NULL);
	confined_option(confined, share->read_only ? "--ro-bind-fd" : "--bind-fd", "%d",
			confined_pass(confined, fd));
	confined_add(confined, target, NULL);
	return true;
}

Process *virtiofs_start(const MachineSpec *spec, int log_fd, int *socket, GError **error)
{
	const struct Daemon *daemon = find_daemon();
	if (!daemon) {
		error_set(error, ERROR_NOT_FOUND, _("the program %s is not installed"),
			  "virtiofsd");
		return NULL;
	}
	g_autoptr(Confined) confined = confined_new();
	const int filter = write_filter(error);
	if (filter < 0)
		return NULL;
	confined_option(confined, "--seccomp", "%d", confined_pass(confined, filter));
	confined_option(confined, "--uid", "%u", daemon->translates ? 0 : spec->uid);
	confined_option(confined, "--gid", "%u", daemon->translates ? 0 : spec->gid);
	confined_add(confined, "--cap-add", "ALL", NULL);
	for (size_t i = 0; i < spec->share_count; i++)
		if (spec->shares[i].kind == SHARE_DIRECTORY &&
		    !bind_share(confined, &spec->shares[i], error))
			return NULL;

	/* The daemon insists on accepting a connection, so it gets a listener with one waiting. */
	const int listener = socket_listen(spec->directory, "shares", error);
	if (listener < 0)
		return NULL;
	g_autofree char *listen_option =
		g_strdup_printf("--fd=%d", confined_pass(confined, listener));
	*socket = socket_connect(spec->directory, "shares", error);
	if (*socket < 0)
		return NULL;

	confined_add(confined, "--remount-ro", "/", "--", daemon->path, listen_option, NULL);
	for (const char *const *option = daemon->options; *option; option++)
		confined_add(confined, *option, NULL);
	if (daemon->translates) {
		confined_option(confined, "--translate-uid", "host:0:%u:1", spec->uid);
		confined_option(confined, "--translate-gid", "host:0:%u:1", spec->gid);
	}
	return confined_start(confined, log_fd, error);
}
