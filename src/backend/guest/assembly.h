/* A container's boot call: its root file system, from the directories that the engine has bound. */
#pragma once

#include "backend/channel/call.h"

/*
 * Beside user and directory, it takes cpus, layer* (a directory; topmost first), share*
 * ("ro" or "rw", "DEVICE:INODE", then the target) and mount* ("bind SOURCE TARGET", "share -
 * TARGET" or "tmpfs OPTIONS TARGET").
 */
void assembly_call(Call *call);

/* Whether @path is a file of the host's that a container shares. False in a microVM. */
bool assembly_is_shared(const char *path);
