/* The guest's first file system: kitbox-init and the modules that it loads. */
#pragma once

#include "base/error.h"

/* A descriptor of the archive, in memory, or -1. @kernel is the kernel's directory. */
int initramfs_new(const char *kernel, GError **error);
