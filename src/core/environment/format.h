/* A request for a sandbox, written as an environment file. */
#pragma once

#include "core/sandbox/request.h"

/*
 * The text of a file in the current directory that makes what @request does. @kits are its loaded
 * workload and mixins, in that order. Refuses what a file cannot say.
 */
char *env_format(const SandboxRequest *request, const GPtrArray *kits, GError **error);
