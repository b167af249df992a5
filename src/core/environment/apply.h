/* Carries out an environment's plan. Nothing of it runs or opens anywhere else. */
#pragma once

#include "core/environment/plan.h"

typedef struct {
	bool once;		    /* the approval is not remembered */
	bool attached;		    /* see commands_run() */
	bool ssh_agent, unattended; /* as in SandboxRequest */
} EnvOptions;

/* For a caller that has shown the plan: asks, if that is needed. */
bool env_confirm(const EnvPlan *plan, Job *job, GError **error);

/*
 * Creates or changes the sandbox as @approved says, and returns it running. If more comes to light
 * after the first host commands, it asks about that.
 */
Sandbox *env_apply(const EnvPlan *approved, const EnvOptions *options, Job *job, GError **error);

/* Runs the commands of an approved removal. Their failure is a warning. */
bool env_prepare_removal(const EnvPlan *approved, const EnvOptions *options, Job *job,
			 GError **error);

/* Withdraws the bindings that @env declares. */
bool env_prune_bindings(const Env *env, GError **error);

/* The argv that attaches to the agent. @arguments are the user's, and replace the files' "cmd". */
char **env_agent_argv(const Env *env, const Sandbox *sandbox, bool terminal,
		      const char *const *arguments, GError **error);
