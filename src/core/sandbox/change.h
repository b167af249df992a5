/* Gives an existing sandbox other kits or values, keeping its files. */
#pragma once

#include "core/kit/diff.h"
#include "core/sandbox/create.h"

/* It borrows everything. Lists are NULL-terminated, or NULL. */
typedef struct {
	const char *const *add; /* references; one with the handle of a present kit replaces it */
	const char *const *remove;  /* handles */
	const KitValues *values;    /* over the stored ones */
	const char *const *env;	    /* in place of the user's variables; NULL keeps them */
	const char *const *without; /* in place of the refused capability types; NULL keeps them */
	bool fresh; /* start again from the images; then @add, if it has any, replaces all mixins */
	bool force; /* even if that discards a workspace which only the guest has */
	bool reread; /* take local kits as they are now, not as stored */
	bool ssh_agent;
	bool unattended; /* as in SandboxRequest */
	/* Kits that the user has agreed to. They and @values then replace all that is stored. */
	GPtrArray *approved;
} ChangeRequest;

typedef struct {
	Sandbox *sandbox; /* as it is before the change */
	Plan *before;
	SandboxDraft *draft;
	PlanDiff *diff;
	bool is_empty;
	bool fresh;
	bool restarts;	  /* a running sandbox must, ending its sessions */
	char **leftovers; /* whole sentences, on what cannot be undone */
	int claim;
} SandboxChange;

/* Plans the change, and holds off others. What is shown from it is exactly what gets applied. */
SandboxChange *change_new(const Sandbox *sandbox, const ChangeRequest *request, Job *job,
			  GError **error);
void change_free(SandboxChange *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SandboxChange, change_free)

/* For a caller that has shown the change: asks if access widens, or if sessions would end. */
bool change_confirm(const SandboxChange *change, Job *job, GError **error);

/* Only the question before a restart, which is asked if sessions are open. */
bool change_confirm_restart(const Sandbox *sandbox, Job *job, GError **error);

/* After a failure the sandbox is as it was, apart from what hooks did in the host's directories. */
bool change_apply(const SandboxChange *change, Job *job, GError **error);
