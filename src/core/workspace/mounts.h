/* What the host mounts to give a guest its workspaces. */
#pragma once

#include "backend/backend.h"

/*
 * An array that owns its Shares, parents first: the workspaces, and for each that is a git
 * checkout, mounts that keep .git in place and .git/hooks read-only. Otherwise the guest could
 * leave a program there for the host's git to run.
 */
GArray *mounts_for(const Share *workspaces, size_t count, GError **error);
