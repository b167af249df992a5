/* Images and artifacts: resolved in a registry or found in the cache, and their layers fetched. */
#pragma once

#include "base/arena.h"
#include "base/job.h"
#include "base/json.h"
#include "core/source/blob.h"
#include "core/source/cache.h"
#include "core/source/oci_name.h"

#define OCI_TYPE_INDEX "application/vnd.oci.image.index.v1+json"
#define OCI_TYPE_MANIFEST "application/vnd.oci.image.manifest.v1+json"
#define OCI_TYPE_CONFIG "application/vnd.oci.image.config.v1+json"
#define OCI_TYPE_LAYER "application/vnd.oci.image.layer.v1.tar"
#define OCI_TYPE_LAYER_GZIP OCI_TYPE_LAYER "+gzip"
#define OCI_TYPE_EMPTY "application/vnd.oci.empty.v1+json"

typedef struct {
	const char *media_type;
	const char *digest;
	uint64_t size;
	const char
		*diff_id; /* of an image's layer, from the config; whoever unpacks it checks it */
} OciBlob;

/* It never changes, so threads may share it. Its manifests and config are in the cache. */
typedef struct {
	Arena *arena;
	OciName *name;	    /* NULL for one opened by digest */
	const char *digest; /* what the name resolved to: the manifest, or an index above it */
	OciBlob manifest_blob, config_blob;
	json_t *index;	  /* the top one, or NULL */
	json_t *manifest; /* for linux/amd64 */
	/* Checked: linux/amd64, a diff_id for each layer, NAME=value. NULL if it is no image. */
	json_t *config;
	ARENA_LIST(OciBlob) layers; /* lowest first */
	int hold;		    /* private */
} OciImage;

/* Fetches the manifests and the config. The list of allowed sources is for kits, and not asked. */
OciImage *oci_image_resolve(const char *text, PullPolicy pull, Job *job, GError **error);

/* The image whose manifest or index is the blob @digest, with no traffic. */
OciImage *oci_image_open(const char *digest, GError **error);

void oci_image_free(OciImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OciImage, oci_image_free)

/* An annotation of the top index or else of the manifest, or NULL. */
const char *oci_image_annotation(const OciImage *image, const char *key);

/* {"mediaType", "digest", "size"} */
json_t *oci_blob_json(const OciBlob *blob);

/* The reverse. @blob borrows from @descriptor. */
bool oci_blob_parse(const json_t *descriptor, OciBlob *blob, GError **error);

/*
 * Downloads the layers that the cache lacks, several at once and lowest first, on threads of its
 * own. @image must outlive it. Freeing it stops what is still under way.
 */
typedef struct OciFetch OciFetch;

OciFetch *oci_fetch_start(const OciImage *image);
void oci_fetch_free(OciFetch *fetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OciFetch, oci_fetch_free)

/*
 * Waits until layer @index is in the cache, verified, and returns its path. Meanwhile it reports
 * progress to @job, on the calling thread. Several threads may wait at once.
 */
char *oci_fetch_wait(OciFetch *fetch, size_t index, Job *job, GError **error);

/* Brings one blob of @image's repository into the cache. */
bool oci_fetch_blob(const OciImage *image, const OciBlob *blob, Job *job, GError **error);

/* Fetches all layers. Afterwards each is at blob_path(). */
bool oci_image_fetch(const OciImage *image, Job *job, GError **error);
