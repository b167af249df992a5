/* A linked worktree of the user's repository, at the same path on the host and in the guest. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Sets the record's branch, which may be "auto", and makes the worktree its first target. */
bool worktree_draft(Sandbox *sandbox, const char *branch, GError **error);

/* A branch that does not exist is cut from the HEAD of the checkout at @origin. */
bool worktree_make(const Sandbox *sandbox, const char *origin, Job *job, GError **error);

/* Deletes it, if this sandbox made it. The branch stays. */
bool worktree_remove(const Sandbox *sandbox, GError **error);

/* Where git keeps the worktree's HEAD and index, from the top of the main checkout. */
char *worktree_records(const Sandbox *sandbox);
