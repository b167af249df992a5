/* Places in the cache for what is slow to make, so that it is made once. */
#pragma once

#include "base/job.h"

/* Directories of the cache. */
#define SHELF_RECIPES "images"
#define SHELF_DISKS "disks"
#define SHELF_BUILDS "builds"

/* The path of @name with @suffix. */
char *shelf_path(const char *shelf, const char *name, const char *suffix);

/* Takes the lock on @name, and returns the descriptor that holds it. Waiting can be cancelled. */
int shelf_lock(const char *shelf, const char *name, Job *job, GError **error);
bool shelf_is_locked(const char *shelf, const char *name);
