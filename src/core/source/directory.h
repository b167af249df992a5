/* Kits on the local disk. */
#pragma once

#include "core/kit/kit.h"

/* Reads the kit at @reference, a directory or a descriptor file, into @arena and @source. */
bool directory_read_kit(const char *reference, Arena *arena, KitSource *source, GError **error);

/* The path of the descriptor in @directory. Gives ERROR_NOT_FOUND if it is no kit. */
char *directory_find_descriptor(const char *directory, GError **error);

/* Whether @path, with its links followed, is @directory or lies below it. */
bool directory_holds(const char *directory, const char *path);
