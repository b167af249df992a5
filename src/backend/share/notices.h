/* What the guest is yet to be told about changes on the host (see channel/notice.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The attributes or content of @inode have changed. */
void notices_add(uint64_t inode);

/* Has the guest check @inode once, after it has been left alone for a while. */
void notices_add_late(uint64_t inode);

/* @inode has gained or lost @name in @directory. */
void notices_add_name(uint64_t inode, uint64_t directory, const char *name);

/* The guest has forgotten @inode, and needs to hear no more of it. */
void notices_drop(uint64_t inode);

/* Milliseconds until a batch is due, or -1 if none will be. */
int notices_delay(void);

/* Fills @batch, of NOTICE_BATCH_SIZE bytes, with what is due, and returns its size. */
size_t notices_take(char *batch);
