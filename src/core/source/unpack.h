/* From a zip, git or a registry to a directory in the cache. Each returns that directory. */
#pragma once

#include "core/source/fileset.h"
#include "core/source/oci.h"
#include "core/source/reference.h"

#define IMAGE_ANNOTATION "org.opencontainers.image."
#define KIT_ANNOTATION "vnd.docker.sandbox.kit."
#define KIT_ANNOTATION_DESCRIPTOR KIT_ANNOTATION "descriptor"
#define KIT_STAGE_DIRECTORY "usr/share/sandbox/kit/"
#define KIT_TYPE_V1_LAYER "application/vnd.docker.sandbox.kit.v1.content.zip"
#define KIT_TYPE_V2 "application/vnd.docker.sandbox.kit.v2"
#define KIT_TYPE_V2_CONFIG KIT_TYPE_V2 ".spec+yaml"

#define ZIP_PIN_PREFIX "zip:"

/* Sets *@pin to that prefix and the file's digest. */
char *unpack_zip(const char *path, char **pin, GError **error);

/* Sets *@pin to the commit. */
char *unpack_git(const Reference *reference, PullPolicy pull, char **pin, Job *job, GError **error);

typedef enum {
	ARTIFACT_NONE,
	ARTIFACT_V1,
	ARTIFACT_V2,
	ARTIFACT_V3, /* an image, which is not unpacked */
} ArtifactKind;

/* The error for ARTIFACT_NONE says what @image is instead. */
ArtifactKind artifact_kind(const OciImage *image, GError **error);

/* Whether a v3 kit's one layer is small enough that it may hold only its staged descriptor. */
bool artifact_is_slight(const OciImage *image);

/* Whether that is so, going by the layer in the cache. */
bool artifact_declares_only(const OciImage *image);

/* The bytes of a v1 or v2 kit's one layer. A v2 kit without files gives an empty tar. */
GBytes *artifact_read_layer(const OciImage *image, Job *job, GError **error);

/* A v1 or v2 kit as its author had it. */
Fileset *artifact_read(const OciImage *image, Job *job, GError **error);
char *unpack_artifact(const OciImage *image, Job *job, GError **error);

/* What a file of a v2 kit is called in its layer; NULL if it has no place there. */
char *artifact_layer_path(const char *path);
