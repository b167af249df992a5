/* Which of a guest's requests may reach the user's SSH agent. */
#pragma once

#include "core/kit/plan.h"
#include "core/ssh/wire.h"

/* One capability, with the host keys of its hosts from the user's known_hosts files. */
typedef struct SshRules SshRules;

/* Borrows @grant. With a NULL @grant, anything may be signed. */
SshRules *ssh_rules_new(const PlanSshAgent *grant);
void ssh_rules_free(SshRules *rules);

/* The server that one connection has proved to be talking to. Starts zeroed. */
typedef struct {
	GBytes *session;
	GBytes *host_key;
} SshBinding;

void ssh_binding_clear(SshBinding *binding);

/* Listing keys, signing within @rules, and binding a session. Never adding, removing or locking. */
bool ssh_rules_allow(const SshRules *rules, SshBinding *binding, Wire request);
