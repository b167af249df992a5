/* From the cache into a registry. */
#pragma once

#include "core/source/oci.h"
#include "core/source/registry.h"

/* Stores @bytes in the cache, and returns their descriptor. */
json_t *upload_stage(GBytes *bytes, const char *media_type, GError **error);

/* The descriptor of the empty config, which is put in the cache. */
json_t *upload_stage_empty(GError **error);

/*
 * Sends the blobs of @manifest that the registry lacks, and then @manifest, under @tag or with NULL
 * under its digest alone. Returns its descriptor.
 */
json_t *upload_manifest(Registry *registry, const json_t *manifest, const char *tag, Job *job,
			GError **error);

/* Makes @content a referrer of the manifest or index @digest, which is in the cache and at @name.
 */
bool upload_attachment(const OciName *name, const char *digest, const char *artifact_type,
		       GBytes *content, const char *media_type, Job *job, GError **error);

/*
 * The index of the manifests that refer to @digest. *@by_tag, which may be NULL, says that the
 * registry has no referrers API, and that the index is the one kept under a tag in its place.
 */
json_t *upload_list_referrers(Registry *registry, const char *digest, bool *by_tag, Job *job,
			      GError **error);
