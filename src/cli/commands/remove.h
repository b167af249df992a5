/* The two steps of rm, which env rm shares. */
#pragma once

#include "cli/command.h"
#include "core/sandbox/sandbox.h"

/* Refuses open sessions and unsaved work, and asks on a terminal, unless there is --force. */
bool remove_confirm(const Call *call, const Sandbox *sandbox, GError **error);
bool remove_confirmed(const Call *call, const Sandbox *sandbox, GError **error);
