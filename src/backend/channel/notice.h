/*
 * How kitbox-share tells kitbox-init that the host has changed a file which the guest remembers.
 * virtiofs has no way for a server to speak first, so the guest asks, by an ioctl on the share's
 * root, and the answer waits until there is something to say.
 */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

enum {
	NOTICE_BATCH_SIZE = 16000,
	NOTICE_FLOOD = 0, /* in place of an inode: forget all that is not in use */
};

/* Fills its argument with notices, and returns their size. Fails once NOTICE_END was asked. */
#define NOTICE_WAIT _IOR('K', 1, char[NOTICE_BATCH_SIZE])
#define NOTICE_END _IO('K', 2)

/* A name and its NUL follow. Unless that is empty, it has come or gone in @directory. */
typedef struct {
	uint64_t inode; /* FUSE's node ids */
	uint64_t directory;
} NoticeHeader;
