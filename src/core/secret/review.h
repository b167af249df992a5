/* Gets the user's word on the secrets that a new sandbox's kits ask for. */
#pragma once

#include "base/job.h"
#include "core/sandbox/sandbox.h"

/*
 * Asks before binding a service to each domain that a kit names, or else reports the command that
 * does. Fails if a required credential is left with nothing. When @unattended, nothing is
 * asked: a yes that was given ahead must not send a secret where the user has not looked.
 */
bool secrets_review_kits(const Sandbox *record, const Plan *plan, bool unattended, Job *job,
			 GError **error);

/* Gives or withdraws consent to a kit's oauth.passthrough. */
bool secrets_set_passthrough(const Sandbox *record, const char *service, bool on, GError **error);

/* Forgets each such consent that @plan does not ask for, so that a later kit must ask again. */
void secrets_trim_passthroughs(const Sandbox *record, const Plan *plan);
