#include "core/workspace/setup.h"

#include <string.h>

#include "base/files.h"
#include "core/workspace/clone.h"
#include "core/workspace/hazards.h"
#include "core/workspace/repository.h"
#include "core/workspace/worktree.h"

#define BASE "git-base" /* in the sandbox's directory */
#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

static const char *const mode_names[] = {
	[WORKSPACE_DIRECT] = "direct",
	[WORKSPACE_CLONE] = "clone",
	[WORKSPACE_WORKTREE] = "worktree",
};

static bool check_repository(const Sandbox *sandbox, const char *flag, GError **error)
{
	const Share *first = sandbox->workspaces;
	if (sandbox->workspace_count == 0 || first->read_only)
		return error_set(error, ERROR_INVALID,
				 _("%s needs a writable workspace, such as \".\""), flag);
	g_autofree char *entry = g_build_filename(first->source, ".git", NULL);
	if (!g_file_test(entry, G_FILE_TEST_IS_DIR) || g_file_test(entry, G_FILE_TEST_IS_SYMLINK))
		return error_set(
			error, ERROR_INVALID,
			_("%s needs the top of a git repository's main checkout, which %s is not"),
			flag, first->source);
	for (const Share *other = first + 1; other < first + sandbox->workspace_count; other++)
		if (files_path_is_within(other->source, first->source) ||
		    files_path_is_within(first->source, other->source))
			return error_set(error, ERROR_INVALID,
					 _("%s keeps the sandbox out of %s, which the workspace %s "
					   "overlaps"),
					 flag, first->source, other->source);
	return true;
}

static bool draft_guest_directories(Sandbox *sandbox, const char *const *paths, GError **error)
{
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();
	for (; paths && *paths; paths++) {
		g_autofree char *clean = g_canonicalize_filename(*paths, "/");
		if (sandbox->workspace_count == 0 || sandbox->workspaces[0].read_only ||
		    **paths == '/' || strstr(*paths, "..") || !clean[1] ||
		    files_path_is_within(clean, "/.git"))
			return error_set(error, ERROR_INVALID,
					 _("--guest-dir %s: name a folder inside a writable first "
					   "workspace, such as node_modules"),
					 *paths);
		g_strv_builder_add(all, clean + 1);
	}
	sandbox->setup.guest_directories = g_strv_builder_end(all);
	return true;
}

bool setup_draft(Sandbox *sandbox, const SandboxRequest *request, GError **error)
{
	if (request->clone && request->branch)
		return error_set(error, ERROR_INVALID, _("give either --clone or --branch"));
	if (!draft_guest_directories(sandbox, request->guest_directories, error))
		return false;
	if (request->branch) {
		sandbox->setup.mode = WORKSPACE_WORKTREE;
		return check_repository(sandbox, "--branch", error) &&
		       worktree_draft(sandbox, request->branch, error);
	}
	sandbox->setup.mode = request->clone ? WORKSPACE_CLONE : WORKSPACE_DIRECT;
	return !request->clone || check_repository(sandbox, "--clone", error);
}

static bool note_base(const Sandbox *sandbox, GError **error)
{
	g_autofree char *directory = setup_directory(sandbox, 0);
	g_autoptr(git_repository) checkout = repository_open(directory, error);
	git_oid head;
	return checkout && repository_write(sandbox->directory, BASE,
					    git_reference_name_to_id(&head, checkout, "HEAD") == 0
						    ? git_oid_tostr_s(&head)
						    : EMPTY_TREE,
					    error);
}

char *setup_base(const Sandbox *sandbox, size_t index)
{
	g_autofree char *path = g_build_filename(sandbox->directory, BASE, NULL);
	char *base = index == 0 ? files_read(path, 2 * sizeof EMPTY_TREE, NULL, NULL) : NULL;
	return base ? g_strchomp(base) : NULL;
}

bool setup_make(const Sandbox *sandbox, Job *job, GError **error)
{
	const WorkspaceMode mode = sandbox->setup.mode;
	return sandbox->workspace_count == 0 ||
	       (files_make_directory(sandbox->directory, error) &&
		(mode != WORKSPACE_CLONE || clone_make(sandbox, job, error)) &&
		(mode != WORKSPACE_WORKTREE ||
		 worktree_make(sandbox, sandbox->workspaces[0].source, job, error)) &&
		(mode == WORKSPACE_DIRECT || note_base(sandbox, error)) &&
		hazards_accept(sandbox, job, error));
}

bool setup_draft_fork(Sandbox *copy, GError **error)
{
	if (copy->setup.mode != WORKSPACE_WORKTREE)
		return true;
	g_clear_pointer(&copy->setup.branch, g_free);
	g_free(copy->workspaces[0].target);
	copy->workspaces[0].target = g_strdup(copy->workspaces[0].source);
	return worktree_draft(copy, "auto", error);
}

bool setup_make_fork(const Sandbox *source, const Sandbox *copy, Job *job, GError **error)
{
	const WorkspaceMode mode = copy->setup.mode;
	g_autofree char *base = setup_base(source, 0);
	return (mode != WORKSPACE_CLONE || clone_fork(source, copy, error)) &&
	       (mode != WORKSPACE_WORKTREE ||
		worktree_make(copy, source->workspaces[0].target, job, error)) &&
	       (!base || repository_write(copy->directory, BASE, base, error)) &&
	       hazards_inherit(source, copy, error);
}

bool setup_unmake(const Sandbox *sandbox, GError **error)
{
	if (sandbox->workspace_count == 0)
		return true;
	if (sandbox->setup.mode == WORKSPACE_CLONE)
		clone_forget(sandbox);
	return sandbox->setup.mode != WORKSPACE_WORKTREE || worktree_remove(sandbox, error);
}

char *setup_directory(const Sandbox *sandbox, size_t index)
{
	const Share *workspace = &sandbox->workspaces[index];
	if (index > 0 || sandbox->setup.mode == WORKSPACE_DIRECT)
		return g_strdup(workspace->source);
	return sandbox->setup.mode == WORKSPACE_CLONE ? clone_directory(sandbox)
						      : g_strdup(workspace->target);
}

char *setup_describe(const Sandbox *sandbox)
{
	if (sandbox->setup.mode == WORKSPACE_CLONE)
		return g_strdup_printf(_("a private clone; \"git fetch %s%s\" gets its commits"),
				       CLONE_REMOTE_PREFIX, sandbox->name);
	if (sandbox->setup.mode == WORKSPACE_WORKTREE)
		return g_strdup_printf(_("a worktree on the branch %s"), sandbox->setup.branch);
	return NULL;
}

json_t *setup_to_json(const WorkspaceSetup *setup)
{
	return json_pack("{ss ss* so}", "mode", mode_names[setup->mode], "branch", setup->branch,
			 "guest_dirs",
			 json_from_strv((const char *const *)setup->guest_directories));
}

WorkspaceSetup setup_from_json(const json_t *json)
{
	WorkspaceSetup setup = { WORKSPACE_DIRECT, g_strdup(json_get_string(json, "branch")),
				 json_to_strv(json_object_get(json, "guest_dirs")) };
	for (size_t i = 0; i < G_N_ELEMENTS(mode_names); i++)
		if (g_strcmp0(json_get_string(json, "mode"), mode_names[i]) == 0)
			setup.mode = (WorkspaceMode)i;
	return setup;
}

void setup_clear(WorkspaceSetup *setup)
{
	g_free(setup->branch);
	g_strfreev(setup->guest_directories);
}
