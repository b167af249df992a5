/* What running sandboxes use and have had blocked, sampled in the background while in sight. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

typedef struct {
	bool cpu_known;	      /* it takes two samples */
	unsigned cpu_percent; /* of one of the host's */
	int64_t memory;
	unsigned blocked_hosts; /* in the last hour */
} Gauge;

typedef struct SandboxGauges SandboxGauges;

/* @sampled is called on @view when there are new readings. */
SandboxGauges *sandbox_gauges_new(View *view, void (*sampled)(void *view));
void sandbox_gauges_free(SandboxGauges *gauges);

/* Zero if there is no reading. */
Gauge sandbox_gauges_get(const SandboxGauges *gauges, const Sandbox *sandbox);

/* Something happened, so the next sample should come soon. */
void sandbox_gauges_hurry(SandboxGauges *gauges);

/*
 * Call it while drawing, with the running Sandboxes. Samples come ever less often while they show
 * nothing new, and not at all while none runs.
 */
void sandbox_gauges_tick(SandboxGauges *gauges, const GPtrArray *running);
