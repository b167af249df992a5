/* A kit's files may only add to those of the kits below it. */
#pragma once

#include "core/image/rootfs.h"

/*
 * Fails, naming the paths, if @upper replaces or hides anything of @lower, which is the kit called
 * @lower_name. A directory may lie over a directory, but /home and the agent's keep their owners.
 */
bool collision_check(Rootfs *upper, Rootfs *lower, const char *lower_name, GError **error);
