/* Stores one sandbox's decisions. Calls only copy: a thread of its own writes them in batches. */
#pragma once

#include "core/policy/policy.h"

enum {
	LOG_MAX_EVENTS = -1,
	LOG_MAX_PATH = 255,
};

typedef struct {
	const Host *host; /* NULL for a request too malformed to name one */
	Decision decision;
	PolicyPhase phase;
	bool tunnel;
	const char *address; /* these three may be NULL */
	const char *method;
	const char *path;
	bool transparent;	  /* the program ignored the proxy variables */
	const char *program;	  /* in the guest, or NULL */
	CredentialUse credential; /* if it is known by now; it is copied */
} LogEntry;

typedef struct {
	int status; /* 0 for none */
	uint64_t sent;
	uint64_t received;
	const char *failure;	  /* or NULL */
	CredentialUse credential; /* unless CREDENTIAL_NONE, it replaces the entry's */
} LogOutcome;

/* What log_writer_finish() needs to know about an entry. */
typedef struct {
	int64_t id; /* 0 if it was dropped */
	int64_t time;
} LogTicket;

typedef struct LogWriter LogWriter;

/*
 * Keeps about the newest @max_events, and counts the others as dropped. With LOG_MAX_EVENTS, that
 * number is the setting policy.logMaxEvents.
 */
LogWriter *log_writer_new(const char *sandbox_id, const char *directory, int64_t max_events,
			  GError **error);

/* Writes what is left. */
void log_writer_free(LogWriter *writer);

/* A row can be read at once, and gets its totals from log_writer_finish(). */
LogTicket log_writer_add(LogWriter *writer, const LogEntry *entry);
void log_writer_finish(LogWriter *writer, LogTicket ticket, const LogOutcome *outcome);
