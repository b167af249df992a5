/* What sbx@1 asks of a workload's image. */
#pragma once

#include <stdint.h>

#include "core/image/rootfs.h"

/* Whether @user, the image's USER or NULL, has an account in @root and may run its shells. */
bool contract_check(Rootfs *root, const char *user, GError **error);

/* Sets the ids of @user, who is `agent` if NULL or empty. What the image does not say stays. */
void contract_find_ids(Rootfs *root, const char *user, uint32_t *uid, uint32_t *gid);

/* The working @directory as a place for the workspace, or NULL if it would hide @user's home. */
char *contract_workspace(Rootfs *root, const char *user, const char *directory);
