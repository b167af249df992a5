/* Logins for registries. The host pulls and pushes with the global ones. No guest sees one. */
#pragma once

#include "core/secret/secrets.h"

#define REGISTRY_TOKEN_USER "token" /* registries that take a bare token want some name with it */

typedef struct {
	const char *host;
	const char *user;      /* without one, the password is a token */
	const char *sandbox;   /* whose gateway adds it to requests; NULL for a global one */
	bool all_sandboxes;    /* every gateway adds this global one */
	const char *token_url; /* where a gateway sends it, in place of @host; or NULL */
} RegistryDraft;

/* Refuses a wrong draft, for use before asking for the password. */
bool registries_check(const RegistryDraft *draft, GError **error);
Secret *registries_set(const RegistryDraft *draft, const char *password, Job *job, GError **error);

/* The password for @host, and in *@user its user or NULL; or NULL if none can be had. */
char *registries_get(const char *host, char **user, Job *job);
