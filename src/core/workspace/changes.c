#include "core/workspace/changes.h"

#include <string.h>

#include "core/workspace/repository.h"

/* One comparison of a checkout with a commit. */
typedef struct {
	const char *directory;
	const char *base;
	Job *job;
	git_repository *repository;
	git_reference *head;
	git_object *tree;
	git_index *index;
	git_diff *diff;
} Survey;

static void survey_clear(Survey *survey)
{
	git_diff_free(survey->diff);
	git_index_free(survey->index);
	git_object_free(survey->tree);
	git_reference_free(survey->head);
	git_repository_free(survey->repository);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static bool fail(const Survey *survey, GError **error)
{
	const git_error *cause = git_error_last();
	return job_check(survey->job, error) &&
	       error_set(error, ERROR_FAILED, _("cannot read the git changes in %s: %s"),
			 survey->directory, cause ? cause->message : "");
}

/* The nearest directory at or above @directory that has a .git, or NULL. */
static char *find_top(const char *directory)
{
	g_autofree char *entry = g_build_filename(directory, ".git", NULL);
	if (g_file_test(entry, G_FILE_TEST_EXISTS))
		return g_strdup(directory);
	g_autofree char *parent = g_path_get_dirname(directory);
	return g_str_equal(parent, directory) ? NULL : find_top(parent);
}

static bool open_checkout(Survey *survey, const char *top)
{
	survey->repository = repository_open(top, NULL);
	if (!survey->repository || git_repository_index(&survey->index, survey->repository))
		return false;
	const int result = git_repository_head(&survey->head, survey->repository);
	if (result == GIT_EUNBORNBRANCH && !survey->base)
		return true;
	g_autofree char *tree = g_strconcat(survey->base ? survey->base : "HEAD", "^{tree}", NULL);
	return git_revparse_single(&survey->tree, survey->repository, tree) == 0;
}

static int go_on(const git_diff *diff, const char *old_path, const char *new_path, void *data)
{
	return job_check(((Survey *)data)->job, NULL) ? 0 : GIT_EUSER;
}

/* libgit2 takes what a sparse checkout leaves out for deleted. A positive result skips it. */
static int skip_sparse(const git_diff *diff, const git_diff_delta *delta, const char *pathspec,
		       void *data)
{
	const git_index_entry *entry =
		git_index_get_bypath(((Survey *)data)->index, delta->old_file.path, 0);
	return delta->status == GIT_DELTA_DELETED && entry &&
	       entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE;
}

static bool compare(Survey *survey, uint32_t flags, GError **error)
{
	g_autofree char *directory = g_canonicalize_filename(survey->directory, NULL);
	g_autofree char *top = find_top(directory);
	if (!top)
		return error_set(error, ERROR_NOT_FOUND, _("%s is not in a git checkout"),
				 survey->directory);

	char *below = directory + strlen(top);
	below += *below == '/';
	const git_diff_options options = {
		.version = GIT_DIFF_OPTIONS_VERSION,
		.flags = flags | GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_INCLUDE_TYPECHANGE |
			 GIT_DIFF_DISABLE_PATHSPEC_MATCH,
		.ignore_submodules = GIT_SUBMODULE_IGNORE_DIRTY,
		.pathspec = { &below, *below != '\0' },
		.notify_cb = skip_sparse,
		.progress_cb = go_on,
		.payload = survey,
		.context_lines = 3,
		.max_size = WORKSPACE_PATCH_LIMIT,
		.old_prefix = "a",
		.new_prefix = "b",
	};
	return (open_checkout(survey, top) &&
		git_diff_tree_to_workdir_with_index(&survey->diff, survey->repository,
						    (git_tree *)survey->tree, &options) == 0) ||
	       fail(survey, error);
}

WorkspaceChanges *workspace_changes(const char *directory, const char *base, Job *job,
				    GError **error)
{
	g_auto(Survey) survey = { directory, base, job };
	if (!compare(&survey, 0, error))
		return NULL;

	Arena *arena = arena_new();
	WorkspaceChanges *changes = arena_make(arena, WorkspaceChanges);
	changes->arena = arena;
	changes->branch =
		survey.head ? arena_strdup(arena, git_reference_shorthand(survey.head)) : NULL;
	for (size_t i = 0; i < git_diff_num_deltas(survey.diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(survey.diff, i);
		WorkspaceChange *change = arena_append(arena, &changes->files);
		change->status = git_diff_status_char(delta->status);
		if (delta->status == GIT_DELTA_CONFLICTED)
			change->status = 'U';
		change->path = arena_strdup(arena, delta->new_file.path);
	}
	return changes;
}

void workspace_changes_free(WorkspaceChanges *changes)
{
	arena_free(changes->arena);
}

static int add_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		    const git_diff_line *line, void *data)
{
	GString *patch = data;

	if (strchr(" +-", line->origin))
		g_string_append_c(patch, line->origin);
	g_string_append_len(patch, line->content, (gssize)line->content_len);
	return patch->len > WORKSPACE_PATCH_LIMIT ? GIT_EUSER : 0;
}

GString *workspace_patch(const char *directory, const char *base, Job *job, GError **error)
{
	g_auto(Survey) survey = { directory, base, job };
	g_autoptr(GString) patch = g_string_new(NULL);

	if (!compare(&survey, GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_SHOW_UNTRACKED_CONTENT,
		     error))
		return NULL;
	if (git_diff_print(survey.diff, GIT_DIFF_FORMAT_PATCH, add_line, patch) == 0)
		return g_steal_pointer(&patch);
	if (patch->len > WORKSPACE_PATCH_LIMIT)
		error_set(error, ERROR_UNSUPPORTED,
			  _("the changes in %s make a patch of over %zu MiB"), directory,
			  WORKSPACE_PATCH_LIMIT >> 20);
	else
		fail(&survey, error);
	return NULL;
}
