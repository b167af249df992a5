/* From layers to one read-only disk. Layers are read side by side, on threads of its own. */
#pragma once

#include "base/job.h"

typedef struct Packer Packer;

/* Packs into @fd, an empty file that stays the caller's. */
Packer *packer_new(int fd);

/* Stops what is under way. */
void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)

/* Starts on the next layer up; see layer_read(). */
void packer_add(Packer *packer, const char *path, const char *diff_id);

/* Waits for the layers, and completes the disk. */
bool packer_finish(Packer *packer, Job *job, GError **error);
