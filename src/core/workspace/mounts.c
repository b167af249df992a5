#include "core/workspace/mounts.h"

#include <string.h>
#include <sys/stat.h>

#include "core/sandbox/storage.h"
#include "core/sandbox/workspace.h"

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
	if (file_type(workspace, ".git") != S_IFDIR)
		return;
	add(mounts, workspace, ".git", false);

	g_autofree char *hooks = g_build_filename(workspace->source, ".git", "hooks", NULL);
	mkdir(hooks, 0777);
	if (file_type(workspace, ".git/hooks") == S_IFDIR)
		add(mounts, workspace, ".git/hooks", true);
}

static int compare_targets(const void *a, const void *b)
{
	return strcmp(((const Share *)a)->target, ((const Share *)b)->target);
}

GArray *mounts_for(const Sandbox *sandbox, const Plan *plan, GError **error)
{
	const Share *workspaces = sandbox->workspaces;
	g_autoptr(GArray) mounts = g_array_new(FALSE, FALSE, sizeof(Share));
	g_array_set_clear_func(mounts, (GDestroyNotify)workspace_clear);

	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		if (!workspace_check(&workspaces[i], error))
			return NULL;
		add(mounts, &workspaces[i], NULL, workspaces[i].read_only);
		if (!workspaces[i].read_only)
			protect_git(mounts, &workspaces[i]);
	}
	if (!storage_add_shares(sandbox, plan, mounts, error))
		return NULL;
	g_array_sort(mounts, compare_targets);
	return g_steal_pointer(&mounts);
}
