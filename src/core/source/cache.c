#include "core/source/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/sandbox/settings.h"

#define ROOT "sources"
#define NAMES "names"

enum {
	PIN_LIMIT = 128,
};

char *cache_path(const char *section, const char *name)
{
	g_autofree char *root = paths_cache(ROOT);
	return g_build_filename(root, section, name, NULL);
}

static int lock_cache(int operation, GError **error)
{
	g_autofree char *directory = paths_cache(NULL);
	g_autofree char *path = paths_cache(ROOT ".lock");
	if (!files_make_directory(directory, error))
		return -1;

	auto_fd int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, operation)) == 0)
		return g_steal_fd(&fd);
	if (errno == EWOULDBLOCK)
		error_set(error, ERROR_EXISTS,
			  _("another kitbox command is using the cache; try again when it ends"));
	else
		error_set_errno(error, _("cannot lock %s"), path);
	return -1;
}

/* While nobody holds the cache, what is unfinished and cannot be resumed is a killed command's. */
static void drop_leftovers(void)
{
	g_autofree char *directory = cache_path(CACHE_PARTIAL, NULL);
	g_auto(GStrv) names = files_list(directory);
	auto_fd int claim = *names ? cache_claim(NULL) : -1;
	for (char **name = names; claim >= 0 && *name; name++) {
		g_autofree char *path = cache_path(CACHE_PARTIAL, *name);
		if (strlen(*name) == strlen("XXXXXX"))
			files_remove_tree(path, NULL);
	}
}

int cache_hold(GError **error)
{
	drop_leftovers();
	return lock_cache(LOCK_SH, error);
}

int cache_claim(GError **error)
{
	return lock_cache(LOCK_EX | LOCK_NB, error);
}

static uint64_t disk_usage(char *path)
{
	FTS *walk = fts_open((char *const[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	uint64_t bytes = 0;

	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_F)
			bytes += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
	}
	if (walk)
		fts_close(walk);
	return bytes;
}

uint64_t cache_usage(void)
{
	g_autofree char *root = cache_path(NULL, NULL);
	return disk_usage(root);
}

/* Something half removed must not pass for whole, so it first leaves its place. */
static bool discard(const char *path, GError **error)
{
	g_autofree char *bin = cache_path("discarded", NULL);
	return files_remove_tree(bin, error) &&
	       (rename(path, bin) == 0 || errno == ENOENT ||
		error_set_errno(error, _("cannot remove %s"), path)) &&
	       files_remove_tree(bin, error);
}

bool cache_prune(bool dry_run, uint64_t *freed, GError **error)
{
	auto_fd int lock = dry_run ? cache_hold(error) : cache_claim(error);
	*freed = 0;
	if (lock < 0)
		return false;

	g_autofree char *root = cache_path(NULL, NULL);
	g_auto(GStrv) sections = files_list(root);
	for (char **section = sections; *section; section++) {
		g_autofree char *path = cache_path(*section, NULL);
		*freed += disk_usage(path);
		if (!dry_run && !discard(path, error))
			return false;
	}
	return true;
}

Scratch *cache_scratch_new(GError **error)
{
	g_autofree char *parent = cache_path(CACHE_PARTIAL, NULL);
	g_autofree char *path = cache_path(CACHE_PARTIAL, "XXXXXX");

	if (!files_make_directory(parent, error))
		return NULL;
	if (g_mkdtemp(path))
		return g_steal_pointer(&path);
	error_set_errno(error, _("cannot create %s"), path);
	return NULL;
}

void cache_scratch_free(Scratch *scratch)
{
	files_remove_tree(scratch, NULL);
	g_free(scratch);
}

bool cache_commit(const char *from, const char *to, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(to);
	return files_make_directory(parent, error) &&
	       (rename(from, to) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
		error_set_errno(error, _("cannot create %s"), to));
}

const char *const pull_policy_names[] = {
	[PULL_ALWAYS] = "always", [PULL_MISSING] = "missing", [PULL_NEVER] = "never", NULL
};

bool pull_policy_parse(const char *text, PullPolicy *policy, GError **error)
{
	for (*policy = PULL_ALWAYS; *policy <= PULL_NEVER; (*policy)++) {
		if (g_str_equal(text, pull_policy_names[*policy]))
			return true;
	}
	return error_set(error, ERROR_INVALID, _("\"%s\" is not always, missing or never"), text);
}

static char *name_path(const char *key)
{
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	return cache_path(NAMES, name);
}

bool cache_remember(const char *key, const char *pin, GError **error)
{
	g_autofree char *directory = cache_path(NAMES, NULL);
	g_autofree char *path = name_path(key);
	return files_make_directory(directory, error) &&
	       g_file_set_contents_full(path, pin, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static bool settle_policy(PullPolicy *pull, GError **error)
{
	if (*pull != PULL_DEFAULT)
		return true;
	g_autofree char *text = settings_get_string(SETTING_PULL_POLICY, error);
	return text && pull_policy_parse(text, pull, error);
}

char *cache_resolve(const CacheLookup *lookup, PullPolicy pull, Job *job, GError **error)
{
	g_autofree char *path = name_path(lookup->key);
	g_autofree char *known = files_read(path, PIN_LIMIT, NULL, NULL);

	if (known && !lookup->is_cached(known, lookup->data))
		g_clear_pointer(&known, g_free);
	if (!settle_policy(&pull, error))
		return NULL;
	if (known && (lookup->fixed || pull != PULL_ALWAYS))
		return g_steal_pointer(&known);
	if (pull == PULL_NEVER) {
		error_set(error, ERROR_NOT_FOUND,
			  _("it is not in the cache, and the pull policy is \"never\""));
		return NULL;
	}

	g_autoptr(GError) problem = NULL;
	g_autofree char *pin = lookup->fetch(known, lookup->data, job, &problem);
	if (pin)
		return !g_strcmp0(pin, known) || cache_remember(lookup->key, pin, error)
			       ? g_steal_pointer(&pin)
			       : NULL;
	if (!known || !error_is(problem, ERROR_UNREACHABLE)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}
	job_report(job, JOB_WARNING, _("using the cached copy of %s: %s"), lookup->key,
		   problem->message);
	return g_steal_pointer(&known);
}
