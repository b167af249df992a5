/*
 * What is signed, and where the signature is kept. For a directory it is a listing of the files,
 * and a file beside them. In a registry it is the manifest, and a referrer.
 */
#pragma once

#include "core/source/bundle.h"
#include "core/source/fileset.h"
#include "core/source/oci.h"

#define SIGNATURE_FILE "kitbox.sig.bundle"

/* 0644 or 0755. */
unsigned signature_mode(const FilesetEntry *file);

/* The text that stands for @tree. */
GBytes *signature_listing(const Fileset *tree);

/* Writes SIGNATURE_FILE in @directory. */
bool signature_sign_directory(const char *directory, const Signer *signer, Job *job,
			      GError **error);

/* Each returns the signer, in words. */
char *signature_verify_tree(const Fileset *tree, const SignerPolicy *trust, Job *job,
			    GError **error);
char *signature_verify_image(const OciImage *image, const SignerPolicy *trust, PullPolicy pull,
			     Job *job, GError **error);

/* Signs the manifest or index @digest, which is in the cache and in @name's repository. */
bool signature_sign_image(const OciName *name, const char *digest, const Signer *signer, Job *job,
			  GError **error);
