/* How a supervisor and its clients find each other, and a client's end of a call. */
#pragma once

#include <signal.h>

#include "backend/channel/protocol.h"
#include "base/job.h"

/*
 * In the sandbox's directory. The supervisor holds the lock, whose text is its pid. That stays
 * after its end only if the guest's files may not have been written out.
 */
#define SUPERVISOR_LOCK "supervisor.lock"
#define SUPERVISOR_SOCKET "supervisor.sock"
#define SUPERVISOR_UNRESPONSIVE "unresponsive" /* there while the guest does not answer */
#define SUPERVISOR_CRASH "crash.log" /* why the guest ended unasked, until the next start */

enum {
	SUPERVISOR_PROTOCOL = 1,

	/* What a supervisor is started with: the lock, and a call from the one who started it. */
	SUPERVISOR_LOCK_FD = 3,
	SUPERVISOR_STARTER_FD = 4,

	/* These need no protocol, so any version can end any other. */
	SUPERVISOR_STOP_SIGNAL = SIGTERM,
	SUPERVISOR_KILL_SIGNAL = SIGQUIT,
};

/* Sends a request on @fd, and clears @fields. Gives ERROR_NOT_FOUND if the supervisor has gone. */
bool contact_send(int fd, MessageType type, Buffer *fields, GError **error);

/*
 * Waits for the end of a call, at most @timeout_ms for each reply, and passes progress on to @job.
 * @done points into @replies. Gives ERROR_NOT_FOUND if the supervisor goes without an answer.
 */
bool contact_finish(int fd, Buffer *replies, Message *done, int timeout_ms, Job *job,
		    GError **error);

/* A whole call to the supervisor in @directory. */
bool contact_call(const char *directory, MessageType type, Buffer *fields, Buffer *replies,
		  Message *done, int timeout_ms, GError **error);

/* Sets @error from the text of a REPLY_ERROR, and returns false. */
bool contact_fail(const Message *reply, GError **error);
