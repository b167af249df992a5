/* Logs in to an OAuth provider from the host: the authorisation-code flow, with PKCE. */
#pragma once

#include "core/secret/secrets.h"

typedef struct {
	const char *sandbox; /* or NULL */
	const char *service;
	const char *authorize_url; /* these two may be NULL: see provider.h */
	const char *token_url;
	const char *client_id;
	const char *scope;	  /* or NULL */
	const char *redirect_url; /* on loopback; NULL for a free port */
} OauthLogin;

/* Reports the address for the user to open, waits for the browser, and stores the tokens. */
Secret *oauth_login(const OauthLogin *login, Job *job, GError **error);
