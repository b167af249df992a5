/* What the steps of a migration share. */
#pragma once

#include "base/yaml.h"
#include "core/author/migrate.h"
#include "core/kit/portable.h"

typedef struct {
	Arena *arena; /* the migration's */
	Migration *migration;
	const Kit *kit;
	const Plan *open;    /* the kit's, with every argument left as its reference */
	const Plan *settled; /* with the defaults */
	const char **names;  /* in v3, of each of the kit's arguments */
	GHashTable *taken;   /* the names of all the new kit's arguments */
} Migrator;

/* Adds a note about @line of the kit's descriptor. */
void migrator_note(const Migrator *migrator, bool lost, unsigned line, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* The image of a workload, or NULL. */
const PlanLayer *migrator_image(const Migrator *migrator);

/* The open plan without what v3 cannot say, which is noted or added to @lost. */
Plan migrator_adapt(const Migrator *migrator, PortableNotes *lost);

/* The text of the new descriptor, in the arena. */
const char *migrator_descriptor(Migrator *migrator);
