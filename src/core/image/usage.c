#include "core/image/usage.h"

#include <fts.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/paths.h"
#include "core/image/image.h"
#include "core/image/shelf.h"
#include "core/image/templates.h"
#include "core/sandbox/lifecycle.h"
#include "core/source/cache.h"

typedef struct {
	GPtrArray *items;
	GHashTable *counted; /* "device:inode" of files with several names */
} Survey;

/* The directories whose entries can be made again. */
static const struct {
	char *(*locate)(const char *name);
	const char *name;
	UsageKind kind;
} stores[] = {
	{ paths_cache, SHELF_RECIPES, USAGE_IMAGE },
	{ paths_cache, SHELF_DISKS, USAGE_IMAGE },
	{ paths_data, "assets", USAGE_IMAGE },
	{ paths_cache, "templates", USAGE_BOOT },
	{ paths_cache, SHELF_BUILDS, USAGE_DOWNLOAD },
	{ paths_cache, BACKEND_UNPACKED, USAGE_IMAGE },
};

const char *usage_kind_name(UsageKind kind)
{
	static const char *const names[USAGE_KIND_COUNT] = {
		[USAGE_SANDBOX] = "sandboxes",	 [USAGE_VOLUME] = "volumes",
		[USAGE_TEMPLATE] = "templates",	 [USAGE_IMAGE] = "images",
		[USAGE_BOOT] = "boot_templates", [USAGE_DOWNLOAD] = "downloads",
	};
	return names[kind];
}

static void item_free(void *data)
{
	UsageItem *item = data;
	g_free(item->name);
	g_free(item);
}

/* Adds an item for the files at @path, and says whether any of them has another name. */
static UsageItem *add(Survey *survey, UsageKind kind, const char *name, const char *path,
		      bool *shared)
{
	UsageItem *item = g_memdup2(&(UsageItem){ kind, g_strdup(name) }, sizeof *item);
	g_ptr_array_add(survey->items, item);
	FTS *walk =
		fts_open((char *const[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		const struct stat *status = entry->fts_statp;
		if (entry->fts_info != FTS_F)
			continue;
		if (shared && status->st_nlink > 1)
			*shared = true;
		if (status->st_nlink == 1 ||
		    g_hash_table_add(survey->counted,
				     g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev,
						     (uintmax_t)status->st_ino)))
			item->size += (uint64_t)status->st_blocks * S_BLKSIZE;
	}
	if (walk)
		fts_close(walk);
	return item;
}

/* A lock file stays, since removing it would let two processes each hold one of that name. */
static bool is_lock(const char *name)
{
	return g_str_has_suffix(name, ".lock");
}

/* A draft is in use while the lock of its stem is held. */
static bool is_being_made(const char *directory, const char *name)
{
	g_autofree char *lock =
		g_strdup_printf("%s/%.*s.lock", directory, (int)strcspn(name, "."), name);
	return files_is_locked(lock);
}

/* Adds an item, named by its path, for each entry of the stores. */
static void add_stores(Survey *survey)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
		g_autofree char *directory = stores[i].locate(stores[i].name);
		g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
		for (const char *name; entries && (name = g_dir_read_name(entries));) {
			if (is_lock(name))
				continue;
			g_autofree char *path = g_build_filename(directory, name, NULL);
			bool shared = false;
			UsageItem *item = add(survey, stores[i].kind, path, path, &shared);
			/* Those links are within the image. */
			shared &= !g_str_equal(stores[i].name, BACKEND_UNPACKED);
			item->reclaimable = !shared && !image_is_current(path) &&
					    !is_being_made(directory, name);
		}
	}
}

static Survey survey_new(void)
{
	return (Survey){ g_ptr_array_new_with_free_func(item_free),
			 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

static void survey_clear(Survey *survey)
{
	g_ptr_array_unref(survey->items);
	g_hash_table_unref(survey->counted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

GPtrArray *usage_list(GError **error)
{
	g_autoptr(GPtrArray) templates = templates_list(error);
	g_autoptr(GPtrArray) sandboxes = templates ? sandbox_list(error) : NULL;
	if (!sandboxes)
		return NULL;

	/* In this order, a shared disk counts for its template or as an image, not for a sandbox.
	 */
	g_auto(Survey) survey = survey_new();
	for (unsigned i = 0; i < templates->len; i++) {
		const Template *template = templates->pdata[i];
		add(&survey, USAGE_TEMPLATE, template->name, template->disk, NULL);
	}
	add_stores(&survey);
	for (unsigned i = 0; i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		add(&survey, USAGE_SANDBOX, sandbox->name, sandbox->directory, NULL)->reclaimable =
			!sandbox_is_running(sandbox);
	}
	g_autofree char *volumes = paths_data("volumes");
	g_autoptr(GDir) names = g_dir_open(volumes, 0, NULL);
	for (const char *name; names && (name = g_dir_read_name(names));) {
		g_autofree char *path = g_build_filename(volumes, name, NULL);
		add(&survey, USAGE_VOLUME, name, path, NULL);
	}
	const UsageItem fetched = { USAGE_DOWNLOAD, cache_path(NULL, NULL), cache_usage(), true };
	if (fetched.size > 0)
		g_ptr_array_add(survey.items, g_memdup2(&fetched, sizeof fetched));
	else
		g_free(fetched.name);
	return g_ptr_array_ref(survey.items);
}

static bool prune_stores(bool dry_run, uint64_t *freed, GError **error)
{
	auto_fd int claim = dry_run ? cache_hold(error) : cache_claim(error);
	if (claim < 0)
		return false;
	g_auto(Survey) survey = survey_new();
	add_stores(&survey);
	for (unsigned i = 0; i < survey.items->len; i++) {
		const UsageItem *item = survey.items->pdata[i];
		if (item->reclaimable && !dry_run && !backend_remove_tree(item->name, error))
			return false;
		*freed += item->reclaimable ? item->size : 0;
	}
	return true;
}

bool usage_prune_cache(bool dry_run, uint64_t *freed, GError **error)
{
	uint64_t fetched = 0;
	const bool pruned =
		prune_stores(dry_run, freed, error) && cache_prune(dry_run, &fetched, error);
	*freed += fetched;
	return pruned;
}

/* A guest writes to its disk until it stops. A container's directory is touched then. */
int64_t usage_stopped_at(const Sandbox *sandbox)
{
	const char *name = g_str_equal(sandbox->backend, "container") ? "container" : "disk.ext4";
	g_autofree char *disk = g_build_filename(sandbox->directory, name, NULL);
	struct stat status = { 0 };
	stat(disk, &status);
	return MAX(sandbox->last_used_at, status.st_mtime * G_USEC_PER_SEC);
}

GPtrArray *usage_stopped_sandboxes(int64_t until, GError **error)
{
	GPtrArray *all = sandbox_list(error);
	for (unsigned i = all ? all->len : 0; i-- > 0;)
		if (sandbox_is_running(all->pdata[i]) || usage_stopped_at(all->pdata[i]) > until)
			g_ptr_array_remove_index(all, i);
	return all;
}
