/* The format of a sandbox's directory, which is a number in one of its files. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Gives ERROR_UNSUPPORTED if a later release has written the directory. Nothing may touch it then.
 */
bool format_check(const Sandbox *sandbox, GError **error);

/* For the supervisor: marks the directory as this release's, unless it has a mark. */
bool format_mark(const Sandbox *sandbox, GError **error);
