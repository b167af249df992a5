#include "core/workspace/repository.h"

#include <stdlib.h>

#include "base/files.h"

git_repository *repository_open(const char *directory, GError **error)
{
	g_autoptr(git_repository) repository = NULL;
	git_libgit2_init();
	if (!repository_check(git_repository_open_ext(&repository, directory,
						      GIT_REPOSITORY_OPEN_NO_SEARCH, NULL),
			      error))
		return NULL;
	/*
	 * Otherwise core.worktree would choose which of the host's files are read or written.
	 * libgit2 leaks when it is told the directory that it has already.
	 */
	g_autofree char *real = realpath(directory, NULL);
	g_autofree char *wanted = g_strconcat(real, "/", NULL);
	if (g_strcmp0(git_repository_workdir(repository), wanted) != 0 &&
	    !repository_check(git_repository_set_workdir(repository, directory, false), error))
		return NULL;
	return g_steal_pointer(&repository);
}

bool repository_check(int result, GError **error)
{
	const git_error *cause = git_error_last();
	return result >= 0 || error_set(error, ERROR_FAILED, "%s", cause ? cause->message : "git");
}

bool repository_populate(const char *directory, GError **error)
{
	const git_checkout_options options = { GIT_CHECKOUT_OPTIONS_VERSION, GIT_CHECKOUT_FORCE };
	g_autoptr(git_repository) repository = repository_open(directory, error);
	return repository && (git_repository_head_unborn(repository) == 1 ||
			      repository_check(git_checkout_head(repository, &options), error));
}

bool repository_write(const char *directory, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *line = g_strconcat(text, "\n", NULL);
	return files_create(path, line, error);
}
