/* Guest ports published on the host. They are stored, and return at each start. */
#pragma once

#include "core/sandbox/sandbox.h"

/*
 * Reads [[HOST_IP:]HOST_PORT:]SANDBOX_PORT[/PROTOCOL]. What is left out stays empty or 0 in @port;
 * publishing fills in loopback, a free port and tcp4.
 */
bool port_parse(const char *spec, Port *port, GError **error);

/* Such as "127.0.0.1:8080->3000/tcp4". */
char *port_format(const Port *port);
json_t *port_to_json(const Port *port);

/* Stores the ports of a sandbox that is being created: its kits', and the @specs, or NULL. */
bool ports_store_initial(const Sandbox *sandbox, const Plan *plan, const char *const *specs,
			 GError **error);

/* Publishes and withdraws what the kits of @after declare, and those of @before did. */
bool ports_follow_plan(const Sandbox *sandbox, const Plan *before, const Plan *after,
		       GError **error);

/* Each gives the Ports concerned. Publishing starts the sandbox, and does all of @specs or none. */
GArray *ports_publish(const Sandbox *sandbox, const char *const *specs, Job *job, GError **error);
GArray *ports_unpublish(const Sandbox *sandbox, const char *const *specs, GError **error);

/* For the supervisor: notes the host port that it listens on, or 0. */
bool ports_note_bound(const Sandbox *sandbox, const Port *port, unsigned bound, GError **error);
