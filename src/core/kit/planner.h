/* The steps of planning: kits become units, get their values and order, and are added. */
#pragma once

#include "core/kit/schema.h"

/* One kit of a composition, whether it was given or another kit names it. */
typedef struct Unit Unit;
struct Unit {
	const Kit *kit;
	const Unit *top;     /* the given kit that brought it, or itself */
	const KitPart *part; /* NULL for a given kit */
	bool inherited;	     /* the workload extends it */
	size_t position;     /* with parents and members first, and mixins after their kit */
	const char **values; /* for each of its arguments */
	ARENA_LIST(const Unit *) providers;
	bool placed;
};

typedef struct {
	Plan *plan;
	const KitValues *values;
	PlanMode mode;
	Arena *scratch;
	ARENA_LIST(Unit *) units;
	const Unit *workload;
	GHashTable *provided; /* from a name to its providers */
	GString *problems;    /* one on each line */
	unsigned problem_count;
} Planner;

/* Fails the plan. @kit may be NULL. */
void planner_complain(Planner *planner, const Kit *kit, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Notes what create needs and lacks. A preview lists it; create fails. */
void planner_lack(Planner *planner, const Kit *kit, const YamlNode *node, const char *type,
		  const char *message);

/* Makes the units of @kits and their parts, finds the workload, and settles their arguments. */
void planner_gather(Planner *planner, const GPtrArray *kits);

/* Checks the units' relations, and sorts the units into the order in which they compose. */
void planner_resolve(Planner *planner);

/* Sorts one stage's hooks by their entries' "order", which must keep to what kits require. */
void planner_order_hooks(Planner *planner, PlanHooks *hooks);

/* Sets the launch and the layers' order, and checks what only the merged plan shows. */
void planner_finish(Planner *planner, const Builder *builder);
