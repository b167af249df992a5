/* The environment variables that the user gives a sandbox or a command. */
#pragma once

#include "base/error.h"

/*
 * NAME=value for each variable of @files and then of @assignments, both NULL-terminated; a later
 * value replaces an earlier one. A bare NAME copies this process's value, if it has one. No error
 * quotes a value, which may be a secret.
 */
char **variables_load(const char *const *files, const char *const *assignments, GError **error);
