/*
 * From a kit's recipe to OCI layers. buildah runs the recipe in a builder sandbox, never on the
 * host. Results are kept in the cache under a digest of all that went into them.
 */
#pragma once

#include <stdint.h>

#include "base/job.h"
#include "base/json.h"
#include "core/kit/kit.h"
#include "core/source/oci.h"

/* Lists are NULL-terminated, or NULL. */
typedef struct {
	const char *const *arguments; /* --build-arg: NAME=value, by the kit's name for it */
	const char *const *secrets;   /* --secret: id=ID,src=FILE or id=ID,env=VARIABLE */
	bool no_cache;
	const char *const *bases; /* --base: images to pull on the host, with the user's logins */
	const char *backend;	  /* of the builder; NULL for the setting's */
} BuildOptions;

typedef struct {
	char *path; /* the blob, in the cache */
	char *media_type;
	char *digest; /* "sha256:HEX", as is the next */
	char *diff_id;
	uint64_t size;
} BuiltLayer;

/* What the recipe made. The staged descriptor is not in it: publishing adds that as a layer. */
typedef struct {
	json_t *config;	    /* an OCI image config with a diff_id per layer; a mixin's own part */
	BuiltLayer *layers; /* lowest first; a mixin's are its difference from its base */
	size_t layer_count;
	char **provides; /* a workload's packages, as "deb/NAME@VERSION"; never NULL */
} BuiltImage;

/* Builds @kit, unless that is cached. A kit with no recipe has no layers. @options may be NULL. */
BuiltImage *build_kit(const Kit *kit, const BuildOptions *options, Job *job, GError **error);
void built_image_free(BuiltImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuiltImage, built_image_free)

/*
 * Only the first step of that, which is all that `create` needs: *@image gets uncompressed layers,
 * or NULL for a kit with no recipe. For @network, see builder_ensure().
 */
bool build_recipe(const Kit *kit, const BuildOptions *options, OciImage **image, json_t **network,
		  Job *job, GError **error);

/* Whether @pairs (which may be NULL) and the defaults give each build argument a valid value. */
bool build_check_arguments(const Kit *kit, const char *const *pairs, GError **error);
