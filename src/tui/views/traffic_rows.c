#include "tui/views/traffic_rows.h"

enum {
	FOLD_ROWS = 8,
	FOLD_US = 60 * G_USEC_PER_SEC,
};

void rate_add(Rate *rate, int64_t time)
{
	const int64_t second = time / G_USEC_PER_SEC;

	for (int64_t at = MAX(rate->newest, second - RATE_SECONDS) + 1; at <= second; at++)
		rate->counts[(uint64_t)at % RATE_SECONDS] = 0;
	rate->newest = MAX(rate->newest, second);
	rate->counts[(uint64_t)second % RATE_SECONDS] += second > rate->newest - RATE_SECONDS;
}

unsigned rate_at(const Rate *rate, int ago)
{
	const int64_t second = g_get_real_time() / G_USEC_PER_SEC - ago;
	const bool kept = second <= rate->newest && second > rate->newest - RATE_SECONDS;
	return kept ? rate->counts[(uint64_t)second % RATE_SECONDS] : 0;
}

static void free_row(void *data)
{
	log_hit_free(((TrafficRow *)data)->hit);
	g_free(data);
}

GPtrArray *traffic_rows_new(void)
{
	return g_ptr_array_new_with_free_func(free_row);
}

static unsigned hash_destination(const LogHit *hit)
{
	return g_str_hash(hit->event->subject.host) ^ hit->event->subject.port;
}

static bool is_alike(const LogEvent *earlier, const LogEvent *event, Folding folding)
{
	const LogSubject *a = &earlier->subject;
	const LogSubject *b = &event->subject;

	if (a->port != b->port || a->verdict != b->verdict || !g_str_equal(a->host, b->host) ||
	    !g_str_equal(a->sandbox, b->sandbox))
		return false;
	return folding == FOLD_HOSTS ||
	       (event->time - earlier->time < FOLD_US && a->reason == b->reason &&
		a->phase == b->phase && g_str_equal(a->rule, b->rule) &&
		g_str_equal(earlier->method, event->method) &&
		g_str_equal(earlier->path, event->path));
}

/* The index of the row that @hit belongs to, or -1. */
static long find_row(const GPtrArray *rows, const LogHit *hit, Folding folding)
{
	const unsigned hash = hash_destination(hit);
	const long first = folding == FOLD_HOSTS ? 0 : MAX((long)rows->len - FOLD_ROWS, 0);

	for (long i = (long)rows->len - 1; i >= first; i--) {
		const TrafficRow *row = rows->pdata[i];
		if (row->hash == hash && is_alike(row->hit->event, hit->event, folding))
			return i;
	}
	return -1;
}

/* Adds what @older counted to @newer, and frees it. */
static void absorb(LogHit *newer, LogHit *older)
{
	newer->count += older->count;
	newer->first_seen = MIN(newer->first_seen, older->first_seen);
	log_hit_free(older);
}

void traffic_rows_add(GPtrArray *rows, LogHit *hit, Folding folding, bool still)
{
	const long index = find_row(rows, hit, folding);
	TrafficRow *row = index >= 0 ? rows->pdata[index] : g_new0(TrafficRow, 1);

	if (index < 0) {
		row->hash = hash_destination(hit);
		g_snprintf(row->identity, sizeof row->identity, "%.8s%" G_GINT64_MODIFIER "x",
			   hit->sandbox_id, hit->event->id);
		g_ptr_array_add(rows, row);
	} else {
		absorb(hit, row->hit);
		if (!still)
			g_ptr_array_add(rows, g_ptr_array_steal_index(rows, (unsigned)index));
	}
	row->hit = hit;
	rate_add(&row->rate, hit->event->time);
}

void traffic_rows_prepend(GPtrArray *rows, GPtrArray *hits, Folding folding)
{
	g_autoptr(GPtrArray) older = traffic_rows_new();
	size_t count = 0;
	g_autofree LogHit **taken = (LogHit **)g_ptr_array_steal(hits, &count);

	for (size_t i = 0; i < count; i++) {
		const long index = folding == FOLD_HOSTS ? find_row(rows, taken[i], folding) : -1;
		if (index >= 0)
			absorb(((TrafficRow *)rows->pdata[index])->hit, taken[i]);
		else
			traffic_rows_add(older, taken[i], folding, false);
	}
	while (older->len > 0)
		g_ptr_array_insert(rows, 0, g_ptr_array_steal_index(older, older->len - 1));
}
