#include "core/image/collision.h"

#include <string.h>
#include <sys/stat.h>

#include "core/image/ledger.h"
#include "core/kit/plan.h"
#include "core/source/unpack.h"

enum {
	MOST_NAMED = 8,
};

typedef struct {
	GString *lines;
	unsigned count;
} Findings;

typedef struct {
	Rootfs *upper, *lower;
	Findings faults;
	Findings remarks; /* without lines, they are faults too */
	bool may_repeat;  /* equal files do not count */
} Search;

static void note(Findings *findings, const char *path, const char *what)
{
	if (++findings->count <= MOST_NAMED)
		g_string_append_printf(findings->lines, "\n  %s: %s", path, what);
	else if (findings->count == MOST_NAMED + 1)
		g_string_append(findings->lines, "\n  …");
}

/* Two kits of one name would have each other's descriptor. */
static void compare_files(Search *search, const char *path)
{
	const bool staged = g_str_has_prefix(path, "/" KIT_STAGE_DIRECTORY);
	Findings *findings = search->remarks.lines && !staged ? &search->remarks : &search->faults;
	if (findings->count <= MOST_NAMED && !ledger_is_bookkeeping(path) &&
	    !(search->may_repeat && rootfs_same(search->upper, search->lower, path)))
		note(findings, path, _("replaced"));
}

static void compare_directory(Search *search, const char *directory);

static void compare(Search *search, const char *path)
{
	RootfsStatus upper, lower;
	if (!rootfs_stat(search->upper, path, &upper) || !rootfs_stat(search->lower, path, &lower))
		return;
	if (!S_ISDIR(upper.mode) && !S_ISDIR(lower.mode)) {
		compare_files(search, path);
		return;
	}
	if (!S_ISDIR(upper.mode) || !S_ISDIR(lower.mode)) {
		note(&search->faults, path,
		     S_ISDIR(upper.mode) && S_ISLNK(lower.mode)
			     ? _("a directory replaces a link; put the files where that leads")
			     : _("replaced"));
		return;
	}
	if (upper.uid != lower.uid && (g_str_equal(path, "/home") || g_str_equal(path, PLAN_HOME)))
		note(&search->faults, path, _("its owner changes"));
	compare_directory(search, path);
}

/* Both lists are sorted, so one pass finds the names that they share. */
static void compare_directory(Search *search, const char *directory)
{
	g_auto(GStrv) uppers = rootfs_list(search->upper, directory);
	g_auto(GStrv) lowers = rootfs_list(search->lower, directory);
	for (char **upper = uppers, **lower = lowers;
	     *upper && *lower && search->faults.count <= MOST_NAMED;) {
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
	if (ledger_is_bookkeeping(path))
		return;
	const bool opaque = g_str_has_suffix(path, "/");
	g_auto(GStrv) names = opaque ? rootfs_list(search->lower, path) : NULL;
	if (opaque ? !*names : !rootfs_stat(search->lower, path, &(RootfsStatus){ 0 }))
		return;
	if (search->remarks.lines)
		note(&search->remarks, path, _("stays, although the mixin removes it"));
	else
		note(&search->faults, path, opaque ? _("emptied") : _("removed"));
}

static bool check(Search search, const char *lower_name, GError **error)
{
	g_autoptr(GString) found = g_string_new(NULL);
	search.faults.lines = found;
	compare_directory(&search, "");
	g_auto(GStrv) hidden = rootfs_hidden(search.upper);
	for (char **path = hidden; *path && search.faults.count <= MOST_NAMED; path++)
		check_hidden(&search, *path);
	return search.faults.count == 0 ||
	       error_set(error, ERROR_INVALID, _("its files collide with those of kit \"%s\":%s"),
			 lower_name, found->str);
}

bool collision_check(Rootfs *upper, Rootfs *lower, const char *lower_name, GError **error)
{
	const bool packaged = ledger_has_packages(upper) && ledger_has_packages(lower);
	return check((Search){ upper, lower, .may_repeat = packaged }, lower_name, error);
}

bool collision_check_workload(Rootfs *upper, Rootfs *lower, const char *lower_name,
			      GString *remarks, GError **error)
{
	return check((Search){ upper, lower, .remarks.lines = remarks, .may_repeat = true },
		     lower_name, error);
}
