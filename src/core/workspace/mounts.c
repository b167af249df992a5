#include "core/workspace/mounts.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "core/sandbox/storage.h"
#include "core/sandbox/workspace.h"
#include "core/workspace/setup.h"
#include "core/workspace/worktree.h"

static void add(GArray *mounts, const Share *workspace, const char *below, bool read_only)
{
	const Share mount = { g_build_filename(workspace->source, below, NULL),
			      g_build_filename(workspace->target, below, NULL), read_only };
	g_array_append_val(mounts, mount);
}

static mode_t file_type(const Share *workspace, const char *below)
{
	g_autofree char *path = g_build_filename(workspace->source, below, NULL);
	struct stat status;
	return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static void protect_git(GArray *mounts, const Share *workspace)
{
	/* That of a linked worktree or a submodule says where the repository is. */
	if (file_type(workspace, ".git") == S_IFREG)
		add(mounts, workspace, ".git", true);
	if (file_type(workspace, ".git") != S_IFDIR)
		return;
	add(mounts, workspace, ".git", false);

	g_autofree char *hooks = g_build_filename(workspace->source, ".git", "hooks", NULL);
	mkdir(hooks, 0777);
	if (file_type(workspace, ".git/hooks") == S_IFDIR)
		add(mounts, workspace, ".git/hooks", true);
}

/* The guest gets the worktree and the repository's own files, but not the main checkout. */
static void add_worktree(GArray *mounts, const Sandbox *sandbox)
{
	const Share *repository =
		&(Share){ sandbox->workspaces[0].source, sandbox->workspaces[0].source };
	const Share *worktree =
		&(Share){ sandbox->workspaces[0].target, sandbox->workspaces[0].target };
	g_autofree char *records = worktree_records(sandbox);

	add(mounts, worktree, ".git", true);
	protect_git(mounts, repository);
	/* It cannot see the other worktrees, so its git would prune them. */
	add(mounts, repository, ".git/worktrees", true);
	add(mounts, repository, records, false);
}

/* Each directory on the way is pinned, or the guest could move it aside and make another. */
static void add_guard(GArray *mounts, const Share *inner, const Share *outer)
{
	g_autofree char *below = g_strdup(inner->source + strlen(outer->source));
	add(mounts, outer, below, true);
	if (!file_type(outer, below))
		g_array_index(mounts, Share, mounts->len - 1).kind = SHARE_GONE;
	for (char *slash = NULL; (slash = strrchr(below, '/')) && slash > below;) {
		*slash = '\0';
		if (file_type(outer, below))
			add(mounts, outer, below, false);
	}
}

static void add_workspace(GArray *mounts, const Sandbox *sandbox, size_t index)
{
	const Share *given = &sandbox->workspaces[index];
	const Share *end = sandbox->workspaces + sandbox->workspace_count;
	g_autofree char *directory = setup_directory(sandbox, index);
	const Share workspace = { directory, given->target, given->read_only };
	const unsigned first = mounts->len;

	/* A file is mounted with the workspace that holds it. */
	if (given->read_only && !g_file_test(directory, G_FILE_TEST_IS_DIR))
		return;
	add(mounts, &workspace, NULL, given->read_only);
	if (index == 0 && sandbox->setup.mode == WORKSPACE_WORKTREE)
		add_worktree(mounts, sandbox);
	else if (!given->read_only)
		protect_git(mounts, &workspace);

	for (const Share *inner = sandbox->workspaces; inner < end; inner++)
		if (workspace_guards(inner, &workspace))
			add_guard(mounts, inner, &workspace);
	/* No pin may reopen a part of what is guarded. */
	for (unsigned i = first + 1; i < mounts->len; i++) {
		Share *mount = &g_array_index(mounts, Share, i);
		for (const Share *inner = sandbox->workspaces; inner < end; inner++)
			mount->read_only |= workspace_guards(inner, &workspace) &&
					    files_path_is_within(mount->source, inner->source);
	}
}

/* A container has only a bind mount, which is gone once an editor has saved the file. */
static bool check_guardable(const Sandbox *sandbox, const Share *workspace, GError **error)
{
	if (g_file_test(workspace->source, G_FILE_TEST_IS_DIR))
		return true;
	const Backend *backend = backend_find(sandbox->backend, error);
	return backend && (backend->own_kernel ||
			   error_set(error, ERROR_UNSUPPORTED,
				     _("a container cannot keep the single file %s read-only; make "
				       "its directory read-only, or use the microvm backend"),
				     workspace->source));
}

/* A microVM guards by path, so the user may delete or move what it keeps read-only. */
static bool is_only_a_guard(const Sandbox *sandbox, const Share *workspace)
{
	bool guards = false;
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		guards |= workspace_guards(workspace, &sandbox->workspaces[i]);
	return guards && sandbox->kernel && workspace_is_gone(workspace->source);
}

bool mounts_check(const Sandbox *sandbox, GError **error)
{
	/* A clone needs nothing of its origin. */
	for (size_t i = sandbox->setup.mode == WORKSPACE_CLONE; i < sandbox->workspace_count; i++) {
		const Share *workspace = &sandbox->workspaces[i];
		if (!is_only_a_guard(sandbox, workspace) &&
		    !(workspace_check(workspace, error) &&
		      check_guardable(sandbox, workspace, error)))
			return false;
	}
	return true;
}

static int compare_targets(const void *a, const void *b)
{
	return strcmp(((const Share *)a)->target, ((const Share *)b)->target);
}

GArray *mounts_for(const Sandbox *sandbox, const Plan *plan, GError **error)
{
	g_autoptr(GArray) mounts = g_array_new(FALSE, FALSE, sizeof(Share));
	g_array_set_clear_func(mounts, (GDestroyNotify)workspace_clear);

	if (!mounts_check(sandbox, error))
		return NULL;
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		add_workspace(mounts, sandbox, i);
	if (!storage_add_shares(sandbox, plan, mounts, error))
		return NULL;
	g_array_sort(mounts, compare_targets);
	return g_steal_pointer(&mounts);
}
