/* Logins for the registries that the host pulls from and pushes to. No guest gets them. */
#pragma once

#include "core/secret/secrets.h"

/* Stores a global secret for the registry @host. Without a @user, @password is a token. */
Secret *registries_set(const char *host, const char *user, const char *password, Job *job,
		       GError **error);

/* The password for @host, and in *@user its user or NULL; or NULL if none can be had. */
char *registries_get(const char *host, char **user, Job *job);
