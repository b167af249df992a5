#include "core/policy/review.h"

#include "core/match/path.h"
#include "core/policy/policy.h"
#include "core/sandbox/sandbox.h"

static bool seek_consent(const Sandbox *record, const Rule *rule, Job *job, GError **error)
{
	if (job_confirm(job,
			_("Kit %s asks to reach %s, on this machine or its private network. "
			  "Allow that for as long as sandbox %s exists?"),
			rule->kit, rule->text, record->name)) {
		const char *const patterns[] = { rule->pattern, NULL };
		g_autoptr(GPtrArray) added = rules_add_draft(
			record, &(RuleDraft){ RULE_ALLOW, patterns, rule->methods, rule->path },
			error);
		return added != NULL;
	}
	g_autofree char *command = rules_command(record->name, RULE_ALLOW, rule->pattern);
	job_report(job, JOB_WARNING,
		   _("%s: %s stays blocked, since a kit cannot open a private address. "
		     "To open it, run: %s"),
		   rule->origin, rule->text, command);
	return job_check(job, error);
}

static bool check_path(const Rule *rule, GError **error)
{
	g_autofree char *compiled = path_pattern_compile(rule->path ? rule->path : "/", error);
	if (!compiled)
		g_prefix_error(error, "%s: ", rule->origin);
	return compiled != NULL;
}

bool policy_review_kits(const Sandbox *record, Job *job, GError **error)
{
	g_autoptr(Policy) policy = policy_load(record, error);
	if (!policy)
		return false;
	const GPtrArray *rules = policy_rules(policy);
	if (policy_is_governed(policy))
		job_report(job, JOB_WARNING,
			   _("Your organisation's policy is in force, so the kits' allow rules do "
			     "not count."));
	g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		HostPattern pattern;
		if (rule->kit && !check_path(rule, error))
			return false;
		if (!rule->kit || rule->action != RULE_ALLOW || rule->inactive ||
		    !host_pattern_parse(&pattern, rule->pattern, NULL) ||
		    !host_pattern_is_private(&pattern))
			continue;
		const Decision decision = policy_try_pattern(policy, rule->phase, rule->pattern);
		const bool closed = decision.reason == REASON_PRIVATE_ADDRESS ||
				    (rule->methods && decision.reason == REASON_NEEDS_HTTP &&
				     decision.rule->action == RULE_ALLOW && decision.rule->kit);
		if (closed && g_hash_table_add(asked, rule->text) &&
		    !seek_consent(record, rule, job, error))
			return false;
	}
	return true;
}
