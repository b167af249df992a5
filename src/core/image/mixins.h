/*
 * The built-in mixins. Each is a kit whose install hook gets Debian's packages unless they are
 * there. A new `shell` sandbox starts from an image that has them, one for each combination, so the
 * hook has nothing to fetch, and either way dpkg's database tells the truth.
 */
#pragma once

#include "core/kit/plan.h"

/* A bit for each built-in mixin. */
typedef unsigned MixinSet;

enum {
	MIXIN_COUNT = 3,
	MIXINS_ALL = (1 << MIXIN_COUNT) - 1,
};

const char *mixins_name(unsigned index);

/* The set of the one called @name; empty if there is none. */
MixinSet mixins_find(const char *name);

MixinSet mixins_of(const Plan *plan);

/* The kit called @name, which must be one of them. */
Kit *mixins_kit(const char *name, GError **error);

/* The name of the `shell` image with @set, and the lines that its recipe starts with. */
char *mixins_image_name(MixinSet set);
char *mixins_recipe_head(MixinSet set);

/* Advice, if a failed command's @output says that it lacks a program of one that @plan lacks. */
char *mixins_suggest(const Plan *plan, const char *output);
