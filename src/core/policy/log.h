/*
 * Reads the decisions that gateways have stored. Everywhere here @sandbox is a sandbox's name, and
 * NULL means all sandboxes. CHANGE_LOG announces new decisions. All text is safe to draw.
 */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "core/policy/verdict.h"

/* What was decided about what, and why. Text that does not apply is "". */
typedef struct {
	char *sandbox;
	char *host; /* "" for a request too malformed to name one */
	uint16_t port;
	Verdict verdict;
	Reason reason;
	PolicyPhase phase;
	char *rule;    /* the deciding Rule's text */
	char *origin;  /* that Rule's origin */
	char *proxy;   /* "forward" for HTTP that is read, "forward-bypass" or "transparent" */
	char *address; /* the private address that was refused */
} LogSubject;

/* Times are microseconds since the epoch. */
typedef struct {
	LogSubject subject;
	int64_t count;
	int64_t first_seen;
	int64_t last_seen;
} LogTotal;

typedef struct {
	LogSubject subject;
	int64_t id; /* rises by one with each decision of a sandbox */
	int64_t time;
	char *method; /* these two are "" for a tunnel */
	char *path;   /* with no query */
	char *program;
	CredentialOutcome credential;
	char *service; /* whose credential that was */

	/* Known once the request or tunnel has ended. */
	bool ended;
	int status;
	int64_t sent;
	int64_t received;
	int64_t duration; /* microseconds */
	char *failure;	  /* why it did not get through, or "" */
} LogEvent;

/* For a caller that steals events from their array. */
void log_event_free(LogEvent *event);

/* Waits, briefly, until the decisions made before this call can be read. */
bool log_settle(const char *sandbox, GError **error);

/* LogTotals, the last seen first. The cost follows their number, not that of the events. */
GPtrArray *log_totals(const char *sandbox, GError **error);

/* How many decisions are no longer, or could not be, kept as events; -1 on failure. */
int64_t log_dropped(const char *sandbox, GError **error);

/* Follows events, remembering the last one given for each sandbox. For one thread at a time. */
typedef struct LogFeed LogFeed;

/* Starts with the newest @backlog stored events of each sandbox; -1 for all of them. */
LogFeed *log_feed_new(const char *sandbox, int64_t backlog);
void log_feed_free(LogFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFeed, log_feed_free)

/*
 * The next LogEvents, oldest first, at most @limit; call again if there were that many. @changed_id
 * is the sandbox id of a CHANGE_LOG notice, to read only that log, or NULL to read them all.
 */
GPtrArray *log_feed_read(LogFeed *feed, const char *changed_id, unsigned limit, GError **error);

/*
 * Fills in those of the LogEvents in @events that had not ended when they were read, and now have.
 * CHANGE_LOG announces that too. Returns how many, or -1.
 */
int log_complete(const GPtrArray *events, GError **error);

/* The pattern for a rule about exactly this destination, "host:port", or NULL if it has none. */
char *log_subject_pattern(const LogSubject *subject);

/* The pattern that the user must allow to let this through, or NULL if no allow rule would. */
char *log_subject_remedy(const LogSubject *subject);

/* A line of `policy log --events`, and an entry of `policy log --json`. */
json_t *log_event_to_json(const LogEvent *event);
json_t *log_total_to_json(const LogTotal *total);
