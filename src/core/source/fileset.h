/*
 * A kit's files in memory, on their way between directories, archives, git and the cache. Every
 * name is checked as it comes in, so what is written out cannot leave its place.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define FILESET_SIZE_LIMIT ((size_t)256 << 20)
#define FILESET_COUNT_LIMIT 50000
#define FILESET_DEPTH_LIMIT 64

typedef struct {
	const char *path; /* clean, relative and UTF-8 */
	unsigned mode;	  /* within 0755 */
	bool is_link;
	GBytes *content; /* a link's is its target */
} FilesetEntry;

/* Directories are implied by the files in them. */
typedef struct Fileset Fileset;

Fileset *fileset_new(void);
void fileset_free(Fileset *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fileset, fileset_free)

/* @path without "." and empty parts. Refuses "..", a leading "/" and control characters. */
char *fileset_clean_path(const char *path, GError **error);

/* Says that a kit has more than FILESET_COUNT_LIMIT files. Returns false. */
bool fileset_refuse_count(GError **error);

/* Whether @size more bytes would be within the limits, to ask before reading them. */
bool fileset_has_room(const Fileset *tree, uint64_t size, GError **error);

/* Copies @file, with its path cleaned and its mode masked. Refuses a name that is taken. */
bool fileset_add(Fileset *tree, const FilesetEntry *file, GError **error);
bool fileset_add_data(Fileset *tree, const char *path, unsigned mode, const void *data, size_t size,
		      GError **error);
void fileset_remove(Fileset *tree, const char *path);
const FilesetEntry *fileset_get(const Fileset *tree, const char *path);

char *fileset_link_target(const FilesetEntry *link);

/* The entries, borrowed, in the byte order of their paths. */
GPtrArray *fileset_files(const Fileset *tree);

/* Refuses a file that is also a directory, and a link that leads out of the tree. */
bool fileset_check(const Fileset *tree, GError **error);

/* Whether to leave out the file or directory at the relative @path. */
typedef bool FilesetFilter(const char *path, bool is_directory, void *data);

/* Reads and checks all in @directory but ".git". Follows no link. @skip may be NULL. */
Fileset *fileset_read_directory(const char *directory, FilesetFilter *skip, void *data,
				GError **error);

/* Makes the directory @root, which must be new, and writes the checked @tree into it. */
bool fileset_write_directory(const Fileset *tree, const char *root, GError **error);

/* The directory that fileset_store() made for @key, or NULL. */
char *fileset_find_stored(const char *key);

/* Checks @tree and puts it in the cache, as a directory called @name. Returns its path. */
char *fileset_store(const Fileset *tree, const char *key, const char *name, GError **error);

typedef enum {
	FILESET_ZIP,
	FILESET_TAR_GZIP, /* owned by the agent */
	FILESET_TAR,	  /* owned by root */
} FilesetFormat;

Fileset *fileset_read_archive(GBytes *bytes, FilesetFormat format, GError **error);

/* The same tree always gives the same bytes. */
GBytes *fileset_write_archive(const Fileset *tree, FilesetFormat format, GError **error);
