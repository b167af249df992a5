#include "backend/guest/assembly.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "backend/channel/layout.h"
#include "backend/guest/basics.h"
#include "backend/guest/file.h"
#include "backend/guest/handback.h"
#include "backend/guest/sockets.h"

#define ROOT LAYOUT_SCRATCH "/root"
#define UPPER LAYOUT_FILES "/" LAYOUT_DATA
#define WORK LAYOUT_FILES "/work"

/* What the guest gets before it enters its root. The engine's masks on /proc and /sys stay. */
static const struct {
	const char *source;
	const char *target;
	const char *options; /* NULL for a bind */
} basic_mounts[] = {
	{ "/proc", ROOT "/proc" },
	{ "/sys", ROOT "/sys" },
	{ "tmpfs", ROOT "/run", "mode=755" },
	{ "tmpfs", ROOT "/dev", "mode=755" },
	{ "tmpfs", ROOT "/dev/shm", "mode=1777" },
	{ "devpts", ROOT "/dev/pts", "gid=5,mode=620,ptmxmode=666" },
};

static const char *const links[][2] = {
	{ "pts/ptmx", ROOT "/dev/ptmx" },	   { "/proc/self/fd", ROOT "/dev/fd" },
	{ "/proc/self/fd/0", ROOT "/dev/stdin" },  { "/proc/self/fd/1", ROOT "/dev/stdout" },
	{ "/proc/self/fd/2", ROOT "/dev/stderr" },
};

/* The ids of the mounts that hold the guest's own files. There are none in a microVM. */
static Buffer own_mounts;

static uint64_t mount_id(const char *path)
{
	struct statx status = { 0 };
	statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status);
	return status.stx_mnt_id;
}

static bool note_own(const char *path)
{
	buffer_append(&own_mounts, &(uint64_t){ mount_id(path) }, sizeof(uint64_t));
	return true;
}

bool assembly_is_shared(const char *path)
{
	if (buffer_size(&own_mounts) == 0)
		return false;
	const uint64_t id = mount_id(path);
	for (size_t at = 0; at < buffer_size(&own_mounts); at += sizeof id)
		if (memcmp(buffer_data(&own_mounts) + at, &id, sizeof id) == 0)
			return false;
	/* A part of the root may also be shown elsewhere, in a mount of its own. */
	struct statfs root, holder;
	return statfs("/", &root) < 0 || statfs(path, &holder) < 0 ||
	       holder.f_type != OVERLAYFS_SUPER_MAGIC ||
	       memcmp(&holder.f_fsid, &root.f_fsid, sizeof root.f_fsid) != 0;
}

static bool mount_new(Call *call, const char *type, const char *target, const char *options)
{
	return (make_directories(target, strlen(target)) &&
		mount(type, target, type, MS_NOSUID, options) == 0 && note_own(target)) ||
	       call_fail(call, "cannot mount %s on %s", type, target);
}

/* A copy of @source and the mounts below it, from which no path leads up. */
static int clone_tree(const char *source)
{
	return open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
}

/* Takes @tree. */
static bool show(Call *call, int tree, const char *target)
{
	const bool shown = tree >= 0 && make_directories(target, strlen(target)) &&
			   move_mount(tree, "", AT_FDCWD, target,
				      MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) == 0;
	if (!shown)
		call_fail(call, "cannot mount %s", target);
	close(tree);
	return shown;
}

/* The engine went by the share's path, which another sandbox may have swapped for a link. */
static bool is_expected(const char *path, const char *identity)
{
	struct stat status;
	char found[64];
	if (stat(path, &status) < 0)
		return false;
	snprintf(found, sizeof found, "%lu:%lu", status.st_dev, status.st_ino);
	errno = ESTALE;
	return strcmp(found, identity) == 0;
}

typedef struct {
	bool writable;
	char identity[64];
	const char *target;
	char path[PATH_MAX + sizeof LAYOUT_SHARES];
} Shared;

static Shared read_share(const char *entry)
{
	Shared share = { 0 };
	char access[3] = "";
	int length = 0;
	sscanf(entry, "%2s %63s %n", access, share.identity, &length);
	share.writable = strcmp(access, "rw") == 0;
	share.target = entry + length;
	snprintf(share.path, sizeof share.path, LAYOUT_SHARES "%s", share.target);
	return share;
}

/* An engine's "read-only" leaves out what the host has mounted below a share. */
static bool secure_shares(Call *call)
{
	for (const char *entry = NULL; (entry = message_next(&call->request, "share", entry));) {
		const Shared share = read_share(entry);
		struct mount_attr limits = { MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
					     (share.writable ? 0 : MOUNT_ATTR_RDONLY) };
		if (!is_expected(share.path, share.identity) ||
		    mount_setattr(AT_FDCWD, share.path, AT_RECURSIVE, &limits, sizeof limits) < 0)
			return call_fail(call, "cannot share %s", share.target);
		/* A read-only share above has closed it too. What the host has closed stays so. */
		struct mount_attr reopened = { .attr_clr = MOUNT_ATTR_RDONLY };
		if (share.writable)
			mount_setattr(AT_FDCWD, share.path, 0, &reopened, sizeof reopened);
	}
	return true;
}

static bool finish_shares(Call *call)
{
	if (!sockets_cover(LAYOUT_SHARES))
		return call_fail(call, "cannot look for the host's sockets in the shares");
	for (const char *entry = NULL; (entry = message_next(&call->request, "share", entry));) {
		const Shared share = read_share(entry);
		struct statfs system;
		if (statfs(share.path, &system) == 0 && !(system.f_flags & ST_RDONLY))
			handback_add(share.path);
	}
	return true;
}

static bool mount_root(Call *call)
{
	char options[4096] = "userxattr,index=off,xino=off,upperdir=" UPPER ",workdir=" WORK;
	const char *separator = ",lowerdir=";
	for (const char *layer = NULL; (layer = message_next(&call->request, "layer", layer));) {
		const size_t used = strlen(options);
		snprintf(options + used, sizeof options - used, "%s%s", separator, layer);
		separator = ":";
	}
	mkdir(UPPER, 0755);
	mkdir(WORK, 0755);
	struct stat work;
	errno = EPERM;
	if (stat(WORK, &work) == 0 && work.st_uid != 0)
		return call_fail(call, "its files were made under another container engine");

	return mount_new(call, "tmpfs", LAYOUT_SCRATCH, "mode=755") &&
	       ((mkdir(ROOT, 0755) == 0 && mount("overlay", ROOT, "overlay", 0, options) == 0) ||
		call_fail(call,
			  "cannot mount an overlay, which needs Linux 5.12 and KITBOX_HOME on "
			  "a local file system"));
}

static bool show_devices(Call *call)
{
	glob_t found = { 0 };
	bool shown = true;
	glob("/dev/*", 0, NULL, &found);
	for (size_t i = 0; shown && i < found.gl_pathc; i++) {
		char target[PATH_MAX];
		struct stat status;
		snprintf(target, sizeof target, ROOT "%s", found.gl_pathv[i]);
		if (lstat(found.gl_pathv[i], &status) == 0 && S_ISCHR(status.st_mode) &&
		    mknod(target, S_IFREG, 0) == 0)
			shown = show(call, clone_tree(found.gl_pathv[i]), target);
	}
	globfree(&found);
	return shown;
}

static bool enter_root(Call *call)
{
	for (size_t i = 0; i < sizeof basic_mounts / sizeof *basic_mounts; i++) {
		const char *source = basic_mounts[i].source, *target = basic_mounts[i].target;
		const char *options = basic_mounts[i].options;
		/* Out here, a link of the guest's would lead to the engine's mounts. */
		unlink(target);
		if (!(options ? mount_new(call, source, target, options)
			      : show(call, clone_tree(source), target)))
			return false;
	}
	for (size_t i = 0; i < sizeof links / sizeof *links; i++)
		if (symlink(links[i][0], links[i][1]) < 0)
			return call_fail(call, "cannot make %s", links[i][1]);
	return show_devices(call) &&
	       ((chdir(ROOT) == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 &&
		 chroot(".") == 0) ||
		call_fail(call, "cannot enter the root file system"));
}

typedef struct {
	char type[16];
	char source[64]; /* or the options of a tmpfs */
	const char *target;
	int tree;
} Mount;

/* Called outside the root. Inside, a link of the guest's could use any descriptor that led out. */
static bool prepare_mount(Call *call, const char *entry, Buffer *mounts)
{
	Mount next = { 0 };
	int length = 0;
	sscanf(entry, "%15s %63s %n", next.type, next.source, &length);
	next.target = entry + length;

	if (strcmp(next.type, "bind") == 0) {
		mkdir(next.source, 0755);
		next.tree = clone_tree(next.source);
	} else if (strcmp(next.type, "tmpfs") != 0) {
		char source[PATH_MAX + sizeof LAYOUT_SHARES];
		snprintf(source, sizeof source, LAYOUT_SHARES "%s", next.target);
		next.tree = clone_tree(source);
	}
	buffer_append(mounts, &next, sizeof next);
	return next.tree >= 0 || call_fail(call, "cannot mount %s", next.target);
}

static bool mount_other(Call *call, const Mount *next)
{
	if (strcmp(next->type, "tmpfs") == 0)
		return mount_new(call, next->type, next->target, next->source);
	return show(call, next->tree, next->target) &&
	       (strcmp(next->type, "bind") != 0 || note_own(next->target));
}

/* So that programs count the sandbox's CPUs, not the host's. Each sandbox starts at another. */
static void keep_cpus(int64_t count)
{
	cpu_set_t set;
	if (sched_getaffinity(0, sizeof set, &set) < 0)
		return;
	const int first = sched_getcpu();
	for (int i = 0; i < CPU_SETSIZE; i++) {
		const int cpu = (first + i) % CPU_SETSIZE;
		if (CPU_ISSET(cpu, &set) && count-- <= 0)
			CPU_CLR(cpu, &set);
	}
	sched_setaffinity(0, sizeof set, &set);
}

static bool assemble(Call *call, Buffer *mounts)
{
	keep_cpus(message_number(&call->request, "cpus", CPU_SETSIZE));
	if (!secure_shares(call) || !mount_root(call) || !finish_shares(call))
		return false;
	for (const char *entry = NULL; (entry = message_next(&call->request, "mount", entry));)
		if (!prepare_mount(call, entry, mounts))
			return false;
	if (!enter_root(call))
		return false;
	basics_provide(message_field(&call->request, "user"),
		       message_field(&call->request, "directory"));
	for (Mount next; buffer_take(mounts, &next, sizeof next) > 0;)
		if (!mount_other(call, &next))
			return false;
	handback_begin(call->stream->loop);
	return true;
}

void assembly_call(Call *call)
{
	Buffer mounts = { 0 };
	if (assemble(call, &mounts))
		call_done(call, NULL, 0);
	buffer_clear(&mounts);
}
