/* The operations on open files and directories. A handle is the number of our descriptor. */
#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/share/freshness.h"
#include "backend/share/guard.h"
#include "backend/share/operations.h"
#include "base/files.h"

enum {
	LISTING_SIZE = 4096,
	RETRY_US = 3 * G_USEC_PER_SEC, /* more than a guest takes to try an open again */
};

static GHashTable *handles; /* descriptor -> Inode */
static unsigned most_handles;

void fuse_limit_handles(unsigned count)
{
	handles = g_hash_table_new(NULL, NULL);
	most_handles = count;
}

int fuse_handle_fd(uint64_t handle, const Inode *inode)
{
	return g_hash_table_lookup(handles, GSIZE_TO_POINTER(handle)) == inode ? (int)handle : -1;
}

static int open_handle(int directory, const char *path, int flags, mode_t mode)
{
	errno = ENFILE;
	return g_hash_table_size(handles) < most_handles
		       ? openat(directory, path, flags | O_CLOEXEC, mode)
		       : -1;
}

static int reply_handle(FuseCall *call, Inode *inode, int fd, uint32_t flags)
{
	inode_hold(inode);
	g_hash_table_insert(handles, GINT_TO_POINTER(fd), inode);
	const struct fuse_open_out out = { .fh = fd, .open_flags = flags };
	return fuse_reply(call, &out, sizeof out);
}

/* Only a remote file system has errors to report on closing. */
static uint32_t file_flags(const Inode *inode)
{
	return freshness_is_watched(inode) ? FOPEN_NOFLUSH : 0;
}

/*
 * Some changes make no event, such as those through a new hard link. ESTALE has the guest look the
 * file up and open it again, but it tries only once.
 */
static bool has_changed_unseen(Inode *inode, const FileStatus *status)
{
	const int64_t now = g_get_monotonic_time();
	if (!freshness_check(inode, status) || now - inode->told_at < RETRY_US)
		return false;
	inode->told_at = now;
	return true;
}

/*
 * The guest may not have heard yet that the host has saved another file under the name, and would
 * write to one that is gone. If it asks again for a file that it holds, it came through /dev/fd.
 */
static bool is_superseded(Inode *inode)
{
	inode->sent_back = freshness_check_names(inode) && !(inode->sent_back && inode->opens > 0);
	return inode->sent_back;
}

int fuse_open(FuseCall *call)
{
	Inode *inode = call->inode;
	const int flags = (int)call->in.open.flags & (O_ACCMODE | O_TRUNC);
	FileStatus status;
	if (!S_ISREG(inode->identity.type))
		return EINVAL;
	if (inode_fd(inode) < 0 || !file_status(inode->fd, "", &status))
		return errno;
	if (flags != O_RDONLY && guard_check_inode(inode))
		return EROFS;
	if ((flags != O_RDONLY && is_superseded(inode)) || has_changed_unseen(inode, &status))
		return ESTALE;

	const int fd = open_handle(AT_FDCWD, fd_path(inode->fd).text, flags, 0);
	if (fd < 0)
		return errno;
	if (flags & O_TRUNC)
		freshness_expect(inode, OUTDATED_CONTENT);
	return reply_handle(call, inode, fd, file_flags(inode));
}

int fuse_create(FuseCall *call)
{
	const struct fuse_create_in *in = &call->in.create;
	const int directory = inode_fd(call->inode);
	const int refusal = directory < 0 ? errno : guard_check_name(call->inode, call->name);
	if (refusal || in->mode & S_ISUID)
		return refusal ? refusal : EPERM;

	auto_fd int fd =
		open_handle(directory, call->name, (int)(in->flags & O_ACCMODE) | O_CREAT | O_EXCL,
			    in->mode & ALLPERMS);
	/* The host has just made it, and it could be anything. The guest looks again. */
	if (fd < 0)
		return errno == EEXIST && !(in->flags & O_EXCL) ? ESTALE : errno;
	FileStatus status;
	Inode *inode = inode_adopt(call->inode, call->name,
				   open(fd_path(fd).text, O_PATH | O_CLOEXEC), &status);
	if (!inode)
		return errno;
	freshness_expect(call->inode, OUTDATED_ALL);
	const struct fuse_entry_out out = freshness_tell_entry(call->inode, inode, &status);
	fuse_reply(call, &out, sizeof out);
	return reply_handle(call, inode, g_steal_fd(&fd), file_flags(inode));
}

/* The guest keeps a listing for as long as neither an event nor the change time says otherwise. */
int fuse_opendir(FuseCall *call)
{
	Inode *inode = call->inode;
	FileStatus status;
	if (inode_fd(inode) < 0 || !file_status(inode->fd, "", &status))
		return errno;
	const int fd = open_handle(inode->fd, ".", O_RDONLY | O_DIRECTORY, 0);
	if (fd < 0)
		return errno;

	const uint64_t changed = status.attributes.ctime << 32 | status.attributes.ctimensec;
	const uint32_t flags = FOPEN_CACHE_DIR | (inode->listed == changed ? FOPEN_KEEP_CACHE : 0);
	inode->listed = changed;
	return reply_handle(call, inode, fd, freshness_is_watched(inode) ? flags : 0);
}

int fuse_release(FuseCall *call)
{
	g_hash_table_remove(handles, GINT_TO_POINTER(call->fd));
	inode_let_go(call->inode);
	close(call->fd);
	return 0;
}

int fuse_read(FuseCall *call)
{
	span_limit(&call->room, call->in.read.size);
	const ssize_t size =
		preadv(call->fd, call->room.parts, call->room.count, (off_t)call->in.read.offset);
	call->replied = MAX(size, 0);
	return size < 0 ? errno : 0;
}

int fuse_write(FuseCall *call)
{
	const struct fuse_write_in *in = &call->in.write;
	/* The host may have appended too. Pages of a mapping go where they belong. */
	const bool mapped = in->write_flags & FUSE_WRITE_CACHE;
	const bool appends = in->flags & O_APPEND && !mapped;
	span_limit(&call->data, in->size);
	const ssize_t size = pwritev2(call->fd, call->data.parts, call->data.count,
				      (off_t)in->offset, appends ? RWF_APPEND : 0);
	if (size < 0)
		return errno;
	if (mapped)
		freshness_expect_times(call->inode);
	else
		freshness_expect(call->inode, OUTDATED_CONTENT);
	const struct fuse_write_out out = { .size = size };
	return fuse_reply(call, &out, sizeof out);
}

/* An empty one leaves the guest to look the name up itself. */
static struct fuse_entry_out describe(Inode *directory, const char *name)
{
	FileStatus status;
	Inode *inode = g_str_equal(name, ".") || g_str_equal(name, "..")
			       ? NULL
			       : inode_find(directory, name, &status);
	return inode ? freshness_tell_entry(directory, inode, &status)
		     : (struct fuse_entry_out){ 0 };
}

/* False if there is no room for it. */
static bool list(FuseCall *call, const struct dirent64 *entry, size_t room)
{
	const bool plus = call->opcode == FUSE_READDIRPLUS;
	const struct fuse_dirent head = { entry->d_ino, entry->d_off, strlen(entry->d_name),
					  entry->d_type };
	const size_t size = FUSE_DIRENT_SIZE(&head);
	if (call->replied + size + (plus ? sizeof(struct fuse_entry_out) : 0) > room)
		return false;
	if (plus) {
		const struct fuse_entry_out out = describe(call->inode, entry->d_name);
		fuse_reply(call, &out, sizeof out);
	}
	fuse_reply(call, &head, FUSE_NAME_OFFSET);
	fuse_reply(call, entry->d_name, head.namelen);
	fuse_reply(call, &(uint64_t){ 0 }, size - FUSE_NAME_OFFSET - head.namelen);
	return true;
}

int fuse_readdir(FuseCall *call)
{
	alignas(struct dirent64) char entries[LISTING_SIZE];
	const size_t room = MIN(call->in.read.size, span_size(&call->room));
	const ssize_t size = lseek(call->fd, (off_t)call->in.read.offset, SEEK_SET) < 0
				     ? -1
				     : getdents64(call->fd, entries, sizeof entries);
	for (ssize_t at = 0; at < size;) {
		const struct dirent64 *entry = (const void *)(entries + at);
		if (!list(call, entry, room))
			break;
		at += entry->d_reclen;
	}
	return size < 0 ? errno : 0;
}

int fuse_flush(FuseCall *call)
{
	const int copy = dup(call->fd);
	return copy < 0 || close(copy) < 0 ? errno : 0;
}

int fuse_fsync(FuseCall *call)
{
	const bool data_only = call->in.fsync.fsync_flags & FUSE_FSYNC_FDATASYNC;
	return (data_only ? fdatasync : fsync)(call->fd) < 0 ? errno : 0;
}

int fuse_fallocate(FuseCall *call)
{
	const struct fuse_fallocate_in *in = &call->in.fallocate;
	if (fallocate(call->fd, (int)in->mode, (off_t)in->offset, (off_t)in->length) < 0)
		return errno;
	freshness_expect(call->inode, OUTDATED_CONTENT);
	return 0;
}

int fuse_lseek(FuseCall *call)
{
	const off_t at = lseek(call->fd, (off_t)call->in.lseek.offset, (int)call->in.lseek.whence);
	const struct fuse_lseek_out out = { at };
	return at < 0 ? errno : fuse_reply(call, &out, sizeof out);
}
