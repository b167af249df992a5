/* What the parts of a supervisor share. It all lives on one thread. */
#pragma once

#include "core/gateway/gateway.h"
#include "core/ssh/relay.h"
#include "core/supervisor/environment.h"
#include "core/supervisor/guest.h"

typedef struct {
	Loop *loop;
	Job *job; /* reports to those who wait for the start; cancelled to stop */
	Sandbox *sandbox;
	Plan *plan;
	/* What the guest has had: nothing on a new layer, the old plan in a change, else @plan. */
	const Plan *applied;
	GPtrArray *plans; /* owns every one, since hooks and relays may point into an old one */
	Call *change;	  /* a request for one, which is served outside the loop */
	Gateway *gateway;
	Environment *environment;
	Guest *guest;
	SshRelay *ssh;	      /* or NULL */
	GPtrArray *published; /* private to publish.c */
	GPtrArray *hooks;     /* private to hooks.c */
	int64_t started_at;
	int cpu_percent; /* meter.c keeps these two */
	int64_t memory;
} Supervisor;

/*
 * Takes a kit's @problem. It fails a create or a change, but otherwise a sandbox holds the user's
 * work and must still start, so there it is a warning and this returns true.
 */
bool supervisor_tolerate(Supervisor *supervisor, GError *problem, GError **error);

/* Whether a create or a change is under way, which a failure undoes. */
bool supervisor_is_provisional(const Supervisor *supervisor);
