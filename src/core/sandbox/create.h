/* From a request to a running sandbox. */
#pragma once

#include "core/policy/mode.h"
#include "core/sandbox/request.h"

/* A request with its kits planned, its defaults filled in and all of it checked. */
typedef struct {
	Sandbox *sandbox; /* the record to be */
	Plan *plan;
	Stack *stack;
	const Plan *before; /* borrowed, while a revision is drafted */
	char **ports;	    /* as in the request */
	char **denied;	    /* likewise */
	PolicyMode policy;  /* for the caller to set; it holds from the first install hook on */
	bool throwaway;	 /* likewise: the caller removes it, even if it is kept after a failure */
	bool unattended; /* as in the request */
	/* For the caller to set, or NULL. It runs once the record is stored, before any start. */
	bool (*prepare)(const Sandbox *sandbox, void *data, Job *job, GError **error);
	void *data;
} SandboxDraft;

/* Pulls and builds into the cache, and makes nothing else. Every refusal comes from here. */
SandboxDraft *sandbox_draft_new(const SandboxRequest *request, Job *job, GError **error);

/*
 * The same for @current, which has the plan @before, with other @kits. Of @request it reads the
 * values, variables, consents and any refusals. The draft has no stack if the images stay the same.
 */
SandboxDraft *sandbox_draft_revise(const Sandbox *current, const Plan *before,
				   const GPtrArray *kits, const SandboxRequest *request, Job *job,
				   GError **error);
void sandbox_draft_free(SandboxDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SandboxDraft, sandbox_draft_free)

/* Gives @sandbox a deny rule for each of the @patterns, which may be NULL. */
bool sandbox_deny_hosts(const Sandbox *sandbox, const char *const *patterns, GError **error);

/*
 * Makes the sandbox, and the kernel and image first if they are missing. Returns its record once it
 * is running. After a failure or a cancellation, nothing of it is left.
 */
Sandbox *sandbox_create(const SandboxDraft *draft, Job *job, GError **error);
