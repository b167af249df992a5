/*
 * The content-addressed part of the cache. A blob is complete, has the digest that names it and
 * never changes. Any number of threads and processes may add the same one.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Whether @text is "sha256:" and 64 lower-case hex digits. Takes NULL. */
bool digest_is_valid(const char *text);
char *digest_of(const void *data, size_t size);

/* Where the blob with the valid @digest is, or would be. */
char *blob_path(const char *digest);
bool blob_exists(const char *digest);

/* A blob of at most @limit bytes, verified again and NUL-terminated. A damaged one is removed. */
GBytes *blob_read(const char *digest, size_t limit, GError **error);

/* Stores bytes, or a copy of a file, and returns the digest. @size may be NULL. */
char *blob_add(const void *data, size_t size, GError **error);
char *blob_add_file(const char *path, uint64_t *size, GError **error);

/* Stores a stream. Freeing a writer that was not committed leaves nothing behind. */
typedef struct BlobWriter BlobWriter;

BlobWriter *blob_writer_new(GError **error);
void blob_writer_free(BlobWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlobWriter, blob_writer_free)

bool blob_writer_write(BlobWriter *writer, const void *data, size_t size, GError **error);
uint64_t blob_writer_size(const BlobWriter *writer);

/* Returns the digest. Unless @expected is NULL, any other is an error and stores nothing. */
char *blob_writer_commit(BlobWriter *writer, const char *expected, GError **error);
