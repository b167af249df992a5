/* The disk space that kitbox takes, and how to get some back. */
#pragma once

#include "core/sandbox/sandbox.h"

typedef enum {
	USAGE_SANDBOX,
	USAGE_VOLUME,
	USAGE_TEMPLATE,
	USAGE_IMAGE, /* the kernel, the built-in images and the disks of kits */
	USAGE_BOOT,  /* boot templates */
	USAGE_DOWNLOAD,
	USAGE_KIND_COUNT,
} UsageKind;

/* A file with several names counts once, for the first item that has it. */
typedef struct {
	UsageKind kind;
	char *name;
	uint64_t size;
	bool reclaimable; /* by `prune` */
} UsageItem;

/* UsageItems, in an array that owns them. */
GPtrArray *usage_list(GError **error);

/* For JSON. */
const char *usage_kind_name(UsageKind kind);

/*
 * Removes the part of the cache that no sandbox or template uses, but keeps the current kernel and
 * built-in images, and adds the bytes to *@freed. Gives ERROR_EXISTS while the cache is in use.
 */
bool usage_prune_cache(bool dry_run, uint64_t *freed, GError **error);

/* The stopped sandboxes that were last in use before @until, in an array that owns them. */
GPtrArray *usage_stopped_sandboxes(int64_t until, GError **error);

/* When @sandbox last ran, in microseconds since the epoch. */
int64_t usage_stopped_at(const Sandbox *sandbox);
