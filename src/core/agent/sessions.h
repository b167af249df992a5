/* The commands that a kit declares for starting, resuming and listing its agent's sessions. */
#pragma once

#include "core/kit/plan.h"

typedef enum {
	AGENT_PROMPT, /* its value is the prompt */
	AGENT_CONTINUE,
	AGENT_RESUME, /* its value is the session's id */
	AGENT_PICK,
	AGENT_LIST,
} AgentAction;

/* The whole argv. Gives ERROR_UNSUPPORTED if no kit declares one for this action. */
char **agent_session_argv(const Plan *plan, AgentAction action, const char *value, bool terminal,
			  GError **error);
