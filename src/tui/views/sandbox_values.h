/* The values of sandboxes' arguments. They take a plan to read, so only those in sight are. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

typedef struct SandboxValues SandboxValues;

SandboxValues *sandbox_values_new(View *view);
void sandbox_values_free(SandboxValues *values);

/* As "name=value", with spaces between; "" until sandbox_values_fetch() has read them. */
const char *sandbox_values_get(SandboxValues *values, const Sandbox *sandbox);

/* Call it after drawing. It reads, in the background, what was asked for and is not known. */
void sandbox_values_fetch(SandboxValues *values);

/* Those of this sandbox, or with NULL of any, may have changed. */
void sandbox_values_outdate(SandboxValues *values, const char *sandbox_id);
