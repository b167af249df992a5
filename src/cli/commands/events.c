/* events: the present state of the sandboxes, then each change to it. */
#include "base/changes.h"
#include "base/files.h"
#include "cli/describe.h"
#include "cli/progress.h"
#include "core/policy/log.h"

enum {
	EVENTS_PER_READ = 1000,
};

typedef struct {
	const Call *call;
	json_t *known; /* each sandbox's row of `ls --json`, by id */
	LogFeed *feed;
	GError *error;
} Watcher;

/* @row and @data may be NULL. */
static void emit(const Watcher *watcher, const char *type, const char *action, const json_t *row,
		 json_t *data)
{
	g_autofree char *id = g_uuid_string_random();
	const char *name = json_get_string(row, "name");
	g_autoptr(json_t) event =
		json_pack("{ss ss ss so ss* ss* sO*}", "id", id, "type", type, "action", action,
			  "timestamp", json_timestamp(g_get_real_time()), "sandbox_name", name,
			  "sandbox_id", json_get_string(row, "id"), "data", data);
	g_autofree char *details = data ? json_format(data, JSON_COMPACT) : NULL;
	if (output_format(watcher->call) == OUTPUT_DATA)
		output_item(watcher->call, event);
	else
		output_line("%s %s %s %s %s", json_get_string(event, "timestamp"), type, action,
			    name ? name : "", details ? details : "");
}

static void emit_missing_ports(const Watcher *watcher, const json_t *row, const json_t *other,
			       const char *action)
{
	const json_t *ports = json_object_get(row, "ports");
	const json_t *others = json_object_get(other, "ports");

	for (size_t i = 0; i < json_array_size(ports); i++) {
		json_t *port = json_array_get(ports, i);
		bool shared = json_get_integer(port, "host_port") == 0; /* not yet bound */
		for (size_t j = 0; j < json_array_size(others); j++)
			shared |= json_equal(port, json_array_get(others, j));
		if (!shared)
			emit(watcher, "sandbox.ports", action, row, port);
	}
}

static void emit_changes(const Watcher *watcher, const json_t *before, const json_t *now)
{
	const char *status = json_get_string(now, "status");
	if (!before)
		emit(watcher, "sandbox.lifecycle", "created", now, NULL);
	if (g_strcmp0(status, json_get_string(before, "status")) != 0)
		emit(watcher, "sandbox.lifecycle",
		     g_str_equal(status, "running") ? "started" : status, now, NULL);
	emit_missing_ports(watcher, before, now, "unpublished");
	emit_missing_ports(watcher, now, before, "published");
}

static void read_sandboxes(Watcher *watcher)
{
	g_autoptr(GPtrArray) sandboxes = sandbox_list(&watcher->error);
	g_autoptr(json_t) gone = watcher->known;
	watcher->known = json_object();

	for (unsigned i = 0; sandboxes && i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		json_t *row = describe_json(sandbox);
		json_object_set_new(watcher->known, sandbox->id, row);
		emit_changes(watcher, json_object_get(gone, sandbox->id), row);
		json_object_del(gone, sandbox->id);
	}
	const char *id = NULL;
	json_t *row = NULL;
	json_object_foreach(sandboxes ? gone : NULL, id, row)
		emit(watcher, "sandbox.lifecycle", "removed", row, NULL);
}

static void read_decisions(Watcher *watcher, const char *sandbox_id)
{
	for (unsigned count = EVENTS_PER_READ; count == EVENTS_PER_READ;) {
		g_autoptr(GPtrArray) events =
			log_feed_read(watcher->feed, sandbox_id, EVENTS_PER_READ, &watcher->error);
		count = events ? events->len : 0;
		for (unsigned i = 0; i < count; i++) {
			g_autoptr(json_t) data = log_event_to_json(events->pdata[i]);
			g_autoptr(json_t) row =
				json_pack("{sO ss?}", "name", json_object_get(data, "sandbox"),
					  "id", sandbox_id);
			emit(watcher, "policy.network", json_get_string(data, "verdict"), row,
			     data);
		}
	}
}

static void changed(ChangeKind kind, const char *sandbox_id, void *data)
{
	Watcher *watcher = data;
	if (!watcher->error && kind == CHANGE_SANDBOXES)
		read_sandboxes(watcher);
	if (!watcher->error && kind == CHANGE_LOG)
		read_decisions(watcher, sandbox_id);
}

static bool run_events(Call *call, GError **error)
{
	auto_fd int notices = changes_watch(error);
	if (notices < 0)
		return false;
	g_autoptr(LogFeed) feed = log_feed_new(NULL, 0);
	Watcher watcher = { call, json_object(), feed };
	Job *job = progress_job(call);

	changed(CHANGE_SANDBOXES, NULL, &watcher);
	changed(CHANGE_LOG, NULL, &watcher);
	emit(&watcher, "sync", "complete", NULL, NULL);
	for (output_flush(); !watcher.error && job_wait_readable(job, notices, -1, NULL);
	     output_flush())
		changes_read(notices, changed, &watcher);

	json_decref(watcher.known);
	if (watcher.error)
		g_propagate_error(error, watcher.error);
	return !watcher.error;
}

const Command events_commands[] = {
	{
		.name = "events",
		.summary = N_("Follow sandboxes, their ports and their network decisions"),
		.details = N_("The present state comes first, then the event \"sync\", then each "
			      "change."),
		.options = { output_options },
		.run = run_events,
	},
	{ 0 },
};
