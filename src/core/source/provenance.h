/* SLSA provenance: an in-toto statement about a published kit, attached to it in its registry. */
#pragma once

#include "core/kit/kit.h"
#include "core/source/bundle.h"
#include "core/source/oci.h"

/* Attaches one to the manifest @digest, which @kit was pushed as. @signer may be NULL. */
bool provenance_attach(const Kit *kit, const OciName *name, const char *digest,
		       const Signer *signer, Job *job, GError **error);

/*
 * Those about @image, the latest first, as an array of {status, signer, problem, statement}; the
 * status is "verified", "unverified" or "unsigned". Fails if there is none.
 */
json_t *provenance_list(const OciImage *image, const SignerPolicy *trust, Job *job, GError **error);
