/* kitbox policy ls */
#include "cli/output.h"
#include "core/policy/rules.h"

static const Option list_options[] = {
	{ "source", 0, "local|kit|preset|org", N_("Only rules from there") },
	{ "decision", 0, "allow|deny", N_("Only rules of this kind") },
	{ "type", 0, "network|http|filesystem|all", N_("Only rules of this type") },
	{ "created-via", 0, "added|approval|default|provisioned", N_("Only rules made this way") },
	{ "protocol", 0, "tcp|udp" },
	{ "include-inactive", 0, NULL, N_("Also the allows that do not count") },
	{ "wide", 0, NULL, N_("Also show each rule's id") },
	{ 0 },
};

enum {
	FILTERS = 5, /* the first options */
};

static bool check_filters(const Call *call, GError **error)
{
	for (const Option *option = list_options; option < list_options + FILTERS; option++)
		if (!call_check_choice(call, option->name, error))
			return false;
	return true;
}

static bool is_wanted(const Call *call, const Rule *rule)
{
	const char *const facts[FILTERS] = { rule_source_name(rule->source),
					     rule_action_name(rule->action),
					     rule->methods ? "http" : "network",
					     rule_created_via(rule), "tcp" };
	for (size_t i = 0; i < FILTERS; i++) {
		const char *value = call_value(call, list_options[i].name);
		if (value && !g_str_equal(value, facts[i]) && !g_str_equal(value, "all"))
			return false;
	}
	return true;
}

static void print_rules(const GPtrArray *rules, bool wide)
{
	const unsigned columns = wide ? 7 : table_columns(4, 6);
	g_autoptr(Table) table = table_new(columns);
	const char *const heading[] = { _("POLICY"), _("SOURCE"), _("APPLIES TO"), _("SUMMARY"),
					_("PHASE"),  _("ORIGIN"), _("ID") };
	table_add_cells(table, heading, columns);
	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		g_autoptr(json_t) entry = rule_to_json(rule);
		g_autofree char *summary = g_strjoin(
			" ", rule->inactive ? _("inactive") : rule_action_name(rule->action),
			rule->text, NULL);
		const char *const cells[] = {
			json_get_string(entry, "policy_id"),
			rule_source_name(rule->source),
			json_get_string(entry, "applies_to"),
			summary,
			rule->kit ? policy_phase_names[rule->phase] : _("any"),
			rule->source == RULE_FROM_USER ? "-" : rule->origin,
			rule->id,
		};
		table_add_cells(table, cells, columns);
	}
	table_print(table, 0);
}

static void print_data(const Call *call, const GPtrArray *rules)
{
	json_t *entries = json_array();
	for (guint i = 0; i < rules->len; i++)
		json_array_append_new(entries, rule_to_json(rules->pdata[i]));
	g_autoptr(json_t) document = json_pack("{so}", "rules", entries);
	output_data(call, document);
}

static bool run_list(Call *call, GError **error)
{
	g_autoptr(GPtrArray) all =
		check_filters(call, error) ? rules_list(call->args[0], error) : NULL;
	if (!all)
		return false;
	g_autoptr(GPtrArray) rules = g_ptr_array_new();
	unsigned hidden = 0;
	for (guint i = 0; i < all->len; i++) {
		Rule *rule = all->pdata[i];
		if (!is_wanted(call, rule))
			continue;
		if (rule->inactive && !call_has(call, "include-inactive"))
			hidden++;
		else
			g_ptr_array_add(rules, rule);
	}

	if (output_format(call) == OUTPUT_DATA) {
		print_data(call, rules);
	} else if (output_format(call) == OUTPUT_QUIET) {
		for (guint i = 0; i < rules->len; i++)
			output_line("%s", ((const Rule *)rules->pdata[i])->id);
	} else if (rules->len > 0) {
		print_rules(rules, call_has(call, "wide"));
	} else {
		output_line("%s", _("No rules found. What no rule allows is blocked."));
	}
	if (hidden > 0)
		output_note(_("Allows that do not count, shown by --include-inactive: %u"), hidden);
	return true;
}

static bool is_named(const Rule *rule, const char *word)
{
	g_autoptr(json_t) entry = rule_to_json(rule);
	return (*word && g_str_has_prefix(rule->id, word)) || g_str_equal(rule->text, word) ||
	       g_str_equal(json_get_string(entry, "policy_id"), word) ||
	       g_str_equal(rule_source_name(rule->source), word);
}

static bool run_inspect(Call *call, GError **error)
{
	g_autoptr(GPtrArray) rules = rules_list(NULL, error);
	if (!rules)
		return false;
	for (guint i = rules->len; i-- > 0;)
		if (!is_named(rules->pdata[i], call->args[0]))
			g_ptr_array_remove_index(rules, i);
	if (rules->len == 0)
		return error_set(error, ERROR_NOT_FOUND,
				 _("no rule or policy is called \"%s\"; \"kitbox policy ls "
				   "--wide\" lists them"),
				 call->args[0]);
	if (output_format(call) == OUTPUT_DATA)
		print_data(call, rules);
	else
		print_rules(rules, true);
	return true;
}

const Command policy_list_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.operands = "[SANDBOX]",
		.summary = N_("List all rules, or those that apply to a sandbox"),
		.max_args = 1,
		.options = { list_options, output_options, output_quiet_options },
		.run = run_list,
	},
	{
		.name = "inspect",
		.operands = "ID|PATTERN|local|kit|preset|org",
		.summary = N_("Show one rule, or all from one source"),
		.min_args = 1,
		.max_args = 1,
		.options = { output_options },
		.run = run_inspect,
	},
	{ 0 },
};
