/*
 * In a container, only `agent` is the host user, so what root makes in a share would be a
 * stranger's on the host. This gives it to the host user: when sudo or a command of root's ends,
 * and when kitbox-init exits. That also clears set-user-id bits, which a microVM's share refuses.
 * Without a share, as in a microVM, none of it does anything.
 */
#pragma once

#include <sys/types.h>

#include "backend/channel/call.h"

/* Takes in a writable share, with the mounts that it has by now. Parents come first. */
void handback_add(const char *path);

/* Called inside the guest's root, before any command. */
void handback_begin(Loop *loop);

/* exec_call(), noting when a command is not the agent's. */
void handback_exec_call(Call *call);

/* Passes the end of a child, which ran as @user, to exec_child_ended(), once its files are back. */
void handback_child_ended(pid_t pid, uid_t user, int status);
