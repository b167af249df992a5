/* The host holds a descriptor for each shared file that the guest's kernel remembers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts a process that has the kernel forget unused files of the share at @path before @limit. */
bool thrift_start(const char *path, int64_t limit);
