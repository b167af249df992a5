/* kitbox policy: the commands about rules. */
#include <string.h>

#include "cli/commands/policy_log.h"
#include "cli/output.h"
#include "core/policy/rules.h"

static const Option scope_options[] = {
	{ "sandbox", 0, "NAME", N_("For this sandbox only, rather than for all") },
	{ "global", 'g' },
	{ 0 },
};

static const Option remove_options[] = {
	{ "resource", 0, "PATTERN", N_("Remove the rule for this pattern") },
	{ "id", 0, "ID", N_("Remove the rule whose id is, or starts with, ID") },
	{ "force", 'f' },
	{ 0 },
};

static const Option list_options[] = {
	{ "source", 0, "local|kit", N_("Only your own rules, or only those of kits") },
	{ "decision", 0, "allow|deny", N_("Only rules of this kind") },
	{ "wide", 0, NULL, N_("Also show each rule's id") },
	{ 0 },
};

static bool check_scope(const Call *call, GError **error)
{
	return !call_has(call, "global") || !call_has(call, "sandbox") ||
	       error_set(error, ERROR_INVALID, _("give --sandbox or --global, not both"));
}

static void print_change(const char *what, const Rule *rule)
{
	/* Other tools read this line, so it is not translated. */
	output_line("Rule %s policy local (scope: %s%s): %s", what,
		    rule->sandbox ? "sandbox:" : "global", rule->sandbox ? rule->sandbox : "",
		    rule->id);
}

static bool add_rules(const Call *call, RuleAction action, GError **error)
{
	if (!check_scope(call, error))
		return false;
	g_autofree char *list = g_strjoinv(",", (char **)call->args);
	g_auto(GStrv) words = g_strsplit(list, ",", -1);
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();
	for (char **word = words; *word; word++)
		if (*g_strstrip(*word))
			g_ptr_array_add(patterns, *word);
	if (patterns->len == 0)
		return error_set(error, ERROR_INVALID, _("name a host, such as example.com:443"));
	g_ptr_array_add(patterns, NULL);

	g_autoptr(GPtrArray) rules = rules_add(call_value(call, "sandbox"), action,
					       (const char *const *)patterns->pdata, error);
	for (guint i = 0; rules && i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		print_change("added to", rule);
		if (rule->problem)
			output_warning(rule->problem);
	}
	return rules != NULL;
}

static bool run_allow(Call *call, GError **error)
{
	return add_rules(call, RULE_ALLOW, error);
}

static bool run_deny(Call *call, GError **error)
{
	return add_rules(call, RULE_DENY, error);
}

static bool run_remove(Call *call, GError **error)
{
	const char *id = call_value(call, "id");
	const char *pattern = call_value(call, "resource");
	if ((id != NULL) + (pattern != NULL) + call->arg_count != 1)
		return error_set(error, ERROR_INVALID,
				 _("name one rule, with --resource PATTERN or --id ID"));
	if (!check_scope(call, error))
		return false;

	const char *sandbox = call_value(call, "sandbox");
	g_autoptr(Rule) rule =
		id ? rules_find_id(id, error)
		   : rules_find_pattern(sandbox, pattern ? pattern : call->args[0], error);
	if (rule && sandbox && (!rule->sandbox || g_ascii_strcasecmp(sandbox, rule->sandbox) != 0))
		return error_set(error, ERROR_NOT_FOUND, _("rule %s is not one of sandbox %s"),
				 rule->id, sandbox);
	if (!rule || !rules_remove(rule, error))
		return false;
	print_change("removed from", rule);
	return true;
}

static bool check_choice(const Call *call, const char *name, const char *first, const char *second,
			 GError **error)
{
	const char *value = call_value(call, name);
	return !value || strcmp(value, first) == 0 || strcmp(value, second) == 0 ||
	       error_set(error, ERROR_INVALID, _("--%s must be %s or %s, not \"%s\""), name, first,
			 second, value);
}

static bool is_wanted(const Call *call, const Rule *rule)
{
	const char *source = call_value(call, "source");
	const char *decision = call_value(call, "decision");
	return (!source || strcmp(source, rule->kit ? "kit" : "local") == 0) &&
	       (!decision || strcmp(decision, rule_action_name(rule->action)) == 0);
}

static void print_rules(const GPtrArray *rules, bool wide)
{
	g_autoptr(Table) table = table_new(wide ? 6 : 5);
	const char *const heading[] = { _("DECISION"), _("RESOURCE"), _("APPLIES TO"),
					_("PHASE"),    _("SOURCE"),   _("ID") };
	table_add_cells(table, heading, wide ? 6 : 5);
	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		const char *const cells[] = {
			rule_action_name(rule->action),
			rule->pattern,
			rule->sandbox ? rule->sandbox : _("all sandboxes"),
			rule->kit ? policy_phase_names[rule->phase] : _("any"),
			rule->kit ? rule->origin : "local",
			rule->id,
		};
		table_add_cells(table, cells, wide ? 6 : 5);
	}
	table_print(table, 0);
}

static bool run_list(Call *call, GError **error)
{
	if (!check_choice(call, "source", "local", "kit", error) ||
	    !check_choice(call, "decision", "allow", "deny", error))
		return false;
	g_autoptr(GPtrArray) all = rules_list(call->args[0], error);
	if (!all)
		return false;
	g_autoptr(GPtrArray) rules = g_ptr_array_new();
	for (guint i = 0; i < all->len; i++)
		if (is_wanted(call, all->pdata[i]))
			g_ptr_array_add(rules, all->pdata[i]);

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
	return true;
}

static const char pattern_help[] =
	N_("Patterns: example.com (any port), example.com:443, *.example.com (one more label), "
	   "**.example.com (any depth), api[12].example.com, 192.0.2.7, 192.0.2.0/24, and ** for "
	   "every public host. localhost:PORT is this machine, which a guest reaches as "
	   "host.docker.internal.\n\n"
	   "A deny beats any allow. Running sandboxes follow the rule at once.");

static const Command allow_commands[] = {
	{
		.name = "network",
		.operands = "PATTERN[,PATTERN...]",
		.summary = N_("Allow connections to hosts"),
		.details = pattern_help,
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { scope_options },
		.run = run_allow,
	},
	{ 0 },
};

static const Command deny_commands[] = {
	{
		.name = "network",
		.operands = "PATTERN[,PATTERN...]",
		.summary = N_("Block connections to hosts, and end those that are open"),
		.details = pattern_help,
		.min_args = 1,
		.max_args = ARGS_ANY,
		.options = { scope_options },
		.run = run_deny,
	},
	{ 0 },
};

static const Command remove_commands[] = {
	{
		.name = "network",
		.operands = "[PATTERN]",
		.summary = N_("Remove one of your network rules"),
		.max_args = 1,
		.options = { remove_options, scope_options },
		.run = run_remove,
	},
	{ 0 },
};

static const Command subcommands[] = {
	{ .name = "allow", .summary = N_("Add an allow rule"), .subcommands = allow_commands },
	{ .name = "deny", .summary = N_("Add a deny rule"), .subcommands = deny_commands },
	{ .name = "rm", .summary = N_("Remove a rule"), .subcommands = remove_commands },
	{
		.name = "ls",
		.alias = "list",
		.operands = "[SANDBOX]",
		.summary = N_("List all rules, or those that apply to a sandbox"),
		.max_args = 1,
		.options = { list_options, output_options },
		.run = run_list,
	},
	{
		.name = "log",
		.operands = "[SANDBOX]",
		.summary = N_("Show what was allowed and blocked"),
		.max_args = 1,
		.options = { policy_log_options, output_options },
		.run = policy_log_run,
	},
	{ 0 },
};

const Command policy_commands[] = {
	{
		.name = "policy",
		.summary = N_("Decide what sandboxes may reach, and see what they tried"),
		.subcommands = subcommands,
	},
	{ 0 },
};
