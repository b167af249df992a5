/*
 * The directories that hold a container's files: layers, the writable one and volumes. Each is the
 * host user's, with the guest's files in LAYOUT_DATA, where they have other owners.
 */
#pragma once

#include "backend/backend.h"

/* The cached tree of @spec's squashfs file @layer. `prune` spares it while *@hold is open. */
char *trees_unpack(const MachineSpec *spec, const char *layer, int *hold, Job *job, GError **error);

/* Copies one, durably, to a new directory. One that was never used gives an empty one. */
bool trees_copy(const char *from, const char *to, Job *job, GError **error);

/* As files_remove_tree(), for a directory that may have such trees in it. */
bool trees_remove(const char *path, GError **error);
