/*
 * Talks to the supervisor of one sandbox, which is named by its directory. Every call is safe on
 * any thread, and none hangs on a frozen guest or supervisor.
 */
#pragma once

#include "base/job.h"
#include "base/json.h"

/* Asks a lock, not the supervisor. True from the start of a boot to the end of a stop. */
bool supervisor_is_running(const char *directory);

/* Whether a running sandbox's guest has not answered for some seconds. It asks nobody either. */
bool supervisor_is_unresponsive(const char *directory);

/*
 * Returns once sandbox @id is running and its startup hooks are done, starting it if needed.
 *
 * For a sandbox that is still being created, the supervisor also runs the install stage, and marks
 * the record as created just before this returns. If the caller is cancelled or killed first, the
 * supervisor discards the sandbox. After any other failure that is left to the caller.
 */
bool supervisor_start(const char *id, const char *directory, Job *job, GError **error);

/*
 * Shuts the guest down and waits. A stopped sandbox is fine. Sets *@abrupt if the guest was ended
 * without having written out its files.
 */
bool supervisor_stop(const char *directory, bool *abrupt, Job *job, GError **error);

/* Ends the sandbox's processes with no shutdown, for removal, and waits. */
bool supervisor_kill(const char *directory, GError **error);

/* Returns once the supervisor, if there is one, judges by the stored rules and settings. */
bool supervisor_reload(const char *directory, GError **error);

/* Has the running supervisor apply the change that undo_begin() stored, or else undo it. */
bool supervisor_change(const char *directory, GError **error);

/* Gives a descriptor, or -1. Until it is closed, nothing writes to the sandbox's disks. */
int supervisor_hold_still(const char *directory, GError **error);

/* False if the files may have changed since @hold, from the above, was taken. */
bool supervisor_check_held(const char *directory, int hold, GError **error);

/* A descriptor that keeps a stopped sandbox from starting until it is closed, or -1 if it runs. */
int supervisor_lock_out(const char *directory);

/* Returns once the supervisor, if there is one, listens on the stored ports. */
bool supervisor_publish(const char *directory, GError **error);

typedef struct {
	int64_t started_at; /* microseconds since the epoch */
	unsigned sessions;
	int64_t cpu_time; /* microseconds that it has cost the host since then */
	int64_t memory;	  /* bytes that it holds now */

	/* As last announced by CHANGE_USAGE; both are 0 before that. */
	unsigned steady_cpu; /* percent of one of the host's */
	int64_t steady_memory;
} SupervisorStatus;

/* Gives ERROR_NOT_FOUND when the sandbox is stopped. */
bool supervisor_status(const char *directory, SupervisorStatus *status, GError **error);
