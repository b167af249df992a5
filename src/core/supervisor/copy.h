/* Copies files into and out of a running sandbox, with no program from its image. */
#pragma once

#include "core/sandbox/sandbox.h"

typedef struct {
	const char *source;
	const char *destination;
	bool to_guest;
	bool follow; /* a source that is a link */
} CopySpec;

/*
 * As cp -r: the source goes inside a destination that is a directory, and "DIRECTORY/." copies what
 * is in it. What arrives in the guest is the agent user's. Call it on the main thread.
 */
bool copy_run(const Sandbox *sandbox, const CopySpec *spec, GError **error);
