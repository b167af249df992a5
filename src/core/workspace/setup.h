/* How a sandbox has its first workspace: as it is, or as a checkout of its own. */
#pragma once

#include "core/sandbox/request.h"

/* Completes the record of a draft, whose workspaces are read, from @request. Makes nothing. */
bool setup_draft(Sandbox *sandbox, const SandboxRequest *request, GError **error);

/* Makes a new sandbox's clone or worktree, and notes what its repositories already run. */
bool setup_make(const Sandbox *sandbox, Job *job, GError **error);

/* The same two for @copy, a fork of @source. It gets a clone or a branch of its own. */
bool setup_draft_fork(Sandbox *copy, GError **error);
bool setup_make_fork(const Sandbox *source, const Sandbox *copy, Job *job, GError **error);

/* Takes back what setup_make() put in the user's repository, but for branches and commits. */
bool setup_unmake(const Sandbox *sandbox, GError **error);

/* The host's directory that the guest sees as the workspace with this index. */
char *setup_directory(const Sandbox *sandbox, size_t index);

/* The commit that a clone or worktree began at, or else NULL. */
char *setup_base(const Sandbox *sandbox, size_t index);

/* What the first workspace is, in words; NULL for a direct one. */
char *setup_describe(const Sandbox *sandbox);

json_t *setup_to_json(const WorkspaceSetup *setup);
WorkspaceSetup setup_from_json(const json_t *json);
void setup_clear(WorkspaceSetup *setup);
