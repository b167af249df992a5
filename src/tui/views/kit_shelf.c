#include "tui/views/kit_shelf.h"

#include <string.h>

#include "base/paths.h"
#include "core/image/mixins.h"
#include "core/kit/lint/lint.h"
#include "core/sandbox/sandbox.h"
#include "core/source/history.h"
#include "core/source/source.h"
#include "tui/task.h"

enum {
	RECENT_SANDBOXES = 20,
};

struct KitShelf {
	View *view;
	void (*loaded)(void *view);
	GPtrArray *kits;       /* of ShelvedKit, in order of arrival */
	GPtrArray *retired;    /* replaced, but the view may still point into them */
	GHashTable *requested; /* references */
};

typedef struct {
	KitShelf *shelf;
	char *reference; /* NULL to search */
	GPtrArray *kits;
} Fetch;

static void free_shelved(void *data)
{
	ShelvedKit *shelved = data;
	g_free(shelved->reference);
	g_clear_pointer(&shelved->kit, kit_free);
	diagnostics_free(shelved->diagnostics);
	g_clear_error(&shelved->error);
	g_free(shelved);
}

static bool has_reference(const void *shelved, const void *reference)
{
	return g_str_equal(((const ShelvedKit *)shelved)->reference, reference);
}

static void load(Fetch *fetch, const char *reference, ShelfPlace place, Job *job)
{
	for (size_t i = 0; i < fetch->kits->len; i++)
		if (has_reference(fetch->kits->pdata[i], reference))
			return;
	if (!fetch->reference && !job_check(job, NULL))
		return;

	ShelvedKit *shelved = g_new0(ShelvedKit, 1);
	shelved->reference = g_strdup(reference);
	shelved->place = place;
	shelved->diagnostics = diagnostics_new();
	/* Only what the user asks for is fetched. */
	shelved->kit = (place == SHELF_TYPED ? source_load : source_load_cached)(
		reference, job, shelved->diagnostics, &shelved->error);
	if (shelved->kit)
		kit_lint(shelved->kit, shelved->diagnostics);
	if (shelved->kit || place == SHELF_TYPED || place == SHELF_HERE)
		g_ptr_array_add(fetch->kits, shelved);
	else
		free_shelved(shelved);
}

char *kit_shelf_reference(const KitSource *source)
{
	if (source->pin || !source->location)
		return g_strdup(source->reference);

	g_autofree char *here = g_canonicalize_filename(source->reference, NULL);
	g_autofree char *directory = g_path_get_dirname(source->location);
	if (g_str_equal(here, directory) || g_str_equal(here, source->location))
		return g_strdup(source->reference);
	g_autofree char *name = g_path_get_basename(source->location);
	return g_strdup(g_str_has_suffix(source->reference, name) ? source->location : directory);
}

static int by_last_use(const void *first, const void *second)
{
	const int64_t a = (*(Sandbox *const *)first)->last_used_at;
	const int64_t b = (*(Sandbox *const *)second)->last_used_at;
	return (a < b) - (a > b);
}

static void load_recent(Fetch *fetch, Job *job)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(NULL);

	if (sandboxes)
		g_ptr_array_sort(sandboxes, by_last_use);
	for (size_t i = 0; sandboxes && i < MIN(sandboxes->len, RECENT_SANDBOXES); i++) {
		g_autoptr(Plan) plan = sandbox_load_plan(sandboxes->pdata[i], NULL);
		for (size_t j = 0; plan && j < plan->kits.count; j++) {
			const KitSource *source = &plan->kits.items[j];
			g_autofree char *reference = kit_shelf_reference(source);
			load(fetch, reference, SHELF_RECENT, job);
		}
	}
}

static bool work(void *data, Job *job, GError **error)
{
	Fetch *fetch = data;

	if (fetch->reference) {
		load(fetch, fetch->reference, SHELF_TYPED, job);
		return true;
	}
	g_auto(GStrv) found = source_find(".");
	g_autofree char *example = kit_shelf_example();
	for (char **reference = found; *reference; reference++)
		load(fetch, *reference, SHELF_HERE, job);
	load(fetch, KIT_SHELL, SHELF_BUILT_IN, job);
	if (example)
		load(fetch, example, SHELF_BUILT_IN, job);
	for (unsigned i = 0; i < MIXIN_COUNT; i++)
		load(fetch, mixins_name(i), SHELF_BUILT_IN, job);
	load_recent(fetch, job);
	g_auto(GStrv) cached = history_list();
	for (char **reference = cached; *reference; reference++)
		load(fetch, *reference, SHELF_CACHED, job);
	return true;
}

static ShelvedKit **find(const KitShelf *shelf, const char *reference)
{
	for (size_t i = 0; i < shelf->kits->len; i++) {
		ShelvedKit **slot = (ShelvedKit **)&shelf->kits->pdata[i];
		if (has_reference(*slot, reference))
			return slot;
	}
	return NULL;
}

static void on_done(void *view, void *data)
{
	Fetch *fetch = data;

	while (fetch->kits->len > 0) {
		ShelvedKit *shelved = g_ptr_array_steal_index(fetch->kits, 0);
		ShelvedKit **slot = find(fetch->shelf, shelved->reference);
		if (slot) {
			shelved->place = MAX(shelved->place, (*slot)->place);
			g_ptr_array_add(fetch->shelf->retired, *slot);
			*slot = shelved;
		} else {
			g_ptr_array_add(fetch->shelf->kits, shelved);
		}
	}
	if (fetch->shelf->loaded)
		fetch->shelf->loaded(view);
}

static void free_fetch(void *data)
{
	Fetch *fetch = data;
	g_ptr_array_unref(fetch->kits);
	g_free(fetch->reference);
	g_free(fetch);
}

static void start_fetch(KitShelf *shelf, const char *reference)
{
	static const TaskOps ops = { work, .done = on_done, .free = free_fetch };
	Fetch *fetch = g_new0(Fetch, 1);

	*fetch =
		(Fetch){ shelf, g_strdup(reference), g_ptr_array_new_with_free_func(free_shelved) };
	if (reference)
		task_start(shelf->view, &ops, fetch, _("Loading %s"), reference);
	else
		task_start(shelf->view, &ops, fetch, _("Looking for kits"));
}

KitShelf *kit_shelf_new(View *view, void (*loaded)(void *view))
{
	KitShelf *shelf = g_new0(KitShelf, 1);
	*shelf = (KitShelf){ view, loaded, g_ptr_array_new_with_free_func(free_shelved),
			     g_ptr_array_new_with_free_func(free_shelved),
			     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	start_fetch(shelf, NULL);
	return shelf;
}

void kit_shelf_reload(KitShelf *shelf)
{
	GHashTableIter requested;
	void *reference = NULL;

	g_hash_table_iter_init(&requested, shelf->requested);
	while (g_hash_table_iter_next(&requested, &reference, NULL))
		start_fetch(shelf, reference);
	start_fetch(shelf, NULL);
}

void kit_shelf_free(KitShelf *shelf)
{
	g_ptr_array_unref(shelf->retired);
	g_hash_table_unref(shelf->requested);
	g_ptr_array_unref(shelf->kits);
	g_free(shelf);
}

const ShelvedKit *kit_shelf_get(KitShelf *shelf, const char *reference)
{
	ShelvedKit *const *slot = find(shelf, reference);
	if (!slot && g_hash_table_add(shelf->requested, g_strdup(reference)))
		start_fetch(shelf, reference);
	return slot ? *slot : NULL;
}

static int by_place(const void *first, const void *second)
{
	return (int)(*(ShelvedKit *const *)first)->place -
	       (int)(*(ShelvedKit *const *)second)->place;
}

GPtrArray *kit_shelf_list(const KitShelf *shelf)
{
	GPtrArray *list = g_ptr_array_new();

	g_ptr_array_extend(list, shelf->kits, NULL, NULL);
	g_ptr_array_sort(list, by_place);
	return list;
}

void kit_shelf_offer(const KitShelf *shelf, Menu *menu, bool workloads, const char *const *except)
{
	for (size_t i = 0; i < shelf->kits->len; i++) {
		const ShelvedKit *shelved = shelf->kits->pdata[i];
		const Kit *kit = shelved->kit;
		if (except && g_strv_contains(except, shelved->reference))
			continue;
		if (kit && (kit->kind == KIT_WORKLOAD) == workloads)
			menu_add(menu, shelved->reference, kit->description);
		else if (!kit && !workloads && shelved->diagnostics->error_count > 0)
			menu_add(menu, shelved->reference, _("✗ has errors"));
	}
}

char *kit_shelf_example(void)
{
	g_autofree char *directory = paths_resource("examples");
	g_auto(GStrv) found = source_find(directory);
	g_autofree char *here = g_get_current_dir();
	const char *rest =
		found[0] && g_str_has_prefix(found[0], here) ? found[0] + strlen(here) : "";

	/* Spelt as the search under the current directory spells it. */
	return *rest == '/' ? g_strconcat(".", rest, NULL) : g_strdup(found[0]);
}
