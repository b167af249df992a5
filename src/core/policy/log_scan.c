#include "core/policy/log_scan.h"

#include <stdatomic.h>

#include "core/match/host.h"
#include "core/policy/log_store.h"

enum {
	LEAST_SLICE = 100000, /* fewer decisions are not worth a thread */
	MOST_SLICES = 4,
	STEPS_BETWEEN_CHECKS = 100000,
};

typedef enum {
	FIELD_HOST,
	FIELD_SANDBOX,
	FIELD_VERDICT,
	FIELD_PHASE,
	FIELD_RULE,
	FIELD_PATH,
} Field;

/* The subjects that can match, each with the words that are found in it. */
typedef struct {
	const LogScan *scan;
	GHashTable *found; /* by subject id */
	int64_t last_event;
	atomic_bool enough;
} Candidates;

/* A range of ids, for one thread. */
typedef struct {
	Candidates *candidates;
	int64_t first, last;
	GArray *matches;
	GError *error;
	GThread *thread;

	/* Neighbours mostly share their subject, so the last one looked up is kept. */
	int64_t subject;
	bool possible;
	void *found;
} Slice;

Query *log_query_new(const char *text)
{
	return query_new(text, (const char *const[]){ "host", "sandbox", "verdict", "phase", "rule",
						      "path", NULL });
}

static QueryWords find_in_subject(const Query *query, const char *sandbox, const char *host,
				  uint16_t port, const char *verdict, const char *phase,
				  const char *rule)
{
	char text[HOST_TEXT_SIZE];

	return query_find(query, FIELD_HOST, host_join(host, port, text)) |
	       query_find(query, FIELD_SANDBOX, sandbox) |
	       query_find(query, FIELD_VERDICT, verdict) | query_find(query, FIELD_PHASE, phase) |
	       query_find(query, FIELD_RULE, rule);
}

bool log_query_matches(const Query *query, const LogSubject *subject, const char *path)
{
	const QueryWords found = find_in_subject(query, subject->sandbox, subject->host,
						 subject->port, verdict_names[subject->verdict],
						 policy_phase_names[subject->phase], subject->rule);

	return query_is_met(query, found | query_find(query, FIELD_PATH, path));
}

unsigned log_scan_threads(const LogSearch *search)
{
	return *search->query ? MIN(g_get_num_processors(), MOST_SLICES) : 1;
}

bool log_scan_can_match(const LogScan *scan)
{
	const QueryWords found = query_find(scan->query, FIELD_SANDBOX, scan->record->name);
	return query_can_be_met(scan->query, found, ~(1U << FIELD_SANDBOX));
}

static int64_t time_bound(const LogScan *scan)
{
	return scan->search->before ? scan->search->before : INT64_MAX;
}

#define SUBJECTS                                                                                   \
	"SELECT host, port, verdict, phase, rule, id, last_event, last_seen, count, first_seen"    \
	" FROM subjects WHERE last_seen >= ? AND "

static QueryWords find_in_row(const LogScan *scan, sqlite3_stmt *row)
{
	return find_in_subject(scan->query, scan->record->name, database_text(row, 0),
			       (uint16_t)sqlite3_column_int(row, 1), database_text(row, 2),
			       database_text(row, 3), database_text(row, 4));
}

static void scan_subjects(const LogScan *scan, GArray *matches, GError **error)
{
	g_autoptr(sqlite3_stmt) row =
		database_query(scan->db, error, SUBJECTS "last_seen < ? ORDER BY last_seen DESC",
			       "II", scan->since, time_bound(scan));

	while (row && matches->len < scan->search->limit && database_next(row, error)) {
		const LogMatch match = { sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7),
					 sqlite3_column_int64(row, 8),
					 sqlite3_column_int64(row, 9) };
		if (query_is_met(scan->query, find_in_row(scan, row)))
			g_array_append_val(matches, match);
	}
}

static void find_candidates(Candidates *candidates, GError **error)
{
	const LogScan *scan = candidates->scan;
	g_autoptr(sqlite3_stmt) row = database_query(scan->db, error, SUBJECTS "first_seen < ?",
						     "II", scan->since, time_bound(scan));

	while (row && database_next(row, error)) {
		const QueryWords found = find_in_row(scan, row);
		if (!query_can_be_met(scan->query, found, 1U << FIELD_PATH))
			continue;
		g_hash_table_insert(candidates->found,
				    GSIZE_TO_POINTER(sqlite3_column_int64(row, 5)),
				    GUINT_TO_POINTER(found));
		candidates->last_event = MAX(candidates->last_event, sqlite3_column_int64(row, 6));
	}
}

/* The SQL function wanted(subject_id, path), which gives NULL for no. */
static void judge_event(sqlite3_context *context, int count, sqlite3_value **values)
{
	Slice *slice = sqlite3_user_data(context);
	const Query *query = slice->candidates->scan->query;
	const int64_t subject = sqlite3_value_int64(values[0]);

	if (subject != slice->subject) {
		slice->subject = subject;
		slice->possible = g_hash_table_lookup_extended(
			slice->candidates->found, GSIZE_TO_POINTER(subject), NULL, &slice->found);
	}
	if (!slice->possible)
		return;
	const char *path = (const char *)sqlite3_value_text(values[1]);
	if (query_is_met(query, GPOINTER_TO_UINT(slice->found) |
					query_find(query, FIELD_PATH, path ? path : "")))
		sqlite3_result_int(context, true);
}

static int should_stop(void *data)
{
	Candidates *candidates = data;
	return candidates->enough || !job_check(candidates->scan->job, NULL);
}

static void scan_slice(Slice *slice, sqlite3 *db)
{
	const LogScan *scan = slice->candidates->scan;

	sqlite3_create_function(db, "wanted", 2, SQLITE_UTF8, slice, judge_event, NULL, NULL);
	sqlite3_progress_handler(db, STEPS_BETWEEN_CHECKS, should_stop, slice->candidates);
	g_autoptr(sqlite3_stmt) row = database_query(
		db, &slice->error,
		"SELECT id, time FROM events WHERE id BETWEEN ? AND ? AND wanted(subject_id, path)"
		" AND time < ? ORDER BY id DESC LIMIT ?",
		"IIII", slice->first, slice->last, time_bound(scan), (int64_t)scan->search->limit);
	while (row && database_next(row, &slice->error) &&
	       sqlite3_column_int64(row, 1) >= scan->since) {
		const int64_t time = sqlite3_column_int64(row, 1);
		const LogMatch match = { sqlite3_column_int64(row, 0), time, 1, time };
		g_array_append_val(slice->matches, match);
	}
	sqlite3_progress_handler(db, 0, NULL, NULL);
}

static void *scan_slice_apart(void *data)
{
	Slice *slice = data;
	g_autoptr(sqlite3) db =
		log_store_open(slice->candidates->scan->record->directory, &slice->error);

	if (db)
		scan_slice(slice, db);
	return NULL;
}

/* Takes the slices' matches in order. Once there are enough, the older slices are stopped. */
static void gather(Slice *slices, int64_t count, GArray *matches, GError **error)
{
	Candidates *candidates = slices->candidates;
	const unsigned limit = candidates->scan->search->limit;

	for (Slice *slice = slices; slice < slices + count; slice++) {
		g_clear_pointer(&slice->thread, g_thread_join);
		const bool failed = slice->error && !candidates->enough;
		if (failed)
			g_propagate_error(error, g_steal_pointer(&slice->error));
		g_array_append_vals(matches, slice->matches->data,
				    MIN(slice->matches->len, limit - matches->len));
		if (failed || matches->len == limit)
			candidates->enough = true;
		g_array_unref(slice->matches);
		g_clear_error(&slice->error);
	}
}

static void scan_events(Candidates *candidates, GArray *matches, GError **error)
{
	const LogScan *scan = candidates->scan;
	g_autoptr(sqlite3_stmt) row =
		database_query(scan->db, error, "SELECT min(id) FROM events", "");
	if (!row || !database_next(row, error))
		return;
	const int64_t span = candidates->last_event - sqlite3_column_int64(row, 0) + 1;
	const int64_t most = log_scan_threads(scan->search);
	const int64_t count = CLAMP(span / LEAST_SLICE, 1, most);
	Slice slices[MOST_SLICES];

	for (int64_t i = 0; i < count; i++) {
		slices[i] =
			(Slice){ candidates, candidates->last_event - span * (i + 1) / count + 1,
				 candidates->last_event - span * i / count,
				 g_array_new(false, false, sizeof(LogMatch)) };
		if (i > 0)
			slices[i].thread = g_thread_new("scan", scan_slice_apart, &slices[i]);
	}
	scan_slice(slices, scan->db);
	gather(slices, count, matches, error);
}

GArray *log_scan(const LogScan *scan, GError **error)
{
	g_autoptr(GArray) matches = g_array_new(false, false, sizeof(LogMatch));
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	Candidates candidates = { scan, found };
	GError *failure = NULL;

	if (scan->search->totals)
		scan_subjects(scan, matches, &failure);
	else
		find_candidates(&candidates, &failure);
	if (!failure && g_hash_table_size(found) > 0)
		scan_events(&candidates, matches, &failure);
	if (!failure)
		return g_steal_pointer(&matches);
	g_propagate_error(error, failure);
	return NULL;
}
