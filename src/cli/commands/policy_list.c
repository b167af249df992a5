/* kitbox policy ls */
#include "cli/output.h"
#include "core/policy/rules.h"

static const Option list_options[] = {
	{ "source", 0, "local|kit|preset|org", N_("Only rules from there") },
	{ "decision", 0, "allow|deny", N_("Only rules of this kind") },
	{ "type", 0, "network|http", N_("Only rules for connections, or only HTTP rules") },
	{ "created-via", 0, "added|approval|default|provisioned", N_("Only rules made this way") },
	{ "include-inactive", 0, NULL, N_("Also the allows that do not count") },
	{ "wide", 0, NULL, N_("Also show each rule's id") },
	{ 0 },
};

enum {
	FILTERS = 4, /* the first options */
};

static bool check_filters(const Call *call, GError **error)
{
	for (const Option *option = list_options; option < list_options + FILTERS; option++) {
		const char *value = call_value(call, option->name);
		g_auto(GStrv) choices = g_strsplit(option->value, "|", -1);
		if (!value || g_strv_contains((const char *const *)choices, value))
			continue;
		g_autofree char *list = g_strjoinv(_(" or "), choices);
		return error_set(error, ERROR_INVALID, _("--%s must be %s, not \"%s\""),
				 option->name, list, value);
	}
	return true;
}

static bool is_wanted(const Call *call, const Rule *rule)
{
	const char *const facts[FILTERS] = { rule_source_name(rule->source),
					     rule_action_name(rule->action),
					     rule->methods ? "http" : "network",
					     rule_created_via(rule) };
	for (size_t i = 0; i < FILTERS; i++) {
		const char *value = call_value(call, list_options[i].name);
		if (value && !g_str_equal(value, facts[i]))
			return false;
	}
	return true;
}

static void print_rules(const GPtrArray *rules, bool wide)
{
	const unsigned columns = wide ? 6 : 5;
	g_autoptr(Table) table = table_new(columns);
	const char *const heading[] = { _("DECISION"), _("RESOURCE"), _("APPLIES TO"),
					_("PHASE"),    _("SOURCE"),   _("ID") };
	table_add_cells(table, heading, columns);
	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		const char *const cells[] = {
			rule->inactive ? _("inactive") : rule_action_name(rule->action),
			rule->text,
			rule->sandbox ? rule->sandbox : _("all sandboxes"),
			rule->kit ? policy_phase_names[rule->phase] : _("any"),
			rule->source == RULE_FROM_USER ? "local" : rule->origin,
			rule->id,
		};
		table_add_cells(table, cells, columns);
	}
	table_print(table, 0);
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
		json_t *entries = json_array();
		for (guint i = 0; i < rules->len; i++)
			json_array_append_new(entries, rule_to_json(rules->pdata[i]));
		g_autoptr(json_t) document = json_pack("{so}", "rules", entries);
		output_data(call, document);
	} else if (rules->len > 0) {
		print_rules(rules, call_has(call, "wide"));
	} else {
		output_line("%s", _("No rules found. What no rule allows is blocked."));
	}
	if (hidden > 0)
		output_note(_("Allows that do not count, shown by --include-inactive: %u"), hidden);
	return true;
}

const Command policy_list_commands[] = {
	{
		.name = "ls",
		.alias = "list",
		.operands = "[SANDBOX]",
		.summary = N_("List all rules, or those that apply to a sandbox"),
		.max_args = 1,
		.options = { list_options, output_options },
		.run = run_list,
	},
	{ 0 },
};
