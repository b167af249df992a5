/*
 * What differs between a workspace and a commit, staged or not, new files included. The
 * guest can write the repository, so it is read through libgit2, which runs no hook, filter or
 * other configured program, and nothing is written to it. Paths and patches are the guest's text:
 * clean them before drawing.
 */
#pragma once

#include "base/arena.h"
#include "base/job.h"

#define WORKSPACE_PATCH_LIMIT ((size_t)16 * 1024 * 1024)

typedef struct {
	char status;	  /* as in `git status --short`: A, M, D, T, U or ? */
	const char *path; /* from the top of the checkout; an untracked directory ends in "/" */
} WorkspaceChange;

typedef struct {
	Arena *arena;
	const char *branch;		   /* "HEAD" if detached; NULL before the first commit */
	ARENA_LIST(WorkspaceChange) files; /* by path */
} WorkspaceChanges;

/*
 * The changes at or below @directory since the commit or tree @base, or with NULL the last commit.
 * Gives ERROR_NOT_FOUND if it is in no git checkout.
 */
WorkspaceChanges *workspace_changes(const char *directory, const char *base, Job *job,
				    GError **error);
void workspace_changes_free(WorkspaceChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkspaceChanges, workspace_changes_free)

/*
 * The same changes as a patch, with the content of new files. A file over WORKSPACE_PATCH_LIMIT
 * counts as binary, and a longer patch is refused.
 */
GString *workspace_patch(const char *directory, const char *base, Job *job, GError **error);
