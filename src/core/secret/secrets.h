/*
 * The user's secrets. Nothing here gives out a value. @sandbox is a sandbox's name, and NULL means
 * the global scope. A change returns once the running sandboxes follow it, and CHANGE_SECRETS
 * announces it. Changes may wait for a keyring or a command; listing never does.
 */
#pragma once

#include "base/job.h"
#include "base/json.h"

typedef struct Sandbox Sandbox;

typedef enum {
	SECRET_KEY,	 /* a service's API key */
	SECRET_OAUTH,	 /* a service's tokens */
	SECRET_CUSTOM,	 /* stands behind a placeholder, for hosts of its own */
	SECRET_REGISTRY, /* see registries.h */
	SECRET_KINDS,
} SecretKind;

typedef enum {
	SECRET_FROM_VALUE,
	SECRET_FROM_COMMAND,   /* a shell command that prints it */
	SECRET_FROM_REFERENCE, /* op://..., or an AWS Secrets Manager ARN */
	SECRET_SOURCES,
} SecretSource;

typedef enum {
	VAULT_FILE,
	VAULT_KEYRING,
	VAULTS,
} Vault;

/* The names in JSON and in listings. */
extern const char *const secret_kind_names[SECRET_KINDS];
extern const char *const secret_source_names[SECRET_SOURCES];
extern const char *const vault_names[VAULTS];

typedef struct {
	char *id;	  /* new each time the user sets it */
	char *sandbox;	  /* NULL for a global one, which a sandbox's own of that name hides */
	char *sandbox_id; /* NULL too until a sandbox of that name is created, which takes it */
	SecretKind kind;
	char *name; /* the service, or a custom secret's variable */
	SecretSource source;
	Vault vault;
	int64_t refresh;    /* seconds for which a command's answer is reused */
	int64_t updated_at; /* microseconds since the epoch */
	char **hosts;	    /* host patterns of a custom secret, or a login that sandboxes use */
	char *token_path;   /* the one path there that such a login goes to, or NULL */
	char *placeholder;  /* NULL unless it is custom */
	char *scope;	    /* what OAuth tokens are good for, or NULL */
} Secret;

void secret_free(Secret *secret);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secret, secret_free)

/* The Secrets that apply to @sandbox, or with NULL all of them; global ones first, then by name. */
GPtrArray *secrets_list(const char *sandbox, GError **error);

/* Those that apply to @record, at any stage. None apply to a builder. */
GPtrArray *secrets_load(const Sandbox *record, GError **error);

/* The one of @secrets that counts, or NULL. */
const Secret *secrets_pick(const GPtrArray *secrets, SecretKind kind, const char *name);

enum {
	SECRET_MAX_SIZE = 16 * 1024,
	SECRET_DEFAULT_REFRESH = 55 * 60,
};

typedef struct {
	const char *sandbox;
	SecretKind kind;
	const char *name;
	SecretSource source;
	const char *text; /* the value, command or reference; space around it is dropped */
	int64_t refresh;
	bool unverified; /* do not try the command or reference now */
	bool show_error; /* a failure may quote what the command wrote to stderr */

	const char *const *hosts; /* of a custom secret; NULL-terminated */
	const char *placeholder;  /* "{rand}" in it is filled in. NULL: the old one, or a new one */
	const Sandbox *record;	  /* in place of @sandbox, for one that is being created */
} SecretDraft;

/* Reads "on-demand", which is 0, or a time such as "10m". */
bool secret_parse_refresh(const char *text, int64_t *seconds);

/* Refuses a draft that is wrong in anything but its text, for use before asking for that. */
bool secrets_check(const SecretDraft *draft, GError **error);

/* Stores a secret, in place of one of the same scope, kind and name. */
Secret *secrets_set(const SecretDraft *draft, Job *job, GError **error);
bool secrets_remove(const Secret *secret, GError **error);

/* Deletes the values of the sandbox with this id, which is being removed. */
void secrets_forget_sandbox(const char *id);

/* An entry of `secret ls --json`. */
json_t *secret_to_json(const Secret *secret);
