/* A shell or the agent in a sandbox, beside that sandbox's live network log. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

/* Starts the sandbox if it is stopped. */
void session_view_open(App *app, const Sandbox *sandbox, bool agent);
