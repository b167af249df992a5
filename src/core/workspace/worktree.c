#include "core/workspace/worktree.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/workspace/changes.h"
#include "core/workspace/repository.h"

#define PLACE ".kitbox-worktrees"
#define MADE_MARK "worktree" /* in the sandbox's directory, where no guest can put it */

char *worktree_records(const Sandbox *sandbox)
{
	return g_strconcat(".git/worktrees/kitbox-", sandbox->id, NULL);
}

static bool check_branch(git_repository *repository, const char *name, GError **error)
{
	g_autoptr(git_reference) branch = NULL;
	int valid = 0;
	if (!g_utf8_validate(name, -1, NULL) || git_branch_name_is_valid(&valid, name) < 0 ||
	    !valid)
		return error_set(error, ERROR_INVALID, _("\"%s\" cannot name a branch"), name);
	if (git_branch_lookup(&branch, repository, name, GIT_BRANCH_LOCAL) < 0)
		return git_repository_head_unborn(repository) != 1 ||
		       error_set(error, ERROR_INVALID,
				 _("--branch needs a commit to start from, and there is none yet"));
	return git_branch_is_checked_out(branch) != 1 ||
	       error_set(error, ERROR_EXISTS,
			 _("the branch %s is already checked out; name another, or \"auto\""),
			 name);
}

bool worktree_draft(Sandbox *sandbox, const char *branch, GError **error)
{
	Share *workspace = sandbox->workspaces;
	if (!g_str_equal(workspace->source, workspace->target))
		return error_set(error, ERROR_INVALID,
				 _("--branch needs the workspace at its own path, not at %s"),
				 workspace->target);
	sandbox->setup.branch =
		g_str_equal(branch, "auto")
			? g_strdup_printf("kitbox/%s%s%.8s", sandbox->name ? sandbox->name : "",
					  sandbox->name ? "-" : "", sandbox->id)
			: g_strdup(branch);
	g_autofree char *folder = g_strdelimit(g_strdup(sandbox->setup.branch), "/", '-');
	g_free(workspace->target);
	workspace->target = g_build_filename(workspace->source, PLACE, folder, NULL);

	g_autoptr(git_repository) repository = repository_open(workspace->source, error);
	return repository && check_branch(repository, sandbox->setup.branch, error);
}

/* A guest that shares the repository can put a link on the way. */
static bool is_real(const char *path)
{
	g_autofree char *resolved = realpath(path, NULL);
	return g_strcmp0(resolved, path) == 0;
}

/* Makes the new directory @path, and its parent if that is missing. */
static bool make_directory(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	mkdir(parent, 0777);
	if (!is_real(parent))
		return error_set(error, ERROR_INVALID, _("%s is not a plain directory"), parent);
	return mkdir(path, 0777) == 0 || error_set_errno(error, _("cannot create %s"), path);
}

static bool ensure_branch(git_repository *repository, const char *name, const char *origin,
			  GError **error)
{
	g_autoptr(git_reference) branch = NULL;
	if (git_branch_lookup(&branch, repository, name, GIT_BRANCH_LOCAL) == 0)
		return true;
	git_oid id;
	g_autoptr(git_repository) checkout = repository_open(origin, error);
	g_autoptr(git_object) head = NULL;
	return checkout &&
	       repository_check(git_reference_name_to_id(&id, checkout, "HEAD"), error) &&
	       repository_check(git_object_lookup(&head, repository, &id, GIT_OBJECT_COMMIT),
				error) &&
	       repository_check(
		       git_branch_create(&branch, repository, name, (git_commit *)head, false),
		       error);
}

/* libgit2 can do this too, but does not say whether a directory that it leaves is its own. */
static bool link_up(const Sandbox *sandbox, GError **error)
{
	const Share *workspace = sandbox->workspaces;
	g_autofree char *below = worktree_records(sandbox);
	g_autofree char *records = g_build_filename(workspace->source, below, NULL);
	g_autofree char *entry = g_build_filename(workspace->target, ".git", NULL);
	g_autofree char *pointer = g_strconcat("gitdir: ", records, NULL);
	g_autofree char *head = g_strconcat("ref: refs/heads/", sandbox->setup.branch, NULL);
	g_autofree char *reason = g_strconcat("kitbox sandbox ", sandbox->name, NULL);

	return make_directory(records, error) &&
	       repository_write(records, "locked", reason, error) &&
	       repository_write(records, "gitdir", entry, error) &&
	       repository_write(records, "commondir", "../..", error) &&
	       repository_write(records, "HEAD", head, error) &&
	       repository_write(workspace->target, ".git", pointer, error);
}

bool worktree_make(const Sandbox *sandbox, const char *origin, Job *job, GError **error)
{
	const Share *workspace = sandbox->workspaces;
	g_autoptr(git_repository) repository = repository_open(workspace->source, error);
	if (!repository || !make_directory(workspace->target, error) ||
	    !repository_write(sandbox->directory, MADE_MARK, workspace->target, error))
		return false;
	/* This hides the worktrees from the main checkout's status. It may be there already. */
	repository_write(workspace->source, PLACE "/.gitignore", "*", NULL);

	g_autoptr(WorkspaceChanges) changes = workspace_changes(origin, NULL, job, NULL);
	if (changes && changes->files.count > 0)
		job_report(job, JOB_WARNING,
			   _("the uncommitted changes in %s are not in the worktree"), origin);
	return ensure_branch(repository, sandbox->setup.branch, origin, error) &&
	       link_up(sandbox, error) && repository_populate(workspace->target, error);
}

bool worktree_remove(const Sandbox *sandbox, GError **error)
{
	const Share *workspace = sandbox->workspaces;
	g_autofree char *mark = g_build_filename(sandbox->directory, MADE_MARK, NULL);
	g_autofree char *below = worktree_records(sandbox);
	g_autofree char *records = g_build_filename(workspace->source, below, NULL);

	/* Without its records, what is at that path may be a later sandbox's. */
	if (access(mark, F_OK) < 0 || !is_real(records)) {
		if (access(mark, F_OK) == 0)
			rmdir(workspace->target);
		return true;
	}
	return (!is_real(workspace->target) || files_remove_tree(workspace->target, error)) &&
	       files_remove_tree(records, error);
}
