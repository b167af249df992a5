/* The host directories that a sandbox is given. */
#pragma once

#include "backend/backend.h"

/*
 * Reads each PATH[:TARGET][:ro] of the NULL-terminated @specs (which may be NULL) into an array
 * that owns its Shares. Refuses what would show the guest kitbox's own files or hide the guest's
 * system, and a file, unless it guards a part of an earlier workspace.
 */
GArray *workspace_parse_all(const char *const *specs, GError **error);

/* Checks that a stored workspace is still there, and still safe to share. */
bool workspace_check(const Share *workspace, GError **error);

/* Whether @path is missing, with no link on the way to where it was. */
bool workspace_is_gone(const char *path);

/* Whether @inner is a read-only part of the writable @outer. */
bool workspace_guards(const Share *inner, const Share *outer);

/* The form that workspace_parse_all() reads. */
char *workspace_format(const Share *workspace);

void workspace_clear(Share *workspace);

/* Whether a workspace at @target would hide what the guest runs on. */
bool workspace_hides_system(const char *target);
