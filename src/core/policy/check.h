/* Says ahead what the gateway would decide. */
#pragma once

#include "core/policy/policy.h"

typedef struct {
	Host host;
	char *target; /* the path of a URL, or NULL */
	bool plain_http;
	const Sandbox *sandbox; /* whose policy it is, or NULL; for the caller to set */
	Decision decision;
	char address[ADDRESS_TEXT_SIZE]; /* the one that was judged, or "" */
	const char *look_up_problem;	 /* why an allowed name has no address, or NULL */
} PolicyCheck;

/* Reads HOST, HOST:PORT or a URL into a zeroed @check. The port is 443 unless it says otherwise. */
bool policy_check_parse(PolicyCheck *check, const char *text, GError **error);
void policy_check_clear(PolicyCheck *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PolicyCheck, policy_check_clear)

/* Judges a request or, with a NULL @method, a connection. An allowed name is looked up. */
void policy_check_run(PolicyCheck *check, const Policy *policy, PolicyPhase phase,
		      const char *method);
