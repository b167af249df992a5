/* Starting, stopping, entering and removing a sandbox, from any view. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

typedef enum {
	SANDBOX_START,
	SANDBOX_STOP,
	SANDBOX_ATTACH, /* these two start it first, then take the whole terminal */
	SANDBOX_SHELL,
	SANDBOX_REMOVE, /* asks first */
	SANDBOX_TOGGLE_ASKING,
} SandboxAction;

/* One view's actions in progress, at most one for each sandbox. */
typedef struct SandboxActions SandboxActions;

SandboxActions *sandbox_actions_new(View *view);
void sandbox_actions_free(SandboxActions *actions);

void sandbox_actions_run(SandboxActions *actions, const Sandbox *sandbox, SandboxAction action);

/* Starts, stops or removes each of these Sandboxes, with one question for them all. */
void sandbox_actions_run_all(SandboxActions *actions, const GPtrArray *sandboxes,
			     SandboxAction action);

/* What is being done to @sandbox, such as "stopping", or NULL. */
const char *sandbox_actions_state(const SandboxActions *actions, const Sandbox *sandbox);
