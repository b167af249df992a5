/* kitbox policy log */
#include <limits.h>

#include "base/changes.h"
#include "base/files.h"
#include "cli/output.h"
#include "core/policy/log_search.h"

enum {
	PAGE = 4096,
	NO_LIMIT = INT_MAX,
};

static const Option log_options[] = {
	{ "events", 0, NULL, N_("Print one JSON object per decision, rather than totals") },
	{ "follow", 'f', NULL, N_("Print events, and go on as new ones arrive") },
	{ "filter", 0, "QUERY", N_("Only what matches, as in \"host:api verdict:blocked\"") },
	{ "limit", 0, "N", N_("Only the latest N totals, or N stored events of each sandbox") },
	{ "type", 0, "all|network|http|filesystem",
	  N_("Only this type; http is the requests that were read") },
	{ 0 },
};

typedef struct {
	const Query *query;
	const char *type; /* or NULL */
} Filter;

/* Every decision is about the network, and none about files. */
static bool passes(const Filter *filter, const LogSubject *subject, const char *path)
{
	if (g_strcmp0(filter->type, "filesystem") == 0 ||
	    (g_strcmp0(filter->type, "http") == 0 && !g_str_equal(subject->proxy, "forward")))
		return false;
	return log_query_matches(filter->query, subject, path);
}

static bool print_events(LogFeed *feed, const Filter *filter, const char *changed_id,
			 GError **error)
{
	for (guint count = PAGE; count == PAGE;) {
		g_autoptr(GPtrArray) events = log_feed_read(feed, changed_id, PAGE, error);
		if (!events)
			return false;
		for (guint i = 0; i < events->len; i++) {
			const LogEvent *event = events->pdata[i];
			if (!passes(filter, &event->subject, event->path))
				continue;
			g_autoptr(json_t) line = log_event_to_json(event);
			output_json_line(line);
		}
		count = events->len;
	}
	output_flush();
	return true;
}

typedef struct {
	LogFeed *feed;
	const Filter *filter;
	GError *error;
} Follower;

static void on_change(ChangeKind kind, const char *sandbox_id, void *data)
{
	Follower *follower = data;
	/* A followed sandbox that is removed ends the command, as its log is then not found. */
	if ((kind == CHANGE_LOG || kind == CHANGE_SANDBOXES) && !follower->error)
		print_events(follower->feed, follower->filter,
			     kind == CHANGE_LOG ? sandbox_id : NULL, &follower->error);
}

static bool stream_events(const char *sandbox, const Filter *filter, unsigned limit, bool follow,
			  GError **error)
{
	auto_fd int changes = follow ? changes_watch(error) : -1;
	g_autoptr(LogFeed) feed = log_feed_new(sandbox, limit == NO_LIMIT ? -1 : (int64_t)limit);
	if ((follow && changes < 0) || !print_events(feed, filter, NULL, error))
		return false;

	Follower follower = { feed, filter };
	while (follow && !follower.error && job_wait_readable(NULL, changes, -1, &follower.error))
		changes_read(changes, on_change, &follower);
	if (!follower.error)
		return true;
	g_propagate_error(error, follower.error);
	return false;
}

static void add_total(Table *table, const LogTotal *total)
{
	const LogSubject *subject = &total->subject;
	g_autofree char *host = log_subject_pattern(subject);
	g_autofree char *rule =
		*subject->rule ? g_strdup_printf("%s (%s)", subject->rule, subject->origin) : NULL;
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_local(total->last_seen / G_USEC_PER_SEC);
	g_autofree char *seen = time ? g_date_time_format(time, "%T %d-%b") : NULL;
	g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, total->count);
	table_add(table, subject->sandbox, "network", host ? host : "-", subject->proxy,
		  rule ? rule : "-",
		  subject->verdict == VERDICT_BLOCKED ? reason_describe(subject->reason) : "-",
		  seen, count, policy_phase_names[subject->phase]);
}

/* Prints the totals with @verdict, if there are any, and returns whether there were. */
static bool print_section(const GPtrArray *totals, Verdict verdict, const char *title, bool gap)
{
	g_autoptr(Table) table = table_new(table_columns(8, 9));
	table_add(table, _("SANDBOX"), _("TYPE"), _("HOST"), _("PROXY"), _("RULE"), _("REASON"),
		  _("LAST SEEN"), _("COUNT"), _("PHASE"));
	bool any = false;
	for (guint i = 0; i < totals->len; i++) {
		const LogTotal *total = totals->pdata[i];
		if (total->subject.verdict == verdict) {
			add_total(table, total);
			any = true;
		}
	}
	if (any) {
		output_line("%s%s", gap ? "\n" : "", title);
		table_print(table, 0);
	}
	return any;
}

/* Clients of sbx read a block's cause from these words, and take an empty rule for an allow. */
static json_t *rule_for_sbx(const LogSubject *subject, const char *host)
{
	g_autofree char *operation =
		g_strdup_printf("op(action=net:connect:tcp, resource=net:domain:%s)", host);
	if (subject->verdict == VERDICT_ALLOWED)
		return json_string("");
	return subject->reason == REASON_DENY_RULE
		       ? json_sprintf("denied: rule \"%s\" matched %s", subject->rule, operation)
		       : json_sprintf("no applicable policies for %s", operation);
}

static void print_totals_data(const Call *call, const GPtrArray *totals)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *updated = g_date_time_format_iso8601(now);
	g_autoptr(json_t) document =
		json_pack("{ss s[] s[]}", "updated_at", updated, "allowed", "blocked");
	for (guint i = 0; i < totals->len; i++) {
		const LogTotal *total = totals->pdata[i];
		json_t *entry = log_total_to_json(total);
		if (command_is_sbx())
			json_object_set_new(
				entry, "rule",
				rule_for_sbx(&total->subject, json_get_string(entry, "host")));
		json_array_append_new(
			json_object_get(document, verdict_names[total->subject.verdict]), entry);
	}
	output_data(call, document);
}

static bool print_totals(const Call *call, const Filter *filter, unsigned limit, GError **error)
{
	g_autoptr(GPtrArray) totals = log_totals(call->args[0], error);
	if (!totals)
		return false;
	for (guint i = totals->len; i-- > 0;)
		if (!passes(filter, &((LogTotal *)totals->pdata[i])->subject, ""))
			g_ptr_array_remove_index(totals, i);
	g_ptr_array_set_size(totals, (int)(limit ? MIN(totals->len, limit) : totals->len));

	if (output_format(call) == OUTPUT_DATA) {
		print_totals_data(call, totals);
	} else if (totals->len == 0) {
		output_line("%s", _("No policy log entries found"));
	} else {
		const bool gap =
			print_section(totals, VERDICT_BLOCKED, _("BLOCKED REQUESTS"), false);
		print_section(totals, VERDICT_ALLOWED, _("ALLOWED REQUESTS"), gap);
	}
	return true;
}

static bool run_log(Call *call, GError **error)
{
	const char *sandbox = call->args[0];
	unsigned limit = NO_LIMIT;
	if (!call_check_choice(call, "type", error) ||
	    !call_number(call, "limit", NO_LIMIT, &limit, error) || !log_settle(sandbox, error))
		return false;
	const int64_t dropped = log_dropped(sandbox, error);
	if (dropped < 0)
		return false;
	if (dropped > 0)
		output_note(_("Decisions that the log no longer holds as events: %lld"),
			    (long long)dropped);

	g_autoptr(Query) query =
		log_query_new(call_has(call, "filter") ? call_value(call, "filter") : "");
	const Filter filter = { query, call_value(call, "type") };
	const bool follow = call_has(call, "follow");
	if (follow || call_has(call, "events"))
		return stream_events(sandbox, &filter, limit, follow, error);
	return print_totals(call, &filter, limit, error);
}

const Command policy_log_commands[] = {
	{
		.name = "log",
		.operands = "[SANDBOX]",
		.summary = N_("Show what was allowed and blocked"),
		.max_args = 1,
		.options = { log_options, output_options },
		.run = run_log,
	},
	{ 0 },
};
