#include "core/workspace/place.h"

#include <string.h>

#include "base/files.h"
#include "core/sandbox/root.h"
#include "core/sandbox/workspace.h"

static const Share *find_overlap(const Sandbox *sandbox, const char *path)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		const Share *workspace = &sandbox->workspaces[i];
		if (files_path_is_within(path, workspace->target) ||
		    files_path_is_within(workspace->target, path))
			return workspace;
	}
	return NULL;
}

const char *place_choose(const Sandbox *sandbox, const char *wanted, Job *job)
{
	if (sandbox->workspace_count == 0)
		return NULL;
	const Share *first = sandbox->workspaces;
	const bool user_chose = sandbox->setup.mode != WORKSPACE_WORKTREE &&
				!g_str_equal(first->source, first->target);
	if (!wanted || user_chose || workspace_hides_system(wanted) ||
	    g_str_equal(wanted, first->target))
		return first->target;

	const Share *other = find_overlap(sandbox, wanted);
	if (other)
		job_report(job, JOB_WARNING,
			   _("the workspace is not at the image's working directory %s, since that "
			     "overlaps %s"),
			   wanted, other->target);
	return other ? first->target : wanted;
}

const char *place_of(const Sandbox *sandbox)
{
	return place_choose(sandbox, root_workspace(sandbox), NULL);
}

bool place_is_second(const Sandbox *sandbox)
{
	return sandbox->workspace_count > 0 &&
	       !g_str_equal(place_of(sandbox), sandbox->workspaces[0].target);
}

bool place_is_shared(const Sandbox *sandbox, const char *path)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		if (files_path_is_within(path, sandbox->workspaces[i].target))
			return true;
	return sandbox->workspace_count > 0 && files_path_is_within(path, place_of(sandbox));
}

char *place_mount_point(const Sandbox *sandbox, const char *path)
{
	const char *place = place_of(sandbox);
	return place && files_path_is_within(path, place) && !g_str_equal(path, place)
		       ? g_strconcat(sandbox->workspaces[0].target, path + strlen(place), NULL)
		       : g_strdup(path);
}
