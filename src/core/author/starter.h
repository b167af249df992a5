/* Commented, valid kits to start from. */
#pragma once

#include "core/kit/kit.h"

/*
 * Writes a kit of @kind into @directory, which is made if missing and gives the kit its name.
 * Returns the paths written, the descriptor's first, NULL-terminated. If the directory holds a kit
 * already, or one of the files exists, nothing is written and the error is ERROR_EXISTS.
 */
char **starter_write(const char *directory, KitKind kind, GError **error);
