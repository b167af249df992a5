/* Work that only a sandbox has, and that its removal would lose. */
#pragma once

#include "backend/channel/buffer.h"
#include "core/sandbox/sandbox.h"

/*
 * Fails, saying what would be lost, if the sandbox's clone, worktree or guest-only workspace holds
 * work that the host does not have, or cannot be checked. It starts no sandbox.
 */
bool unsaved_check(const Sandbox *sandbox, Job *job, GError **error);

/* Its part for a sandbox with no workspace on the host. The error is only the cause. */
bool unsaved_check_guest(const Sandbox *sandbox, GError **error);

/* What is known of such a workspace must follow the writable layer from directory to directory. */
void unsaved_copy(const char *from, const char *to);

/*
 * The rest is for the supervisor of a sandbox with no workspace on the host. Files count as work if
 * they changed after @guest_time, in nanoseconds; without this call, all do.
 */
void unsaved_begin(const Sandbox *sandbox, int64_t guest_time);

/* The fields of the exec call that looks for such files. */
void unsaved_add_survey(const Sandbox *sandbox, const Plan *plan, Buffer *fields);

/* Stores that call's exit code for while the sandbox is stopped, or with -1 forgets it. */
void unsaved_remember(const Sandbox *sandbox, int code);
