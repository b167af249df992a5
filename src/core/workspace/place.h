/*
 * A workload with sbx@1 wants the first workspace at its image's working directory. The guest then
 * shows it there as well as at its own path, where links and git's records lead.
 */
#pragma once

#include "core/sandbox/sandbox.h"

/*
 * Where the guest's commands find the first workspace, if the image wants it at @wanted, which may
 * be NULL. A wish that cannot be met is a warning to @job. NULL with no workspace. Borrowed.
 */
const char *place_choose(const Sandbox *sandbox, const char *wanted, Job *job);

/* The same, for a record that has its image. */
const char *place_of(const Sandbox *sandbox);

/* Whether that is a second place, which the guest must bind to the first. */
bool place_is_second(const Sandbox *sandbox);

/* Whether the guest's @path is in a workspace, at either place. */
bool place_is_shared(const Sandbox *sandbox, const char *path);

/* Where to mount something before that bind, for it to be at @path afterwards. */
char *place_mount_point(const Sandbox *sandbox, const char *path);
