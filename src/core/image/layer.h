/*
 * Reads one layer. The content of its files goes straight to their place in the disk that is being
 * made, and the rest becomes a list of entries. No name in a layer is ever used on the host.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/job.h"

/* Of all the layers of one image. */
#define IMAGE_SIZE_LIMIT (UINT64_C(64) << 30)
#define IMAGE_ENTRY_LIMIT 2000000
#define IMAGE_NAMES_LIMIT (UINT64_C(512) << 20) /* paths, link targets and attributes */

/* One layer may expand to this allowance, and this many times its stored size on top. */
#define LAYER_ALLOWANCE (UINT64_C(1) << 30)
#define LAYER_RATIO_LIMIT 200

typedef struct {
	const char *name;
	const void *value;
	size_t size;
} Attribute;

typedef struct {
	uint32_t mode; /* with the type: a file, a directory, a symbolic link or a FIFO */
	uint32_t uid, gid, modified;
	uint64_t offset, size; /* of a file's content, in the disk */
	const char *target;    /* of a symbolic link */
	ARENA_LIST(Attribute) attributes;

	/* For whoever writes the disk's tables. */
	uint32_t links, number;
	uint64_t reference;
	bool written;
} Inode;

typedef enum {
	ENTRY_INODE,
	ENTRY_HARD_LINK,
	ENTRY_DROPPED,	/* a device or a socket */
	ENTRY_WHITEOUT, /* @path is what it removes from the layers below */
	ENTRY_OPAQUE,	/* @path is a directory that starts empty */
} EntryKind;

/* Its paths are clean and have no slash at either end; the root is "". */
typedef struct {
	EntryKind kind;
	const char *path;
	Inode *inode;
	const char *original; /* of a hard link */
} LayerEntry;

typedef struct {
	Arena *arena;
	ARENA_LIST(LayerEntry) entries;
} Layer;

/* What the layers of one image share while they are read, on any number of threads. */
typedef struct {
	int fd;
	_Atomic uint64_t end; /* of the content so far */
	_Atomic uint64_t entries, names;
	atomic_bool stopped; /* makes each reader give up, with ERROR_CANCELLED */
} LayerSink;

/* Reads the layer in the file @path, whose uncompressed bytes must have the digest @diff_id. */
Layer *layer_read(const char *path, const char *diff_id, LayerSink *sink, GError **error);
void layer_free(Layer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layer, layer_free)

/* Says that something expands to more than @limit bytes, and returns false. */
bool layer_too_large(uint64_t limit, GError **error);
