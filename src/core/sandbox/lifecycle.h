/* What can be done to a sandbox once it exists. Each call may block, and is safe on any thread. */
#pragma once

#include "core/sandbox/sandbox.h"

/* Never waits. */
bool sandbox_is_running(const Sandbox *sandbox);

/* Whether it runs, and its guest has not answered for some seconds. Never waits. */
bool sandbox_is_unresponsive(const Sandbox *sandbox);

/* Fails if the record is too damaged for a start. One from a listing passes. */
bool sandbox_check_whole(const Sandbox *sandbox, GError **error);

/* Returns once it is running, and counts as a use. */
bool sandbox_start(const Sandbox *sandbox, Job *job, GError **error);

/* A stopped sandbox is fine. Warns if the guest's files could not be written out. */
bool sandbox_stop(const Sandbox *sandbox, Job *job, GError **error);

/* Its open sessions; 0 if it is stopped or does not answer. */
unsigned sandbox_count_sessions(const Sandbox *sandbox);

/* Ends the sandbox, sessions and all, and deletes it, clone or worktree too. See unsaved_check().
 */
bool sandbox_remove(const Sandbox *sandbox, GError **error);

/*
 * Claims sandbox @id for a create or a removal, which keeps other such work and the sweep away.
 * Returns the descriptor that holds the claim, or -1. Without @wait, a claim that another holds
 * gives ERROR_EXISTS.
 */
int sandbox_claim(const char *id, bool wait, GError **error);

/* What sandbox_remove() does, for a caller that holds the claim. */
bool sandbox_remove_claimed(const char *id, GError **error);

/* Clears away what a killed create or removal left behind. What resists is tried again later. */
void sandbox_sweep(void);

/* Returns once every running sandbox judges by the stored rules and settings. */
bool sandbox_reload_all(GError **error);

/*
 * The argv that attaches to the sandbox's agent. @arguments (which may be NULL) are the user's: if
 * the first starts with "-" they follow the agent's default ones, and otherwise they replace them.
 */
char **sandbox_agent_argv(const Sandbox *sandbox, bool terminal, const char *const *arguments,
			  GError **error);

/* The argv of an interactive shell. */
const char *const *sandbox_shell_argv(void);
