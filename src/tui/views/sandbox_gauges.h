/* What running sandboxes use and have had blocked, read again when they announce a change. */
#pragma once

#include "core/sandbox/sandbox.h"
#include "tui/view.h"

typedef struct {
	unsigned cpu_percent;	/* of one of the host's */
	int64_t memory;		/* 0 until this and the CPU are known */
	unsigned blocked_hosts; /* in the last hour */
} Gauge;

typedef struct SandboxGauges SandboxGauges;

/* @sampled is called on @view when there are new readings. */
SandboxGauges *sandbox_gauges_new(View *view, void (*sampled)(void *view));
void sandbox_gauges_free(SandboxGauges *gauges);

/* Zero if there is no reading. */
Gauge sandbox_gauges_get(const SandboxGauges *gauges, const Sandbox *sandbox);

void sandbox_gauges_changed(SandboxGauges *gauges, ChangeKind kind, const char *sandbox_id);

/* Call it while drawing, with the running Sandboxes. It reads those whose gauges are out of date.
 */
void sandbox_gauges_refresh(SandboxGauges *gauges, const GPtrArray *running);
