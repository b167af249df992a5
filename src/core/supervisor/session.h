/* A command in a running sandbox, joined to this process's standard streams. */
#pragma once

#include "backend/channel/buffer.h"
#include "base/error.h"

typedef struct {
	const char *const *argv; /* looked up in the guest's PATH */
	const char *const *env;	 /* NAME=value, over the sandbox's own; may be NULL */
	const char *user;	 /* USER[:GROUP], names or numbers; NULL for the agent user */
	const char *directory;	 /* NULL for the workspace */
	bool input;		 /* relay stdin */
	bool terminal;		 /* give the command a terminal, and follow ours */
	const int *streams;	 /* three descriptors in place of our standard ones, or NULL */
	const Buffer *fields;	 /* for kitbox-init, in place of @argv; or NULL */
} SessionSpec;

/*
 * Runs the command to its end. Meanwhile this process's signals and window size go to the command,
 * and its terminal is raw if @spec asks for input on one; all is put back before returning. Call it
 * on the main thread.
 *
 * A missing program gives exit code 127, one that cannot be run 126, and an unknown user or
 * directory 125, each with the reason on stderr. Failure means that the sandbox was unreachable or
 * went away.
 */
bool session_run(const char *directory, const SessionSpec *spec, int *exit_code, GError **error);
