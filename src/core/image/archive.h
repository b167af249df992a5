/* Images in tar files, as `docker save` writes them and as OCI layouts. */
#pragma once

#include "core/source/oci.h"

typedef struct ImageArchive ImageArchive;

typedef struct {
	OciImage *image;
	char **names; /* that the archive gives it; perhaps none */
} ArchivedImage;

/* Copies the files of the archive that @fd gives, compressed or not, into the cache's blobs. */
ImageArchive *image_archive_read(int fd, Job *job, GError **error);
void image_archive_free(ImageArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageArchive, image_archive_free)

/* Its ArchivedImages, at least one, in an array that owns them. */
GPtrArray *image_archive_images(const ImageArchive *archive, GError **error);

/* One of its files, parsed. */
json_t *image_archive_json(const ImageArchive *archive, const char *name, GError **error);

/* Writes @image, whose blobs are in the cache, as a file that is both kinds of archive. */
bool image_archive_write(const OciImage *image, const char *name, const char *path, GError **error);

/* Stores an image whose one layer is the uncompressed blob @digest. @config may be NULL. */
OciImage *image_of_layer(const char *digest, uint64_t size, json_t *config, GError **error);

/* Stores an image of @config and of @layers, descriptors of blobs that are in the cache. */
OciImage *image_assemble(const json_t *config, json_t *layers, GError **error);
