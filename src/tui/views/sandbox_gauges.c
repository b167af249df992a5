#include "tui/views/sandbox_gauges.h"

#include "core/policy/log_search.h"
#include "core/supervisor/client.h"
#include "tui/app.h"
#include "tui/task.h"

enum {
	REREAD_US = 250000, /* at the most, under a flood of changes */
	MOST_SUBJECTS = 999,
};

typedef struct {
	Gauge gauge;
	char *name, *directory;
	int64_t good_until; /* a notice, or a block's growing an hour old, ends it */
} Sample;

struct SandboxGauges {
	View *view;
	void (*sampled)(void *view);
	GHashTable *samples; /* by sandbox id */
	int64_t started_at;  /* of the last round */
	bool busy;
};

typedef struct {
	SandboxGauges *gauges;
	GHashTable *samples;
} Round;

static void free_sample(void *data)
{
	Sample *sample = data;
	g_free(sample->name);
	g_free(sample->directory);
	g_free(sample);
}

static GHashTable *samples_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_sample);
}

/* The sample of the sandbox with this @id, which is out of date if it is new. */
static Sample *reach_sample(GHashTable *samples, const char *id)
{
	if (!g_hash_table_contains(samples, id))
		g_hash_table_insert(samples, g_strdup(id), g_new0(Sample, 1));
	return g_hash_table_lookup(samples, id);
}

SandboxGauges *sandbox_gauges_new(View *view, void (*sampled)(void *view))
{
	const SandboxGauges gauges = { view, sampled, samples_new() };
	return g_memdup2(&gauges, sizeof gauges);
}

void sandbox_gauges_free(SandboxGauges *gauges)
{
	g_hash_table_unref(gauges->samples);
	g_free(gauges);
}

Gauge sandbox_gauges_get(const SandboxGauges *gauges, const Sandbox *sandbox)
{
	const Sample *sample = g_hash_table_lookup(gauges->samples, sandbox->id);
	return sample ? sample->gauge : (Gauge){ 0 };
}

static void outdate(void *id, void *sample, void *changed_id)
{
	if (!changed_id || g_str_equal(id, changed_id))
		((Sample *)sample)->good_until = 0;
}

void sandbox_gauges_changed(SandboxGauges *gauges, ChangeKind kind, const char *sandbox_id)
{
	if (kind == CHANGE_USAGE || kind == CHANGE_LOG || kind == CHANGE_SANDBOXES)
		g_hash_table_foreach(gauges->samples, outdate, (char *)sandbox_id);
}

static void count_blocked_hosts(Sample *sample, Job *job)
{
	const LogSearch search = { sample->name, "verdict:blocked", true, .limit = MOST_SUBJECTS };
	g_autoptr(GHashTable) ends = log_ends_new();
	g_autoptr(GPtrArray) hits = log_search(&search, ends, job, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);

	sample->good_until = INT64_MAX;
	for (size_t i = hits ? hits->len : 0; i-- > 0;) {
		const LogEvent *event = ((LogHit *)hits->pdata[i])->event;
		const int64_t counts_until = event->time + G_TIME_SPAN_HOUR;
		if (counts_until > g_get_real_time() &&
		    g_hash_table_add(hosts, event->subject.host))
			sample->good_until = counts_until;
	}
	sample->gauge.blocked_hosts = g_hash_table_size(hosts);
}

static void take_sample(void *id, void *value, void *job)
{
	Sample *sample = value;
	SupervisorStatus status;

	count_blocked_hosts(sample, job);
	if (!job_check(job, NULL) || !supervisor_status(sample->directory, &status, NULL))
		return;
	sample->gauge.cpu_percent = status.steady_cpu;
	sample->gauge.memory = status.steady_memory;
}

static bool take_samples(void *data, Job *job, GError **error)
{
	g_hash_table_foreach(((Round *)data)->samples, take_sample, job);
	return true;
}

/* A notice that came during the round still holds. */
static void keep_sample(void *id, void *value, void *samples)
{
	const Sample *taken = value;
	Sample *kept = reach_sample(samples, id);

	kept->gauge = taken->gauge;
	kept->good_until = MIN(kept->good_until, taken->good_until);
}

static void on_sampled(void *view, void *data)
{
	const Round *round = data;

	g_hash_table_foreach(round->samples, keep_sample, round->gauges->samples);
	round->gauges->busy = false;
	round->gauges->sampled(view);
}

static void free_round(void *data)
{
	g_hash_table_unref(((Round *)data)->samples);
	g_free(data);
}

static void start_round(SandboxGauges *gauges, const GPtrArray *running, int64_t now)
{
	static const TaskOps ops = { take_samples, .done = on_sampled, .free = free_round };
	const Round round = { gauges, samples_new() };

	for (size_t i = 0; i < running->len; i++) {
		const Sandbox *sandbox = running->pdata[i];
		Sample *kept = reach_sample(gauges->samples, sandbox->id);
		if (kept->good_until > now)
			continue;
		kept->good_until = INT64_MAX;
		*reach_sample(round.samples, sandbox->id) =
			(Sample){ .name = g_strdup(sandbox->name),
				  .directory = g_strdup(sandbox->directory) };
	}
	gauges->busy = true;
	gauges->started_at = g_get_monotonic_time();
	task_start_quietly(gauges->view, &ops, g_memdup2(&round, sizeof round));
}

void sandbox_gauges_refresh(SandboxGauges *gauges, const GPtrArray *running)
{
	const int64_t now = g_get_real_time();
	int64_t due = INT64_MAX;

	for (size_t i = 0; i < running->len; i++) {
		const Sandbox *sandbox = running->pdata[i];
		due = MIN(due, reach_sample(gauges->samples, sandbox->id)->good_until);
	}
	if (gauges->busy || due == INT64_MAX)
		return;
	const int64_t wait =
		MAX(due - now, gauges->started_at + REREAD_US - g_get_monotonic_time());
	if (wait > 0)
		app_redraw_after(gauges->view->app, (unsigned)(wait / 1000 + 1));
	else
		start_round(gauges, running, now);
}
