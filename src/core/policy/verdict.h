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
	REASON_NO_POLICY, /* the rules or settings could not be read */
	REASONS,
} Reason;

/* The names in JSON and in the log, such as "runtime", "blocked" and "no-rule". */
extern const char *const policy_phase_names[POLICY_PHASES];
extern const char *const verdict_names[VERDICTS];
extern const char *const reason_names[REASONS];

/* A short translated phrase, such as "No matching allow rule (default deny)". */
const char *reason_describe(Reason reason);

/* The same, untranslated. */
const char *reason_text(Reason reason);

/* The pattern whose allow rule would lift a block of @host at @address, or NULL if none would. */
char *reason_remedy(Reason reason, const char *host, uint16_t port, const char *address);
