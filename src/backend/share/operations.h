/* The FUSE operations. Each gives 0 or an errno. The guest's kernel checks permissions. */
#pragma once

#include <errno.h>

#include "backend/share/inodes.h"
#include "backend/share/span.h"

typedef struct {
	uint32_t opcode;
	uint32_t uid;
	Inode *inode; /* a directory, if there is a @name */
	union {
		struct fuse_init_in init;
		struct fuse_forget_in forget;
		struct fuse_setattr_in setattr;
		struct fuse_mknod_in mknod;
		struct fuse_mkdir_in mkdir;
		struct fuse_rename2_in rename;
		struct fuse_link_in link;
		struct fuse_open_in open;
		struct fuse_create_in create;
		struct fuse_read_in read;
		struct fuse_write_in write;
		struct fuse_fsync_in fsync;
		struct fuse_fallocate_in fallocate;
		struct fuse_lseek_in lseek;
		struct fuse_ioctl_in ioctl;
		uint64_t handle; /* comes first, where there is one */
	} in;
	int fd;		   /* what the handle stands for */
	const char *name;  /* one component, neither "." nor ".." */
	const char *other; /* a second such name, or a link's target */
	Span data;	   /* the rest of the request */
	Span room;	   /* for the reply */
	size_t replied;
} FuseCall;

typedef int FuseOperation(FuseCall *call);

/* Adds to the reply, and returns 0. */
static inline int fuse_reply(FuseCall *call, const void *data, size_t size)
{
	call->replied += span_put(&call->room, data, size);
	return 0;
}

/* In names.c. */
FuseOperation fuse_lookup, fuse_mknod, fuse_mkdir, fuse_symlink, fuse_link, fuse_remove,
	fuse_rename;

/* In attributes.c. */
FuseOperation fuse_getattr, fuse_setattr, fuse_readlink, fuse_statfs;

/* In contents.c. */
FuseOperation fuse_open, fuse_create, fuse_opendir, fuse_release, fuse_read, fuse_write,
	fuse_readdir, fuse_flush, fuse_fsync, fuse_fallocate, fuse_lseek;

/* Lets the guest have at most @count files open. */
void fuse_limit_handles(unsigned count);

/* The descriptor of a @handle that is open on @inode, or -1. */
int fuse_handle_fd(uint64_t handle, const Inode *inode);
