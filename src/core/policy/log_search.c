#include "core/policy/log_search.h"

#include "core/policy/log_scan.h"
#include "core/policy/log_store.h"
#include "core/sandbox/failed.h"

typedef struct {
	Sandbox *record;
	int64_t written_at; /* no decision in it is newer */
} Log;

enum {
	LOGS_PER_THREAD = 16, /* at the least */
};

/* One search, which threads share: most of its cost can be that of opening logs. */
typedef struct {
	LogScan scan; /* but for the log */
	const GArray *logs;

	GMutex mutex; /* over all that follows, and scan.since */
	size_t next;
	LogEnds *ends;
	GPtrArray *hits;
	GError *error;
} Hunt;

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

/* The one of those that is called @name, if any, with no listing. */
static GPtrArray *find_record(const char *name, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Sandbox) record = failed_find_logs(name, &failure);
	if (failure && !error_is(failure, ERROR_NOT_FOUND)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free);
	if (record && (record->stage == SANDBOX_CREATED || record->stage == SANDBOX_CREATING))
		g_ptr_array_add(records, g_steal_pointer(&record));
	return records;
}

/* The Logs that exist, the last written first. */
static GArray *list_logs(const char *sandbox, GError **error)
{
	g_autoptr(GPtrArray) records = sandbox ? find_record(sandbox, error) : list_records(error);
	if (!records)
		return NULL;

	GArray *logs = g_array_new(false, false, sizeof(Log));
	g_array_set_clear_func(logs, clear_log);
	while (records->len > 0) {
		Log log = { g_ptr_array_steal_index(records, records->len - 1) };
		log.written_at = log_store_written_at(log.record->directory);
		if (log.written_at > 0)
			g_array_append_val(logs, log);
		else
			clear_log(&log);
	}
	g_array_sort(logs, by_writing);
	return logs;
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

/* May be called a second time for one log, and then starts afresh. */
typedef void LogReader(sqlite3 *db, void *data, GError **error);

/* Has @reader see @db, which this takes, as it is now. Gives its last id. */
static int64_t read_snapshot(sqlite3 *taken, LogReader *reader, void *data, GError **error)
{
	g_autoptr(sqlite3) db = taken;
	g_autoptr(sqlite3_stmt) row =
		db && database_run(db, error, "BEGIN", "")
			? database_query(db, error, "SELECT max(id) FROM events", "")
			: NULL;

	if (!row || !database_next(row, error))
		return 0;
	reader(db, data, error);
	return sqlite3_column_int64(row, 0);
}

/* The same for @log. Most are at rest; one that wakes meanwhile is read again in the usual way. */
static int64_t read_log(const Log *log, LogReader *reader, void *data, GError **error)
{
	const char *directory = log->record->directory;
	sqlite3 *db = log_store_open_at_rest(directory, log->written_at);
	g_autoptr(GError) failure = NULL;
	const int64_t end = read_snapshot(db, reader, data, &failure);

	if (db && !failure && log_store_written_at(directory) == log->written_at)
		return end;
	return read_snapshot(log_store_open(directory, error), reader, data, error);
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
}

/* Takes @hits, and keeps the newest of all so far. */
static void merge(Hunt *hunt, GPtrArray *hits)
{
	GPtrArray *all = hunt->hits;
	const unsigned limit = hunt->scan.search->limit;
	const bool grows = hits->len > 0;

	g_ptr_array_extend_and_steal(all, hits);
	if (!grows || all->len < limit)
		return;
	g_ptr_array_sort(all, by_time);
	g_ptr_array_remove_range(all, 0, all->len - limit);
	hunt->scan.since = ((LogHit *)all->pdata[0])->event->time;
}

typedef struct {
	LogScan scan;
	GPtrArray *hits;
} Catch;

static void catch_hits(sqlite3 *db, void *data, GError **error)
{
	Catch *caught = data;

	caught->scan.db = db;
	g_ptr_array_set_size(caught->hits, 0);
	g_autoptr(GArray) matches = log_scan(&caught->scan, error);
	if (matches && matches->len > 0)
		add_matches(&caught->scan, matches, caught->hits, error);
}

static void search_log(Hunt *hunt, const Log *log, LogScan scan)
{
	GError *failure = NULL;
	Catch caught = { scan, hit_array_new() };
	const int64_t end = read_log(log, catch_hits, &caught, &failure);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->mutex);

	merge(hunt, caught.hits);
	log_ends_set(hunt->ends, scan.record->id, end);
	forgive_removal(scan.record, failure, hunt->error ? NULL : &hunt->error);
}

/* The next log, if one is left that may hold something new enough. Makes @scan its scan. */
static const Log *take_log(Hunt *hunt, LogScan *scan)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hunt->mutex);

	if (hunt->error || hunt->next == hunt->logs->len)
		return NULL;
	const Log *log = &g_array_index(hunt->logs, Log, hunt->next++);
	*scan = hunt->scan;
	scan->record = log->record;
	return log->written_at >= scan->since ? log : NULL;
}

static void *search_logs(void *hunt)
{
	LogScan scan;

	for (const Log *log; (log = take_log(hunt, &scan)) && job_check(scan.job, NULL);)
		if (log_scan_can_match(&scan))
			search_log(hunt, log, scan);
	return NULL;
}

GPtrArray *log_search(const LogSearch *search, LogEnds *ends, Job *job, GError **error)
{
	g_autoptr(GArray) logs = list_logs(search->sandbox, error);
	if (!logs)
		return NULL;

	g_autoptr(Query) query = log_query_new(search->query);
	g_autoptr(GPtrArray) hits = hit_array_new();
	g_autoptr(GPtrArray) helpers = g_ptr_array_new();
	Hunt hunt = { { search, query, .job = job }, logs, .ends = ends, .hits = hits };
	const unsigned threads = MIN(logs->len / LOGS_PER_THREAD, log_scan_threads(search));

	g_mutex_init(&hunt.mutex);
	while (helpers->len + 1 < threads)
		g_ptr_array_add(helpers, g_thread_new("search", search_logs, &hunt));
	search_logs(&hunt);
	for (size_t i = 0; i < helpers->len; i++)
		g_thread_join(helpers->pdata[i]);
	g_mutex_clear(&hunt.mutex);
	g_autoptr(GError) failure = hunt.error;
	if (!job_check(job, error))
		return NULL;
	if (failure) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	g_ptr_array_sort(hits, by_time);
	return g_steal_pointer(&hits);
}

static void count_verdicts(sqlite3 *db, void *data, GError **error)
{
	int64_t *counts = data;
	g_autoptr(sqlite3_stmt) row = database_query(
		db, error, "SELECT sum(count), sum(count * (verdict = ?)) FROM subjects", "s",
		verdict_names[VERDICT_ALLOWED]);

	if (row && database_next(row, error)) {
		counts[VERDICT_ALLOWED] = sqlite3_column_int64(row, 1);
		counts[VERDICT_BLOCKED] = sqlite3_column_int64(row, 0) - counts[VERDICT_ALLOWED];
	}
}

static bool tally_log(const Log *log, int64_t *counts, LogEnds *ends, GError **error)
{
	GError *failure = NULL;
	int64_t own[VERDICTS] = { 0 };

	log_ends_set(ends, log->record->id, read_log(log, count_verdicts, own, &failure));
	for (Verdict verdict = 0; verdict < VERDICTS; verdict++)
		counts[verdict] += own[verdict];
	return forgive_removal(log->record, failure, error);
}

bool log_tally(const char *sandbox, int64_t counts[VERDICTS], LogEnds *ends, Job *job,
	       GError **error)
{
	g_autoptr(GArray) logs = list_logs(sandbox, error);

	for (size_t i = 0; logs && i < logs->len; i++)
		if (!job_check(job, error) ||
		    !tally_log(&g_array_index(logs, Log, i), counts, ends, error))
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
