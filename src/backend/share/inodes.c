#include "backend/share/inodes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "backend/share/lookout.h"
#include "backend/share/notices.h"
#include "base/files.h"

enum {
	MAX_INODES = 4000000, /* about what 8 GiB of guest can remember; each takes us 370 bytes */
};

static GHashTable *by_id;
static GHashTable *by_identity;
static GQueue recent; /* those with a descriptor that may be closed, the last used first */
static unsigned most_recent;
static GArray *doubtful; /* ids of those that may no longer be needed */
static uint64_t last_id;

bool file_status(int fd, const char *name, FileStatus *status)
{
	struct statx x;
	if (statx(fd, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &x) < 0)
		return false;
	/* File systems on a device reuse numbers at once. An overlay changes times of birth. */
	const bool has_birth = x.stx_mask & STATX_BTIME && x.stx_dev_major != 0;
	status->identity =
		(FileIdentity){ x.stx_mnt_id, makedev(x.stx_dev_major, x.stx_dev_minor), x.stx_ino,
				has_birth ? (uint64_t)x.stx_btime.tv_sec << 32 | x.stx_btime.tv_nsec
					  : 0,
				x.stx_mode & S_IFMT };
	status->attributes =
		(struct fuse_attr){ .ino = x.stx_ino,
				    .size = x.stx_size,
				    .blocks = x.stx_blocks,
				    .atime = x.stx_atime.tv_sec,
				    .mtime = x.stx_mtime.tv_sec,
				    .ctime = x.stx_ctime.tv_sec,
				    .atimensec = x.stx_atime.tv_nsec,
				    .mtimensec = x.stx_mtime.tv_nsec,
				    .ctimensec = x.stx_ctime.tv_nsec,
				    .mode = x.stx_mode,
				    .nlink = x.stx_nlink,
				    .uid = x.stx_uid,
				    .gid = x.stx_gid,
				    .rdev = makedev(x.stx_rdev_major, x.stx_rdev_minor),
				    .blksize = x.stx_blksize };
	return true;
}

FdPath fd_path(int fd)
{
	FdPath path;
	g_snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
	return path;
}

static unsigned hash_identity(const void *identity)
{
	return g_int64_hash(&((const FileIdentity *)identity)->number);
}

static gboolean same_identity(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(FileIdentity)) == 0;
}

Inode *inode_by_id(uint64_t id)
{
	return g_hash_table_lookup(by_id, &id);
}

Inode *inode_by_identity(const FileIdentity *identity)
{
	return g_hash_table_lookup(by_identity, identity);
}

bool inode_is(const Inode *inode, const FileStatus *status)
{
	return same_identity(&inode->identity, &status->identity);
}

DirectoryEntry *inode_entry(const Inode *directory, const char *name)
{
	return directory->entries ? g_hash_table_lookup(directory->entries, name) : NULL;
}

GArray *inodes_list_directories(void)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	GHashTableIter all;
	g_hash_table_iter_init(&all, by_id);
	for (Inode *inode = NULL; g_hash_table_iter_next(&all, NULL, (void **)&inode);)
		if (inode->entries)
			g_array_append_val(ids, inode->id);
	return ids;
}

static bool is_recent(const Inode *inode)
{
	return inode->fd >= 0 && inode->opens == 0;
}

void inode_rest(Inode *inode)
{
	if (!is_recent(inode))
		return;
	g_queue_unlink(&recent, &inode->recent);
	fd_clear(&inode->fd);
}

/* Takes @fd. */
static void keep_fd(Inode *inode, int fd)
{
	if (inode->fd >= 0) {
		fd_clear(&fd);
		inode_fd(inode);
		return;
	}
	inode->fd = fd;
	g_queue_push_head_link(&recent, &inode->recent);
}

void inode_hold(Inode *inode)
{
	if (inode->opens++ == 0)
		g_queue_unlink(&recent, &inode->recent);
}

void inode_let_go(Inode *inode)
{
	if (--inode->opens == 0)
		g_queue_push_head_link(&recent, &inode->recent);
	g_array_append_val(doubtful, inode->id);
}

static int open_name(int directory, const char *name)
{
	return openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

/* The entry's directory has its descriptor. */
static bool reopen_entry(const DirectoryEntry *entry)
{
	auto_fd int fd = open_name(entry->directory->fd, entry->name);
	FileStatus status;
	if (fd < 0 && errno != ENOENT)
		return false;
	if (fd < 0 || !file_status(fd, "", &status) || !inode_is(entry->inode, &status)) {
		errno = ESTALE;
		return false;
	}
	keep_fd(entry->inode, g_steal_fd(&fd));
	return true;
}

/* Goes down from the nearest directory that has a descriptor, of which there may be any depth. */
static bool reopen(const DirectoryEntry *entry)
{
	g_autoptr(GPtrArray) way = g_ptr_array_new();
	for (;; entry = entry->directory->names->data) {
		g_ptr_array_add(way, (void *)entry);
		if (entry->directory->fd >= 0)
			break;
		errno = ESTALE;
		if (!entry->directory->names)
			return false;
	}
	for (unsigned i = way->len; i-- > 0;) {
		entry = way->pdata[i];
		if (!reopen_entry(entry))
			return false;
		if (i > 0 && i + 1 < way->len)
			inode_rest(entry->directory);
	}
	return true;
}

int inode_fd(Inode *inode)
{
	if (is_recent(inode)) {
		g_queue_unlink(&recent, &inode->recent);
		g_queue_push_head_link(&recent, &inode->recent);
	}
	errno = inode->unlinked ? ENOENT : ESTALE;
	for (const GSList *name = inode->names; name && inode->fd < 0; name = name->next)
		reopen(name->data);
	return inode->fd;
}

void entry_drop(DirectoryEntry *entry)
{
	g_array_append_val(doubtful, entry->directory->id);
	entry->inode->names = g_slist_remove(entry->inode->names, entry);
	g_hash_table_remove(entry->directory->entries, entry->name);
}

void entry_lose(DirectoryEntry *entry)
{
	notices_add_name(entry->inode->id, entry->directory->id, entry->name);
	entry_drop(entry);
}

/* A file that takes its number is to be another to the guest. */
static void retire(Inode *inode)
{
	if (inode_by_identity(&inode->identity) == inode)
		g_hash_table_remove(by_identity, &inode->identity);
	if (inode->watch >= 0)
		lookout_remove(inode->watch, inode);
	inode->watch = -1;
}

void entry_unlink(DirectoryEntry *entry)
{
	Inode *inode = entry->inode;
	entry_drop(entry);
	inode->outdated = MAX(inode->outdated, OUTDATED_CHANGE_TIME);
	inode->unlinked = !inode->names;
	g_array_append_val(doubtful, inode->id);
	if (inode->unlinked && (inode->entries || inode->opens == 0))
		retire(inode);
}

void inode_lose(Inode *directory)
{
	if (directory->names)
		entry_lose(directory->names->data);
	retire(directory);
}

static bool is_above(const Inode *inode, const Inode *below)
{
	while (below != inode && below->names)
		below = ((const DirectoryEntry *)below->names->data)->directory;
	return below == inode;
}

void inode_name(Inode *inode, Inode *directory, const char *name)
{
	DirectoryEntry *entry = inode_entry(directory, name);
	if (entry && entry->inode == inode)
		return;
	if (entry)
		entry_lose(entry);
	if (inode->entries && inode->names)
		entry_lose(inode->names->data);
	/* The host has turned two directories inside out, and we have yet to hear of it. */
	if (inode->entries && is_above(inode, directory))
		return;

	entry = g_malloc(sizeof *entry + strlen(name) + 1);
	*entry = (DirectoryEntry){ directory, inode };
	g_stpcpy(entry->name, name);
	g_hash_table_insert(directory->entries, entry->name, entry);
	inode->names = g_slist_prepend(inode->names, entry);
	inode->unlinked = false;
}

static Inode *inode_new(int fd, FileStatus *status)
{
	Inode *inode = g_new(Inode, 1);
	*inode = (Inode){ ++last_id, status->identity, .watch = -1, .fd = -1, .recent = { inode } };
	g_hash_table_insert(by_id, &inode->id, inode);
	g_hash_table_insert(by_identity, &inode->identity, inode);
	g_array_append_val(doubtful, inode->id);
	if (status->identity.type == S_IFDIR) {
		inode->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
		inode->watch = lookout_add(fd_path(fd).text, inode);
		/* It may have changed before the watch began. */
		file_status(fd, "", status);
	}
	return inode;
}

Inode *inode_adopt(Inode *directory, const char *name, int fd, FileStatus *status)
{
	auto_fd int taken = fd;
	if (fd < 0 || !file_status(fd, "", status))
		return NULL;
	Inode *inode = inode_by_identity(&status->identity);
	if (!inode && g_hash_table_size(by_id) >= MAX_INODES) {
		errno = ENOMEM;
		return NULL;
	}
	if (!inode)
		inode = inode_new(fd, status);
	keep_fd(inode, g_steal_fd(&taken));
	if (directory)
		inode_name(inode, directory, name);
	return inode;
}

Inode *inode_find(Inode *directory, const char *name, FileStatus *status)
{
	const int parent = inode_fd(directory);
	return parent < 0 ? NULL : inode_adopt(directory, name, open_name(parent, name), status);
}

bool inodes_start(const char *path, unsigned spare)
{
	by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	by_identity = g_hash_table_new(hash_identity, same_identity);
	doubtful = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	most_recent = spare;

	FileStatus status;
	Inode *root = inode_adopt(NULL, NULL, open_name(AT_FDCWD, path), &status);
	if (root)
		inode_hold(root);
	return root;
}

void inode_forget(Inode *inode, uint64_t lookups)
{
	inode->lookups -= MIN(lookups, inode->lookups);
	g_array_append_val(doubtful, inode->id);
}

static void free_if_unused(Inode *inode)
{
	if (inode && inode->unlinked && !inode->entries)
		inode_rest(inode);
	if (!inode || inode->lookups > 0 || inode->opens > 0 ||
	    (inode->entries && g_hash_table_size(inode->entries) > 0))
		return;
	while (inode->names)
		entry_drop(inode->names->data);
	retire(inode);
	inode_rest(inode);
	notices_drop(inode->id);
	g_hash_table_remove(by_id, &inode->id);
	g_clear_pointer(&inode->entries, g_hash_table_unref);
	g_free(inode);
}

void inodes_tidy(void)
{
	for (unsigned i = 0; i < doubtful->len; i++)
		free_if_unused(inode_by_id(g_array_index(doubtful, uint64_t, i)));
	g_array_set_size(doubtful, 0);
	while (recent.length > most_recent)
		inode_rest(recent.tail->data);
}
