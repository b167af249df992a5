/* A large file for the user, which takes its place whole or not at all. */
#pragma once

#include "base/error.h"

typedef struct {
	int fd; /* to write to */
	char *path;
	char *interim;
	bool named; /* as @interim */
} Draft;

/* Where the file system allows, it has no name yet, so that a kill leaves nothing behind. */
Draft *draft_new(const char *path, GError **error);

/* Replaces the file at the draft's path, durably. */
bool draft_commit(Draft *draft, GError **error);

/* Discards a draft that was not committed. */
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)
