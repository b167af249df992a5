/*
 * The fetched part of the cache as a whole: blobs, git repositories, unpacked kits and what tags
 * last meant. A sandbox needs none of it to start.
 */
#pragma once

#include <stdint.h>

#include "base/job.h"

/* Keeps cache_prune() away until the returned descriptor is closed. An OciImage has its own. */
int cache_hold(GError **error);

/* The opposite: keeps every holder away. Gives ERROR_EXISTS while there is one. */
int cache_claim(GError **error);

/* The bytes that it takes on disk. */
uint64_t cache_usage(void);

/*
 * Removes all of it, and gives the bytes freed. With @dry_run it only counts. Gives ERROR_EXISTS
 * while another command holds the cache.
 */
bool cache_prune(bool dry_run, uint64_t *freed, GError **error);

#define CACHE_PARTIAL "partial" /* what is still being written */

/* The path of @name, which may be NULL, in a @section. */
char *cache_path(const char *section, const char *name);

/* A directory for unfinished work, removed when its variable goes out of scope. */
typedef char Scratch;
Scratch *cache_scratch_new(GError **error);
void cache_scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, cache_scratch_free)

/* Moves finished work into place. It is no error if another process was there first. */
bool cache_commit(const char *from, const char *to, GError **error);

/* When a tag or branch is looked up again. A digest or commit in the cache never is. */
typedef enum {
	PULL_DEFAULT, /* as the setting pullPolicy says */
	PULL_ALWAYS,  /* but a source that cannot be reached gives what is cached, with a warning */
	PULL_MISSING,
	PULL_NEVER,
} PullPolicy;

/* NULL for PULL_DEFAULT, and after the last. */
extern const char *const pull_policy_names[];

/* Reads "always", "missing" or "never". */
bool pull_policy_parse(const char *text, PullPolicy *policy, GError **error);

/* A name that moves, such as a tag, and how to bring what it means into the cache. */
typedef struct {
	const char *key;
	bool fixed; /* it cannot move after all, so it is never looked up again */
	bool (*is_cached)(const char *pin, void *data);
	/* Gives the digest or commit. @known is the last one, if that is still cached. */
	char *(*fetch)(const char *known, void *data, Job *job, GError **error);
	void *data;
} CacheLookup;

/* What the name means, from its source or from memory, as @pull says. */
char *cache_resolve(const CacheLookup *lookup, PullPolicy pull, Job *job, GError **error);

/* Notes that @key now means @pin. */
bool cache_remember(const char *key, const char *pin, GError **error);
