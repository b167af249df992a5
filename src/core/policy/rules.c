/* Reading rules. rules_edit.c changes them, and rule.c describes one. */
#include "core/policy/rules.h"

#include <string.h>

#include "core/match/host.h"
#include "core/policy/mode.h"
#include "core/policy/sources.h"
#include "core/sandbox/root.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/store.h"

#define SELECT_RULES                                                                               \
	"SELECT rules.id, name, action, pattern, methods, path, approved FROM rules"               \
	" LEFT JOIN sandboxes ON sandboxes.id = sandbox_id WHERE "

static Rule *read_rule(sqlite3_stmt *row)
{
	const bool allow = strcmp(database_text(row, 2), rule_action_name(RULE_ALLOW)) == 0;
	Rule *rule = rule_new(database_text(row, 0), database_text(row, 1),
			      allow ? RULE_ALLOW : RULE_DENY, database_text(row, 3));
	if (database_text(row, 4))
		rule_set_request(rule, database_text(row, 4), database_text(row, 5));
	rule->approved = sqlite3_column_int(row, 6);
	return rule;
}

/* Runs a SELECT_RULES query that has the parameters ?1 and ?2. */
static GPtrArray *select_rules(const char *sql, const char *first, const char *second,
			       GError **error)
{
	g_autoptr(sqlite3) db = store_open(error);
	g_autoptr(sqlite3_stmt) row =
		db ? database_query(db, error, sql, "ss", first, second) : NULL;
	if (!row)
		return NULL;

	g_autoptr(GPtrArray) rules = rule_array_new();
	GError *failure = NULL;
	while (database_next(row, &failure))
		g_ptr_array_add(rules, read_rule(row));
	if (!failure)
		return g_steal_pointer(&rules);
	g_propagate_error(error, failure);
	return NULL;
}

static Rule *kit_rule_new(const Sandbox *record, const PlanRule *planned, size_t number)
{
	Rule *rule =
		rule_new_from(RULE_FROM_KIT, g_strdup_printf("kit:%s:%zu", record->name, number),
			      origin_format(&planned->origin),
			      planned->deny ? RULE_DENY : RULE_ALLOW, planned->host);
	rule->sandbox = g_strdup(record->name);
	rule->kit = g_strdup(planned->origin.kit);
	rule->argument = g_strdup(planned->origin.argument);
	rule->phase = planned->phase == KIT_PHASE_INSTALL ? POLICY_INSTALL : POLICY_RUNTIME;
	return rule;
}

static bool add_kit_rules(GPtrArray *rules, const Sandbox *record, const Plan *plan, GError **error)
{
	g_autoptr(Plan) stored = plan ? NULL : sandbox_load_plan(record, error);
	plan = plan ? plan : stored;
	if (!plan)
		return false;
	size_t count = 0;
	LIST_EACH(planned, plan->rules) {
		if (!planned->methods) {
			g_ptr_array_add(rules, kit_rule_new(record, planned, ++count));
			continue;
		}
		g_autofree char *methods = g_strjoinv(",", (char **)planned->methods);
		for (const char *const *path = planned->paths; *path; path++) {
			Rule *rule = kit_rule_new(record, planned, ++count);
			rule_set_request(rule, methods, *path);
			g_ptr_array_add(rules, rule);
		}
	}
	return true;
}

/* Adds the rules that hold everywhere, and marks the allows that do not count. */
static bool complete(GPtrArray *rules, bool isolated, bool *governed, GError **error)
{
	if (!preset_add_rules(rules, error) || !organisation_add_rules(rules, governed, error))
		return false;
	for (guint i = 0; i < rules->len; i++) {
		Rule *rule = rules->pdata[i];
		const bool local =
			rule->action == RULE_ALLOW && rule->source != RULE_FROM_ORGANISATION;
		rule->ignored = local && isolated && !rule->sandbox;
		rule->inactive = rule->ignored || (local && *governed);
	}
	return true;
}

bool rule_set_load(RuleSet *set, const Sandbox *record, const Plan *plan, GError **error)
{
	PolicyMode mode = { 0 };
	g_autoptr(GPtrArray) rules =
		select_rules(SELECT_RULES "sandbox_id IS ?1 OR sandbox_id IS ?2 ORDER BY position",
			     NULL, record ? record->id : NULL, error);
	if (!rules ||
	    (record && (!add_kit_rules(rules, record, plan, error) ||
			!policy_mode_get(record, &mode, error))) ||
	    !complete(rules, mode.isolated || (record && root_is_builder(record)), &set->governed,
		      error))
		return false;
	set->rules = g_steal_pointer(&rules);
	set->ask = mode.ask && !set->governed;
	return true;
}

GPtrArray *rules_load(const Sandbox *record, GError **error)
{
	RuleSet set;
	return rule_set_load(&set, record, NULL, error) ? set.rules : NULL;
}

static GPtrArray *list_all(GError **error)
{
	g_autoptr(GPtrArray) rules =
		select_rules(SELECT_RULES "stage IS ?1 OR stage IS ?2 ORDER BY position", NULL,
			     "created", error);
	g_autoptr(GPtrArray) records = rules ? sandbox_list(error) : NULL;
	if (!records)
		return NULL;
	for (guint i = 0; i < records->len; i++) {
		g_autoptr(GError) failure = NULL;
		if (!add_kit_rules(rules, records->pdata[i], NULL, &failure) &&
		    !error_is(failure, ERROR_NOT_FOUND)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
	bool governed = false;
	return complete(rules, false, &governed, error) ? g_steal_pointer(&rules) : NULL;
}

GPtrArray *rules_list(const char *sandbox, GError **error)
{
	if (!sandbox)
		return list_all(error);
	g_autoptr(Sandbox) record = sandbox_find(sandbox, error);
	return record ? rules_load(record, error) : NULL;
}

Rule *rules_find_id(const char *id, GError **error)
{
	g_autoptr(GPtrArray) rules = select_rules(
		SELECT_RULES "?1 != ?2 AND substr(rules.id, 1, length(?1)) = ?1", id, "", error);
	if (!rules)
		return NULL;
	if (rules->len == 1)
		return g_ptr_array_steal_index(rules, 0);
	if (rules->len == 0)
		error_set(
			error, ERROR_NOT_FOUND,
			_("you have no rule with the id \"%s\"; a kit's or a preset's rule is not "
			  "removed but overridden, with a deny rule"),
			id);
	else
		error_set(error, ERROR_INVALID,
			  _("several rules have an id that starts with \"%s\""), id);
	return NULL;
}

static void report_missing(const Rule *wanted, const GPtrArray *others, GError **error)
{
	g_autofree char *command = others->len > 0 ? rule_removal_command(others->pdata[0]) : NULL;
	if (command)
		error_set(error, ERROR_NOT_FOUND,
			  _("you have no rule for exactly %s; did you mean: %s"), wanted->text,
			  command);
	else if (wanted->sandbox)
		error_set(error, ERROR_NOT_FOUND, _("you have no rule for %s in sandbox %s"),
			  wanted->text, wanted->sandbox);
	else
		error_set(error, ERROR_NOT_FOUND, _("you have no global rule for %s"),
			  wanted->text);
}

/* Case counts only in the query. */
static bool is_same_text(const char *first, const char *second)
{
	const char *path = strchrnul(first, '/');
	return g_ascii_strcasecmp(first, second) == 0 &&
	       g_str_equal(strchrnul(path, '?'), strchrnul(second + (path - first), '?'));
}

Rule *rules_find(const char *sandbox, const char *pattern, const char *methods, const char *path,
		 GError **error)
{
	HostPattern parsed;
	g_autoptr(Sandbox) record = NULL;
	if (!host_pattern_parse(&parsed, pattern, error) ||
	    (sandbox && !(record = sandbox_find(sandbox, error))))
		return NULL;
	g_autofree char *spelling = host_pattern_format(&parsed);
	g_autoptr(Rule) wanted = rule_new("", sandbox, RULE_ALLOW, spelling);
	if ((methods || path) && !rule_narrow(wanted, methods, path, error))
		return NULL;
	g_autoptr(GPtrArray) rules = select_rules(SELECT_RULES "sandbox_id IS ?1 AND pattern = ?2",
						  record ? record->id : NULL, spelling, error);
	if (!rules)
		return NULL;
	for (guint i = 0; i < rules->len; i++)
		if (is_same_text(((Rule *)rules->pdata[i])->text, wanted->text))
			return g_ptr_array_steal_index(rules, i);
	report_missing(wanted, rules, error);
	return NULL;
}

Rule *rules_find_pattern(const char *sandbox, const char *pattern, GError **error)
{
	return rules_find(sandbox, pattern, NULL, NULL, error);
}
