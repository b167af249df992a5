/* Sigstore bundles over a message. OpenSSL handles those made with a key, and cosign the rest. */
#pragma once

#include "base/job.h"
#include "base/json.h"

#define BUNDLE_TYPE "application/vnd.dev.sigstore.bundle.v0.3+json"
#define BUNDLE_SIZE_LIMIT ((size_t)1 << 20)

typedef struct {
	const char *key;	/* a PEM file with a P-256 private key; NULL signs keylessly */
	const char *token;	/* keyless: an OIDC identity token, or NULL */
	const char *token_file; /* or a file with one */
	bool skip_log;		/* keyless: leave the signature out of the transparency log */
	int dialogue_fd;	/* where cosign may tell the user how to log in; 0 for nowhere */
} Signer;

/* Refuses a signer that cannot work, so that nothing is pushed before that is known. */
bool bundle_check_signer(const Signer *signer, GError **error);
GBytes *bundle_sign(GBytes *message, const Signer *signer, Job *job, GError **error);

typedef struct {
	const json_t *signers; /* as in kit.trustedSigners; NULL for that setting */
	bool ignore_log;       /* whatever kit.ignoreTransparencyLog says */
} SignerPolicy;

/* Returns the trusted signer that made the bundle @bytes over @message, in words. */
char *bundle_verify(GBytes *message, GBytes *bytes, const SignerPolicy *trust, Job *job,
		    GError **error);

/* A bundle's "messageSignature", for the base64 @signature, which may be NULL. */
json_t *bundle_describe_signature(GBytes *message, const char *signature);

/* The same two with a DSSE envelope, which holds a payload of @type. */
GBytes *bundle_sign_envelope(GBytes *payload, const char *type, const Signer *signer, Job *job,
			     GError **error);
char *bundle_verify_envelope(const json_t *bundle, const char *type, const SignerPolicy *trust,
			     Job *job, GError **error);

/* That payload, unchecked. NULL if @bundle has none, and then it cannot be verified either. */
GBytes *bundle_open_envelope(const json_t *bundle, const char *type);

/* For the settings table. */
bool bundle_check_signers(const json_t *value, GError **error);

/* cosign's half. */
bool keyless_check_available(GError **error);
GBytes *keyless_sign(GBytes *message, const Signer *signer, Job *job, GError **error);
bool keyless_verify(GBytes *message, GBytes *bundle, const json_t *signer, bool ignore_log,
		    Job *job, GError **error);
