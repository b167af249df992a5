/* Secrets as they are stored, for the rest of this directory. */
#pragma once

#include "core/secret/secrets.h"

/* One that is not stored yet, with a new id. @record may be NULL. */
Secret *secret_new(const Sandbox *record, SecretKind kind, const char *name);

/* The same for the sandbox called @sandbox, which need not exist yet; or with NULL for @record. */
Secret *secret_new_for(const char *sandbox, const Sandbox *record, SecretKind kind,
		       const char *name, GError **error);
Secret *secret_copy(const Secret *secret);

/* Chooses a vault, and stores @secret in place of its like. Tells no sandbox. */
bool secret_insert(Secret *secret, const char *text, Job *job, GError **error);

/* Replaces the text of @secret, unless it has been removed. */
bool secret_update(const Secret *secret, const char *text, GError **error);

/* Tells the workbench, and the sandboxes that @secret applies to, and waits for those. */
bool secret_publish(const Secret *secret, GError **error);
