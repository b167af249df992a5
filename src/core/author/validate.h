/* All that can be said against a kit without running it. */
#pragma once

#include "base/job.h"
#include "base/json.h"
#include "core/kit/values.h"

typedef struct {
	const KitValues *values; /* may be NULL. A required argument may stay unanswered */
	bool values_are_shared;	 /* with other kits: those that this one lacks are not errors */
	bool strict;		 /* as in KitOptions */
} ValidateOptions;

/*
 * Loads, lints and plans the kit at @reference, and returns whether it is valid. Every problem is
 * added to @diagnostics; one that has no place in a file gets line 0. @error is their summary.
 */
bool validate_kit(const char *reference, const ValidateOptions *options, Job *job,
		  Diagnostics *diagnostics, GError **error);

/* {valid, error?, errors: [{file, line, column, path, message}], warnings: [...]} */
json_t *validate_to_json(const Diagnostics *diagnostics, const GError *problem);
