/*
 * In a container, only `agent` is the host user, so what root makes in a share would be a
 * stranger's on the host. This gives it to the host user: before a command that was root's or used
 * sudo is said to have ended, and when kitbox-init exits. Like a microVM's share, it also allows no
 * set-user-id file. Without a share, none of it does anything.
 */
#pragma once

#include <sys/types.h>

/* Takes in a writable share. Parents come first. */
void handback_add(const char *path);

/* Called inside the guest's root, before any command. */
void handback_begin(void);

/* Passes the end of a child, which ran as @user, to exec_child_ended(): now, or when it is time. */
void handback_child_ended(pid_t pid, uid_t user, int status);
