/* The words that rules, decisions and the log share. */
#pragma once

#include <stdint.h>

typedef enum {
	POLICY_RUNTIME,
	POLICY_INSTALL,
	POLICY_PHASES,
} PolicyPhase;

typedef enum {
	VERDICT_BLOCKED,
	VERDICT_ALLOWED,
	VERDICTS,
} Verdict;

typedef enum {
	REASON_NO_RULE,
	REASON_DENY_RULE,
	REASON_ALLOW_RULE,
	REASON_PRIVATE_ADDRESS, /* a rule allows the name, but the user has not opened its address
				 */
	REASON_BAD_REQUEST,
	REASON_LIMIT,
	REASON_NO_POLICY,  /* the rules or settings could not be read */
	REASON_NEEDS_HTTP, /* the host has HTTP rules, so only requests that are read can pass */
	REASON_AMBIGUOUS_PATH, /* the host has HTTP rules, and servers read this path in several
				  ways */
	REASON_WRONG_NAME,     /* the TLS server name, Host or :authority is not the host that was
				  allowed */
	REASONS,
} Reason;

/* Whether a request got a credential, or why not. */
typedef enum {
	CREDENTIAL_NONE, /* its host has none */
	CREDENTIAL_NO_PLACEHOLDER,
	CREDENTIAL_WRONG_PHASE,
	CREDENTIAL_NO_SECRET,
	CREDENTIAL_NOT_BOUND,
	CREDENTIAL_INSECURE,
	CREDENTIAL_CAPTURED,
	CREDENTIAL_INJECTED,
	CREDENTIAL_FAILED,
	CREDENTIAL_OUTCOMES,
} CredentialOutcome;

typedef struct {
	CredentialOutcome outcome;
	const char *service; /* or a custom secret's variable; NULL with CREDENTIAL_NONE */
} CredentialUse;

/* The names in JSON and in the log, such as "runtime", "blocked" and "no-rule". */
extern const char *const policy_phase_names[POLICY_PHASES];
extern const char *const verdict_names[VERDICTS];
extern const char *const reason_names[REASONS];
extern const char *const credential_outcome_names[CREDENTIAL_OUTCOMES];

/* A short translated phrase, such as "No secret is stored". */
const char *credential_outcome_describe(CredentialOutcome outcome);

/* A short translated phrase, such as "No matching allow rule (default deny)". */
const char *reason_describe(Reason reason);

/* The same, untranslated. */
const char *reason_text(Reason reason);

/* The pattern whose allow rule would lift a block of @host at @address, or NULL if none would. */
char *reason_remedy(Reason reason, const char *host, uint16_t port, const char *address);
