/* What a mixin's files may do to those of the kits below it. */
#pragma once

#include "core/image/rootfs.h"

/*
 * Fails, naming the paths, if @upper replaces or hides anything of @lower, which is the mixin
 * called
 * @lower_name. A directory may lie over a directory, but /home and the agent's keep their owners.
 * Bookkeeping does not count, nor do equal files of two mixins that both install packages.
 */
bool collision_check(Rootfs *upper, Rootfs *lower, const char *lower_name, GError **error);

/*
 * The same over a workload, whose files a mixin may replace or try to remove. A line for each of
 * the first such paths is added to @remarks.
 */
bool collision_check_workload(Rootfs *upper, Rootfs *lower, const char *lower_name,
			      GString *remarks, GError **error);
