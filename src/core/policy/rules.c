/* Reading rules. rules_edit.c changes them. */
#include "core/policy/rules.h"

#include <string.h>

#include "base/text.h"
#include "core/match/host.h"
#include "core/sandbox/sandbox.h"
#include "core/sandbox/store.h"

#define SELECT_RULES                                                                               \
	"SELECT rules.id, name, action, pattern FROM rules"                                        \
	" LEFT JOIN sandboxes ON sandboxes.id = sandbox_id WHERE "

Rule *rule_new(const char *id, const char *sandbox, RuleAction action, const char *pattern)
{
	Rule *rule = g_new(Rule, 1);
	*rule = (Rule){
		.id = g_strdup(id),
		.action = action,
		.pattern = g_strdup(pattern),
		.sandbox = g_strdup(sandbox),
		.origin = g_strdup(sandbox ? "sandbox" : "global"),
	};
	return rule;
}

void rule_free(Rule *rule)
{
	g_free(rule->id);
	g_free(rule->pattern);
	g_free(rule->sandbox);
	g_free(rule->kit);
	g_free(rule->origin);
	g_free(rule->problem);
	g_free(rule);
}

GPtrArray *rule_array_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
}

const char *rule_action_name(RuleAction action)
{
	return action == RULE_ALLOW ? "allow" : "deny";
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
	while (database_next(row, &failure)) {
		const bool allow = strcmp(database_text(row, 2), rule_action_name(RULE_ALLOW)) == 0;
		g_ptr_array_add(rules,
				rule_new(database_text(row, 0), database_text(row, 1),
					 allow ? RULE_ALLOW : RULE_DENY, database_text(row, 3)));
	}
	if (!failure)
		return g_steal_pointer(&rules);
	g_propagate_error(error, failure);
	return NULL;
}

static Rule *kit_rule_new(const Sandbox *record, const PlanRule *planned, size_t number)
{
	Rule *rule = g_new(Rule, 1);
	*rule = (Rule){
		.id = g_strdup_printf("kit:%s:%zu", record->name, number),
		.action = planned->deny ? RULE_DENY : RULE_ALLOW,
		.pattern = g_strdup(planned->host),
		.sandbox = g_strdup(record->name),
		.kit = g_strdup(planned->origin.kit),
		.phase = planned->phase == KIT_PHASE_INSTALL ? POLICY_INSTALL : POLICY_RUNTIME,
		.origin = origin_format(&planned->origin),
	};
	return rule;
}

static bool add_kit_rules(GPtrArray *rules, const Sandbox *record, GError **error)
{
	g_autoptr(Plan) plan = sandbox_load_plan(record, error);
	if (!plan)
		return false;
	for (size_t i = 0; i < plan->rules.count; i++)
		g_ptr_array_add(rules, kit_rule_new(record, &plan->rules.items[i], i + 1));
	return true;
}

GPtrArray *rules_load(const Sandbox *record, GError **error)
{
	g_autoptr(GPtrArray) rules =
		select_rules(SELECT_RULES "sandbox_id IS ?1 OR sandbox_id IS ?2 ORDER BY position",
			     NULL, record ? record->id : NULL, error);
	if (!rules || (record && !add_kit_rules(rules, record, error)))
		return NULL;
	return g_steal_pointer(&rules);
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
		if (!add_kit_rules(rules, records->pdata[i], &failure) &&
		    !error_is(failure, ERROR_NOT_FOUND)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
	return g_steal_pointer(&rules);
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
		error_set(error, ERROR_NOT_FOUND,
			  _("you have no rule with the id \"%s\"; a kit's rule is not removed but "
			    "overridden, with a deny rule"),
			  id);
	else
		error_set(error, ERROR_INVALID,
			  _("several rules have an id that starts with \"%s\""), id);
	return NULL;
}

Rule *rules_find_pattern(const char *sandbox, const char *pattern, GError **error)
{
	HostPattern parsed;
	g_autoptr(Sandbox) record = NULL;
	if (!host_pattern_parse(&parsed, pattern, error) ||
	    (sandbox && !(record = sandbox_find(sandbox, error))))
		return NULL;
	g_autofree char *spelling = host_pattern_format(&parsed);
	g_autoptr(GPtrArray) rules = select_rules(SELECT_RULES "sandbox_id IS ?1 AND pattern = ?2",
						  record ? record->id : NULL, spelling, error);
	if (!rules)
		return NULL;
	if (rules->len > 0)
		return g_ptr_array_steal_index(rules, 0);
	if (sandbox)
		error_set(error, ERROR_NOT_FOUND, _("you have no rule for %s in sandbox %s"),
			  spelling, sandbox);
	else
		error_set(error, ERROR_NOT_FOUND, _("you have no global rule for %s"), spelling);
	return NULL;
}

static char *format_command(const char *verb, const char *sandbox, const char *option,
			    const char *pattern)
{
	g_autofree char *word = text_shell_word(pattern);
	/* A guest chooses the names that end up here, and one may look like an option. */
	if (pattern[0] == '-' && !*option)
		option = "-- ";
	return g_strdup_printf("kitbox policy %s network %s%s%s%s%s", verb,
			       sandbox ? "--sandbox " : "", sandbox ? sandbox : "",
			       sandbox ? " " : "", option, word);
}

char *rules_command(const char *sandbox, RuleAction action, const char *pattern)
{
	return format_command(rule_action_name(action), sandbox, "", pattern);
}

char *rule_removal_command(const Rule *rule)
{
	return format_command("rm", rule->sandbox, "--resource ", rule->pattern);
}

json_t *rule_to_json(const Rule *rule)
{
	g_autofree char *scope =
		rule->sandbox ? g_strconcat("sandbox:", rule->sandbox, NULL) : NULL;
	json_t *json = json_pack(
		"{ss so ss ss ss ss ss s[o] ss ss ss sb ss* s{ss} s[s]}", "id", rule->id, "name",
		json_text(rule->pattern), "policy_id", rule->kit ? "kit" : "local-policy", "scope",
		scope ? scope : "global", "applies_to", scope ? scope : "all", "resource_type",
		"network", "decision", rule_action_name(rule->action), "resources",
		json_text(rule->pattern), "origin", scope ? "scoped" : "local", "layer", "local",
		"status", "active", "editable", !rule->kit, "sandbox_id", rule->sandbox,
		"provenance", "created_via", rule->kit ? "provisioned" : "added", "actions",
		"net:connect:tcp");
	if (rule->kit)
		json_object_set_new(json, "kit",
				    json_pack("{so so ss}", "name", json_text(rule->kit), "source",
					      json_text(rule->origin), "phase",
					      policy_phase_names[rule->phase]));
	return json;
}
