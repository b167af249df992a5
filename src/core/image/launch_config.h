/* The "config" member of an OCI image config: Env, User, Entrypoint and so on. NULL is empty. */
#pragma once

#include "base/json.h"

/*
 * Adds a mixin's config to @composed. Its PATH elements are appended, and another variable that
 * would change is an error. Labels that are set stay, and ports and volumes are joined.
 */
bool config_add_mixin(json_t *composed, const json_t *mixin, GError **error);

/* What @config has that @base has not. Its PATH holds only the added elements. */
json_t *config_subtract(const json_t *config, const json_t *base);
