#include "core/source/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "core/source/cache.h"

#define PREFIX "sha256:"

enum {
	HEX_LENGTH = 2 * SHA256_DIGEST_LENGTH,
	CHUNK_SIZE = 256 * 1024,
	LOCK_POLL_MS = 20,
	/* Below this, GLib's slower hash is done before OpenSSL has started up. */
	SMALL_INPUT = 64 * 1024,
};

struct BlobWriter {
	char *path; /* NULL once the file has left it */
	int fd;
	int hold;
	EVP_MD_CTX *hash;
	uint64_t size;
	bool keep;
};

bool digest_is_valid(const char *text)
{
	return text && g_str_has_prefix(text, PREFIX) &&
	       strlen(text) == strlen(PREFIX) + HEX_LENGTH &&
	       strspn(text + strlen(PREFIX), "0123456789abcdef") == HEX_LENGTH;
}

char *digest_format(const unsigned char *hash)
{
	GString *text = g_string_new(PREFIX);
	for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++)
		g_string_append_printf(text, "%02x", hash[i]);
	return g_string_free(text, FALSE);
}

char *digest_of(const void *data, size_t size)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];

	if (size > SMALL_INPUT)
		return digest_format(SHA256(data, size, hash));
	g_autofree char *hex = g_compute_checksum_for_data(G_CHECKSUM_SHA256, data, size);
	return g_strconcat(PREFIX, hex, NULL);
}

char *blob_path(const char *digest)
{
	g_assert(digest_is_valid(digest));
	return cache_path("blobs", digest + strlen(PREFIX));
}

bool blob_exists(const char *digest)
{
	g_autofree char *path = blob_path(digest);
	return access(path, F_OK) == 0;
}

bool blob_is_whole(const char *digest, uint64_t size)
{
	g_autofree char *path = blob_path(digest);
	struct stat status;
	return stat(path, &status) == 0 && (uint64_t)status.st_size == size;
}

GBytes *blob_read(const char *digest, size_t limit, GError **error)
{
	g_autofree char *path = blob_path(digest);
	size_t size = 0;
	g_autofree char *data = files_read(path, limit, &size, error);
	if (!data)
		return NULL;

	g_autofree char *actual = digest_of(data, size);
	if (g_str_equal(actual, digest))
		return g_bytes_new_take(g_steal_pointer(&data), size);
	unlink(path);
	error_set(error, ERROR_NOT_FOUND,
		  _("the cached copy of %s was damaged and is now removed; try again"), digest);
	return NULL;
}

/* @name is the unfinished file's. It is not opened yet. */
static BlobWriter *writer_new(const char *name, GError **error)
{
	g_autofree char *directory = cache_path(CACHE_PARTIAL, NULL);
	g_autoptr(BlobWriter) writer = g_new(BlobWriter, 1);

	*writer = (BlobWriter){ cache_path(CACHE_PARTIAL, name), -1, cache_hold(error),
				EVP_MD_CTX_new() };
	EVP_DigestInit_ex(writer->hash, EVP_sha256(), NULL);
	return writer->hold >= 0 && files_make_directory(directory, error)
		       ? g_steal_pointer(&writer)
		       : NULL;
}

BlobWriter *blob_writer_new(GError **error)
{
	g_autoptr(BlobWriter) writer = writer_new("XXXXXX", error);
	if (!writer)
		return NULL;
	writer->fd = g_mkstemp_full(writer->path, O_RDWR | O_CLOEXEC, 0600);
	if (writer->fd >= 0)
		return g_steal_pointer(&writer);
	error_set_errno(error, _("cannot create %s"), writer->path);
	return NULL;
}

static bool is_file_at(int fd, const char *path)
{
	struct stat opened;
	struct stat named;
	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

static int lock_partial(const char *path, Job *job, GError **error)
{
	for (;;) {
		g_autoptr(GError) problem = NULL;
		auto_fd int fd = files_lock(path, false, &problem);
		/* The last holder may have moved the file between our opening and locking it. */
		if (fd >= 0 && is_file_at(fd, path))
			return g_steal_fd(&fd);
		if (problem && !error_is(problem, ERROR_EXISTS)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return -1;
		}
		if (!job_sleep(job, LOCK_POLL_MS, error))
			return -1;
	}
}

static void count(BlobWriter *writer, const void *data, size_t size)
{
	EVP_DigestUpdate(writer->hash, data, size);
	writer->size += size;
}

/* Takes in the rest of @fd: what the writer's own file has already, or another file's bytes. */
static bool take_in(BlobWriter *writer, int fd, const char *path, GError **error)
{
	g_autofree char *chunk = g_malloc(CHUNK_SIZE);
	ssize_t size = -1;

	while (fd >= 0 && (size = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK_SIZE))) > 0) {
		if (fd == writer->fd)
			count(writer, chunk, (size_t)size);
		else if (!blob_writer_write(writer, chunk, (size_t)size, error))
			return false;
	}
	return size == 0 || error_set_errno(error, _("cannot read %s"), path);
}

BlobWriter *blob_writer_resume(const char *digest, Job *job, GError **error)
{
	g_autoptr(BlobWriter) writer = writer_new(digest + strlen(PREFIX), error);
	if (!writer)
		return NULL;
	writer->fd = lock_partial(writer->path, job, error);
	if (writer->fd < 0 || !take_in(writer, writer->fd, writer->path, error))
		return NULL;
	writer->keep = true;
	return g_steal_pointer(&writer);
}

void blob_writer_free(BlobWriter *writer)
{
	if (writer->fd >= 0 && writer->path && (!writer->keep || writer->size == 0))
		unlink(writer->path);
	fd_clear(&writer->fd);
	fd_clear(&writer->hold);
	EVP_MD_CTX_free(writer->hash);
	g_free(writer->path);
	g_free(writer);
}

static bool fail_writing(BlobWriter *writer, GError **error)
{
	writer->keep = false;
	return error_set_errno(error, _("cannot write %s"), writer->path);
}

bool blob_writer_write(BlobWriter *writer, const void *data, size_t size, GError **error)
{
	count(writer, data, size);
	return fd_write_all(writer->fd, data, size) || fail_writing(writer, error);
}

bool blob_writer_restart(BlobWriter *writer, GError **error)
{
	EVP_DigestInit_ex(writer->hash, EVP_sha256(), NULL);
	writer->size = 0;
	return (ftruncate(writer->fd, 0) == 0 && lseek(writer->fd, 0, SEEK_SET) == 0) ||
	       fail_writing(writer, error);
}

uint64_t blob_writer_size(const BlobWriter *writer)
{
	return writer->size;
}

char *blob_writer_commit(BlobWriter *writer, const char *expected, GError **error)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	EVP_DigestFinal_ex(writer->hash, hash, NULL);
	g_autofree char *digest = digest_format(hash);
	g_autofree char *path = blob_path(digest);

	writer->keep = false;
	if (expected && !g_str_equal(digest, expected)) {
		error_set(error, ERROR_INVALID, _("wrong digest: expected %s, but got %s"),
			  expected, digest);
		return NULL;
	}
	if (!cache_commit(writer->path, path, error))
		return NULL;
	g_clear_pointer(&writer->path, g_free);
	return g_steal_pointer(&digest);
}

char *blob_add(const void *data, size_t size, GError **error)
{
	g_autoptr(BlobWriter) writer = blob_writer_new(error);
	return writer && blob_writer_write(writer, data, size, error)
		       ? blob_writer_commit(writer, NULL, error)
		       : NULL;
}
