/* Where values are kept, each under its secret's id. Every call may block. */
#pragma once

#include "core/secret/secrets.h"

/* Where a new secret goes, by the setting secrets.store. */
bool vault_choose(Vault *vault, GError **error);

bool vault_put(const Secret *secret, const char *text, GError **error);
char *vault_get(const Secret *secret, GError **error);

/* One that is not there is fine. */
bool vault_delete(const Secret *secret, GError **error);

/* Keeps other processes from renewing @secret. Returns the descriptor that holds the lock, or -1.
 */
int vault_lock(const Secret *secret, GError **error);
