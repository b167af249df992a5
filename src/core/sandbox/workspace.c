#include "core/sandbox/workspace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"

/* A share at one of these would hide what the guest runs on. */
static const char *const system_directories[] = {
	"/",	    "/bin",	 "/dev",       "/etc",	"/home", "/home/agent", "/lib",
	"/lib64",   "/proc",	 "/run",       "/sbin", "/sys",	 "/usr",	"/usr/bin",
	"/usr/lib", "/usr/sbin", "/usr/share", "/var",	NULL,
};

void workspace_clear(Share *workspace)
{
	g_clear_pointer(&workspace->source, g_free);
	g_clear_pointer(&workspace->target, g_free);
}

char *workspace_format(const Share *workspace)
{
	const bool moved = !g_str_equal(workspace->source, workspace->target);
	return g_strconcat(workspace->source, moved ? ":" : "", moved ? workspace->target : "",
			   workspace->read_only ? ":ro" : "", NULL);
}

/* Shortens the absolute @path to its parent. False at the root. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');
	if (!slash || !slash[1])
		return false;
	slash[slash == path] = '\0';
	return true;
}

/* Whether @path, with its links followed, is @directory or below it. Bind mounts count. */
static bool is_within(const char *path, const char *directory)
{
	struct stat wanted, each;
	g_autofree char *at = realpath(path, NULL);
	if (!at || stat(directory, &wanted) < 0)
		return false;
	do {
		if (stat(at, &each) == 0 && each.st_dev == wanted.st_dev &&
		    each.st_ino == wanted.st_ino)
			return true;
	} while (go_up(at));
	return false;
}

/* Whether the way to @path, which need not exist yet, passes through @directory. */
static bool leads_through(const char *path, const char *directory)
{
	g_autofree char *at = g_strdup(path);
	do {
		if (is_within(at, directory))
			return true;
	} while (go_up(at));
	return false;
}

/* With these, a guest could read other sandboxes, allow itself any host, or swap the kernel. */
static bool check_own_files_hidden(const char *source, GError **error)
{
	static char *(*const places[])(const char *name) = { paths_data, paths_config,
							     paths_cache };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *own = places[i](NULL);
		if (leads_through(own, source) || is_within(source, own))
			return error_set(error, ERROR_INVALID,
					 _("workspace %s would give the sandbox kitbox's own files "
					   "in %s; share a project's directory instead"),
					 source, own);
	}
	return true;
}

bool workspace_check(const Share *workspace, GError **error)
{
	g_autofree char *resolved = realpath(workspace->source, NULL);
	if (!resolved)
		return error_set_errno(error, _("workspace %s"), workspace->source);
	/* A sandbox that shares a directory above this one can put a link in its place. */
	if (!g_str_equal(resolved, workspace->source))
		return error_set(error, ERROR_INVALID,
				 _("workspace %s now leads through a link to %s; put it back, or "
				   "create a sandbox for the new place"),
				 workspace->source, resolved);
	return check_own_files_hidden(resolved, error);
}

bool workspace_is_gone(const char *path)
{
	struct stat status;
	g_autofree char *at = g_strdup(path);

	while (lstat(at, &status) < 0 && errno == ENOENT)
		if (!go_up(at))
			break;
	g_autofree char *resolved = realpath(at, NULL);
	return !g_str_equal(at, path) && g_strcmp0(resolved, at) == 0;
}

bool workspace_hides_system(const char *target)
{
	return g_strv_contains(system_directories, target) || g_str_has_prefix(target, "/proc/") ||
	       g_str_has_prefix(target, "/sys/");
}

static bool check_target(const Share *workspace, GError **error)
{
	const char *target = workspace->target;
	if (!g_utf8_validate(workspace->source, -1, NULL) || !g_utf8_validate(target, -1, NULL))
		return error_set(error, ERROR_INVALID, _("workspace %s: the path is not UTF-8"),
				 workspace->source);
	if (workspace_hides_system(target))
		return error_set(error, ERROR_INVALID,
				 _("workspace %s would hide the sandbox's own %s; give it another "
				   "place, as in PATH:/mnt/work"),
				 workspace->source, target);
	return true;
}

static bool parse(const char *spec, Share *workspace, GError **error)
{
	g_autofree char *path = g_strdup(spec);
	workspace->read_only = g_str_has_suffix(path, ":ro");
	if (workspace->read_only || g_str_has_suffix(path, ":rw"))
		*strrchr(path, ':') = '\0';

	/* A directory's own name may hold a colon. */
	char *colon = g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : g_strrstr(path, ":/");
	if (colon)
		*colon = '\0';
	workspace->source = realpath(path, NULL);
	if (!workspace->source)
		return error_set_errno(error, _("workspace %s"), path);
	workspace->target = colon ? g_canonicalize_filename(colon + 1 + strspn(colon + 1, "/"), "/")
				  : g_strdup(workspace->source);
	return workspace_check(workspace, error) && check_target(workspace, error);
}

static bool check_pair(const Share *one, const Share *other, GError **error)
{
	if (g_str_equal(one->target, other->target))
		return error_set(error, ERROR_INVALID, _("two workspaces would both be at %s"),
				 one->target);
	return true;
}

bool workspace_guards(const Share *inner, const Share *outer)
{
	return inner->read_only && !outer->read_only &&
	       files_path_is_within(inner->source, outer->source);
}

/* A file can only be a read-only part of an earlier workspace. */
static bool check_kind(const Share *added, const Share *first, GError **error)
{
	bool fine = g_file_test(added->source, G_FILE_TEST_IS_DIR);
	for (const Share *earlier = first; earlier < added; earlier++)
		fine |= workspace_guards(added, earlier) &&
			g_str_equal(added->source, added->target);
	return fine || error_set(error, ERROR_INVALID,
				 _("workspace %s is not a directory; a file can only be given as "
				   "FILE:ro, after a writable workspace that holds it"),
				 added->source);
}

GArray *workspace_parse_all(const char *const *specs, GError **error)
{
	g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(Share));
	g_array_set_clear_func(all, (GDestroyNotify)workspace_clear);

	for (unsigned i = 0; specs && specs[i]; i++) {
		Share *added = &g_array_index(g_array_set_size(all, i + 1), Share, i);
		if (!parse(specs[i], added, error) || !check_kind(added, added - i, error))
			return NULL;
		for (const Share *earlier = added - i; earlier < added; earlier++)
			if (!check_pair(added, earlier, error))
				return NULL;
	}
	return g_steal_pointer(&all);
}
