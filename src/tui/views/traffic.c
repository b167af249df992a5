#include "tui/views/traffic.h"

#include <string.h>

#include "base/arena.h"
#include "tui/task.h"

enum {
	MOST_OPEN = 64, /* requests whose end is looked for */
};

/* One errand runs at a time, so that what they read comes in order. */
struct TrafficReader {
	View *view;
	char *sandbox, *sandbox_id;
	char *text;
	Query *query;
	LogEnds *counted;    /* how far the totals go, and so where news starts */
	LogEnds *searched;   /* how far the rows went at the last search */
	GHashTable *pending; /* ids of the sandboxes with news */
	int64_t opened_at;
	int64_t oldest; /* the time from which the rows are complete; 0 if they go back to the start
			 */
	bool busy;
	bool wants_search, wants_tally, wants_older;
	bool gap;	/* newer decisions were left out while it was held */
	bool recounted; /* the next search also tells of the recent past */
};

typedef struct {
	Traffic *traffic;
	Arena *arena;
	LogSearch search;
	LogEnds *ends;
	int64_t counts[VERDICTS];
	const char *sandbox_id; /* with news */
	int64_t after;
	GPtrArray *open; /* stand-ins for the LogEvents that have not ended */
	GPtrArray *hits;
} Errand;

static void pump(Traffic *traffic);

static void free_errand(void *data)
{
	Errand *errand = data;

	g_clear_pointer(&errand->ends, g_hash_table_unref);
	g_clear_pointer(&errand->hits, g_ptr_array_unref);
	g_ptr_array_unref(errand->open);
	arena_free(errand->arena);
}

static Errand *errand_new(Traffic *traffic)
{
	Arena *arena = arena_new();
	Errand *errand = arena_make(arena, Errand);
	const LogSearch search = { arena_strdup(arena, traffic->reader->sandbox),
				   arena_strdup(arena, traffic->reader->text),
				   traffic->folding == FOLD_HOSTS, .limit = TRAFFIC_PAGE };

	*errand =
		(Errand){ traffic, arena, search, log_ends_new(),
			  .open = g_ptr_array_new_with_free_func((GDestroyNotify)log_event_free) };
	traffic->reader->busy = true;
	return errand;
}

static void finish(Traffic *traffic)
{
	traffic->reader->busy = false;
	pump(traffic);
}

static void on_failure(void *view, void *data, const GError *error)
{
	Traffic *traffic = ((Errand *)data)->traffic;
	traffic->loaded = !traffic->reader->wants_search;
	finish(traffic);
}

static void note_recent(Traffic *traffic, const LogEvent *event)
{
	rate_add(&traffic->rate, event->time);
	traffic->unseen_blocks += event->subject.verdict == VERDICT_BLOCKED &&
				  event->time > traffic->reader->opened_at;
}

static bool search(void *data, Job *job, GError **error)
{
	Errand *errand = data;
	errand->hits = log_search(&errand->search, errand->ends, job, error);
	return errand->hits != NULL;
}

static void take_page(Traffic *traffic, GPtrArray *hits)
{
	traffic->reader->oldest =
		hits->len == TRAFFIC_PAGE ? ((LogHit *)hits->pdata[0])->event->time : 0;
	traffic_rows_prepend(traffic->rows, hits, traffic->folding);
	traffic->changed = true;
	if (traffic->rows->len > 2 * TRAFFIC_ROWS) {
		g_ptr_array_set_size(traffic->rows, 2 * TRAFFIC_ROWS);
		traffic->reader->gap = true;
	}
}

static void start_from(Traffic *traffic, Errand *errand)
{
	TrafficReader *reader = traffic->reader;

	for (size_t i = 0; reader->recounted && i < errand->hits->len; i++)
		note_recent(traffic, ((LogHit *)errand->hits->pdata[i])->event);
	g_ptr_array_set_size(traffic->rows, 0);
	g_hash_table_unref(reader->searched);
	reader->searched = g_steal_pointer(&errand->ends);
	reader->recounted = reader->gap = false;
	traffic->loaded = true;
}

static void on_found(void *view, void *data)
{
	Errand *errand = data;
	Traffic *traffic = errand->traffic;

	/* Otherwise the query has changed meanwhile. */
	if (!traffic->reader->wants_search) {
		if (!errand->search.before)
			start_from(traffic, errand);
		take_page(traffic, errand->hits);
	}
	finish(traffic);
}

static const TaskOps search_ops = { search, NULL, on_found, on_failure, free_errand };

static void start_search(Traffic *traffic, int64_t before)
{
	Errand *errand = errand_new(traffic);

	errand->search.before = before;
	traffic->reader->wants_search = traffic->reader->wants_older = false;
	task_start_quietly(traffic->reader->view, &search_ops, errand);
}

static bool tally(void *data, Job *job, GError **error)
{
	Errand *errand = data;
	return log_tally(errand->search.sandbox, errand->counts, errand->ends, job, error);
}

static void on_tallied(void *view, void *data)
{
	Errand *errand = data;
	Traffic *traffic = errand->traffic;
	TrafficReader *reader = traffic->reader;

	memcpy(traffic->totals, errand->counts, sizeof errand->counts);
	g_hash_table_unref(reader->counted);
	reader->counted = g_steal_pointer(&errand->ends);
	reader->recounted = !traffic->tallied;
	traffic->tallied = true;
	/* What came between the last search and this count is in neither the rows nor the news. */
	if (traffic->held)
		reader->gap |= g_hash_table_size(reader->pending) > 0;
	else
		reader->wants_search = true;
	finish(traffic);
}

static void start_tally(Traffic *traffic)
{
	static const TaskOps ops = { tally, NULL, on_tallied, on_failure, free_errand };

	traffic->reader->wants_tally = false;
	task_start_quietly(traffic->reader->view, &ops, errand_new(traffic));
}

static bool read_news(void *data, Job *job, GError **error)
{
	Errand *errand = data;

	errand->hits = log_after(errand->sandbox_id, errand->after, TRAFFIC_PAGE, error);
	return errand->hits && log_complete(errand->open, error) >= 0;
}

/* Takes @hit. */
static void take_news(Traffic *traffic, LogHit *hit)
{
	TrafficReader *reader = traffic->reader;
	GPtrArray *rows = traffic->rows;
	const bool wanted =
		hit->event->id > log_ends_get(reader->searched, hit->sandbox_id) &&
		log_query_matches(reader->query, &hit->event->subject,
				  traffic->folding == FOLD_HOSTS ? "" : hit->event->path);

	traffic->totals[hit->event->subject.verdict]++;
	note_recent(traffic, hit->event);
	traffic->newer += wanted && traffic->held;
	reader->gap |= wanted && traffic->held && rows->len >= 2 * TRAFFIC_ROWS;
	if (wanted && !reader->gap && !reader->wants_search)
		traffic_rows_add(rows, hit, traffic->folding, traffic->held);
	else
		log_hit_free(hit);
	traffic->changed |= wanted;
}

/* The index of the last row before @end whose request, in this sandbox, has not ended; or -1. */
static long find_open(const Traffic *traffic, const char *sandbox_id, long end)
{
	while (--end >= 0) {
		const LogHit *hit = ((TrafficRow *)traffic->rows->pdata[end])->hit;
		if (!hit->event->ended && hit->event->subject.verdict == VERDICT_ALLOWED &&
		    g_str_equal(hit->sandbox_id, sandbox_id))
			break;
	}
	return end;
}

static LogEvent *event_at(const Traffic *traffic, long index)
{
	return ((TrafficRow *)traffic->rows->pdata[index])->hit->event;
}

/* The rows are as they were when the errand left, so each stand-in finds its own. */
static void take_endings(Traffic *traffic, Errand *errand)
{
	long index = traffic->rows->len;

	for (size_t i = 0; i < errand->open->len; i++) {
		index = find_open(traffic, errand->sandbox_id, index);
		LogEvent *event = event_at(traffic, index);
		LogEvent *ending = errand->open->pdata[i];
		if (!ending->ended)
			continue;
		const LogEvent old = *event;
		const LogSubject bare = ending->subject;
		*event = *ending;
		event->subject = old.subject;
		*ending = old;
		ending->subject = bare;
	}
}

static void on_news(void *view, void *data)
{
	Errand *errand = data;
	Traffic *traffic = errand->traffic;
	TrafficReader *reader = traffic->reader;
	size_t count = 0;
	g_autofree LogHit **hits = (LogHit **)g_ptr_array_steal(errand->hits, &count);

	take_endings(traffic, errand);
	if (count > 0)
		log_ends_set(reader->counted, errand->sandbox_id, hits[count - 1]->event->id);
	if (count == TRAFFIC_PAGE)
		g_hash_table_add(reader->pending, g_strdup(errand->sandbox_id));
	for (size_t i = 0; i < count; i++)
		take_news(traffic, hits[i]);
	if (!traffic->held && traffic->rows->len > TRAFFIC_ROWS) {
		g_ptr_array_remove_range(traffic->rows, 0, traffic->rows->len - TRAFFIC_ROWS);
		reader->oldest = event_at(traffic, 0)->time;
		traffic->changed = true;
	}
	finish(traffic);
}

/* Takes the sandboxes in no fixed order, so that a flood in one holds up no other. */
static char *take_pending(GHashTable *pending)
{
	unsigned count = 0;
	g_autofree char **ids = (char **)g_hash_table_get_keys_as_array(pending, &count);
	char *id = ids[g_random_int_range(0, (int)count)];

	g_hash_table_steal(pending, id);
	return id;
}

/* Enough of @event for log_complete(), which runs while the rows are being drawn. */
static LogEvent *stand_in(const LogEvent *event)
{
	const LogEvent bare = { { g_strdup(event->subject.sandbox) }, event->id, event->time };
	return g_memdup2(&bare, sizeof bare);
}

static void start_news(Traffic *traffic)
{
	static const TaskOps ops = { read_news, NULL, on_news, on_failure, free_errand };
	Errand *errand = errand_new(traffic);
	g_autofree char *id = take_pending(traffic->reader->pending);
	long index = traffic->rows->len;

	errand->sandbox_id = arena_strdup(errand->arena, id);
	errand->after = log_ends_get(traffic->reader->counted, id);
	while (errand->open->len < MOST_OPEN && (index = find_open(traffic, id, index)) >= 0)
		g_ptr_array_add(errand->open, stand_in(event_at(traffic, index)));
	task_start_quietly(traffic->reader->view, &ops, errand);
}

/* The newest rows come before the totals, which need every log opened. */
static void pump(Traffic *traffic)
{
	TrafficReader *reader = traffic->reader;

	if (reader->busy)
		return;
	if (reader->wants_search)
		start_search(traffic, 0);
	else if (reader->wants_tally)
		start_tally(traffic);
	else if (reader->wants_older)
		start_search(traffic, reader->oldest);
	else if (traffic->tallied && g_hash_table_size(reader->pending) > 0)
		start_news(traffic);
}

void traffic_seek(Traffic *traffic, const char *query, Folding folding)
{
	TrafficReader *reader = traffic->reader;

	g_free(reader->text);
	reader->text = g_strdup(query);
	g_clear_pointer(&reader->query, query_free);
	reader->query = log_query_new(query);
	reader->wants_search = true;
	traffic->folding = folding;
	traffic->loaded = traffic->held = false;
	traffic->newer = 0;
	task_cancel_all(reader->view, &search_ops);
	pump(traffic);
}

void traffic_notice(Traffic *traffic, const char *sandbox_id)
{
	TrafficReader *reader = traffic->reader;

	if (!sandbox_id)
		reader->wants_tally = true;
	else if (!reader->sandbox_id || g_str_equal(reader->sandbox_id, sandbox_id))
		g_hash_table_add(reader->pending, g_strdup(sandbox_id));
	pump(traffic);
}

void traffic_reach_back(Traffic *traffic)
{
	traffic->reader->wants_older = traffic->reader->oldest > 0;
	pump(traffic);
}

void traffic_hold(Traffic *traffic, bool held)
{
	traffic->held = held;
	if (held)
		return;
	traffic->newer = 0;
	traffic->reader->wants_older = false;
	traffic->reader->wants_search |= traffic->reader->gap;
	pump(traffic);
}

Traffic *traffic_new(View *view, const char *sandbox, const char *sandbox_id)
{
	Traffic *traffic = g_new0(Traffic, 1);
	const TrafficReader reader = {
		.view = view,
		.sandbox = g_strdup(sandbox),
		.sandbox_id = g_strdup(sandbox_id),
		.text = g_strdup(""),
		.query = log_query_new(""),
		.counted = log_ends_new(),
		.searched = log_ends_new(),
		.pending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.opened_at = g_get_real_time(),
		.wants_tally = true,
	};

	traffic->rows = traffic_rows_new();
	traffic->reader = g_memdup2(&reader, sizeof reader);
	return traffic;
}

void traffic_free(Traffic *traffic)
{
	TrafficReader *reader = traffic->reader;

	g_free(reader->sandbox);
	g_free(reader->sandbox_id);
	g_free(reader->text);
	query_free(reader->query);
	g_hash_table_unref(reader->counted);
	g_hash_table_unref(reader->searched);
	g_hash_table_unref(reader->pending);
	g_free(reader);
	g_ptr_array_unref(traffic->rows);
	g_free(traffic);
}
