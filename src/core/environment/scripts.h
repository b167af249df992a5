/* The project's scripts that a host command names. A guest may write them. */
#pragma once

#include "core/environment/environment.h"

/*
 * The paths, NULL-terminated, of the programs and scripts in the project or a workspace that the
 * words of @command name when it runs in @directory.
 */
char **scripts_find(const Env *env, const char *command, const char *directory);

/* Whether @command does nothing but hand its words to a sandbox. */
bool scripts_run_in_guest(const char *command);

/* The SHA-256 of one's content, or "" if it cannot be read. */
char *scripts_digest(const char *path);
