/* The operations that read and set attributes. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "backend/share/freshness.h"
#include "backend/share/guard.h"
#include "backend/share/operations.h"

int fuse_getattr(FuseCall *call)
{
	Inode *inode = call->inode;
	FileStatus status = { .attributes = inode->told };
	const int fd = inode_fd(inode);
	/* The guest can still hold what it has removed, such as a FIFO, without our knowing. */
	if (fd < 0 && inode->unlinked)
		status.attributes.nlink = 0;
	else if (fd < 0 || !file_status(fd, "", &status))
		return errno;
	const struct fuse_attr_out out = freshness_tell(inode, &status);
	return fuse_reply(call, &out, sizeof out);
}

static struct timespec wanted_time(uint32_t valid, uint32_t given, uint32_t now, uint64_t seconds,
				   uint32_t nanoseconds)
{
	return (struct timespec){ (time_t)seconds, valid & now	   ? UTIME_NOW
						   : valid & given ? nanoseconds
								   : UTIME_OMIT };
}

static int resize(const FuseCall *call, const char *path)
{
	const struct fuse_setattr_in *in = &call->in.setattr;
	return in->valid & FATTR_FH
		       ? ftruncate(fuse_handle_fd(in->fh, call->inode), (off_t)in->size)
		       : truncate(path, (off_t)in->size);
}

/* All that the guest makes is the host user's. So owners stay, and nothing may be set-user-id. */
int fuse_setattr(FuseCall *call)
{
	const struct fuse_setattr_in *in = &call->in.setattr;
	const int fd = inode_fd(call->inode);
	const int refusal = fd < 0 ? errno : guard_check_inode(call->inode);
	if (refusal)
		return refusal;
	if (in->valid & FATTR_MODE && (in->mode & S_ISUID || S_ISLNK(call->inode->identity.type)))
		return EPERM;

	const FdPath path = fd_path(fd);
	const struct timespec times[] = {
		wanted_time(in->valid, FATTR_ATIME, FATTR_ATIME_NOW, in->atime, in->atimensec),
		wanted_time(in->valid, FATTR_MTIME, FATTR_MTIME_NOW, in->mtime, in->mtimensec),
	};
	if ((in->valid & FATTR_MODE && chmod(path.text, in->mode & ALLPERMS) < 0) ||
	    (in->valid & FATTR_SIZE && resize(call, path.text) < 0) ||
	    (in->valid & (FATTR_ATIME | FATTR_MTIME) &&
	     utimensat(AT_FDCWD, path.text, times, 0) < 0))
		return errno;
	freshness_expect(call->inode, OUTDATED_ALL);
	return fuse_getattr(call);
}

int fuse_readlink(FuseCall *call)
{
	char target[PATH_MAX];
	const int fd = inode_fd(call->inode);
	const ssize_t size = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof target);
	return size < 0 ? errno : fuse_reply(call, target, size);
}

int fuse_statfs(FuseCall *call)
{
	struct statfs system;
	const int fd = inode_fd(call->inode);
	if (fd < 0 || fstatfs(fd, &system) < 0)
		return errno;
	const struct fuse_kstatfs out = { .blocks = system.f_blocks,
					  .bfree = system.f_bfree,
					  .bavail = system.f_bavail,
					  .files = system.f_files,
					  .ffree = system.f_ffree,
					  .bsize = system.f_bsize,
					  .namelen = system.f_namelen,
					  .frsize = system.f_frsize };
	return fuse_reply(call, &out, sizeof out);
}
