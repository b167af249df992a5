/* Where Debian's packages come from, and how: read from the host's apt. */
#pragma once

#include "base/error.h"

/* URIs are http or https, with no credentials and no final slash. */
typedef struct {
	char *archive;
	char *security; /* NULL unless apt has one on the archive's own server */
} Mirror;

/* The mirror in $KITBOX_MIRROR, or else the first of Debian's own in apt's sources. */
Mirror *mirror_load(GError **error);
void mirror_free(Mirror *mirror);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mirror, mirror_free)

/* Adds to @environment the APT_ variables that recipes/common.sh describes. */
bool mirror_export(const Mirror *mirror, char ***environment, GError **error);
