/* Runs a recipe in a sandbox of its own, which is removed afterwards. */
#pragma once

#include "core/image/build.h"
#include "core/kit/plan.h"
#include "core/source/oci.h"

/*
 * The image that @layer's recipe gives, from the cache if it is there. Its layers are not
 * compressed. @options, whose arguments are not read, may be NULL. Unless it is NULL, *@network
 * gets the build's network log, an array of what log_total_to_json() gives.
 */
OciImage *builder_ensure(const PlanLayer *layer, const BuildOptions *options, json_t **network,
			 Job *job, GError **error);

/* The Sandboxes of builds that run, or were killed. */
GPtrArray *builder_list(GError **error);

/* Removes the sandboxes of builds that were killed. */
void builder_sweep(void);
