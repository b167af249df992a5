/* From a registry into the cache. */
#pragma once

#include <stdatomic.h>

#include "core/source/oci.h"
#include "core/source/registry.h"

#define OCI_TYPE_DOCKER_INDEX "application/vnd.docker.distribution.manifest.list.v2+json"
#define OCI_TYPE_DOCKER_MANIFEST "application/vnd.docker.distribution.manifest.v2+json"
#define OCI_ACCEPT                                                                                 \
	"Accept: " OCI_TYPE_INDEX ", " OCI_TYPE_MANIFEST ", " OCI_TYPE_DOCKER_INDEX                \
	", " OCI_TYPE_DOCKER_MANIFEST

/* Stores the manifest or index with the tag or digest @version, and returns its digest. */
char *download_manifest(Registry *registry, const char *version, Job *job, GError **error);

/* Stores @blob unless it is there. *@progress, which may be NULL, follows the bytes at hand. */
bool download_blob(Registry *registry, const OciBlob *blob, _Atomic uint64_t *progress, Job *job,
		   GError **error);
