#include "core/workspace/unsaved.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "core/sandbox/root.h"
#include "core/supervisor/client.h"
#include "core/supervisor/contact.h"
#include "core/workspace/changes.h"
#include "core/workspace/clone.h"
#include "core/workspace/repository.h"
#include "core/workspace/setup.h"

/* In the sandbox's directory, each with one number. */
#define SINCE "work-since"
#define VERDICT "work-verdict"

enum {
	SURVEY_TIMEOUT_MS = 30000,
	MAX_NUMBER_SIZE = 32,
};

static int64_t read_number(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *text = files_read(path, MAX_NUMBER_SIZE, NULL, NULL);
	return text && *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

/* It does not wait for the disk: a number that is lost only makes the check refuse. */
static void write_number(const char *directory, const char *name, int64_t number)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
	unlink(path);
	if (number >= 0)
		g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void unsaved_begin(const Sandbox *sandbox, int64_t guest_time)
{
	write_number(sandbox->directory, SINCE, guest_time);
}

void unsaved_remember(const Sandbox *sandbox, int code)
{
	write_number(sandbox->directory, VERDICT, code);
}

void unsaved_copy(const char *from, const char *to)
{
	write_number(to, SINCE, read_number(from, SINCE));
	write_number(to, VERDICT, read_number(from, VERDICT));
}

void unsaved_add_survey(const Sandbox *sandbox, const Plan *plan, Buffer *fields)
{
	fields_add(fields, "survey", root_directory(sandbox));
	fields_add(fields, "user", "0");
	fields_add(fields, "directory", "/");
	fields_add_number(fields, "since", read_number(sandbox->directory, SINCE));
	LIST_EACH(file, plan->files)
		if (file->every_start && file->overwrite)
			fields_add(fields, "skip", file->path);
}

static int64_t survey(const Sandbox *sandbox)
{
	if (!supervisor_is_running(sandbox->directory))
		return read_number(sandbox->directory, VERDICT);
	g_autoptr(Plan) plan = sandbox_load_plan(sandbox, NULL);
	if (!plan || supervisor_is_unresponsive(sandbox->directory))
		return -1;
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	Message done;
	unsaved_add_survey(sandbox, plan, &fields);
	return contact_call(sandbox->directory, CALL_EXEC, &fields, &replies, &done,
			    SURVEY_TIMEOUT_MS, NULL)
		       ? message_number(&done, "code", -1)
		       : -1;
}

bool unsaved_check_guest(const Sandbox *sandbox, GError **error)
{
	const int64_t verdict = survey(sandbox);
	if (verdict == SURVEY_CHANGED)
		return error_set(error, ERROR_EXISTS,
				 _("%s has new or changed files, which \"kitbox cp\" copies out"),
				 root_directory(sandbox));
	return verdict == SURVEY_UNCHANGED ||
	       error_set(error, ERROR_FAILED,
			 _("its guest does not answer, or was not shut down, so %s is unknown"),
			 root_directory(sandbox));
}

static bool check_committed(const char *directory, Job *job, GError **error)
{
	g_autoptr(WorkspaceChanges) changes = workspace_changes(directory, NULL, job, error);
	return changes &&
	       (changes->files.count == 0 ||
		error_set(error, ERROR_EXISTS, _("it has uncommitted changes, such as %s"),
			  changes->files.items[0].path));
}

/* What a comparison of the files with the last commit does not show. */
static bool check_entry(git_repository *checkout, const git_index_entry *entry, GError **error)
{
	const bool overlooked = entry->flags & GIT_INDEX_ENTRY_VALID ||
				entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE;
	if (!overlooked && entry->mode != GIT_FILEMODE_COMMIT)
		return true;
	g_autofree char *path =
		g_build_filename(git_repository_workdir(checkout), entry->path, NULL);
	if (entry->mode != GIT_FILEMODE_COMMIT)
		return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0 ||
		       error_set(error, ERROR_FAILED, _("git is told to overlook changes to %s"),
				 entry->path);
	g_auto(GStrv) names = files_list(path);
	return !*names ||
	       error_set(error, ERROR_FAILED, _("%s is a repository of its own"), entry->path);
}

static bool check_unstaged(git_repository *checkout, GError **error)
{
	const git_status_options options = { GIT_STATUS_OPTIONS_VERSION,
					     GIT_STATUS_SHOW_INDEX_ONLY };
	git_status_list *list = NULL;
	if (!repository_check(git_status_list_new(&list, checkout, &options), error))
		return false;
	const git_status_entry *first = git_status_byindex(list, 0);
	if (first)
		error_set(error, ERROR_EXISTS, _("it has uncommitted changes, such as %s"),
			  first->head_to_index->new_file.path);
	git_status_list_free(list);
	return !first;
}

static bool check_index(git_repository *checkout, GError **error)
{
	g_autoptr(git_index) index = NULL;
	if (!repository_check(git_repository_index(&index, checkout), error))
		return false;
	for (size_t i = 0; i < git_index_entrycount(index); i++)
		if (!check_entry(checkout, git_index_get_byindex(index, i), error))
			return false;
	return check_unstaged(checkout, error);
}

/* Commits on a branch are the host's already. */
static bool check_attached(git_repository *worktree, GError **error)
{
	return git_repository_head_detached(worktree) == 0 ||
	       error_set(error, ERROR_FAILED, _("its worktree is on no branch"));
}

static bool check_fetched(const Sandbox *sandbox, git_repository *clone, git_repository *host,
			  const char *name, GError **error)
{
	git_oid id;
	g_autoptr(git_object) object = NULL;
	if (g_str_has_prefix(name, "refs/remotes/") ||
	    git_reference_name_to_id(&id, clone, name) == GIT_ENOTFOUND ||
	    git_object_lookup(&object, host, &id, GIT_OBJECT_ANY) == 0)
		return true;
	if (!g_str_has_prefix(name, "refs/heads/"))
		return error_set(error, ERROR_EXISTS, _("only its clone has %s"), name);
	return error_set(error, ERROR_EXISTS,
			 _("its branch %s has commits that \"git fetch %s%s\" would save"),
			 name + strlen("refs/heads/"), CLONE_REMOTE_PREFIX, sandbox->name);
}

static bool check_clone(const Sandbox *sandbox, git_repository *clone, GError **error)
{
	g_autofree char *records = g_build_filename(git_repository_path(clone), "worktrees", NULL);
	g_auto(GStrv) worktrees = files_list(records);
	if (*worktrees)
		return error_set(error, ERROR_FAILED, _("its clone has the worktree %s"),
				 *worktrees);

	g_autoptr(git_repository) host = repository_open(sandbox->workspaces[0].source, error);
	g_autoptr(git_reference_iterator) all = NULL;
	if (!host || !repository_check(git_reference_iterator_new(&all, clone), error))
		return false;
	const char *name = NULL;
	int result = 0;
	while ((result = git_reference_next_name(&name, all)) == 0)
		if (!check_fetched(sandbox, clone, host, name, error))
			return false;
	return (result == GIT_ITEROVER || repository_check(result, error)) &&
	       check_fetched(sandbox, clone, host, "HEAD", error);
}

static bool check_checkout(const Sandbox *sandbox, Job *job, GError **error)
{
	g_autofree char *directory = setup_directory(sandbox, 0);
	g_autoptr(git_repository) checkout = repository_open(directory, error);
	return checkout && check_committed(directory, job, error) && check_index(checkout, error) &&
	       (sandbox->setup.mode == WORKSPACE_CLONE ? check_clone(sandbox, checkout, error)
						       : check_attached(checkout, error));
}

bool unsaved_check(const Sandbox *sandbox, Job *job, GError **error)
{
	g_autoptr(GError) problem = NULL;
	/* One from a listing lacks its image. */
	g_autoptr(Sandbox) whole = sandbox_load(sandbox->id, &problem);
	if (whole && whole->workspace_count == 0)
		unsaved_check_guest(whole, &problem);
	else if (whole && whole->setup.mode != WORKSPACE_DIRECT)
		check_checkout(whole, job, &problem);

	if (!problem || (!whole && error_is(problem, ERROR_NOT_FOUND)))
		return true;
	return job_check(job, error) &&
	       error_set(error, ERROR_FAILED,
			 error_is(problem, ERROR_EXISTS)
				 ? _("sandbox '%s' holds work that the host does not have: %s; "
				     "\"kitbox rm --force %s\" discards it")
				 : _("cannot check sandbox '%s' for work that the host does not "
				     "have: %s; \"kitbox rm --force %s\" removes it anyway"),
			 sandbox->name, problem->message, sandbox->name);
}
