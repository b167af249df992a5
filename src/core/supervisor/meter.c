#include "core/supervisor/meter.h"

#include "base/changes.h"

enum {
	FIRST_MS = 500,
	MOVING_MS = 2000,
	STEADY_MS = 4000,
	CPU_NOISE = 2,	   /* percent */
	MEMORY_NOISE = 50, /* one part in so many */
};

struct Meter {
	Supervisor *supervisor;
	int64_t cpu_time, read_at;
	Timer timer;
};

/* Falling to nothing always counts, or an idle sandbox would keep its last small figure. */
static bool cpu_has_moved(int shown, int now)
{
	return shown != now && (now == 0 || ABS(now - shown) > CPU_NOISE);
}

static void read_usage(void *data)
{
	Meter *meter = data;
	Supervisor *supervisor = meter->supervisor;
	const MachineUsage usage = guest_usage(supervisor->guest);
	const int64_t now = g_get_monotonic_time();
	const int percent =
		(int)(MAX(usage.cpu_time - meter->cpu_time, 0) * 100 / (now - meter->read_at));
	const bool moved =
		cpu_has_moved(supervisor->cpu_percent, percent) ||
		ABS(usage.memory - supervisor->memory) > supervisor->memory / MEMORY_NOISE;

	meter->cpu_time = usage.cpu_time;
	meter->read_at = now;
	timer_start(&meter->timer, supervisor->loop, moved ? MOVING_MS : STEADY_MS);
	if (!moved)
		return;
	supervisor->cpu_percent = percent;
	supervisor->memory = usage.memory;
	changes_announce(CHANGE_USAGE, supervisor->sandbox->id);
}

Meter *meter_start(Supervisor *supervisor)
{
	Meter *meter = g_new(Meter, 1);

	*meter = (Meter){ supervisor, guest_usage(supervisor->guest).cpu_time,
			  g_get_monotonic_time(), .timer = { read_usage, meter } };
	timer_start(&meter->timer, supervisor->loop, FIRST_MS);
	return meter;
}

void meter_stop(Meter *meter)
{
	timer_stop(&meter->timer);
	g_free(meter);
}
