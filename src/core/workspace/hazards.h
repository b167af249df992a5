/*
 * Changes that no diff shows, and that can make the host's git run a program: settings, includes,
 * hooks, `commondir` files, and repositories or submodule folders inside a writable workspace.
 * Who made a change cannot be told, so the user's own count too.
 */
#pragma once

#include "core/sandbox/sandbox.h"

/* Takes all that is there now for the user's own. */
bool hazards_accept(const Sandbox *sandbox, Job *job, GError **error);

/* Gives a fork what its original has accepted, and its own new worktree. */
bool hazards_inherit(const Sandbox *source, const Sandbox *copy, GError **error);

/*
 * Walks the workspaces and gives one clean line for each change since then, or none if @job is
 * cancelled. It stores them, and announces a difference.
 */
char **hazards_find(const Sandbox *sandbox, Job *job);

/* What was last found. It walks nothing. */
char **hazards_recall(const Sandbox *sandbox);

/* What to tell the user about @hazards, or NULL if there are none. @sandbox is NULL if it goes. */
char *hazards_explain(const Sandbox *sandbox, char **hazards);

/* Keeps what is stored up to date from a thread. NULL, which is fine, if nothing can change. */
typedef struct HazardWatch HazardWatch;
HazardWatch *hazards_watch(const Sandbox *sandbox);
void hazards_unwatch(HazardWatch *watch);
