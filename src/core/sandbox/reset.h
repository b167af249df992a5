/* Takes back what the user has set up. */
#pragma once

#include "base/job.h"

/* Removes the user's rules of every scope, and the choice of a preset. */
bool reset_policy(GError **error);

/*
 * That, and every sandbox, volume, host mount, template and approval; and unless @keep_secrets,
 * every secret and binding. Other settings, skills and the cache stay. See unsaved_check().
 */
bool reset_all(bool keep_secrets, Job *job, GError **error);
