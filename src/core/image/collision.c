#include "core/image/collision.h"

#include <string.h>
#include <sys/stat.h>

#include "core/kit/plan.h"

enum {
	MOST_NAMED = 8,
};

typedef struct {
	Rootfs *upper, *lower;
	GString *found;
	unsigned count;
} Search;

static void note(Search *search, const char *path, const char *what)
{
	if (++search->count <= MOST_NAMED)
		g_string_append_printf(search->found, "\n  %s: %s", path, what);
	else if (search->count == MOST_NAMED + 1)
		g_string_append(search->found, "\n  …");
}

/* Every sandbox gets its own, and buildah leaves empty ones behind a RUN. */
static const char *const overwritten[] = { "/etc/hostname", "/etc/hosts", "/etc/resolv.conf",
					   NULL };

static void compare_directory(Search *search, const char *directory);

static void compare(Search *search, const char *path)
{
	RootfsStatus upper, lower;
	if (!rootfs_stat(search->upper, path, &upper) ||
	    (S_ISREG(upper.mode) && g_strv_contains(overwritten, path)) ||
	    !rootfs_stat(search->lower, path, &lower))
		return;
	if (!S_ISDIR(upper.mode) || !S_ISDIR(lower.mode)) {
		note(search, path,
		     S_ISDIR(upper.mode) && S_ISLNK(lower.mode)
			     ? _("a directory replaces a link; put the files where that leads")
			     : _("replaced"));
		return;
	}
	if (upper.uid != lower.uid && (g_str_equal(path, "/home") || g_str_equal(path, PLAN_HOME)))
		note(search, path, _("its owner changes"));
	compare_directory(search, path);
}

/* Both lists are sorted, so one pass finds the names that they share. */
static void compare_directory(Search *search, const char *directory)
{
	g_auto(GStrv) uppers = rootfs_list(search->upper, directory);
	g_auto(GStrv) lowers = rootfs_list(search->lower, directory);
	for (char **upper = uppers, **lower = lowers;
	     *upper && *lower && search->count <= MOST_NAMED;) {
		const int order = strcmp(*upper, *lower);
		g_autofree char *path = order ? NULL : g_strconcat(directory, "/", *upper, NULL);
		if (path)
			compare(search, path);
		upper += order <= 0;
		lower += order >= 0;
	}
}

static void check_hidden(Search *search, const char *hidden)
{
	g_autofree char *path = g_strconcat(*hidden == '/' ? "" : "/", hidden, NULL);
	if (g_str_has_suffix(path, "/")) {
		g_auto(GStrv) names = rootfs_list(search->lower, path);
		if (*names)
			note(search, path, _("emptied"));
	} else if (rootfs_stat(search->lower, path, &(RootfsStatus){ 0 })) {
		note(search, path, _("removed"));
	}
}

bool collision_check(Rootfs *upper, Rootfs *lower, const char *lower_name, GError **error)
{
	g_autoptr(GString) found = g_string_new(NULL);
	Search search = { upper, lower, found };
	compare_directory(&search, "");
	g_auto(GStrv) hidden = rootfs_hidden(upper);
	for (char **path = hidden; *path && search.count <= MOST_NAMED; path++)
		check_hidden(&search, *path);
	return search.count == 0 ||
	       error_set(error, ERROR_INVALID, _("its files collide with those of kit \"%s\":%s"),
			 lower_name, found->str);
}
