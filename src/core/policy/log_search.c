#include "core/policy/log_search.h"

#include "core/policy/log_scan.h"
#include "core/policy/log_store.h"

typedef struct {
	Sandbox *record;
	int64_t written_at; /* no decision in it is newer */
} Log;

void log_hit_free(LogHit *hit)
{
	g_clear_pointer(&hit->event, log_event_free);
	g_free(hit->sandbox_id);
	g_free(hit);
}

static GPtrArray *hit_array_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)log_hit_free);
}

LogEnds *log_ends_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

int64_t log_ends_get(LogEnds *ends, const char *sandbox_id)
{
	const int64_t *id = g_hash_table_lookup(ends, sandbox_id);
	return id ? *id : 0;
}

void log_ends_set(LogEnds *ends, const char *sandbox_id, int64_t id)
{
	g_hash_table_replace(ends, g_strdup(sandbox_id), g_memdup2(&id, sizeof id));
}

static void clear_log(void *data)
{
	sandbox_free(((Log *)data)->record);
}

static int by_writing(const void *first, const void *second)
{
	const int64_t a = ((const Log *)first)->written_at;
	const int64_t b = ((const Log *)second)->written_at;
	return (a < b) - (a > b);
}

/* A listing leaves out those being created, whose install traffic is of interest too. */
static GPtrArray *list_records(GError **error)
{
	g_auto(GStrv) unfinished = sandbox_list_unfinished(error);
	GPtrArray *records = unfinished ? sandbox_list(error) : NULL;

	for (char **id = unfinished; records && *id; id++) {
		g_autoptr(Sandbox) record = sandbox_load(*id, NULL);
		if (record && record->stage == SANDBOX_CREATING)
			g_ptr_array_add(records, g_steal_pointer(&record));
	}
	return records;
}

/* The Logs that exist, the last written first. */
static GArray *list_logs(const char *sandbox, GError **error)
{
	g_autoptr(GPtrArray) records = list_records(error);
	if (!records)
		return NULL;

	GArray *logs = g_array_new(false, false, sizeof(Log));
	g_array_set_clear_func(logs, clear_log);
	while (records->len > 0) {
		Log log = { g_ptr_array_steal_index(records, records->len - 1) };
		if (!sandbox || g_ascii_strcasecmp(sandbox, log.record->name) == 0)
			log.written_at = log_store_written_at(log.record->directory);
		if (log.written_at > 0)
			g_array_append_val(logs, log);
		else
			clear_log(&log);
	}
	g_array_sort(logs, by_writing);
	return logs;
}

/* Opens a log for reads that all see it as it is now, and notes how far it goes. */
static sqlite3 *open_snapshot(const Sandbox *record, LogEnds *ends, GError **error)
{
	g_autoptr(sqlite3) db = log_store_open(record->directory, error);
	g_autoptr(sqlite3_stmt) row =
		db && database_run(db, error, "BEGIN", "")
			? database_query(db, error, "SELECT max(id) FROM events", "")
			: NULL;

	if (!row || !database_next(row, error))
		return NULL;
	log_ends_set(ends, record->id, sqlite3_column_int64(row, 0));
	return g_steal_pointer(&db);
}

/* Takes @failure, which may be NULL. It is none if the log has been removed meanwhile. */
static bool forgive_removal(const Sandbox *record, GError *failure, GError **error)
{
	if (failure && log_store_exists(record->directory)) {
		g_propagate_error(error, failure);
		return false;
	}
	g_clear_error(&failure);
	return true;
}

/* Adds a hit for each event that the SQL @selection picks. */
static void read_hits(sqlite3 *db, const Sandbox *record, const char *selection, GPtrArray *hits,
		      GError **error)
{
	g_autoptr(sqlite3_stmt) row = log_select_events(db, selection, error);

	while (row && database_next(row, error)) {
		LogEvent *event = log_read_event(row, record);
		const LogHit hit = { event, g_strdup(record->id), 1, event->time };
		g_ptr_array_add(hits, g_memdup2(&hit, sizeof hit));
	}
}

static int by_time(const void *first, const void *second)
{
	const LogEvent *a = (*(LogHit *const *)first)->event;
	const LogEvent *b = (*(LogHit *const *)second)->event;
	return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
				  : (a->id > b->id) - (a->id < b->id);
}

static void add_matches(const LogScan *scan, const GArray *matches, GPtrArray *hits, GError **error)
{
	g_autoptr(GString) selection = g_string_new("events.id IN (0");
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	const size_t first = hits->len;

	for (size_t i = 0; i < matches->len; i++) {
		LogMatch *match = &g_array_index(matches, LogMatch, i);
		g_string_append_printf(selection, ",%" G_GINT64_FORMAT, match->id);
		g_hash_table_insert(by_id, &match->id, match);
	}
	read_hits(scan->db, scan->record, g_string_append_c(selection, ')')->str, hits, error);
	for (size_t i = first; i < hits->len; i++) {
		LogHit *hit = hits->pdata[i];
		const LogMatch *match = g_hash_table_lookup(by_id, &hit->event->id);
		hit->count = match->count;
		hit->first_seen = match->first_seen;
	}
	g_ptr_array_sort(hits, by_time);
	g_ptr_array_remove_range(hits, 0, hits->len - MIN(hits->len, scan->search->limit));
}

static bool search_log(LogScan scan, LogEnds *ends, GPtrArray *hits, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(sqlite3) db = scan.db = open_snapshot(scan.record, ends, &failure);
	g_autoptr(GArray) matches = db ? log_scan(&scan, &failure) : NULL;

	if (matches && matches->len > 0)
		add_matches(&scan, matches, hits, &failure);
	return job_check(scan.job, error) &&
	       forgive_removal(scan.record, g_steal_pointer(&failure), error);
}

GPtrArray *log_search(const LogSearch *search, LogEnds *ends, Job *job, GError **error)
{
	g_autoptr(GArray) logs = list_logs(search->sandbox, error);
	g_autoptr(Query) query = log_query_new(search->query);
	g_autoptr(GPtrArray) hits = hit_array_new();
	LogScan scan = { search, query, .job = job };

	for (size_t i = 0; logs && i < logs->len; i++) {
		const Log *log = &g_array_index(logs, Log, i);
		if (log->written_at < scan.since)
			break;
		scan.record = log->record;
		if (!search_log(scan, ends, hits, error))
			return NULL;
		if (hits->len > 0 && hits->len == search->limit)
			scan.since = ((LogHit *)hits->pdata[0])->event->time;
	}
	return logs ? g_steal_pointer(&hits) : NULL;
}

static bool tally_log(const Sandbox *record, int64_t *counts, LogEnds *ends, GError **error)
{
	GError *failure = NULL;
	g_autoptr(sqlite3) db = open_snapshot(record, ends, &failure);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, &failure,
				    "SELECT sum(count), sum(count * (verdict = ?)) FROM subjects",
				    "s", verdict_names[VERDICT_ALLOWED])
		   : NULL;

	if (row && database_next(row, &failure)) {
		counts[VERDICT_ALLOWED] += sqlite3_column_int64(row, 1);
		counts[VERDICT_BLOCKED] +=
			sqlite3_column_int64(row, 0) - sqlite3_column_int64(row, 1);
	}
	return forgive_removal(record, failure, error);
}

bool log_tally(const char *sandbox, int64_t counts[VERDICTS], LogEnds *ends, Job *job,
	       GError **error)
{
	g_autoptr(GArray) logs = list_logs(sandbox, error);

	for (size_t i = 0; logs && i < logs->len; i++)
		if (!job_check(job, error) ||
		    !tally_log(g_array_index(logs, Log, i).record, counts, ends, error))
			return false;
	return logs != NULL;
}

GPtrArray *log_after(const char *sandbox_id, int64_t after, unsigned limit, GError **error)
{
	g_autoptr(GPtrArray) hits = hit_array_new();
	g_autoptr(Sandbox) record = sandbox_load(sandbox_id, NULL);
	if (!record || record->stage == SANDBOX_REMOVING || !log_store_exists(record->directory))
		return g_steal_pointer(&hits);

	GError *failure = NULL;
	g_autoptr(sqlite3) db = log_store_open(record->directory, &failure);
	g_autofree char *selection = g_strdup_printf(
		"events.id > %" G_GINT64_FORMAT " ORDER BY events.id LIMIT %u", after, limit);
	if (db)
		read_hits(db, record, selection, hits, &failure);
	return forgive_removal(record, failure, error) ? g_steal_pointer(&hits) : NULL;
}
