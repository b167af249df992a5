/* Packing, pushing and pulling kits. The same kit always gives the same bytes. */
#pragma once

#include "core/image/build.h"
#include "core/source/bundle.h"

/* Writes @kit as a zip to @output, or with NULL to HANDLE.zip. Returns the path. */
char *publish_pack(const Kit *kit, const char *output, GError **error);

/* Builds @kit if it needs that, pushes it as @name and returns the digest. @signer may be NULL. */
char *publish_push(const Kit *kit, const OciName *name, const BuildOptions *options,
		   const Signer *signer, Job *job, GError **error);

/*
 * Saves the published kit named @text to @output, or with NULL under a name made from it: v1 as a
 * zip, v2 as its layer unless @output is a ".zip", and v3 as an OCI archive. Returns the path.
 */
char *publish_pull(const char *text, const char *output, Job *job, GError **error);

/* For the above: @kit's files, without the one at @output, which may be NULL. */
GBytes *publish_zip(const Kit *kit, const char *output, GError **error);

/* Whether @kit names another kit by a path. */
bool publish_names_paths(const Kit *kit);
