/* Finds out what the user did not say about a service's OAuth provider. */
#pragma once

#include "core/secret/login.h"
#include "core/secret/wants.h"

typedef struct {
	char *token_url;
	char *authorize_url;
	const PlanOauth *oauth; /* what a kit declares for that token endpoint, or NULL */
	Wants *wants;		/* which holds that */
} Provider;

/*
 * Fills in a zeroed @provider. What @login leaves out comes from a sandbox's kit, if the service is
 * bound to its token endpoint, and from the metadata on that endpoint's host.
 */
bool provider_find(Provider *provider, const OauthLogin *login, Job *job, GError **error);
void provider_clear(Provider *provider);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Provider, provider_clear)
