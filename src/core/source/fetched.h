/* A kit's bytes, wherever they came from, before they are decoded. */
#pragma once

#include "core/source/signature.h"
#include "core/source/unpack.h"

typedef struct {
	const Reference *reference; /* borrowed */
	PullPolicy pull;
	OciImage *image; /* from a registry; or NULL */
	char *path;	 /* its directory or descriptor; NULL for a published v3 kit */
	char *pin;	 /* the commit or digest; NULL for a directory */
	bool is_copy;	 /* @path is in the cache */
	int hold;
} Fetched;

/* Asks the list of allowed sources first. @reference is not REFERENCE_BUILTIN. */
Fetched *fetched_new(const Reference *reference, PullPolicy pull, Job *job, GError **error);
void fetched_free(Fetched *fetched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fetched, fetched_free)

/* Returns the signer, in words. */
char *fetched_verify(Fetched *fetched, const SignerPolicy *policy, Job *job, GError **error);

/*
 * Applies kit.requireSignature. A directory can change at any time, so @fetched then becomes a copy
 * of the bytes that were verified.
 */
bool fetched_enforce_signature(Fetched *fetched, Job *job, GError **error);
