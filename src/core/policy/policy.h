/* The one place where it is decided whether a destination may be reached. */
#pragma once

#include "core/match/host.h"
#include "core/policy/rules.h"

typedef struct Policy Policy;

typedef struct {
	Verdict verdict;
	Reason reason;
	const Rule *rule; /* the Policy's; NULL if none matched */
	bool ask;	  /* no rule matched, and the sandbox is in ask mode: see ask.h */
	bool by_request;  /* the host has HTTP rules, so method and path counted */
} Decision;

/* Keeps a reference to @rules. Of several rules that match alike, the first is the one named. */
Policy *policy_new(GPtrArray *rules);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* The stored rules and settings for @record; with NULL, those that all sandboxes share. */
Policy *policy_load(const Sandbox *record, GError **error);

/* The same, as if @record had been created with @plan. */
Policy *policy_load_with_plan(const Sandbox *record, const Plan *plan, GError **error);

/* The user's consent to private addresses: the checked values of two settings, and apt's mirror. */
void policy_add_routes(Policy *policy, const json_t *network_hosts);
void policy_add_private_domains(Policy *policy, const json_t *patterns);
void policy_add_mirror(Policy *policy, const char *uri);

const GPtrArray *policy_rules(const Policy *policy);

/* Whether an organisation's policy file is in force. */
bool policy_is_governed(const Policy *policy);

/* Where network.hosts sends @host, or NULL. */
const Endpoint *policy_route(const Policy *policy, const Host *host);

/*
 * Judges @host as reached at @endpoint. With no @endpoint, judges only whether its name may be
 * looked up: nothing may be dialled on that. A NULL @policy blocks everything.
 *
 * This is for bytes that are not read. REASON_NEEDS_HTTP means that the host needs inspection: end
 * its TLS and judge each request, or else refuse.
 */
Decision policy_decide(const Policy *policy, PolicyPhase phase, const Host *host,
		       const Endpoint *endpoint);

/*
 * Judges one HTTP request in the same way. @target is its path as sent, with the query.
 * With a NULL @method this is policy_decide().
 */
Decision policy_decide_request(const Policy *policy, PolicyPhase phase, const Host *host,
			       const Endpoint *endpoint, const char *method, const char *target);

/* The decision for a destination that @pattern covers, as far as it is known with no look-up. */
Decision policy_try_pattern(const Policy *policy, PolicyPhase phase, const char *pattern);
