/* The user, variables and directory that a command in the guest gets. */
#pragma once

#include "backend/channel/protocol.h"
#include "core/sandbox/sandbox.h"

#define GUEST_USER "agent"
#define GUEST_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

typedef struct {
	char **variables;      /* NAME=value */
	const char *user;      /* the agent user */
	const char *workspace; /* where sessions start */
	const char *image_directory;
} Environment;

/* Borrows from @sandbox. @ca_pem is the gateway's certificate. */
Environment *environment_new(const Sandbox *sandbox, const Plan *plan, const char *ca_pem);
void environment_free(Environment *environment);

/* Adds the defaults of a session to an exec request. Fields that follow override them. */
void environment_add_session(const Environment *environment, Buffer *fields);

/* Adds the variables that @hook may see. */
void environment_add_hook(const Environment *environment, const PlanHook *hook, Buffer *fields);
