/*
 * The fetched part of the cache as a whole: blobs, git repositories, unpacked kits and what tags
 * last meant. A sandbox needs none of it to start.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Keeps cache_prune() away until the returned descriptor is closed. An OciImage has its own. */
int cache_hold(GError **error);

/* The bytes that it takes on disk. */
uint64_t cache_usage(void);

/*
 * Removes all of it but the blobs whose digests are keys of @keep (which may be NULL; see
 * oci_image_collect), and gives the bytes freed. With @dry_run it only counts. Gives ERROR_EXISTS
 * while another command holds the cache.
 */
bool cache_prune(GHashTable *keep, bool dry_run, uint64_t *freed, GError **error);
