#include "core/policy/log_batch.h"

#include <string.h>

#include "core/policy/log_store.h"

enum {
	TEXT_BLOCK = 16 * 1024,
	PRUNINGS_PER_LOG = 64, /* old events go in steps of this share of the limit */
};

typedef struct {
	const char *host;
	const char *rule;
	const char *origin;
	const char *address;
	uint16_t port;
	Verdict verdict;
	Reason reason;
	PolicyPhase phase;
	const char *proxy; /* a constant */

	/* Within this batch. */
	int64_t count;
	int64_t first_seen;
	LogTicket last;
	int64_t id; /* once stored */
} Subject;

typedef struct {
	LogTicket ticket;
	const Subject *subject;
	const char *method;
	const char *path;
	const char *program;
	CredentialUse credential;
	bool ended;
	int64_t duration;
	LogOutcome outcome;
} Row;

static guint subject_hash(gconstpointer key)
{
	const Subject *subject = key;
	return g_str_hash(subject->host) * 31 + subject->port;
}

static gboolean subject_equal(gconstpointer first, gconstpointer second)
{
	const Subject *a = first;
	const Subject *b = second;
	return a->port == b->port && a->verdict == b->verdict && a->reason == b->reason &&
	       a->phase == b->phase && a->proxy == b->proxy && strcmp(a->host, b->host) == 0 &&
	       strcmp(a->rule, b->rule) == 0 && strcmp(a->origin, b->origin) == 0 &&
	       strcmp(a->address, b->address) == 0;
}

LogBatch *log_batch_new(void)
{
	LogBatch *batch = g_new(LogBatch, 1);
	*batch = (LogBatch){
		.rows = g_array_new(FALSE, FALSE, sizeof(Row)),
		.late = g_array_new(FALSE, FALSE, sizeof(Row)),
		.subjects = g_hash_table_new_full(subject_hash, subject_equal, g_free, NULL),
		.text = g_string_chunk_new(TEXT_BLOCK),
	};
	return batch;
}

void log_batch_free(LogBatch *batch)
{
	g_array_unref(batch->rows);
	g_array_unref(batch->late);
	g_hash_table_unref(batch->subjects);
	g_string_chunk_free(batch->text);
	g_free(batch);
}

void log_batch_empty(LogBatch *batch)
{
	g_array_set_size(batch->rows, 0);
	g_array_set_size(batch->late, 0);
	g_hash_table_remove_all(batch->subjects);
	g_string_chunk_clear(batch->text);
	batch->dropped = 0;
}

static const char *keep(LogBatch *batch, const char *text)
{
	return text ? g_string_chunk_insert(batch->text, text) : NULL;
}

static const char *proxy_name(const LogEntry *entry)
{
	if (entry->transparent)
		return "transparent";
	return entry->tunnel ? "forward-bypass" : "forward";
}

static CredentialUse keep_use(LogBatch *batch, CredentialUse use)
{
	return (CredentialUse){ use.outcome, keep(batch, use.service) };
}

static Subject *subject_for(LogBatch *batch, const LogEntry *entry, int64_t time)
{
	const Rule *rule = entry->decision.rule;
	const Subject wanted = {
		.host = entry->host ? entry->host->name : "",
		.rule = rule ? rule->text : "",
		.origin = rule ? rule->origin : "",
		.address = entry->address ? entry->address : "",
		.port = entry->host ? entry->host->port : 0,
		.verdict = entry->decision.verdict,
		.reason = entry->decision.reason,
		.phase = entry->phase,
		.proxy = proxy_name(entry),
		.first_seen = time,
	};
	Subject *subject = g_hash_table_lookup(batch->subjects, &wanted);
	if (subject)
		return subject;
	subject = g_memdup2(&wanted, sizeof wanted);
	subject->host = keep(batch, wanted.host);
	subject->rule = keep(batch, wanted.rule);
	subject->origin = keep(batch, wanted.origin);
	subject->address = keep(batch, wanted.address);
	g_hash_table_add(batch->subjects, subject);
	return subject;
}

void log_batch_add(LogBatch *batch, LogTicket ticket, const LogEntry *entry)
{
	Subject *subject = subject_for(batch, entry, ticket.time);
	subject->count++;
	subject->last = ticket;
	const Row row = { ticket,
			  subject,
			  keep(batch, entry->method),
			  keep(batch, entry->path),
			  keep(batch, entry->program),
			  keep_use(batch, entry->credential) };
	g_array_append_vals(batch->rows, &row, 1);
}

void log_batch_finish(LogBatch *batch, LogTicket ticket, const LogOutcome *outcome)
{
	Row *first = (Row *)(void *)batch->rows->data;
	const bool here = batch->rows->len > 0 && ticket.id >= first->ticket.id;
	if (!here)
		g_array_append_vals(batch->late, &(Row){ .ticket = ticket }, 1);
	Row *row = here ? first + (ticket.id - first->ticket.id)
			: &g_array_index(batch->late, Row, batch->late->len - 1);
	row->ended = true;
	row->duration = MAX(g_get_real_time() - ticket.time, 0);
	row->outcome = *outcome;
	row->outcome.failure = keep(batch, outcome->failure);
	if (outcome->credential.outcome != CREDENTIAL_NONE)
		row->credential = keep_use(batch, outcome->credential);
}

static bool store_subject(sqlite3_stmt *upsert, Subject *subject)
{
	const char *const texts[] = {
		subject->host,
		verdict_names[subject->verdict],
		reason_names[subject->reason],
		policy_phase_names[subject->phase],
		subject->rule,
		subject->origin,
		subject->proxy,
		subject->address,
	};
	const int64_t numbers[] = { subject->port, subject->count, subject->first_seen,
				    subject->last.time, subject->last.id };
	int parameter = 1;
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		sqlite3_bind_text(upsert, parameter++, texts[i], -1, SQLITE_STATIC);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sqlite3_bind_int64(upsert, parameter++, numbers[i]);
	if (sqlite3_step(upsert) != SQLITE_ROW)
		return false;
	subject->id = sqlite3_column_int64(upsert, 0);
	return sqlite3_reset(upsert) == SQLITE_OK;
}

static bool store_subjects(const LogBatch *batch, sqlite3 *db)
{
	g_autoptr(sqlite3_stmt) upsert = database_query(
		db, NULL,
		"INSERT INTO subjects (host, verdict, reason, phase, rule, origin, proxy, address,"
		" port, count, first_seen, last_seen, last_event)"
		" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
		" ON CONFLICT (" LOG_SUBJECT_COLUMNS
		") DO UPDATE SET count = count + excluded.count,"
		" last_seen = excluded.last_seen, last_event = excluded.last_event RETURNING id",
		"");
	GHashTableIter each;
	g_hash_table_iter_init(&each, batch->subjects);
	for (void *subject = NULL; g_hash_table_iter_next(&each, &subject, NULL);)
		if (!upsert || !store_subject(upsert, subject))
			return false;
	return true;
}

/* @sql has the id as ?1, the outcome as ?2 to ?8 and, for new rows, the rest as ?9 to ?13. */
static bool store_rows(const GArray *rows, sqlite3 *db, const char *sql)
{
	g_autoptr(sqlite3_stmt) statement = rows->len ? database_query(db, NULL, sql, "") : NULL;
	for (guint i = 0; statement && i < rows->len; i++) {
		const Row *row = &g_array_index(rows, Row, i);
		sqlite3_clear_bindings(statement);
		sqlite3_bind_int64(statement, 1, row->ticket.id);
		if (row->ended) {
			sqlite3_bind_int64(statement, 2, row->duration);
			sqlite3_bind_int(statement, 3, row->outcome.status);
			sqlite3_bind_int64(statement, 4, (int64_t)row->outcome.sent);
			sqlite3_bind_int64(statement, 5, (int64_t)row->outcome.received);
			sqlite3_bind_text(statement, 6, row->outcome.failure, -1, SQLITE_STATIC);
		}
		if (row->credential.outcome != CREDENTIAL_NONE) {
			sqlite3_bind_text(statement, 7,
					  credential_outcome_names[row->credential.outcome], -1,
					  SQLITE_STATIC);
			sqlite3_bind_text(statement, 8, row->credential.service, -1, SQLITE_STATIC);
		}
		if (row->subject) {
			sqlite3_bind_int64(statement, 9, row->ticket.time);
			sqlite3_bind_int64(statement, 10, row->subject->id);
			sqlite3_bind_text(statement, 11, row->method, -1, SQLITE_STATIC);
			sqlite3_bind_text(statement, 12, row->path, -1, SQLITE_STATIC);
			sqlite3_bind_text(statement, 13, row->program, -1, SQLITE_STATIC);
		}
		if (sqlite3_step(statement) != SQLITE_DONE || sqlite3_reset(statement) != SQLITE_OK)
			return false;
	}
	return statement || rows->len == 0;
}

static bool count_dropped(sqlite3 *db, int64_t count)
{
	return count == 0 ||
	       database_run(db, NULL,
			    "UPDATE counters SET value = value + ? WHERE name = 'dropped'", "I",
			    count);
}

static bool prune(const GArray *rows, sqlite3 *db, int64_t max_events)
{
	if (rows->len == 0)
		return true;
	const int64_t step = max_events / PRUNINGS_PER_LOG + 1;
	const int64_t newest = g_array_index(rows, Row, rows->len - 1).ticket.id;
	const int64_t cutoff = newest - max_events;
	if (cutoff <= 0 || newest / step == (newest - rows->len) / step)
		return true;
	return database_run(db, NULL, "DELETE FROM events WHERE id <= ?", "I", cutoff) &&
	       count_dropped(db, sqlite3_changes(db)) &&
	       database_run(db, NULL, "DELETE FROM subjects WHERE last_event <= ?", "I", cutoff);
}

bool log_batch_store(const LogBatch *batch, sqlite3 *db, int64_t max_events)
{
	if (database_run(db, NULL, "BEGIN IMMEDIATE", "") && store_subjects(batch, db) &&
	    store_rows(batch->rows, db,
		       "INSERT INTO events (id, duration, status, sent, received, failure,"
		       " credential, service, time, subject_id, method, path, program)"
		       " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)") &&
	    store_rows(batch->late, db,
		       "UPDATE events SET duration = ?2, status = ?3, sent = ?4, received = ?5,"
		       " failure = ?6, credential = coalesce(?7, credential),"
		       " service = coalesce(?8, service) WHERE id = ?1") &&
	    count_dropped(db, batch->dropped) && prune(batch->rows, db, max_events) &&
	    database_run(db, NULL, "COMMIT", ""))
		return true;
	database_run(db, NULL, "ROLLBACK", "");
	return false;
}
