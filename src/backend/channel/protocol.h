/* What travels on the channel's streams, and on a supervisor's socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backend/channel/buffer.h"

/* The lowest layers, the kernel's modules and the workload, are mounted in a boot template. */
#define GUEST_TEMPLATE_LAYERS 2
/* Set for a guest that is to be saved as one, to how many layers its clones have. */
#define GUEST_TEMPLATE_VARIABLE "kitbox_template"

#define GUEST_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"
#define GUEST_DOCKER_LOG "/var/log/dockerd.log"

#define GUEST_PERSISTENT_SCRIPT "/etc/sandbox-persistent.sh"
#define GUEST_AGENT_ID 1000 /* as a user and as a group, unless the image has its own */
#define GUEST_RUNTIME_DIRECTORY "/run/user/1000"

#define GUEST_PROXY_HOST "gateway.docker.internal"
#define GUEST_PROXY_PORT 3128
#define GUEST_GATEWAY_ADDRESS "198.18.0.1" /* also the name server's */

/* kitbox-init sends this byte, waits to get it back, and sends it again. Frames follow. */
#define GUEST_GREETING 'K'

/* The virtiofs tag of the shares. */
#define GUEST_SHARES_TAG "shares"

/*
 * Each stream is a call: one request, whose payload is fields, then its input, and replies that end
 * with DONE or ERROR. Of a field that is given twice the last counts, unless it is marked * here.
 * The numbers cross between versions on a supervisor's socket, so they are never reused.
 */
typedef enum {
	REPLY_DONE = 1, /* fields */
	REPLY_ERROR,	/* text */
	REPLY_STDOUT,
	REPLY_STDERR,
	REPLY_STEP, /* text, as are the next two */
	REPLY_DETAIL,
	REPLY_WARNING,

	/* hostname, user, directory, time (ns), seed, disk, layer* (topmost first), mount* ("TYPE
	 * SOURCE TARGET") */
	CALL_BOOT = 32,
	/* arg*, env*, user, directory, session, rows and columns (for a terminal) -> code. In place
	 * of a program: send (a path) and follow, or receive (a path), name and owner; or survey (a
	 * path), since (ns) and skip* -> a SurveyVerdict; or dockerd (who gets its socket) */
	CALL_EXEC,
	/* session, and signal or rows and columns */
	CALL_SIGNAL,
	/* path, mode, user, when (a FileWhen); the input is the content -> skipped. In this and
	 * other paths, "~/" is the home of user. */
	CALL_FILE,
	CALL_SYNC, /* -> time (ns) */
	CALL_SHUTDOWN,
	CALL_FREEZE, /* after its DONE, writes to the disks wait until the stream is closed */
	CALL_CLOCK,  /* time (ns), held (bytes of RAM); done: soon (ask again sooner) */
	/* path, and any of user, mode and bind (a directory to show there) */
	CALL_DIRECTORY,
	CALL_READ, /* path, user; the content comes as stdout, and a missing file is empty */
	/* address* (to try in turn), port, udp. No replies: the connection's bytes go both ways. */
	CALL_DIAL,
	/* address, port, udp, user; each connection makes the call `request` with `number` */
	CALL_LISTEN,
	/* step (a JournalStep): while one is open, what CALL_FILE does can be undone */
	CALL_JOURNAL,

	/* For the supervisor itself. Every request on its socket has the field protocol. */
	CALL_WAIT_READY = 64,
	CALL_RELOAD,
	CALL_STATUS,  /* -> started, sessions, cpu, memory */
	CALL_CHANGE,  /* take up a change of plan that needs no restart */
	CALL_PUBLISH, /* take up the stored ports */
	CALL_CHECK,   /* question -> answer; see policy_check_answer() */

	/* All that a guest may ask. These have no replies: a connection's bytes go both ways. */
	CALL_CONNECT = 96, /* program; host and port, unless it was made to the proxy port */
	CALL_HOST_PORT,	   /* number: which of the plan's */
	CALL_SSH_AGENT,
} MessageType;

typedef enum {
	SURVEY_UNCHANGED,
	SURVEY_CHANGED,
	SURVEY_FAILED,
} SurveyVerdict;

typedef enum {
	FILE_REPLACE,
	FILE_IF_MISSING,
	FILE_APPEND,
	FILE_REMOVE, /* if it has that content, and is not the user's own */
	FILE_ANEW,   /* replaces a link, where FILE_REPLACE follows it */
} FileWhen;

typedef enum {
	JOURNAL_OPEN,
	JOURNAL_KEEP,
	JOURNAL_UNDO,
} JournalStep;

enum {
	MESSAGE_MAX_SIZE = 4 * 1024 * 1024, /* twice what Linux lets one exec carry */
};

/* Borrows its payload. */
typedef struct {
	uint32_t type;
	uint32_t size;
	const char *payload;
} Message;

typedef enum {
	MESSAGE_PARTIAL,
	MESSAGE_WHOLE,
	MESSAGE_TOO_LARGE,
} MessageState;

void message_append(Buffer *buffer, MessageType type, const void *payload, size_t size);

/* Consumes a whole message. Its payload stays valid until @buffer is next filled. */
MessageState message_take(Buffer *buffer, Message *message);

/* Fields are "name=value" strings, each with its NUL. */
void fields_add(Buffer *fields, const char *name, const char *value);
void fields_add_number(Buffer *fields, const char *name, int64_t value);

/* Appends a message of @fields, and clears them. */
void message_append_fields(Buffer *buffer, MessageType type, Buffer *fields);

/* The first value of @name past the value @after, or past the start if that is NULL. */
const char *message_next(const Message *message, const char *name, const char *after);

/* The last value of @name, or NULL; and that as a number, or @absent. */
const char *message_field(const Message *message, const char *name);
int64_t message_number(const Message *message, const char *name, int64_t absent);
