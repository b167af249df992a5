#pragma once

#include "base/error.h"

/* The PCRE2 pattern that means what the RE2 pattern @source does, or NULL if RE2 would refuse it.
 */
char *pattern_translate(const char *source, GError **error);
