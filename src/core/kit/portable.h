/* What a plan can hold and one v3 descriptor cannot: the nearest that v3 can say, and why. */
#pragma once

#include "core/kit/plan.h"

/* Clean its text before drawing it. */
typedef struct {
	const char *text; /* whole sentences */
	Origin origin;	  /* its file is NULL if it has no place */
} PortableNote;

typedef ARENA_LIST(PortableNote) PortableNotes;

void portable_note(Arena *arena, PortableNotes *notes, const Origin *origin, const char *format,
		   ...) G_GNUC_PRINTF(4, 5);

/* A copy of @plan whose files, credentials and launch v3 can say. It borrows from @plan. */
Plan *portable_plan(const Plan *plan, Arena *arena, PortableNotes *notes);

/*
 * v3 has no escape for a reference. In @node, which plan_effective() made of @plan, this takes
 * apart the text that only looks like one. A real one gets its name from @names, unless NULL.
 */
void portable_text(const Plan *plan, const YamlNode *node, GHashTable *names, Arena *arena,
		   PortableNotes *notes);

/* The name of a v2 argument as v3 can spell it, and unlike those in the set @taken, which gets it.
 */
char *portable_name(Arena *arena, const char *name, GHashTable *taken);

/* From the name of each unanswered argument of @plan to its portable_name(). */
GHashTable *portable_names(const Plan *plan, Arena *arena);
