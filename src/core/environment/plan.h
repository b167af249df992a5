/* What applying an environment would change, and whether the user has to agree to that. */
#pragma once

#include "core/environment/kits.h"
#include "core/kit/diff.h"
#include "core/sandbox/sandbox.h"

typedef struct {
	Arena *arena;
	const Env *env;	  /* borrowed */
	Sandbox *sandbox; /* NULL if it is to be created */
	json_t *state;	  /* likewise; see state.h */
	Manifest *manifest;
	EnvKits kits;
	Plan *after; /* a preview; NULL if the kits are put off */
	/* A sentence on what waits for the first host commands or a registry login; or NULL. */
	const char *deferred;

	PlanDiff *diff;	      /* the environment's own lines, then the kits' effective descriptor */
	Openings opened;      /* each change in @diff that widens access */
	const char *access;   /* a key for all that it may reach */
	bool changes_kits;    /* or their values, or the variables */
	bool changes_machine; /* its size or directories, which takes a restart */
	bool needs_approval;
} EnvPlan;

/*
 * It runs nothing and changes nothing, though it may fetch kits into the cache. With @final,
 * nothing is put off. A change that needs a new sandbox is refused.
 */
EnvPlan *env_plan_new(const Env *env, bool final, Job *job, GError **error);

/* A plan that has only the lifecycle commands in it. The sandbox must exist. */
EnvPlan *env_plan_removal(const Env *env, GError **error);
void env_plan_free(EnvPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EnvPlan, env_plan_free)

/* Whether the sandbox exists, and is as the files say. */
bool env_plan_is_empty(const EnvPlan *plan);

/* Whole sentences on what the diff does not show, NULL-terminated. */
char **env_plan_notes(const EnvPlan *plan);

/* A line for each thing that @plan opens and @earlier, which may be NULL, did not. */
char *env_plan_list_opened(const EnvPlan *plan, const EnvPlan *earlier);

/* The sandbox that @env made, or ERROR_NOT_FOUND. */
Sandbox *env_find_sandbox(const Env *env, GError **error);
