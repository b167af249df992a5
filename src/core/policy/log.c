#include "core/policy/log.h"

#include <string.h>

#include "base/text.h"
#include "core/policy/log_store.h"
#include "core/sandbox/failed.h"

#define SELECT_EVENTS                                                                              \
	"SELECT " LOG_SUBJECT_COLUMNS ", events.id, time, method, path, duration, status, sent,"   \
	" received, failure, program, credential, service FROM events"                             \
	" CROSS JOIN subjects ON subjects.id = subject_id WHERE "

enum {
	SETTLE_TIMEOUT_MS = 2000,
	SUBJECT_COLUMNS = 9,
};

struct LogFeed {
	char *sandbox;
	int64_t backlog;
	GHashTable *cursors; /* sandbox id to the int64_t id of the last event given */
	bool started;
};

static void subject_clear(LogSubject *subject)
{
	g_free(subject->sandbox);
	g_free(subject->host);
	g_free(subject->rule);
	g_free(subject->origin);
	g_free(subject->proxy);
	g_free(subject->address);
}

static void total_free(void *data)
{
	LogTotal *total = data;
	subject_clear(&total->subject);
	g_free(total);
}

void log_event_free(LogEvent *event)
{
	subject_clear(&event->subject);
	g_free(event->method);
	g_free(event->path);
	g_free(event->program);
	g_free(event->service);
	g_free(event->failure);
	g_free(event);
}

static char *read_text(sqlite3_stmt *row, int column)
{
	const char *text = database_text(row, column);
	return text_clean(text ? text : "");
}

static int read_name(sqlite3_stmt *row, int column, const char *const *names, int count)
{
	int value = count - 1;
	while (value > 0 && g_strcmp0(names[value], database_text(row, column)) != 0)
		value--;
	return value;
}

/* @row starts with LOG_SUBJECT_COLUMNS. */
static LogSubject read_subject(sqlite3_stmt *row, const Sandbox *record)
{
	return (LogSubject){
		.sandbox = g_strdup(record->name),
		.host = read_text(row, 0),
		.port = (uint16_t)sqlite3_column_int(row, 1),
		.verdict = (Verdict)read_name(row, 2, verdict_names, VERDICTS),
		.reason = (Reason)read_name(row, 3, reason_names, REASONS),
		.phase = (PolicyPhase)read_name(row, 4, policy_phase_names, POLICY_PHASES),
		.rule = read_text(row, 5),
		.origin = read_text(row, 6),
		.proxy = read_text(row, 7),
		.address = read_text(row, 8),
	};
}

/* Takes @record, which may be NULL. */
static GPtrArray *only(Sandbox *record)
{
	GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free);
	if (record)
		g_ptr_array_add(records, record);
	return records;
}

static GPtrArray *find_records(const char *sandbox, GError **error)
{
	if (!sandbox)
		return sandbox_list(error);
	Sandbox *record = failed_find_logs(sandbox, error);
	return record ? only(record) : NULL;
}

typedef void LogVisitor(sqlite3 *db, const Sandbox *record, void *data, GError **error);

/* Takes @records, which may be NULL. One that is being removed has an empty log. */
static bool visit_logs(GPtrArray *records, LogVisitor *visit, void *data, GError **error)
{
	g_autoptr(GPtrArray) owned = records;
	for (guint i = 0; owned && i < owned->len; i++) {
		const Sandbox *record = owned->pdata[i];
		if (!log_store_exists(record->directory))
			continue;
		g_autoptr(GError) failure = NULL;
		g_autoptr(sqlite3) db = log_store_open(record->directory, &failure);
		if (db)
			visit(db, record, data, &failure);
		if (failure && log_store_exists(record->directory)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
	return owned != NULL;
}

bool log_settle(const char *sandbox, GError **error)
{
	g_autoptr(GPtrArray) records = find_records(sandbox, error);
	for (guint i = 0; records && i < records->len; i++) {
		const Sandbox *record = records->pdata[i];
		log_pending_wait(record->directory, SETTLE_TIMEOUT_MS);
	}
	return records != NULL;
}

static void read_totals(sqlite3 *db, const Sandbox *record, void *data, GError **error)
{
	g_autoptr(sqlite3_stmt) row = database_query(
		db, error,
		"SELECT " LOG_SUBJECT_COLUMNS ", count, first_seen, last_seen FROM subjects", "");
	while (row && database_next(row, error)) {
		const LogTotal total = {
			.subject = read_subject(row, record),
			.count = sqlite3_column_int64(row, SUBJECT_COLUMNS),
			.first_seen = sqlite3_column_int64(row, SUBJECT_COLUMNS + 1),
			.last_seen = sqlite3_column_int64(row, SUBJECT_COLUMNS + 2),
		};
		g_ptr_array_add(data, g_memdup2(&total, sizeof total));
	}
}

static int by_last_seen(gconstpointer first, gconstpointer second)
{
	const int64_t a = (*(LogTotal *const *)first)->last_seen;
	const int64_t b = (*(LogTotal *const *)second)->last_seen;
	return (a < b) - (a > b);
}

GPtrArray *log_totals(const char *sandbox, GError **error)
{
	g_autoptr(GPtrArray) totals = g_ptr_array_new_with_free_func(total_free);
	if (!visit_logs(find_records(sandbox, error), read_totals, totals, error))
		return NULL;
	g_ptr_array_sort(totals, by_last_seen);
	return g_steal_pointer(&totals);
}

/* The one number that @sql gives; 0 on failure. */
static int64_t read_number(sqlite3 *db, const char *sql, GError **error)
{
	g_autoptr(sqlite3_stmt) row = database_query(db, error, sql, "");
	return row && database_next(row, error) ? sqlite3_column_int64(row, 0) : 0;
}

static void add_dropped(sqlite3 *db, const Sandbox *record, void *data, GError **error)
{
	int64_t *sum = data;
	*sum += read_number(db, "SELECT value FROM counters WHERE name = 'dropped'", error);
}

int64_t log_dropped(const char *sandbox, GError **error)
{
	int64_t sum = 0;
	return visit_logs(find_records(sandbox, error), add_dropped, &sum, error) ? sum : -1;
}

LogFeed *log_feed_new(const char *sandbox, int64_t backlog)
{
	LogFeed *feed = g_new0(LogFeed, 1);
	feed->sandbox = g_strdup(sandbox);
	feed->backlog = backlog;
	feed->cursors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return feed;
}

void log_feed_free(LogFeed *feed)
{
	g_hash_table_unref(feed->cursors);
	g_free(feed->sandbox);
	g_free(feed);
}

/* An event that may be given, with the cursor that then moves. */
typedef struct {
	LogEvent *event;
	int64_t *cursor;
	int64_t order; /* its time, but never before that of its log's earlier events */
} Candidate;

typedef struct {
	LogFeed *feed;
	unsigned limit;
	GArray *candidates;
} Reading;

static void candidate_clear(void *data)
{
	g_clear_pointer(&((Candidate *)data)->event, log_event_free);
}

static int by_order(gconstpointer first, gconstpointer second)
{
	const int64_t a = ((const Candidate *)first)->order;
	const int64_t b = ((const Candidate *)second)->order;
	return (a > b) - (a < b);
}

static int64_t *find_cursor(LogFeed *feed, sqlite3 *db, const Sandbox *record)
{
	int64_t *cursor = g_hash_table_lookup(feed->cursors, record->id);
	if (cursor)
		return cursor;
	cursor = g_new0(int64_t, 1);
	/* All of a log that appears later is news. */
	if (!feed->started && feed->backlog >= 0)
		*cursor = read_number(db, "SELECT max(id) FROM events", NULL) - feed->backlog;
	g_hash_table_insert(feed->cursors, g_strdup(record->id), cursor);
	return cursor;
}

sqlite3_stmt *log_select_events(sqlite3 *db, const char *selection, GError **error)
{
	g_autofree char *sql = g_strconcat(SELECT_EVENTS, selection, NULL);
	return database_query(db, error, sql, "");
}

LogEvent *log_read_event(sqlite3_stmt *row, const Sandbox *record)
{
	const LogEvent event = {
		.subject = read_subject(row, record),
		.id = sqlite3_column_int64(row, SUBJECT_COLUMNS),
		.time = sqlite3_column_int64(row, SUBJECT_COLUMNS + 1),
		.method = read_text(row, SUBJECT_COLUMNS + 2),
		.path = read_text(row, SUBJECT_COLUMNS + 3),
		.ended = sqlite3_column_type(row, SUBJECT_COLUMNS + 4) != SQLITE_NULL,
		.duration = sqlite3_column_int64(row, SUBJECT_COLUMNS + 4),
		.status = sqlite3_column_int(row, SUBJECT_COLUMNS + 5),
		.sent = sqlite3_column_int64(row, SUBJECT_COLUMNS + 6),
		.received = sqlite3_column_int64(row, SUBJECT_COLUMNS + 7),
		.failure = read_text(row, SUBJECT_COLUMNS + 8),
		.program = read_text(row, SUBJECT_COLUMNS + 9),
		.credential = (CredentialOutcome)read_name(
			row, SUBJECT_COLUMNS + 10, credential_outcome_names, CREDENTIAL_OUTCOMES),
		.service = read_text(row, SUBJECT_COLUMNS + 11),
	};
	return g_memdup2(&event, sizeof event);
}

static void read_events(sqlite3 *db, const Sandbox *record, void *data, GError **error)
{
	Reading *reading = data;
	Candidate candidate = { .cursor = find_cursor(reading->feed, db, record) };
	g_autoptr(sqlite3_stmt) row =
		database_query(db, error, SELECT_EVENTS "events.id > ? ORDER BY events.id LIMIT ?",
			       "II", *candidate.cursor, (int64_t)reading->limit);
	while (row && database_next(row, error)) {
		candidate.event = log_read_event(row, record);
		candidate.order = MAX(candidate.order, candidate.event->time);
		g_array_append_vals(reading->candidates, &candidate, 1);
	}
	/* The sort is stable, so what is kept of each log has no gap. */
	g_array_sort(reading->candidates, by_order);
	g_array_set_size(reading->candidates, MIN(reading->candidates->len, reading->limit));
}

/* Unlike a listing, this finds a sandbox that is still being created. */
static GPtrArray *find_changed(const LogFeed *feed, const char *id, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Sandbox) record = sandbox_load(id, &failure);
	if (failure && !error_is(failure, ERROR_NOT_FOUND)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	const bool wanted =
		record && record->stage != SANDBOX_REMOVING &&
		(!feed->sandbox || g_ascii_strcasecmp(feed->sandbox, record->name) == 0);
	return only(wanted ? g_steal_pointer(&record) : NULL);
}

GPtrArray *log_feed_read(LogFeed *feed, const char *changed_id, unsigned limit, GError **error)
{
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	g_array_set_clear_func(candidates, candidate_clear);
	GPtrArray *records = changed_id && feed->started ? find_changed(feed, changed_id, error)
							 : find_records(feed->sandbox, error);
	if (!visit_logs(records, read_events, &(Reading){ feed, limit, candidates }, error))
		return NULL;
	feed->started = true;

	GPtrArray *events = g_ptr_array_new_full(candidates->len, (GDestroyNotify)log_event_free);
	for (guint i = 0; i < candidates->len; i++) {
		Candidate *candidate = &g_array_index(candidates, Candidate, i);
		*candidate->cursor = candidate->event->id;
		g_ptr_array_add(events, g_steal_pointer(&candidate->event));
	}
	return events;
}

typedef struct {
	const GPtrArray *events;
	int count;
} Completion;

static void complete_events(sqlite3 *db, const Sandbox *record, void *data, GError **error)
{
	Completion *completion = data;
	g_autoptr(sqlite3_stmt) row = database_query(
		db, error, SELECT_EVENTS "events.id = ? AND time = ? AND duration NOTNULL", "");
	for (guint i = 0; row && !*error && i < completion->events->len; i++) {
		LogEvent *event = completion->events->pdata[i];
		if (event->ended || strcmp(event->subject.sandbox, record->name) != 0)
			continue;
		sqlite3_reset(row);
		sqlite3_bind_int64(row, 1, event->id);
		sqlite3_bind_int64(row, 2, event->time);
		if (!database_next(row, error))
			continue;
		/* The subject stays where it is, since the caller may point into it. */
		LogEvent *fresh = log_read_event(row, record);
		const LogEvent old = *event;
		*event = *fresh;
		*fresh = old;
		fresh->subject = event->subject;
		event->subject = old.subject;
		log_event_free(fresh);
		completion->count++;
	}
}

int log_complete(const GPtrArray *events, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *records = only(NULL);
	for (guint i = 0; i < events->len; i++) {
		const LogEvent *event = events->pdata[i];
		if (event->ended || !g_hash_table_add(names, event->subject.sandbox))
			continue;
		Sandbox *record = sandbox_find(event->subject.sandbox, NULL);
		if (record)
			g_ptr_array_add(records, record);
	}
	Completion completion = { events };
	return visit_logs(records, complete_events, &completion, error) ? completion.count : -1;
}
