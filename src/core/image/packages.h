/* What an image's package manager says is installed, as names that kits can require. */
#pragma once

#include "core/image/rootfs.h"

/* Sorted, as "deb/curl@8.14.1" and "apk/git@2.47". */
char **packages_list(Rootfs *root);
