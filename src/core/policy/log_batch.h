/* Decisions on their way to the log's database. */
#pragma once

#include "base/database.h"
#include "core/policy/log_writer.h"

typedef struct {
	GArray *rows;	      /* new events, whose ids follow one another */
	GArray *late;	      /* outcomes of events in earlier batches */
	GHashTable *subjects; /* those of @rows, each once */
	GStringChunk *text;
	int64_t dropped;
} LogBatch;

LogBatch *log_batch_new(void);
void log_batch_free(LogBatch *batch);
void log_batch_empty(LogBatch *batch);

void log_batch_add(LogBatch *batch, LogTicket ticket, const LogEntry *entry);
void log_batch_finish(LogBatch *batch, LogTicket ticket, const LogOutcome *outcome);

/* Writes all of @batch or, on failure, none. Deletes the events beyond the newest @max_events. */
bool log_batch_store(const LogBatch *batch, sqlite3 *db, int64_t max_events);
