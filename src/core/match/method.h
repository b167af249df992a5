/* Sets of HTTP methods. */
#pragma once

#include "base/error.h"

/* One bit for each standard method, and one for all others. */
typedef unsigned MethodSet;

/* The set that has only @method, in any case. */
MethodSet method_set_of(const char *method);

/* Reads standard methods with commas between, or "ANY". Gives 0 on failure. */
MethodSet method_set_parse(const char *text, GError **error);

/* The one spelling of a set that method_set_parse() gave. */
char *method_set_format(MethodSet set);
