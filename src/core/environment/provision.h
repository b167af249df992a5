/* Sets up what an approved environment keeps on the host: secrets, bindings, ports and logins. */
#pragma once

#include "core/environment/manifest.h"
#include "core/sandbox/sandbox.h"

/* For a sandbox that is being created, which has its ports from the request. */
bool provision_new(const Sandbox *sandbox, const Manifest *manifest, Job *job, GError **error);

/* Goes from @state to @manifest. Each step is stored in @state, so a failure loses none. */
bool provision_changes(const Sandbox *sandbox, json_t *state, const Manifest *manifest, Job *job,
		       GError **error);

/* Registry logins are never stored. They serve this process, between these two calls. */
bool provision_logins(const Manifest *manifest, Job *job, GError **error);
void provision_end_logins(const Env *env);
