#include "core/workspace/clone.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/channel/tree.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "core/workspace/repository.h"

#define ALTERNATES "objects/info/alternates"

enum {
	MAX_SHALLOW_SIZE = 16 * 1024 * 1024,
};

char *clone_directory(const Sandbox *sandbox)
{
	g_autofree char *real = realpath(sandbox->directory, NULL);
	return g_build_filename(real ? real : sandbox->directory, "clone", NULL);
}

static bool borrow_objects(git_repository *source, const char *git_directory, GError **error)
{
	g_autofree char *objects =
		g_build_filename(git_repository_commondir(source), "objects", NULL);
	if (!repository_write(git_directory, ALTERNATES, objects, error))
		return false;
	if (git_repository_is_shallow(source) != 1)
		return true;
	g_autofree char *path = g_build_filename(git_repository_commondir(source), "shallow", NULL);
	g_autofree char *ends = files_read(path, MAX_SHALLOW_SIZE, NULL, error);
	return ends && repository_write(git_directory, "shallow", g_strchomp(ends), error);
}

/*
 * The git program reuses deltas, which libgit2 would work out anew. It runs in the new clone,
 * which no guest has had yet, and so reads no configuration but ours.
 */
static bool keep_objects(const char *git_directory, Job *job, GError **error)
{
	g_autofree char *path = g_strconcat("PATH=", g_getenv("PATH"), NULL);
	g_autofree char *alternates = g_build_filename(git_directory, ALTERNATES, NULL);
	const ProcessSpec repack = {
		.argv = (const char *const[]){ "git", "--git-dir", git_directory, "repack", "-adq",
					       NULL },
		.envp = (const char *const[]){ path, NULL },
	};
	return process_run(&repack, job, NULL, error) && files_remove_tree(alternates, error);
}

static int copy_reference(const git_reference *reference, git_repository *clone)
{
	g_autoptr(git_reference) copy = NULL;
	const char *name = git_reference_name(reference);
	const git_oid *target = git_reference_target(reference);
	return target ? git_reference_create(&copy, clone, name, target, true, NULL)
		      : git_reference_symbolic_create(&copy, clone, name,
						      git_reference_symbolic_target(reference),
						      true, NULL);
}

static int copy_if_public(git_reference *found, void *clone)
{
	g_autoptr(git_reference) reference = found;
	const bool wanted = git_reference_is_branch(reference) || git_reference_is_tag(reference) ||
			    (git_reference_is_remote(reference) &&
			     !g_str_has_prefix(git_reference_name(reference),
					       "refs/remotes/" CLONE_REMOTE_PREFIX));
	return wanted ? copy_reference(reference, clone) : 0;
}

static int copy_setting(const git_config_entry *entry, void *config)
{
	const char *value = entry->value;
	if (!value || g_str_has_prefix(entry->name, "remote." CLONE_REMOTE_PREFIX))
		return 0;
	/* The host's paths mean nothing in the guest, and a login in a URL is a secret. */
	const bool is_url = g_str_has_suffix(entry->name, ".url");
	if (is_url && (!strchr(value, ':') || *value == '/' || g_str_has_prefix(value, "file:")))
		return 0;
	g_autoptr(GRegex) login = g_regex_new("^(https?://)[^/]*@", G_REGEX_CASELESS, 0, NULL);
	g_autofree char *bare = g_regex_replace(login, value, -1, 0, "\\1", 0, NULL);
	return bare ? git_config_set_multivar(config, entry->name, "^$", bare) : 0;
}

static bool copy_refs_and_remotes(git_repository *source, const char *directory, GError **error)
{
	g_autoptr(git_repository) clone = repository_open(directory, error);
	g_autoptr(git_reference) head = NULL;
	g_autoptr(git_config) from = NULL;
	g_autoptr(git_config) to = NULL;
	return clone &&
	       repository_check(git_reference_foreach(source, copy_if_public, clone), error) &&
	       repository_check(git_reference_lookup(&head, source, "HEAD"), error) &&
	       repository_check(copy_reference(head, clone), error) &&
	       repository_check(git_repository_config_snapshot(&from, source), error) &&
	       repository_check(git_repository_config(&to, clone), error) &&
	       repository_check(
		       git_config_foreach_match(
			       from, "^(remote\\..+\\.(url|fetch)|branch\\..+\\.(remote|merge))$",
			       copy_setting, to),
		       error);
}

/* The other end of a fetch or push runs in the guest, since the guest can configure it. */
static char *guest_command(const Sandbox *sandbox, const char *service)
{
	g_auto(GStrv) places = paths_pin(g_get_environ());
	g_autofree char *self = paths_self();
	GString *command = g_string_new("env");
	for (char **place = places; *place; place++)
		if (g_str_has_prefix(*place, "KITBOX_HOME=") ||
		    g_str_has_prefix(*place, "KITBOX_CACHE="))
			text_add_shell_word(command, NULL, *place);
	text_add_shell_word(command, NULL, self);
	g_string_append_printf(command, " exec -i %s -- git %s", sandbox->name, service);
	return g_string_free(command, FALSE);
}

static bool add_remote(git_repository *source, const Sandbox *sandbox, GError **error)
{
	g_autoptr(Arena) arena = arena_new();
	const char *name = sandbox->name;
	g_autofree char *upload = guest_command(sandbox, "upload-pack");
	g_autofree char *receive = guest_command(sandbox, "receive-pack");
	const char *const settings[][2] = {
		{ "uploadpack", upload },
		{ "receivepack", receive },
		{ "url", sandbox->workspaces[0].target },
		{ "fetch",
		  arena_printf(arena, "+refs/heads/*:refs/remotes/" CLONE_REMOTE_PREFIX "%s/*",
			       name) },
		/* By id, so that a later sandbox of this name overwrites none of it. */
		{ "fetch", arena_printf(arena, "+refs/heads/*:refs/sandboxes/%s/%.8s/*", name,
					sandbox->id) },
		{ "tagopt", "--no-tags" },
		{ "skipfetchall", "true" },
	};
	g_autoptr(git_config) config = NULL;
	bool added = repository_check(git_repository_config(&config, source), error);
	for (size_t i = 0; added && i < G_N_ELEMENTS(settings); i++) {
		const char *key = arena_printf(arena, "remote." CLONE_REMOTE_PREFIX "%s.%s", name,
					       settings[i][0]);
		added = repository_check(git_config_set_multivar(config, key, "^$", settings[i][1]),
					 error);
	}
	return added;
}

/* Whether the repository has the sandbox's remote, and whether a clone's make added it. */
static bool find_remote(git_repository *source, const char *name, bool *ours)
{
	git_remote *remote = NULL;
	git_strarray refspecs = { 0 };
	const bool found = git_remote_lookup(&remote, source, name) == 0;
	*ours = found && git_remote_get_fetch_refspecs(&refspecs, remote) == 0 &&
		refspecs.count == 2 && strstr(refspecs.strings[1], ":refs/sandboxes/");
	git_strarray_dispose(&refspecs);
	git_remote_free(remote);
	return found;
}

/* Only the settings go: libgit2's own removal would delete what was fetched. */
static void remove_remote(git_repository *source, const char *name)
{
	static const char *const keys[] = { "url",    "fetch",	      "uploadpack",
					    "tagopt", "skipfetchall", "receivepack" };
	g_autoptr(git_config) config = NULL;
	if (git_repository_config(&config, source) < 0)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		g_autofree char *key = g_strdup_printf("remote.%s.%s", name, keys[i]);
		git_config_delete_multivar(config, key, ".*");
	}
}

/* False if the user has a remote of that name. */
static bool clear_remote(git_repository *source, const Sandbox *sandbox, GError **error)
{
	g_autofree char *name = g_strconcat(CLONE_REMOTE_PREFIX, sandbox->name, NULL);
	bool ours = false;
	if (find_remote(source, name, &ours) && !ours)
		return error_set(error, ERROR_EXISTS,
				 _("it already has a remote called %s; choose another --name"),
				 name);
	if (ours)
		remove_remote(source, name);
	return true;
}

bool clone_make(const Sandbox *sandbox, Job *job, GError **error)
{
	const char *origin = sandbox->workspaces[0].source;
	g_autofree char *directory = clone_directory(sandbox);
	g_autofree char *git_directory = g_build_filename(directory, ".git", NULL);
	g_autoptr(git_repository) source = repository_open(origin, error);
	g_autoptr(git_repository) empty = NULL;

	job_report(job, JOB_STEP, _("Cloning %s"), origin);
	if (source && clear_remote(source, sandbox, error) &&
	    repository_check(git_repository_init(&empty, directory, false), error) &&
	    borrow_objects(source, git_directory, error) &&
	    copy_refs_and_remotes(source, directory, error) &&
	    keep_objects(git_directory, job, error) && repository_populate(directory, error) &&
	    add_remote(source, sandbox, error))
		return true;
	g_prefix_error(error, _("cannot clone %s: "), origin);
	return false;
}

/* As `cp` does it, since a running guest can swap what is being read for a link. */
static bool copy_tree(const char *from, const char *to, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(to);
	auto_fd int stream = open(parent, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	Tree tree = { stream };
	g_strlcpy(tree.path, from, sizeof tree.path);
	if (stream >= 0 && tree_send(&tree, false) && lseek(stream, 0, SEEK_SET) == 0) {
		g_strlcpy(tree.path, to, sizeof tree.path);
		if (tree_receive(&tree, ".", (uid_t)-1, (gid_t)-1))
			return true;
	}
	return error_set_errno(error, _("cannot copy %s"), tree.path);
}

bool clone_fork(const Sandbox *source, const Sandbox *copy, GError **error)
{
	g_autofree char *from = clone_directory(source);
	g_autofree char *to = clone_directory(copy);
	g_autoptr(git_repository) host = repository_open(copy->workspaces[0].source, error);
	if (host && clear_remote(host, copy, error) && copy_tree(from, to, error) &&
	    add_remote(host, copy, error))
		return true;
	g_prefix_error(error, _("cannot clone %s: "), copy->workspaces[0].source);
	return false;
}

void clone_forget(const Sandbox *sandbox)
{
	/* The record of a failed create has no clone, and its name may be another's by now. */
	g_autofree char *directory = clone_directory(sandbox);
	g_autoptr(git_repository) source =
		access(directory, F_OK) == 0 ? repository_open(sandbox->workspaces[0].source, NULL)
					     : NULL;
	if (source)
		clear_remote(source, sandbox, NULL);
}
