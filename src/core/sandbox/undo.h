/*
 * Makes a change of plan all or nothing. The new record and plan are stored together with the old
 * ones; a supervisor then applies them, and either keeps or undoes the change. One that is killed
 * meanwhile leaves the undoing to the next.
 */
#pragma once

#include "core/sandbox/sandbox.h"

/* Stores @sandbox and @plan in place of what has that id. A @fresh one gets a new writable layer.
 */
bool undo_begin(const Sandbox *sandbox, const Plan *plan, bool fresh, GError **error);

/*
 * For the holder of the sandbox's claim: undoes a change that no supervisor is at work on, and
 * gives the record as it is then.
 */
Sandbox *undo_settle(const Sandbox *sandbox, GError **error);

/*
 * The rest is for the supervisor. If a change waits to be applied, this sets *@before to the old
 * plan, and *@fresh. With the machine off (@backend given), it first undoes a change that was cut
 * short, and saves the sandbox's files for one that waits.
 */
bool undo_take_change(const Sandbox *sandbox, const Backend *backend, Plan **before, bool *fresh,
		      GError **error);

bool undo_keep(const Sandbox *sandbox, GError **error);

/* The machine must be off if its files were saved. */
bool undo_revert(const Sandbox *sandbox, const Backend *backend, GError **error);
