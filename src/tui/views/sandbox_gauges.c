#include "tui/views/sandbox_gauges.h"

#include "core/policy/log_search.h"
#include "core/supervisor/client.h"
#include "tui/app.h"
#include "tui/task.h"

enum {
	HURRIED_MS = 500,
	USUAL_MS = 2000,
	SLOWEST_MS = 16000,
	MOST_SUBJECTS = 999,
	CPU_NOISE = 2, /* percent */
};

typedef struct {
	Gauge gauge;
	char *name, *directory;
	int64_t taken_at;
	int64_t cpu_time;
} Sample;

struct SandboxGauges {
	View *view;
	void (*sampled)(void *view);
	GHashTable *samples; /* by sandbox id */
	int64_t started_at;  /* of the last round */
	int interval_ms;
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

void sandbox_gauges_hurry(SandboxGauges *gauges)
{
	gauges->interval_ms = MIN(gauges->interval_ms, HURRIED_MS);
}

static unsigned count_blocked_hosts(const char *name, Job *job)
{
	const LogSearch search = { name, "verdict:blocked", true, .limit = MOST_SUBJECTS };
	g_autoptr(GHashTable) ends = log_ends_new();
	g_autoptr(GPtrArray) hits = log_search(&search, ends, job, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; hits && i < hits->len; i++) {
		const LogEvent *event = ((LogHit *)hits->pdata[i])->event;
		if (event->time > g_get_real_time() - G_TIME_SPAN_HOUR)
			g_hash_table_add(hosts, event->subject.host);
	}
	return g_hash_table_size(hosts);
}

static void take_sample(void *id, void *value, void *job)
{
	Sample *sample = value;
	SupervisorStatus status;

	sample->gauge.blocked_hosts = count_blocked_hosts(sample->name, job);
	if (!job_check(job, NULL) || !supervisor_status(sample->directory, &status, NULL))
		return;
	sample->taken_at = g_get_monotonic_time();
	sample->cpu_time = status.cpu_time;
	sample->gauge.memory = status.memory;
}

static bool take_samples(void *data, Job *job, GError **error)
{
	g_hash_table_foreach(((Round *)data)->samples, take_sample, job);
	return true;
}

/* Works out @now's CPU use, and returns whether the user would see anything new. */
static bool follow(Sample *now, const Sample *before)
{
	if (!before)
		return true;
	now->gauge.cpu_known = before->taken_at && now->taken_at > before->taken_at &&
			       now->cpu_time >= before->cpu_time;
	if (now->gauge.cpu_known)
		now->gauge.cpu_percent = (unsigned)((now->cpu_time - before->cpu_time) * 100 /
						    (now->taken_at - before->taken_at));
	return ABS((int)now->gauge.cpu_percent - (int)before->gauge.cpu_percent) > CPU_NOISE ||
	       now->gauge.memory >> 20 != before->gauge.memory >> 20;
}

static void on_sampled(void *view, void *data)
{
	const Round *round = data;
	SandboxGauges *gauges = round->gauges;
	GHashTableIter each;
	const bool grown = g_hash_table_size(round->samples) > g_hash_table_size(gauges->samples);
	bool moved = false;

	g_hash_table_iter_init(&each, round->samples);
	for (void *id, *sample; g_hash_table_iter_next(&each, &id, &sample);)
		moved |= follow(sample, g_hash_table_lookup(gauges->samples, id));
	g_hash_table_unref(gauges->samples);
	gauges->samples = g_hash_table_ref(round->samples);
	gauges->interval_ms = MIN(gauges->interval_ms, moved ? USUAL_MS : SLOWEST_MS);
	/* A new sandbox has no CPU figure until its second sample. */
	if (grown)
		sandbox_gauges_hurry(gauges);
	gauges->busy = false;
	gauges->sampled(view);
}

static void free_round(void *data)
{
	g_hash_table_unref(((Round *)data)->samples);
	g_free(data);
}

static void start_round(SandboxGauges *gauges, const GPtrArray *running)
{
	static const TaskOps ops = { take_samples, .done = on_sampled, .free = free_round };
	const Round round = { gauges, samples_new() };

	for (size_t i = 0; i < running->len; i++) {
		const Sandbox *sandbox = running->pdata[i];
		const Sample sample = { .name = g_strdup(sandbox->name),
					.directory = g_strdup(sandbox->directory) };
		g_hash_table_insert(round.samples, g_strdup(sandbox->id),
				    g_memdup2(&sample, sizeof sample));
	}
	gauges->busy = true;
	gauges->started_at = g_get_monotonic_time();
	gauges->interval_ms = MAX(gauges->interval_ms * 2, USUAL_MS);
	task_start_quietly(gauges->view, &ops, g_memdup2(&round, sizeof round));
}

void sandbox_gauges_tick(SandboxGauges *gauges, const GPtrArray *running)
{
	const int64_t waited_ms = (g_get_monotonic_time() - gauges->started_at) / 1000;

	if (gauges->busy || running->len == 0)
		return;
	if (waited_ms >= gauges->interval_ms)
		start_round(gauges, running);
	else
		app_redraw_after(gauges->view->app, (unsigned)(gauges->interval_ms - waited_ms));
}
