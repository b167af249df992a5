/* Says ahead what the gateway would decide. */
#pragma once

#include "core/gateway/detour.h"
#include "core/gateway/resolver.h"
#include "core/policy/policy.h"

typedef struct {
	Host host;
	char *target; /* the path and query of a URL, or NULL */
	bool plain_http;

	Decision decision;
	Rule *rule; /* a copy of the one that decided */
	bool governed;
	char address[ADDRESS_TEXT_SIZE]; /* the one that was judged, or "" */
	const char *look_up_problem;	 /* why an allowed name has no address, or NULL */
} PolicyCheck;

/* Reads HOST, HOST:PORT or a URL into a zeroed @check. The port is 443 unless it says otherwise. */
bool policy_check_parse(PolicyCheck *check, const char *text, GError **error);
void policy_check_clear(PolicyCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PolicyCheck, policy_check_clear)

/*
 * Judges a request or, with a NULL @method, a connection. An allowed name is looked up. For a
 * @sandbox that runs, its own gateway answers; otherwise what is stored does. @sandbox may be NULL.
 */
bool policy_check_run(PolicyCheck *check, const Sandbox *sandbox, PolicyPhase phase,
		      const char *method, GError **error);

/*
 * The gateway's half of that, which never blocks: the answer to @question. Both are JSON text.
 * @policy and @resolver may be NULL.
 */
char *policy_check_answer(const char *question, const Policy *policy, const Detours *detours,
			  const Resolver *resolver, GError **error);
