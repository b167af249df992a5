/* The desktop's Secret Service, through libsecret, which is loaded on first use. */
#pragma once

#include "base/error.h"

/* Whether a service answers, and has a default keyring. */
bool keyring_answers(GError **error);

/* These may wait while the user is asked to unlock it. */
bool keyring_put(const char *id, const char *label, const char *text, GError **error);
char *keyring_get(const char *id, GError **error);
bool keyring_delete(const char *id, GError **error);
