/* What kits require of each other, and the order that follows. */
#include <stdlib.h>
#include <string.h>

#include "core/kit/expand.h"
#include "core/kit/planner.h"
#include "core/kit/relation.h"

typedef struct Provider {
	const Unit *unit;
	const char *version;
	const struct Provider *next; /* in the same kit, which may repeat a name */
} Provider;

/* A name that is only @implied counts where no other kit provides it. */
static void add_provider(Planner *planner, const Unit *unit, const char *name, const char *version,
			 bool implied)
{
	const Provider *known = g_hash_table_lookup(planner->provided, name);

	if (known && known->unit != unit) {
		if (!implied)
			planner_complain(planner, unit->kit, _("%s also provides \"%s\""),
					 known->unit->kit->source.reference, name);
		return;
	}

	Provider *provider = arena_make(planner->scratch, Provider);
	*provider = (Provider){ unit, version, known };
	g_hash_table_insert(planner->provided, (char *)name, provider);
}

static void list_providers(Planner *planner)
{
	LIST_EACH(unit, planner->units)
		LIST_EACH(relation, (*unit)->kit->relations)
			if (relation->kind == KIT_PROVIDES)
				add_provider(planner, *unit, relation->name, relation->version,
					     false);

	/* v1 and v2 kits, and built-in ones, have a name instead. */
	LIST_EACH(unit, planner->units) {
		const Kit *kit = (*unit)->kit;
		if (!kit->schema->sorted || kit->source.builtin)
			add_provider(planner, *unit, kit->source.handle, kit->version, true);
	}
}

static bool is_agent(const Planner *planner, const char *name)
{
	const Provider *provider = g_hash_table_lookup(planner->provided, name);

	if (provider && (provider->unit == planner->workload || provider->unit->inherited))
		return true;
	LIST_EACH(each, planner->units) {
		const Unit *unit = *each;
		if ((unit == planner->workload || unit->inherited) &&
		    (g_str_equal(unit->kit->source.handle, name) ||
		     g_str_equal(unit->part ? unit->part->reference : unit->kit->source.reference,
				 name)))
			return true;
	}
	return false;
}

static bool is_met(const KitRelation *relation, const Provider *provider)
{
	while (provider && !relation_accepts(relation, provider->version))
		provider = provider->next;
	return provider != NULL;
}

/* What is wrong with one of @unit's relations, or NULL. Notes whom it must come after. */
static char *judge(const Planner *planner, Unit *unit, const KitRelation *relation)
{
	const Provider *provider = g_hash_table_lookup(planner->provided, relation->name);

	if (relation->kind == KIT_REQUIRES_AGENT) {
		const char *agent =
			expand_text(unit->kit, planner->scratch, unit->values, relation->node);
		if (!planner->workload || !agent || !*agent || is_agent(planner, agent))
			return NULL;
		return g_strdup_printf(
			_("it requires the agent \"%s\", but the workload is \"%s\""), agent,
			planner->workload->kit->source.handle);
	}
	if (!provider || provider->unit == unit)
		return relation->kind == KIT_REQUIRES
			       ? g_strdup_printf(_("it requires \"%s\", which no other kit "
						   "provides; add one with --kit"),
						 relation->text)
			       : NULL;

	const char *other = provider->unit->kit->source.reference;
	if (relation->kind == KIT_CONFLICTS)
		return g_strdup_printf(_("it conflicts with \"%s\", which %s provides"),
				       relation->name, other);
	if (!is_met(relation, provider))
		return provider->version
			       ? g_strdup_printf(_("it needs \"%s\", but %s provides version %s"),
						 relation->text, other, provider->version)
			       : g_strdup_printf(_("it needs \"%s\", but %s states no version"),
						 relation->text, other);
	*arena_append(planner->scratch, &unit->providers) = provider->unit;
	return NULL;
}

static void check_relations(Planner *planner, Unit *unit)
{
	LIST_EACH(relation, unit->kit->relations) {
		g_autofree char *problem =
			relation->kind == KIT_PROVIDES ? NULL : judge(planner, unit, relation);
		if (problem)
			planner_lack(planner, unit->kit, relation->node,
				     relation->kind == KIT_CONFLICTS ? "conflicts" : "requires",
				     problem);
	}
}

/* A v1 or v2 workload comes first, then v3 kits, then v1 and v2 mixins. */
static int rank(const Unit *unit)
{
	const Kit *kit = unit->top->kit;

	if (kit->schema->sorted)
		return 1;
	return kit->kind == KIT_WORKLOAD ? 0 : 2;
}

static int compare_units(const void *a, const void *b)
{
	const Unit *first = *(const Unit *const *)a, *second = *(const Unit *const *)b;
	int order = rank(first) - rank(second);

	if (order == 0 && rank(first) == 1) {
		order = strcmp(first->top->kit->source.reference,
			       second->top->kit->source.reference);
		/* A set's own declarations follow its members'. */
		order = order != 0 ? order : (first == first->top) - (second == second->top);
		order = order != 0 ? order
				   : strcmp(first->kit->source.reference,
					    second->kit->source.reference);
	}
	return order != 0 ? order
			  : (first->position > second->position) -
				    (first->position < second->position);
}

static bool is_ready(const Unit *unit)
{
	LIST_EACH(provider, unit->providers)
		if (!(*provider)->placed)
			return false;
	return true;
}

static void complain_of_cycle(Planner *planner, size_t first)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = first; i < planner->units.count; i++)
		g_string_append_printf(names, "%s%s", i > first ? ", " : "",
				       planner->units.items[i]->kit->source.reference);
	planner_complain(planner, NULL, _("these kits wait for each other in a cycle: %s"),
			 names->str);
}

/* Again and again, takes the first unit whose providers have all been taken. */
static void sort_units(Planner *planner)
{
	Unit **units = planner->units.items;
	const size_t count = planner->units.count;

	if (count > 1)
		qsort(units, count, sizeof(Unit *), compare_units);
	for (size_t done = 0; done < count; done++) {
		size_t next = done;
		while (next < count && !is_ready(units[next]))
			next++;
		if (next == count) {
			complain_of_cycle(planner, done);
			return;
		}
		Unit *unit = units[next];
		memmove(units + done + 1, units + done, (next - done) * sizeof(Unit *));
		units[done] = unit;
		unit->placed = true;
	}
}

void planner_resolve(Planner *planner)
{
	list_providers(planner);
	LIST_EACH(unit, planner->units)
		check_relations(planner, *unit);
	sort_units(planner);
}
