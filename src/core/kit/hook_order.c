/* The "order" of lifecycle entries, which moves hooks across kits. */
#include "core/kit/planner.h"

static int compare_hooks(const void *a, const void *b, void *unused)
{
	const PlanHook *first = a, *second = b;
	return (first->order > second->order) - (first->order < second->order);
}

/* @last maps the handle of each kit to its last hook. */
static void check_providers(Planner *planner, const Unit *unit, const PlanHook *first,
			    GHashTable *last)
{
	LIST_EACH(provider, unit->providers) {
		const PlanHook *needed = g_hash_table_lookup(last, (*provider)->kit->source.handle);
		if (needed && needed > first)
			planner_complain(
				planner, unit->kit,
				_("%s:%u: \"order\" puts this hook before the one at %s:%u, "
				  "in a kit that it depends on"),
				first->origin.file, first->origin.line, needed->origin.file,
				needed->origin.line);
	}
}

void planner_order_hooks(Planner *planner, PlanHooks *hooks)
{
	bool moves = false;

	LIST_EACH(hook, *hooks)
		moves |= hook->order != hooks->items->order;
	if (!moves)
		return;
	/* This sort is stable. */
	g_qsort_with_data(hooks->items, (int)hooks->count, sizeof(PlanHook), compare_hooks, NULL);

	g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);
	LIST_EACH(hook, *hooks)
		if (g_hash_table_insert(last, (char *)hook->origin.kit, hook))
			g_hash_table_insert(first, (char *)hook->origin.kit, hook);
	LIST_EACH(unit, planner->units) {
		const PlanHook *hook = g_hash_table_lookup(first, (*unit)->kit->source.handle);
		if (hook)
			check_providers(planner, *unit, hook, last);
	}
}
