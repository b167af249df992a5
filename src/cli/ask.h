/* Asks on the terminal for the required arguments that the command line left out. */
#pragma once

#include "cli/command.h"
#include "core/kit/plan.h"
#include "core/source/cache.h"

/*
 * Asks for @arg of @owner, a kit or a file, until the answer is valid; an enum gets a menu. Only
 * for a caller that progress_can_ask(). Fails if the user ends the input or presses Ctrl-C.
 */
char *ask_argument(const Call *call, const char *owner, const KitArg *arg, GError **error);

/* Each member may be left out. */
typedef struct {
	const char *workload;
	const char *const *mixins;
	PullPolicy pull;
	const Plan *answered; /* of the sandbox that they are added to, whose answers stay */
} AskedKits;

/*
 * Adds to @values what @kits require and do not get. It does nothing where it cannot ask, and
 * planning then gives the error.
 */
bool ask_kit_arguments(const Call *call, const AskedKits *kits, KitValues *values, GError **error);
