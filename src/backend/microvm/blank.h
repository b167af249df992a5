/*
 * Files in the cache that new machines are copied from. Each is named by a key, appears whole or
 * not at all, and counts as missing once anything has changed it. Only the most recently used stay.
 */
#pragma once

#include "base/job.h"

/* Fills the empty file @fd, which is at @path meanwhile. */
typedef bool BlankMaker(int fd, const char *path, const void *data, Job *job, GError **error);

/* Opens the file for reading, making it first if needed. Returns the descriptor, or -1. */
int blank_open(const char *key, BlankMaker *make, const void *data, Job *job, GError **error);

/* Forgets one that turned out not to work. */
void blank_discard(const char *key);
