/* A copy of a sandbox with all that is installed in it, so that a slow install is paid for once. */
#pragma once

#include "core/sandbox/sandbox.h"

/*
 * Returns the running copy. It has the same kits, values, workspaces and rules, a copy of the files
 * and volumes, and an identity of its own. @source goes on running; its writes wait for the copy.
 */
Sandbox *sandbox_fork(const Sandbox *original, const char *name, Job *job, GError **error);
