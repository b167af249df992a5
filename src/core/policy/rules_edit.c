/* Changing the user's rules, and telling those who judge by them. */
#include <string.h>

#include "core/policy/policy.h"
#include "core/policy/sources.h"
#include "core/sandbox/lifecycle.h"
#include "core/sandbox/store.h"
#include "core/supervisor/client.h"

bool policy_publish(ChangeKind kind, const Sandbox *record, GError **error)
{
	changes_announce(kind, record ? record->id : NULL);
	if (record ? supervisor_reload(record->directory, error) : sandbox_reload_all(error))
		return true;
	g_prefix_error(error, _("the change is stored, but a running sandbox did not take it: "));
	return false;
}

static char *spell_pattern(const char *text, GError **error)
{
	HostPattern pattern;
	if (!host_pattern_parse(&pattern, text, error))
		return NULL;
	if (pattern.kind != PATTERN_ALL || strstr(text, "**"))
		return host_pattern_format(&pattern);
	error_set(error, ERROR_INVALID, _("a lone * is ambiguous; for every host, write '**'"));
	return NULL;
}

/* Stores @rule, or gives it the id of the same rule if that is stored already. */
static bool store_rule(sqlite3 *db, const char *sandbox_id, Rule *rule, GError **error)
{
	const char *action = rule_action_name(rule->action);
	g_autoptr(sqlite3_stmt) old = database_query(
		db, error,
		"SELECT id, action FROM rules WHERE sandbox_id IS ? AND pattern = ?"
		" AND methods IS ? AND lower(path) IS lower(?4) AND"
		" substr(path, instr(path || '?', '?')) IS substr(?4, instr(?4 || '?', '?'))",
		"ssss", sandbox_id, rule->pattern, rule->methods, rule->path);
	if (!old)
		return false;
	GError *failure = NULL;
	const bool found = database_next(old, &failure);
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}
	if (found && strcmp(database_text(old, 1), action) == 0) {
		g_free(rule->id);
		rule->id = g_strdup(database_text(old, 0));
		return true;
	}
	/* Scripts repeat their allows before each run, and must not undo a deny that way. */
	if (found && rule->action == RULE_ALLOW) {
		g_autofree char *command = rule_removal_command(rule);
		return error_set(error, ERROR_EXISTS,
				 _("%s has a deny rule, which beats any allow; remove it with: %s"),
				 rule->text, command);
	}
	if (found &&
	    !database_run(db, error, "DELETE FROM rules WHERE id = ?", "s", database_text(old, 0)))
		return false;
	return database_run(db, error,
			    "INSERT INTO rules (id, sandbox_id, action, pattern, methods, path,"
			    " approved, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			    "ssssssiI", rule->id, sandbox_id, action, rule->pattern, rule->methods,
			    rule->path, rule->approved, g_get_real_time());
}

static bool store_rules(const Sandbox *record, GPtrArray *rules, GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	if (!db || !database_run(db, error, "BEGIN IMMEDIATE", ""))
		return false;
	for (guint i = 0; i < rules->len; i++)
		if (!store_rule(db, record ? record->id : NULL, rules->pdata[i], error))
			return false;
	return database_run(db, error, "COMMIT", "");
}

static void note_overruled(const Sandbox *record, GPtrArray *allows)
{
	/* This is only advice, so a policy that cannot be loaded gives none. */
	g_autoptr(Policy) policy = policy_load(record, NULL);
	for (guint i = 0; i < allows->len; i++) {
		Rule *rule = allows->pdata[i];
		const Decision decision = policy_try_pattern(policy, POLICY_RUNTIME, rule->pattern);
		if (policy && policy_is_governed(policy))
			rule->problem = g_strdup_printf(_("the rule for %s is inactive: only your "
							  "organisation's allows count"),
							rule->text);
		else if (decision.reason == REASON_DENY_RULE)
			rule->problem = g_strdup_printf(
				_("%s stays blocked wherever the deny rule for %s (%s) matches"),
				rule->text, decision.rule->text, decision.rule->origin);
	}
}

GPtrArray *rules_add_draft(const Sandbox *record, const RuleDraft *draft, GError **error)
{
	g_autoptr(GPtrArray) rules = rule_array_new();
	for (const char *const *text = draft->patterns; *text; text++) {
		g_autofree char *pattern = spell_pattern(*text, error);
		if (!pattern)
			return NULL;
		g_autofree char *id = g_uuid_string_random();
		Rule *rule = rule_new(id, record ? record->name : NULL, draft->action, pattern);
		rule->approved = draft->approved;
		g_ptr_array_add(rules, rule);
		if ((draft->methods || draft->path) &&
		    !rule_narrow(rule, draft->methods, draft->path, error))
			return NULL;
	}
	if (!store_rules(record, rules, error) || !policy_publish(CHANGE_RULES, record, error))
		return NULL;
	if (draft->action == RULE_ALLOW)
		note_overruled(record, rules);
	return g_steal_pointer(&rules);
}

GPtrArray *rules_add_to(const Sandbox *record, RuleAction action, const char *const *patterns,
			GError **error)
{
	return rules_add_draft(record, &(RuleDraft){ action, patterns }, error);
}

bool rules_remove(const Rule *rule, GError **error)
{
	if (rule->source != RULE_FROM_USER)
		return error_set(error, ERROR_INVALID,
				 _("rule %s is not yours and cannot be removed; a deny rule "
				   "overrides an allow"),
				 rule->id);
	g_autoptr(Sandbox) record = NULL;
	if (rule->sandbox && !(record = sandbox_find(rule->sandbox, error)))
		return false;
	g_autoptr(sqlite3) db = store_open(error);
	return db && database_run(db, error, "DELETE FROM rules WHERE id = ?", "s", rule->id) &&
	       policy_publish(CHANGE_RULES, record, error);
}
