/*
 * A recipe is a script in recipes/ that makes files from Debian's packages. Its result is a
 * directory in the cache, named after the script's text, which is there whole or not at all.
 */
#pragma once

#include "base/job.h"

/* In every result: the URI of the mirror that it was made from. */
#define RECIPE_MIRROR_FILE "mirror"

typedef struct {
	const char *name;
	const char *script;	  /* the build embeds recipes/NAME.sh as recipe_NAME */
	const char *step;	  /* untranslated; reported when the making begins */
	const char *const *files; /* what the script makes, NULL-terminated */
} Recipe;

/* The result's directory, or NULL if it is missing or has lost a file. */
char *recipe_find(const Recipe *recipe);

/* The same, made first if need be. */
char *recipe_ensure(const Recipe *recipe, Job *job, GError **error);
