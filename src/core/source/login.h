/* The registry logins that Docker and podman keep, in their files or through their helpers. */
#pragma once

#include "base/job.h"

typedef struct {
	char *user; /* NULL when @secret is an identity token */
	char *secret;
} Login;

/*
 * The login for @repository at @host, or NULL. A file or helper that cannot be used is reported to
 * @job and passed over, since most images need no login.
 */
Login *login_find(const char *host, const char *repository, Job *job);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* A login for this process, ahead of any other. @user may be NULL; a NULL @secret ends it. */
void login_lend(const char *host, const char *user, const char *secret);

/* The parameters of @scheme in a WWW-Authenticate @header, by lower-case name; or NULL. */
GHashTable *login_parse_challenge(const char *header, const char *scheme);
