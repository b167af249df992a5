/* Man pages, from the command table. */
#pragma once

#include "base/error.h"

/* Writes kitbox.1, and a page such as kitbox-policy-log.1 for each command, into @directory. */
bool manual_write(const char *directory, GError **error);
