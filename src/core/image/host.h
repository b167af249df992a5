/* What making an image needs of the host. */
#pragma once

#include "base/error.h"

/* Whether this user can run recipes here. The error's second line, if any, says how to mend it. */
bool host_check(GError **error);

/*
 * The command that runs @argv as root with a full range of ids, though with no more rights on the
 * host than the user has. Its mounts and processes are its own, and end with it.
 */
char **host_isolate(const char *const *argv);

/* The part of host_check() that no package mends. */
bool host_check_processor(GError **error);
