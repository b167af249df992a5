/*
 * A private clone, kept in the sandbox's directory. It has the repository's branches and tags, and
 * no object that they do not reach, so nothing untracked or stashed.
 */
#pragma once

#include "core/sandbox/sandbox.h"

/* With the sandbox's name, the remote that the user's repository gains. */
#define CLONE_REMOTE_PREFIX "sandbox-"

char *clone_directory(const Sandbox *sandbox);

bool clone_make(const Sandbox *sandbox, Job *job, GError **error);

/* Gives the fork @copy the clone of @source as it is, uncommitted work included, and a remote. */
bool clone_fork(const Sandbox *source, const Sandbox *copy, GError **error);

/* Removes that remote. What was fetched stays, under refs/sandboxes/. */
void clone_forget(const Sandbox *sandbox);
