/* What sbx@1 asks of a workload's image. */
#pragma once

#include "core/image/rootfs.h"

/* Whether @user, the image's USER or NULL, has an account in @root and may run its shells. */
bool contract_check(Rootfs *root, const char *user, GError **error);
