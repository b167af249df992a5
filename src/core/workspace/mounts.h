/* What a guest has mounted. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Checks that the workspaces which a start needs are still there, and safe to share. */
bool mounts_check(const Sandbox *sandbox, GError **error);

/*
 * An array that owns its Shares, parents first: the kits' storage, the workspaces, and for each
 * that is a git checkout, mounts that keep .git in place and .git/hooks read-only. Otherwise the
 * guest could leave a program there for the host's git to run.
 */
GArray *mounts_for(const Sandbox *sandbox, const Plan *plan, GError **error);
