#include "tui/views/traffic.h"

#include <string.h>

#include "tui/app.h"
#include "tui/task.h"

enum {
	BACKLOG = 500, /* of each sandbox */
	BATCH = 256,   /* read between two looks at the keyboard */
	FOLD_ROWS = 8,
	FOLD_US = 60 * G_USEC_PER_SEC,
};

typedef struct {
	int64_t second;
	unsigned count;
} Bucket;

struct TrafficReader {
	View *view;
	LogFeed *feed; /* NULL until loaded */
	bool loading;
	bool gap;	     /* decisions were left out while it was held */
	GHashTable *pending; /* ids of the sandboxes with news; "" for all */
	GHashTable
		*counted; /* by sandbox name, the time up to which the totals came from the log */
	unsigned idle;
	int64_t seen_until;
	int64_t rows_made;
	Bucket buckets[TRAFFIC_SECONDS];
};

typedef struct {
	Traffic *traffic;
	LogFeed *feed;
	GPtrArray *events;
	GPtrArray *totals;
} Load;

static void free_row(void *data)
{
	log_event_free(((TrafficRow *)data)->event);
	g_free(data);
}

Traffic *traffic_new(View *view)
{
	Traffic *traffic = g_new0(Traffic, 1);
	TrafficReader *reader = traffic->reader = g_new0(TrafficReader, 1);

	traffic->rows = g_ptr_array_new_with_free_func(free_row);
	reader->view = view;
	reader->pending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	reader->counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	reader->seen_until = g_get_real_time();
	return traffic;
}

void traffic_free(Traffic *traffic)
{
	TrafficReader *reader = traffic->reader;

	g_clear_handle_id(&reader->idle, g_source_remove);
	g_clear_pointer(&reader->feed, log_feed_free);
	g_hash_table_unref(reader->pending);
	g_hash_table_unref(reader->counted);
	g_free(reader);
	g_ptr_array_unref(traffic->rows);
	g_free(traffic);
}

unsigned traffic_rate(const Traffic *traffic, int ago)
{
	const int64_t second = g_get_real_time() / G_USEC_PER_SEC - ago;
	const Bucket *bucket = &traffic->reader->buckets[(uint64_t)second % TRAFFIC_SECONDS];
	return bucket->second == second ? bucket->count : 0;
}

static void count(Traffic *traffic, const LogEvent *event)
{
	TrafficReader *reader = traffic->reader;
	const int64_t *counted = g_hash_table_lookup(reader->counted, event->subject.sandbox);
	const int64_t second = event->time / G_USEC_PER_SEC;
	Bucket *bucket = &reader->buckets[(uint64_t)second % TRAFFIC_SECONDS];

	if (bucket->second < second)
		*bucket = (Bucket){ second };
	bucket->count += bucket->second == second;
	traffic->totals[event->subject.verdict] += !counted || event->time > *counted;
	traffic->unseen_blocks +=
		event->subject.verdict == VERDICT_BLOCKED && event->time > reader->seen_until;
	traffic->newer += traffic->held;
}

static bool is_repeat(const LogEvent *earlier, const LogEvent *event)
{
	const LogSubject *a = &earlier->subject;
	const LogSubject *b = &event->subject;

	return event->time - earlier->time < FOLD_US && a->port == b->port &&
	       a->reason == b->reason && a->phase == b->phase && g_str_equal(a->host, b->host) &&
	       g_str_equal(a->sandbox, b->sandbox) && g_str_equal(a->rule, b->rule) &&
	       g_str_equal(earlier->method, event->method) &&
	       g_str_equal(earlier->path, event->path);
}

/* The recent row that @event repeats, moved to the end unless rows are held; or NULL. */
static TrafficRow *find_repeated(Traffic *traffic, const LogEvent *event)
{
	GPtrArray *rows = traffic->rows;

	for (unsigned back = 1; back <= MIN(rows->len, FOLD_ROWS); back++) {
		TrafficRow *row = rows->pdata[rows->len - back];
		if (!is_repeat(row->event, event))
			continue;
		if (!traffic->held)
			g_ptr_array_add(rows, g_ptr_array_steal_index(rows, rows->len - back));
		return row;
	}
	return NULL;
}

static TrafficRow *add_row(Traffic *traffic, const LogEvent *event)
{
	GPtrArray *rows = traffic->rows;
	TrafficRow *row = g_new0(TrafficRow, 1);

	/* Rows go in blocks, which keeps the cost of each decision constant. */
	if (!traffic->held && rows->len >= TRAFFIC_ROWS + BATCH)
		g_ptr_array_remove_range(rows, 0, rows->len - TRAFFIC_ROWS);
	row->first_seen = event->time;
	g_snprintf(row->identity, sizeof row->identity, "%" G_GINT64_FORMAT,
		   ++traffic->reader->rows_made);
	g_ptr_array_add(rows, row);
	return row;
}

void traffic_add(Traffic *traffic, LogEvent *event)
{
	count(traffic, event);
	if (traffic->held && traffic->rows->len >= 2 * TRAFFIC_ROWS) {
		traffic->reader->gap = true;
		log_event_free(event);
		return;
	}
	TrafficRow *row = find_repeated(traffic, event);
	if (row)
		log_event_free(row->event);
	else
		row = add_row(traffic, event);
	row->event = event;
	row->count++;
	traffic->changed = true;
}

static void add_all(Traffic *traffic, GPtrArray *events)
{
	size_t total = 0;
	g_autofree LogEvent **stolen = (LogEvent **)g_ptr_array_steal(events, &total);

	for (size_t i = 0; i < total; i++)
		traffic_add(traffic, stolen[i]);
}

static gboolean read_batch(void *data)
{
	Traffic *traffic = data;
	TrafficReader *reader = traffic->reader;
	g_autoptr(GError) error = NULL;
	GHashTableIter pending;
	char *id = NULL;

	g_hash_table_iter_init(&pending, reader->pending);
	if (!reader->feed || !g_hash_table_iter_next(&pending, (void **)&id, NULL)) {
		reader->idle = 0;
		return G_SOURCE_REMOVE;
	}
	g_autoptr(GPtrArray) events = log_feed_read(reader->feed, *id ? id : NULL, BATCH, &error);
	if (!events || events->len < BATCH)
		g_hash_table_iter_remove(&pending);
	if (events)
		add_all(traffic, events);
	else
		app_fail(reader->view->app, error);
	app_redraw(reader->view->app);
	return G_SOURCE_CONTINUE;
}

static void read_pending(Traffic *traffic)
{
	if (!traffic->reader->idle)
		traffic->reader->idle = g_idle_add(read_batch, traffic);
}

static int compare_times(const void *a, const void *b)
{
	const int64_t first = (*(LogEvent *const *)a)->time;
	const int64_t second = (*(LogEvent *const *)b)->time;
	return (first > second) - (first < second);
}

/* Goes through the backlog of every sandbox, and keeps the newest of it all. */
static bool load(void *data, Job *job, GError **error)
{
	Load *loading = data;
	GPtrArray *kept = loading->events;

	for (bool more = true; more;) {
		GPtrArray *events = job_check(job, error) ? log_feed_read(loading->feed, NULL,
									  TRAFFIC_ROWS, error)
							  : NULL;
		if (!events)
			return false;
		more = events->len == TRAFFIC_ROWS;
		g_ptr_array_extend_and_steal(kept, events);
		g_ptr_array_sort(kept, compare_times);
		g_ptr_array_remove_range(kept, 0, kept->len - MIN(kept->len, TRAFFIC_ROWS));
	}
	loading->totals = log_totals(NULL, error);
	return loading->totals != NULL;
}

static void start_from(Traffic *traffic, const GPtrArray *totals)
{
	TrafficReader *reader = traffic->reader;

	g_ptr_array_set_size(traffic->rows, 0);
	g_hash_table_remove_all(reader->counted);
	memset(traffic->totals, 0, sizeof traffic->totals);
	memset(reader->buckets, 0, sizeof reader->buckets);
	for (size_t i = totals->len; i-- > 0;) {
		const LogTotal *total = totals->pdata[i];
		traffic->totals[total->subject.verdict] += total->count;
		g_hash_table_replace(reader->counted, g_strdup(total->subject.sandbox),
				     g_memdup2(&total->last_seen, sizeof total->last_seen));
	}
}

static void on_loaded(void *view, void *data)
{
	Load *loading = data;
	Traffic *traffic = loading->traffic;

	start_from(traffic, loading->totals);
	add_all(traffic, loading->events);
	traffic->reader->feed = g_steal_pointer(&loading->feed);
	traffic->reader->loading = false;
	traffic->loaded = traffic->changed = true;
	read_pending(traffic);
}

static void on_load_failure(void *view, void *data, const GError *error)
{
	Traffic *traffic = ((Load *)data)->traffic;
	traffic->reader->loading = false;
	traffic->loaded = true;
}

static void free_load(void *data)
{
	Load *loading = data;
	g_clear_pointer(&loading->feed, log_feed_free);
	g_clear_pointer(&loading->totals, g_ptr_array_unref);
	g_ptr_array_unref(loading->events);
	g_free(loading);
}

static void start_load(Traffic *traffic)
{
	static const TaskOps ops = { load, NULL, on_loaded, on_load_failure, free_load };
	TrafficReader *reader = traffic->reader;
	const Load loading = { traffic, log_feed_new(NULL, BACKLOG),
			       g_ptr_array_new_with_free_func((GDestroyNotify)log_event_free) };

	g_clear_pointer(&reader->feed, log_feed_free);
	reader->loading = true;
	reader->gap = false;
	task_start_quietly(reader->view, &ops, g_memdup2(&loading, sizeof loading));
}

void traffic_notice(Traffic *traffic, const char *sandbox_id)
{
	TrafficReader *reader = traffic->reader;

	g_hash_table_add(reader->pending, g_strdup(sandbox_id ? sandbox_id : ""));
	if (reader->feed)
		read_pending(traffic);
	else if (!reader->loading)
		start_load(traffic);
}

void traffic_hold(Traffic *traffic, bool held)
{
	if (!held)
		traffic->newer = 0;
	traffic->held = held;
	if (!held && traffic->reader->gap && !traffic->reader->loading)
		start_load(traffic);
}
