/*
 * Finds the newest decisions that match a query, in logs of any length. Memory follows the number
 * asked for. Calls may block, and are safe on any thread. As in log.h, @sandbox is a name or NULL.
 */
#pragma once

#include "base/job.h"
#include "base/query.h"
#include "core/policy/log.h"

/* Its fields are host (with the port), sandbox, verdict, phase, rule and path. */
Query *log_query_new(const char *text);

/* A total has the @path "". */
bool log_query_matches(const Query *query, const LogSubject *subject, const char *path);

typedef struct {
	LogEvent *event; /* the latest of them */
	char *sandbox_id;
	int64_t count;
	int64_t first_seen;
} LogHit;

void log_hit_free(LogHit *hit);

typedef struct {
	const char *sandbox;
	const char *query;
	bool totals;	/* one hit for each subject, rather than for each decision */
	int64_t before; /* only what is older than this time; 0 for no bound */
	unsigned limit;
} LogSearch;

/* From sandbox id to the int64_t id of the last decision that was looked at. */
typedef GHashTable LogEnds;
LogEnds *log_ends_new(void);
int64_t log_ends_get(LogEnds *ends, const char *sandbox_id);
void log_ends_set(LogEnds *ends, const char *sandbox_id, int64_t id);

/* LogHits, oldest first. Notes in @ends how far each log that it opened went. */
GPtrArray *log_search(const LogSearch *search, LogEnds *ends, Job *job, GError **error);

/* Adds up all stored decisions by verdict, and notes in @ends how far that goes. */
bool log_tally(const char *sandbox, int64_t counts[VERDICTS], LogEnds *ends, Job *job,
	       GError **error);

/* LogHits for the next decisions of one sandbox after id @after; none if it is gone. */
GPtrArray *log_after(const char *sandbox_id, int64_t after, unsigned limit, GError **error);
