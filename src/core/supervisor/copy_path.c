#include "core/supervisor/copy_path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "backend/channel/tree.h"
#include "base/files.h"
#include "core/workspace/setup.h"

enum {
	MAX_LINKS = 40,
};

typedef struct {
	const Sandbox *sandbox;
	unsigned links;
} Walk;

static char *resolve(Walk *walk, const char *from, const char *path, bool follow_last,
		     GError **error);

static bool in_writable_workspace(const Sandbox *sandbox, const char *path)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++) {
		g_autofree char *directory = setup_directory(sandbox, i);
		if (!sandbox->workspaces[i].read_only && files_path_is_within(path, directory))
			return true;
	}
	return false;
}

/* Whether the guest could as well have written there itself. */
static bool is_open_to_guest(const Sandbox *sandbox, const char *path)
{
	for (size_t i = 0; i < sandbox->workspace_count; i++)
		if (sandbox->workspaces[i].read_only &&
		    files_path_is_within(path, sandbox->workspaces[i].source))
			return false;
	return in_writable_workspace(sandbox, path) && !strstr(path, "/.git/") &&
	       !g_str_has_suffix(path, "/.git");
}

/* Where @path, in @directory, leads: to itself, unless it is a link. */
static char *follow(Walk *walk, const char *directory, const char *path, GError **error)
{
	struct stat status;
	g_autofree char *text = g_file_read_link(path, NULL);
	if (!text || lstat(path, &status) < 0)
		return g_strdup(path);
	if (++walk->links > MAX_LINKS) {
		errno = ELOOP;
		error_set_errno(error, _("cannot copy %s"), path);
		return NULL;
	}
	g_autofree char *target = resolve(walk, directory, text, true, error);
	if (!target)
		return NULL;
	if (in_writable_workspace(walk->sandbox, directory)) {
		if (is_open_to_guest(walk->sandbox, target))
			return g_steal_pointer(&target);
		error_set(error, ERROR_INVALID,
			  _("%s is a link out of the workspace, which the sandbox could have made; "
			    "name the real path instead"),
			  path);
		return NULL;
	}
	if (status.st_mtime != TREE_LINK_TIME)
		return g_steal_pointer(&target);
	error_set(error, ERROR_INVALID,
		  _("%s is a link that was copied out of a sandbox; name the real path instead"),
		  path);
	return NULL;
}

static char *resolve(Walk *walk, const char *from, const char *path, bool follow_last,
		     GError **error)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	char *at = g_strdup(*path == '/' ? "/" : from);

	for (char **part = parts; at && *part; part++) {
		g_autofree char *directory = at;
		g_autofree char *next = g_canonicalize_filename(*part, directory);
		at = part[1] || follow_last ? follow(walk, directory, next, error)
					    : g_steal_pointer(&next);
	}
	return at;
}

char *copy_path_resolve(const Sandbox *sandbox, const CopySpec *spec, GError **error)
{
	const char *path = spec->to_guest ? spec->source : spec->destination;
	g_autofree char *here = *path == '/' ? NULL : realpath(".", NULL);
	if (*path != '/' && !here) {
		error_set_errno(error, _("cannot copy %s"), path);
		return NULL;
	}
	const bool follow_last =
		spec->to_guest ? spec->follow : g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *real = resolve(&(Walk){ sandbox }, here, path, follow_last, error);

	/* These endings say that it is a directory. */
	const bool slash = g_str_has_suffix(path, "/") || g_str_has_suffix(path, "/.");
	return real ? g_build_filename(real, slash ? "/" : NULL, NULL) : NULL;
}
