/* What the parts that use libgit2 share. */
#pragma once

#include "base/error.h"
#include "base/libgit2.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)

/* Opens the checkout whose top is @directory. */
git_repository *repository_open(const char *directory, GError **error);

/* Passes on whether libgit2's @result is a success, with its reason if not. */
bool repository_check(int result, GError **error);

/* Fills the new, empty checkout at @directory from its HEAD. */
bool repository_populate(const char *directory, GError **error);

/* Writes the line @text to the new file @name in @directory. */
bool repository_write(const char *directory, const char *name, const char *text, GError **error);
