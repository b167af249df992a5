#include "backend/share/fuse.h"

#include <string.h>

#include "backend/channel/notice.h"
#include "backend/share/notices.h"
#include "backend/share/operations.h"

enum {
	MINOR_VERSION = 36,
	MAX_PAGES = 256,
	PAGE_BYTES = 4096,
	MAX_BACKGROUND = 64,
};

/* What follows an operation's fixed part, or what that starts with. */
typedef enum {
	PLAIN,
	HANDLE,
	NAME,
	TWO_NAMES,
	NAME_AND_TARGET,
} Form;

static int fuse_init(FuseCall *call)
{
	const uint32_t wanted = FUSE_ASYNC_READ | FUSE_ATOMIC_O_TRUNC | FUSE_BIG_WRITES |
				FUSE_AUTO_INVAL_DATA | FUSE_DO_READDIRPLUS | FUSE_READDIRPLUS_AUTO |
				FUSE_ASYNC_DIO | FUSE_PARALLEL_DIROPS | FUSE_MAX_PAGES |
				FUSE_HANDLE_KILLPRIV_V2;
	const struct fuse_init_out out = { .major = FUSE_KERNEL_VERSION,
					   .minor = MINOR_VERSION,
					   .max_readahead = call->in.init.max_readahead,
					   .flags = call->in.init.flags & wanted,
					   .max_background = MAX_BACKGROUND,
					   .congestion_threshold = MAX_BACKGROUND * 3 / 4,
					   .max_write = MAX_PAGES * PAGE_BYTES,
					   .time_gran = 1,
					   .max_pages = MAX_PAGES };
	return fuse_reply(call, &out, sizeof out);
}

static int fuse_forget(FuseCall *call)
{
	inode_forget(call->inode, call->in.forget.nlookup);
	return 0;
}

static int fuse_ioctl(FuseCall *call)
{
	static bool ended;
	const uint32_t command = call->in.ioctl.cmd;
	if (call->inode->id != FUSE_ROOT_ID || call->uid != 0 ||
	    (command != NOTICE_WAIT && command != NOTICE_END))
		return ENOTTY;
	ended |= command == NOTICE_END;
	if (ended)
		return ESHUTDOWN;
	if (notices_delay() != 0)
		return FUSE_LATER;

	char batch[NOTICE_BATCH_SIZE];
	const struct fuse_ioctl_out out = { .result = (int32_t)notices_take(batch) };
	fuse_reply(call, &out, sizeof out);
	return fuse_reply(call, batch, out.result);
}

/* The guest does without the others: it keeps locks to itself, and has no extended attributes. */
static const struct Operation {
	FuseOperation *run;
	size_t size;
	Form form;
} operations[] = {
	[FUSE_INIT] = { fuse_init, offsetof(struct fuse_init_in, flags2) },
	[FUSE_FORGET] = { fuse_forget, sizeof(struct fuse_forget_in) },
	[FUSE_IOCTL] = { fuse_ioctl, sizeof(struct fuse_ioctl_in) },
	[FUSE_LOOKUP] = { fuse_lookup, 0, NAME },
	[FUSE_MKNOD] = { fuse_mknod, sizeof(struct fuse_mknod_in), NAME },
	[FUSE_MKDIR] = { fuse_mkdir, sizeof(struct fuse_mkdir_in), NAME },
	[FUSE_SYMLINK] = { fuse_symlink, 0, NAME_AND_TARGET },
	[FUSE_LINK] = { fuse_link, sizeof(struct fuse_link_in), NAME },
	[FUSE_UNLINK] = { fuse_remove, 0, NAME },
	[FUSE_RMDIR] = { fuse_remove, 0, NAME },
	[FUSE_RENAME] = { fuse_rename, sizeof(struct fuse_rename_in), TWO_NAMES },
	[FUSE_RENAME2] = { fuse_rename, sizeof(struct fuse_rename2_in), TWO_NAMES },
	[FUSE_GETATTR] = { fuse_getattr },
	[FUSE_SETATTR] = { fuse_setattr, sizeof(struct fuse_setattr_in) },
	[FUSE_READLINK] = { fuse_readlink },
	[FUSE_STATFS] = { fuse_statfs },
	[FUSE_OPEN] = { fuse_open, sizeof(struct fuse_open_in) },
	[FUSE_CREATE] = { fuse_create, sizeof(struct fuse_create_in), NAME },
	[FUSE_OPENDIR] = { fuse_opendir },
	[FUSE_RELEASE] = { fuse_release, sizeof(struct fuse_release_in), HANDLE },
	[FUSE_RELEASEDIR] = { fuse_release, sizeof(struct fuse_release_in), HANDLE },
	[FUSE_READ] = { fuse_read, sizeof(struct fuse_read_in), HANDLE },
	[FUSE_WRITE] = { fuse_write, sizeof(struct fuse_write_in), HANDLE },
	[FUSE_READDIR] = { fuse_readdir, sizeof(struct fuse_read_in), HANDLE },
	[FUSE_READDIRPLUS] = { fuse_readdir, sizeof(struct fuse_read_in), HANDLE },
	[FUSE_FLUSH] = { fuse_flush, sizeof(uint64_t), HANDLE },
	[FUSE_FSYNC] = { fuse_fsync, sizeof(struct fuse_fsync_in), HANDLE },
	[FUSE_FSYNCDIR] = { fuse_fsync, sizeof(struct fuse_fsync_in), HANDLE },
	[FUSE_FALLOCATE] = { fuse_fallocate, sizeof(struct fuse_fallocate_in), HANDLE },
	[FUSE_LSEEK] = { fuse_lseek, sizeof(struct fuse_lseek_in), HANDLE },
};

/* This is what keeps the guest inside the share. */
static int check_name(const char *name)
{
	if (!*name || strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, ".."))
		return EINVAL;
	return strlen(name) > NAME_MAX ? ENAMETOOLONG : 0;
}

static int run_with_names(FuseCall *call, const struct Operation *operation)
{
	static char text[2 * PATH_MAX + 2];
	const size_t size = span_take(&call->data, text, sizeof text - 2);
	text[size] = text[size + 1] = '\0';
	call->name = text;
	call->other = text + strlen(text) + 1;

	int refusal = call->inode->entries ? check_name(call->name) : ENOTDIR;
	if (!refusal && operation->form == TWO_NAMES)
		refusal = check_name(call->other);
	return refusal ? refusal : operation->run(call);
}

static int run(FuseCall *call)
{
	if (call->opcode >= G_N_ELEMENTS(operations) || !operations[call->opcode].run)
		return ENOSYS;
	const struct Operation *operation = &operations[call->opcode];
	if (span_take(&call->data, &call->in, operation->size) != operation->size)
		return EINVAL;
	if (!call->inode && call->opcode != FUSE_INIT)
		return ESTALE;
	if (operation->form == HANDLE &&
	    (call->fd = fuse_handle_fd(call->in.handle, call->inode)) < 0)
		return EBADF;
	return operation->form >= NAME ? run_with_names(call, operation) : operation->run(call);
}

ssize_t fuse_serve(Span input, Span output)
{
	struct fuse_in_header in;
	struct fuse_out_header out = { 0 };
	if (span_take(&input, &in, sizeof in) != sizeof in)
		return 0;
	/* Linux gives the reply's header a piece of its own. A FORGET has no reply. */
	void *header = output.count > 0 && output.parts->iov_len >= sizeof out
			       ? output.parts->iov_base
			       : NULL;
	span_put(&output, &out, sizeof out);

	FuseCall call = { in.opcode, in.uid, inode_by_id(in.nodeid), .data = input,
			  .room = output };
	const int error = run(&call);
	if (!header)
		return 0;
	if (error == FUSE_LATER)
		return FUSE_LATER;
	out = (struct fuse_out_header){ sizeof out + (error ? 0 : call.replied), -error,
					in.unique };
	memcpy(header, &out, sizeof out);
	return out.len;
}
