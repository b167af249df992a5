#include "core/author/replay.h"

#include <string.h>

#include "core/author/compare.h"
#include "core/sandbox/sandbox.h"
#include "core/source/source.h"

enum {
	BATCH = 4096,
};

GPtrArray *replay_read(const char *name, Report *report, GError **error)
{
	g_autoptr(GPtrArray) distinct =
		g_ptr_array_new_with_free_func((GDestroyNotify)log_event_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(LogFeed) feed = log_feed_new(name, -1);

	if (!log_settle(name, error))
		return NULL;
	for (unsigned count = BATCH; count == BATCH;) {
		g_autoptr(GPtrArray) events = log_feed_read(feed, NULL, BATCH, error);
		if (!events)
			return NULL;
		count = events->len;
		g_ptr_array_set_free_func(events, NULL);
		for (unsigned i = 0; i < count; i++) {
			LogEvent *event = events->pdata[i];
			const LogSubject *subject = &event->subject;
			char *key = g_strdup_printf("%d %d %s %u %s %s", subject->phase,
						    subject->verdict, subject->host, subject->port,
						    event->method, event->path);
			if (*subject->host ? g_hash_table_add(seen, key) : (g_free(key), false))
				g_ptr_array_add(distinct, event);
			else
				log_event_free(event);
		}
	}
	if (log_dropped(name, NULL) > 0)
		report_add(report, FINDING_NOTE, "network", NULL,
			   _("%s: its oldest requests are no longer in the log"), name);
	return g_steal_pointer(&distinct);
}

Decision replay_judge(const Policy *policy, const LogEvent *event)
{
	const LogSubject *subject = &event->subject;
	char text[HOST_TEXT_SIZE];
	Host host;
	Endpoint refused = { .port = subject->port };

	host_join(subject->host, subject->port, text);
	if (!host_parse(&host, text, strlen(text), 0))
		return (Decision){ VERDICT_BLOCKED, REASON_BAD_REQUEST };
	return policy_decide_request(policy, subject->phase, &host,
				     address_parse(&refused.address, subject->address) ? &refused
										       : NULL,
				     *event->method ? event->method : NULL, event->path);
}

Policy *replay_kit_policy(const Policy *whole, const char *except)
{
	const GPtrArray *all = policy_rules(whole);
	g_autoptr(GPtrArray) rules = g_ptr_array_new();

	for (unsigned i = 0; i < all->len; i++) {
		Rule *rule = all->pdata[i];
		if (rule->source == RULE_FROM_KIT && g_strcmp0(rule->kit, except) != 0)
			g_ptr_array_add(rules, rule);
	}
	return policy_new(rules);
}

Policy *replay_policy(const Sandbox *sandbox, const Plan *old, const Kit *kit,
		      const KitValues *given, GError **error)
{
	g_autoptr(KitValues) values = kit_values_new();
	LIST_EACH(arg, old->args)
		if (arg->given && g_str_equal(arg->kit, kit->source.handle) &&
		    kit_find_arg(kit, arg->name))
			kit_values_set(values, NULL, arg->name, arg->value);
	kit_values_set_all(values, given);
	g_autoptr(Plan) plan = compare_plan_in_sandbox(old, kit, values, error);
	return plan ? policy_load_with_plan(sandbox, plan, error) : NULL;
}

static void replay_event(Report *report, const Policy *policy, const LogEvent *event,
			 GHashTable *told)
{
	const LogSubject *subject = &event->subject;
	const Decision now = replay_judge(policy, event);

	/* No rule causes these, and none lifts them. */
	if (now.verdict == subject->verdict || subject->reason == REASON_BAD_REQUEST ||
	    subject->reason == REASON_LIMIT || subject->reason == REASON_WRONG_NAME)
		return;
	char host[HOST_TEXT_SIZE];
	const bool by_request = now.by_request && *event->method;
	g_autofree char *what =
		rule_format(host_join(subject->host, subject->port, host),
			    by_request ? event->method : NULL, by_request ? event->path : NULL);
	const char *phase = policy_phase_names[subject->phase];
	const char *why = now.rule ? now.rule->origin : reason_describe(now.reason);

	if (!g_hash_table_add(told, g_strconcat(phase, what, NULL)))
		return;
	if (now.reason == REASON_NEEDS_HTTP)
		report_add(report, FINDING_NOTE, "unknown", NULL,
			   _("%s: %s (%s) now has HTTP rules, and its requests were not recorded"),
			   subject->sandbox, what, phase);
	else if (now.verdict == VERDICT_BLOCKED)
		report_add(report, FINDING_FAIL, "blocked", why,
			   _("%s: %s (%s) would now be blocked"), subject->sandbox, what, phase);
	else
		report_add(report, FINDING_NOTE, "allowed", why,
			   _("%s: %s (%s) would now be allowed"), subject->sandbox, what, phase);
}

/* With @if_used, a sandbox that lacks the kit is passed over. */
static bool replay_sandbox(Report *report, const char *name, const Kit *kit, const KitValues *given,
			   bool if_used, GError **error)
{
	g_autoptr(Sandbox) sandbox = sandbox_find(name, error);
	g_autoptr(Plan) old = sandbox ? sandbox_load_plan(sandbox, error) : NULL;
	if (!old)
		return false;
	const KitSource *used = plan_find_kit(old, kit->source.handle);
	if (if_used && (!used || g_strcmp0(used->location, kit->source.location) != 0))
		return true;

	g_autoptr(Policy) policy = replay_policy(sandbox, old, kit, given, error);
	g_autoptr(GPtrArray) events = policy ? replay_read(name, report, error) : NULL;
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; events && i < events->len; i++)
		replay_event(report, policy, events->pdata[i], told);
	if (events && g_hash_table_size(told) == 0)
		report_add(report, FINDING_PASS, "unchanged", NULL,
			   ngettext("%s: no change for its %u distinct request",
				    "%s: no change for its %u distinct requests", events->len),
			   name, events->len);
	return events != NULL;
}

Report *replay_kit(const char *reference, const char *const *sandboxes, const KitValues *values,
		   Job *job, GError **error)
{
	g_autoptr(Report) report = report_new();
	g_autoptr(Kit) kit =
		source_load_with(reference, &(KitOptions){ .values = values }, job, NULL, error);
	g_autoptr(GPtrArray) all = kit ? sandbox_list(error) : NULL;
	const bool named = sandboxes && *sandboxes;

	for (unsigned i = 0; all && (named ? sandboxes[i] != NULL : i < all->len); i++)
		if (!job_check(job, error) ||
		    !replay_sandbox(report, named ? sandboxes[i] : ((Sandbox *)all->pdata[i])->name,
				    kit, values, !named, error))
			return NULL;
	if (report->findings.count > 0)
		return g_steal_pointer(&report);
	if (all)
		error_set(
			error, ERROR_NOT_FOUND,
			_("no sandbox was made with kit \"%s\", so there is no traffic to replay"),
			reference);
	return NULL;
}
