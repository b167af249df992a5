/* What making an image needs of the host. Each check's error says how to mend the fault. */
#pragma once

#include "base/error.h"

/* The processor is x86-64, and the programs that recipes run and Debian's keys are installed. */
bool host_check_programs(GError **error);

/* This user can run what host_isolate() gives. */
bool host_check_namespaces(GError **error);

/*
 * The command that runs @argv as root with a full range of ids, though with no more rights on the
 * host than the user has. Its mounts and processes are its own, and end with it.
 */
char **host_isolate(const char *const *argv);
