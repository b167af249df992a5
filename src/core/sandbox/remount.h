/*
 * Gives an existing sandbox one more directory of the host's, or takes one away. A running sandbox
 * restarts for it, and the job is asked if that would end a session.
 */
#pragma once

#include "core/sandbox/sandbox.h"

/* @spec is PATH[:TARGET][:ro]. One that the sandbox has already is fine. */
bool remount_add(const Sandbox *sandbox, const char *spec, Job *job, GError **error);

/* @spec is PATH[:TARGET], and PATH need not exist any more. */
bool remount_remove(const Sandbox *sandbox, const char *spec, Job *job, GError **error);
