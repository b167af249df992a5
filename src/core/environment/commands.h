/* An environment's lifecycle commands, which run on the host. */
#pragma once

#include "core/environment/manifest.h"

bool commands_exist(const Env *env, EnvPhase phase);

/*
 * Runs those of @phase in order, up to the first failure, each after manifest_confirm_run().
 * With @attached they get this process's terminal, and write to its stderr.
 */
bool commands_run(const Manifest *approved, EnvPhase phase, bool attached, Job *job,
		  GError **error);
