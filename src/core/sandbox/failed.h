/* What is left of a failed create: its hook log and decisions, under its name, and nothing else. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Moves them out of @sandbox, which is about to be removed. Only the latest few are kept. */
void failed_keep(const Sandbox *sandbox);

/* The sandbox called @name, even while it is being created, or else its latest failed create. */
Sandbox *failed_find_logs(const char *name, GError **error);
