/* The user, variables and directory that a command in the guest gets. */
#pragma once

#include "backend/channel/protocol.h"
#include "core/sandbox/sandbox.h"

typedef struct {
	char **variables;	 /* NAME=value */
	const char *user;	 /* the agent user */
	const char *workspace;	 /* where sessions start */
	char *install_directory; /* where install hooks start; never in a workspace */
	char **secrets[2];	 /* by KitPhase: what stands in for secrets; it beats @variables */
} Environment;

/* Borrows from @sandbox. @ca_pem is the gateway's certificate. */
Environment *environment_new(const Sandbox *sandbox, const Plan *plan, const char *ca_pem);
void environment_free(Environment *environment);

/* Takes up the stored secrets and bindings, for the commands that start from now on. */
bool environment_load_secrets(Environment *environment, const Sandbox *sandbox, const Plan *plan,
			      GError **error);

/* Adds the defaults of a session to an exec request. Fields that follow override them. */
void environment_add_session(const Environment *environment, Buffer *fields);

/* Adds the variables that @hook may see. */
void environment_add_hook(const Environment *environment, const PlanHook *hook, KitPhase phase,
			  Buffer *fields);
