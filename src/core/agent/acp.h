/* Joins an editor on this process's standard streams to an agent's ACP adapter in a sandbox. */
#pragma once

#include "core/sandbox/sandbox.h"

/*
 * Runs the adapter for @agent, or with NULL the only one, in the running @sandbox. The editor is on
 * the host, so the adapter's requests to use its files and terminals are refused here.
 */
bool acp_run(const Sandbox *sandbox, const char *agent, int *exit_code, GError **error);
