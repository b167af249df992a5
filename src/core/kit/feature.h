/* What kits can ask of the runtime. The table is features.def. */
#pragma once

#include "base/error.h"

#define FEATURE_NAMESPACE "com.docker.sandbox/"

typedef enum {
#define FEATURE(name, type, provided) FEATURE_##name,
#include "core/kit/features.def"
#undef FEATURE
	FEATURE_UNKNOWN,
} Feature;

/* The whole capability type, or the word of a feature that is none. */
const char *feature_type(Feature feature);

/* The feature of a capability type, or FEATURE_UNKNOWN. */
Feature feature_find(const char *type);

/* The known capability type that @type is probably a typo of, or NULL. */
const char *feature_nearest(const char *type);

bool feature_is_provided(Feature feature);
