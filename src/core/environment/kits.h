/* The kits of an environment, loaded, with the values that they get. */
#pragma once

#include "core/environment/manifest.h"

typedef struct {
	GPtrArray *kits; /* the workload first */
	KitValues *values;
	char **answers;	     /* "handle.name", for each value that comes from a file */
	const Origin *blame; /* after a failure: the place that it is about */
} EnvKits;

/*
 * Fills in a zeroed @kits, and adds their code to @manifest. @stored is the plan of the sandbox as
 * it is and @answered its state's answers, or both are NULL. Remote kits that it has stay at their
 * versions, and values that came from a command line stay too.
 */
bool env_kits_load(EnvKits *kits, Manifest *manifest, const Plan *stored,
		   const char *const *answered, Job *job, GError **error);
void env_kits_clear(EnvKits *kits);
