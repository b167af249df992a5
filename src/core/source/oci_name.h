/* Names of images and artifacts in registries: [host[:port]/]repository[:tag][@sha256:HEX]. */
#pragma once

#include "base/error.h"

#define OCI_DEFAULT_HOST "docker.io"
#define OCI_DEFAULT_ENDPOINT "registry-1.docker.io" /* which serves it */

typedef struct {
	char *host;	  /* in lower case, with any port; OCI_DEFAULT_HOST for a short name */
	char *repository; /* "library/debian" for "debian" */
	char *tag;	  /* "latest" if neither a tag nor a digest was given; else may be NULL */
	char *digest;	  /* or NULL. It beats the tag */
} OciName;

/* "oci://" may stand before @text. Unlike a kit reference, it may be one word, as "debian:13". */
OciName *oci_name_parse(const char *text, GError **error);
void oci_name_free(OciName *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OciName, oci_name_free)

/* HOST[:PORT] in its one spelling. */
char *oci_host_parse(const char *text, GError **error);

/* In full, as "docker.io/library/debian:13". */
char *oci_name_format(const OciName *name);

/* "host/repository@@digest". */
char *oci_name_pinned(const OciName *name, const char *digest);
