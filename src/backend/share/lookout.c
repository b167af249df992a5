#include "backend/share/lookout.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "base/files.h"

#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

enum {
	EVENTS = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE |
		 IN_EXCL_UNLINK,
	SHARE_OF_WATCHES = 4, /* the user's editor and other sandboxes need some too */
};

static int inotify = -1;
static GHashTable *owners;
static uint64_t most_watches;

int lookout_start(void)
{
	g_autofree char *limit = NULL;
	if (g_file_get_contents("/proc/sys/fs/inotify/max_user_watches", &limit, NULL, NULL))
		most_watches = g_ascii_strtoull(limit, NULL, 10) / SHARE_OF_WATCHES;
	owners = g_hash_table_new(NULL, NULL);
	inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return inotify;
}

/* Network and FUSE file systems change without this kernel's knowledge. */
static bool is_local(int fd)
{
	static const uint32_t local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					  F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
					  ZFS_MAGIC,	    BCACHEFS_MAGIC };
	struct statfs system = { 0 };
	fstatfs(fd, &system);
	for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
		if ((uint32_t)system.f_type == local[i])
			return true;
	return false;
}

/* An event there may spell a name otherwise than the guest did. */
static bool ignores_case(int fd)
{
	int flags = 0;
	return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_CASEFOLD_FL;
}

const GSList *lookout_owners(int watch)
{
	return g_hash_table_lookup(owners, GINT_TO_POINTER(watch));
}

int lookout_add(const char *path, void *owner)
{
	if (inotify < 0 || g_hash_table_size(owners) >= most_watches)
		return -1;
	auto_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const int watch = fd >= 0 && is_local(fd) && !ignores_case(fd)
				  ? inotify_add_watch(inotify, path, EVENTS)
				  : -1;
	if (watch >= 0)
		g_hash_table_insert(owners, GINT_TO_POINTER(watch),
				    g_slist_prepend((GSList *)lookout_owners(watch), owner));
	return watch;
}

void lookout_remove(int watch, const void *owner)
{
	GSList *others = g_slist_remove((GSList *)lookout_owners(watch), owner);
	if (others)
		g_hash_table_insert(owners, GINT_TO_POINTER(watch), others);
	else if (g_hash_table_remove(owners, GINT_TO_POINTER(watch)))
		inotify_rm_watch(inotify, watch);
}
