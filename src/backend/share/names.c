/* The operations that find, make, move and remove names. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/share/freshness.h"
#include "backend/share/guard.h"
#include "backend/share/operations.h"

int fuse_lookup(FuseCall *call)
{
	FileStatus status;
	Inode *inode = inode_find(call->inode, call->name, &status);
	if (!inode)
		return errno;
	const struct fuse_entry_out out = freshness_tell_entry(call->inode, inode, &status);
	return fuse_reply(call, &out, sizeof out);
}

/* @result is that of the system call which made the name. */
static int reply_made(FuseCall *call, int result)
{
	if (result < 0)
		return errno;
	freshness_expect(call->inode, OUTDATED_ALL);
	return fuse_lookup(call);
}

/* Opens @directory's descriptor, if @name may be changed there. */
static int prepare(Inode *directory, const char *name)
{
	return inode_fd(directory) < 0 ? errno : guard_check_name(directory, name);
}

int fuse_mknod(FuseCall *call)
{
	const mode_t mode = call->in.mknod.mode;
	if (mode & S_ISUID || !(S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode)))
		return EPERM;
	const int refusal = prepare(call->inode, call->name);
	return refusal ? refusal : reply_made(call, mknodat(call->inode->fd, call->name, mode, 0));
}

int fuse_mkdir(FuseCall *call)
{
	const int fd = inode_fd(call->inode);
	const int refusal = fd < 0 ? errno : guard_check_new_directory(call->inode, call->name);
	return refusal ? refusal : reply_made(call, mkdirat(fd, call->name, call->in.mkdir.mode));
}

int fuse_symlink(FuseCall *call)
{
	const int refusal = prepare(call->inode, call->name);
	return refusal ? refusal
		       : reply_made(call, symlinkat(call->other, call->inode->fd, call->name));
}

int fuse_link(FuseCall *call)
{
	Inode *old = inode_by_id(call->in.link.oldnodeid);
	if (!old || inode_fd(old) < 0)
		return old ? errno : ESTALE;
	/* As between mounts, after which programs copy instead. */
	const int refusal = guard_check_inode(old) ? EXDEV : prepare(call->inode, call->name);
	if (refusal)
		return refusal;
	const int result = linkat(AT_FDCWD, fd_path(old->fd).text, call->inode->fd, call->name,
				  AT_SYMLINK_FOLLOW);
	if (result == 0)
		freshness_expect(old, OUTDATED_CHANGE_TIME);
	return reply_made(call, result);
}

/*
 * Freeing a file is most of the work, and a descriptor puts that off until the guest has its reply.
 * NFS would move such a file aside instead. A removed directory can still be listed.
 */
static void prepare_removal(const DirectoryEntry *entry)
{
	if (entry && (entry->inode->entries || freshness_is_watched(entry->directory)))
		inode_fd(entry->inode);
	else if (entry)
		inode_rest(entry->inode);
}

int fuse_remove(FuseCall *call)
{
	const int refusal = prepare(call->inode, call->name);
	if (refusal)
		return refusal;
	const int fd = call->inode->fd;
	DirectoryEntry *entry = inode_entry(call->inode, call->name);
	prepare_removal(entry);
	if (unlinkat(fd, call->name, call->opcode == FUSE_RMDIR ? AT_REMOVEDIR : 0) < 0)
		return errno;
	if (entry)
		entry_unlink(entry);
	freshness_expect(call->inode, OUTDATED_ALL);
	return 0;
}

/* Takes @name from the inode that has it, which it returns, or NULL. */
static Inode *take_name(const Inode *directory, const char *name)
{
	DirectoryEntry *entry = inode_entry(directory, name);
	if (!entry)
		return NULL;
	Inode *inode = entry->inode;
	entry_drop(entry);
	freshness_expect(inode, OUTDATED_CHANGE_TIME);
	return inode;
}

static void note_rename(const FuseCall *call, Inode *to)
{
	const bool exchanged = call->in.rename.flags & RENAME_EXCHANGE;
	Inode *moved = take_name(call->inode, call->name);
	Inode *back = exchanged ? take_name(to, call->other) : NULL;
	DirectoryEntry *replaced = inode_entry(to, call->other);
	if (replaced)
		entry_unlink(replaced);
	if (moved)
		inode_name(moved, to, call->other);
	if (back)
		inode_name(back, call->inode, call->name);
	freshness_expect(call->inode, OUTDATED_ALL);
	freshness_expect(to, OUTDATED_ALL);
}

int fuse_rename(FuseCall *call)
{
	Inode *to = inode_by_id(call->in.rename.newdir);
	const unsigned flags = call->in.rename.flags;
	if (!to || !to->entries)
		return ESTALE;
	if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE))
		return EINVAL;
	int refusal = prepare(call->inode, call->name);
	if (refusal || (refusal = prepare(to, call->other)))
		return refusal;

	prepare_removal(inode_entry(to, call->other));
	if (renameat2(call->inode->fd, call->name, to->fd, call->other, flags) < 0)
		return errno;
	note_rename(call, to);
	return 0;
}
