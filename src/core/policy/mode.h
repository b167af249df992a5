/* How one sandbox's policy differs from the usual, apart from its rules. */
#pragma once

#include "base/error.h"

typedef struct Sandbox Sandbox;

typedef struct {
	bool ask;      /* a request that no rule matches is held for an answer */
	bool isolated; /* the preset and the user's global allows do not count; for testing kits */
} PolicyMode;

/* @record may be at any stage. Setting returns once its supervisor, if any, follows. */
bool policy_mode_get(const Sandbox *record, PolicyMode *mode, GError **error);
bool policy_mode_set(const Sandbox *record, PolicyMode mode, GError **error);

/* The ids of the sandboxes that are in ask mode, NULL-terminated. */
char **policy_mode_list_asking(GError **error);
