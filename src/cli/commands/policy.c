/* kitbox policy: the commands about rules. */
#include <string.h>

#include "cli/output.h"
#include "core/match/parameters.h"
#include "core/policy/preset.h"
#include "core/sandbox/sandbox.h"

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

static const Option request_options[] = {
	{ "method", 0, "METHOD,...|ANY", N_("An HTTP rule, for these methods only"), true },
	{ "path", 0, "PATH",
	  N_("An HTTP rule, for these paths only, such as '/repos/*/issues/**'") },
	{ "protocol", 0, "tcp|udp|tcp,udp|udp,tcp" },
	{ "query", 0, "NAME=VALUE", N_("An HTTP rule, for queries with this parameter only"),
	  true },
	{ 0 },
};

/* The --method options as one list, or NULL. */
static char *join_methods(const Call *call)
{
	return call_has(call, "method") ? g_strjoinv(",", (char **)call_values(call, "method"))
					: NULL;
}

/* The --path and --query options as a rule's path, or NULL. */
static char *join_path(const Call *call)
{
	const char *path = call_value(call, "path");
	return call_has(call, "query") ? parameters_append(path, call_values(call, "query"))
				       : g_strdup(path);
}

static bool check_options(const Call *call, GError **error)
{
	if (call_has(call, "path") && strchr(call_value(call, "path"), '?'))
		return error_set(error, ERROR_INVALID,
				 _("--path takes no query; give --query NAME=VALUE"));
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

/* "network SANDBOX HOSTS" is an old spelling, and must not make a rule for all sandboxes. */
static Sandbox *find_leading_sandbox(const Call *call)
{
	if (call->arg_count != 2 || call_has(call, "sandbox") || call_has(call, "global"))
		return NULL;
	Sandbox *record = sandbox_find(call->args[0], NULL);
	if (record)
		output_note(_("warning: a leading sandbox is an old spelling; use: --sandbox %s"),
			    record->name);
	return record;
}

static bool add_rules(const Call *call, RuleAction action, GError **error)
{
	if (!check_options(call, error) || !call_check_choice(call, "protocol", error))
		return false;
	const char *protocol = call_has(call, "protocol") ? call_value(call, "protocol") : "tcp";
	if (action == RULE_ALLOW && g_str_equal(protocol, "udp"))
		return error_set(error, ERROR_UNSUPPORTED, _("only TCP can leave a sandbox"));
	if (action == RULE_ALLOW && strstr(protocol, "udp"))
		output_warning(_("only TCP can leave a sandbox"));
	if (g_str_equal(protocol, "udp")) {
		output_note("%s", _("UDP never leaves a sandbox, and needs no rule"));
		return true;
	}
	const char *sandbox = call_value(call, "sandbox");
	g_autoptr(Sandbox) record = find_leading_sandbox(call);
	const bool leading = record != NULL;
	if (sandbox && !(record = sandbox_find(sandbox, error)))
		return false;

	g_autofree char *list = g_strjoinv(",", (char **)call->args + leading);
	g_auto(GStrv) words = g_strsplit(list, ",", -1);
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();
	for (char **word = words; *word; word++)
		if (*g_strstrip(*word))
			g_ptr_array_add(patterns, *word);
	if (patterns->len == 0)
		return error_set(error, ERROR_INVALID, _("name a host, such as example.com:443"));
	g_ptr_array_add(patterns, NULL);

	g_autofree char *methods = join_methods(call);
	g_autofree char *path = join_path(call);
	const RuleDraft draft = { action, (const char *const *)patterns->pdata, methods, path };
	g_autoptr(GPtrArray) rules = rules_add_draft(record, &draft, error);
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
	if (!check_options(call, error))
		return false;

	const char *sandbox = call_value(call, "sandbox");
	g_autofree char *methods = join_methods(call);
	g_autofree char *path = join_path(call);
	g_autoptr(Rule) rule =
		id ? rules_find_id(id, error)
		   : rules_find(sandbox, pattern ? pattern : call->args[0], methods, path, error);
	if (rule && sandbox && (!rule->sandbox || g_ascii_strcasecmp(sandbox, rule->sandbox) != 0))
		return error_set(error, ERROR_NOT_FOUND, _("rule %s is not one of sandbox %s"),
				 rule->id, sandbox);
	if (!rule || !rules_remove(rule, error))
		return false;
	print_change("removed from", rule);
	return true;
}

static bool run_init(Call *call, GError **error)
{
	if (call->arg_count > 0 && !preset_choose(call->args[0], error))
		return false;
	const Preset *preset = preset_current(error);
	if (!preset)
		return false;
	output_line(_("The preset is %s. %s."), preset->name, _(preset->description));
	if (call->arg_count > 0 && !g_str_equal(preset->name, call->args[0]))
		output_warning(_("KITBOX_POLICY_PRESET is set, and beats the stored choice"));
	return true;
}

static bool run_refresh(Call *call, GError **error)
{
	g_autoptr(GPtrArray) rules = rules_load(NULL, error);
	/* Running sandboxes must hear of a broken policy too, so that they close. */
	return policy_publish(CHANGE_RULES, NULL, rules ? error : NULL) && rules;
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
		.options = { scope_options, request_options },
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
		.options = { scope_options, request_options },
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
		.options = { remove_options, scope_options, request_options },
		.run = run_remove,
	},
	{ 0 },
};

const Command policy_rule_commands[] = {
	{
		.name = "init",
		.alias = "set-default",
		.operands = "[deny-all|balanced|allow-all]",
		.summary = N_("Choose, or show, the preset that all sandboxes start from"),
		.details = N_("deny-all, the default, allows nothing by itself. balanced allows "
			      "model providers, "
			      "code hosts and package registries. allow-all allows every public "
			      "host. Your own rules stay."),
		.max_args = 1,
		.run = run_init,
	},
	{ .name = "allow", .summary = N_("Add an allow rule"), .subcommands = allow_commands },
	{ .name = "deny", .summary = N_("Add a deny rule"), .subcommands = deny_commands },
	{ .name = "rm", .summary = N_("Remove a rule"), .subcommands = remove_commands },
	{
		.name = "refresh",
		.summary = N_("Make running sandboxes read the organisation's policy again"),
		.run = run_refresh,
	},
	{ 0 },
};

const Command policy_commands[] = {
	{ .name = "policy",
	  .summary = N_("Decide what sandboxes may reach, and see what they tried") },
	{ 0 },
};
