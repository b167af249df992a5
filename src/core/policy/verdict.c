#include "core/policy/verdict.h"

#include <string.h>

#include "core/match/host.h"

const char *const policy_phase_names[POLICY_PHASES] = {
	[POLICY_RUNTIME] = "runtime",
	[POLICY_INSTALL] = "install",
};

const char *const verdict_names[VERDICTS] = {
	[VERDICT_BLOCKED] = "blocked",
	[VERDICT_ALLOWED] = "allowed",
};

const char *const reason_names[REASONS] = {
	[REASON_NO_RULE] = "no-rule",	      [REASON_DENY_RULE] = "deny-rule",
	[REASON_ALLOW_RULE] = "allow-rule",   [REASON_PRIVATE_ADDRESS] = "private-address",
	[REASON_BAD_REQUEST] = "bad-request", [REASON_LIMIT] = "limit",
	[REASON_NO_POLICY] = "no-policy",
};

const char *reason_text(Reason reason)
{
	static const char *const texts[REASONS] = {
		[REASON_NO_RULE] = N_("No matching allow rule (default deny)"),
		[REASON_DENY_RULE] = N_("Denied by local rule"),
		[REASON_ALLOW_RULE] = N_("Allowed by a rule"),
		[REASON_PRIVATE_ADDRESS] = N_("Private address that the user has not opened"),
		[REASON_BAD_REQUEST] = N_("Malformed request"),
		[REASON_LIMIT] = N_("Too many open connections"),
		[REASON_NO_POLICY] = N_("The rules or settings could not be read"),
	};
	return texts[reason];
}

const char *reason_describe(Reason reason)
{
	return _(reason_text(reason));
}

char *reason_remedy(Reason reason, const char *host, uint16_t port, const char *address)
{
	if (reason != REASON_NO_RULE && reason != REASON_PRIVATE_ADDRESS)
		return NULL;
	const bool by_address =
		reason == REASON_PRIVATE_ADDRESS && strcmp(host, HOST_LOCALHOST) != 0;
	char text[HOST_TEXT_SIZE];
	return g_strdup(host_join(by_address ? address : host, port, text));
}
