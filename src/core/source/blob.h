/*
 * The content-addressed part of the cache. A blob is complete, has the digest that names it and
 * never changes. Any number of threads and processes may add the same one.
 */
#pragma once

#include <stdint.h>

#include "base/job.h"

/* Whether @text is "sha256:" and 64 lower-case hex digits. Takes NULL. */
bool digest_is_valid(const char *text);
char *digest_of(const void *data, size_t size);

/* The same form for a SHA-256 @hash that is already computed. */
char *digest_format(const unsigned char *hash);

/* Where the blob with the valid @digest is, or would be. */
char *blob_path(const char *digest);
bool blob_exists(const char *digest);

/* Whether it exists with that size, which one cut short by a power failure does not. */
bool blob_is_whole(const char *digest, uint64_t size);

/* A blob of at most @limit bytes, verified again and NUL-terminated. A damaged one is removed. */
GBytes *blob_read(const char *digest, size_t limit, GError **error);

/* Stores bytes, and returns their digest. */
char *blob_add(const void *data, size_t size, GError **error);

/* Stores a stream. Freeing a writer that was not committed leaves nothing behind. */
typedef struct BlobWriter BlobWriter;

BlobWriter *blob_writer_new(GError **error);

/*
 * The one writer of @digest, holding what an earlier one left unfinished; it waits for any other.
 * What it has written stays when it is freed, unless writing failed or the digest was wrong.
 */
BlobWriter *blob_writer_resume(const char *digest, Job *job, GError **error);
void blob_writer_free(BlobWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlobWriter, blob_writer_free)

bool blob_writer_write(BlobWriter *writer, const void *data, size_t size, GError **error);
bool blob_writer_restart(BlobWriter *writer, GError **error);
uint64_t blob_writer_size(const BlobWriter *writer);

/* Returns the digest. Unless @expected is NULL, any other is an error and stores nothing. */
char *blob_writer_commit(BlobWriter *writer, const char *expected, GError **error);
