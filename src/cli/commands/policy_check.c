/* kitbox policy check */
#include "cli/output.h"
#include "core/policy/check.h"
#include "core/sandbox/sandbox.h"

static const Option check_options[] = {
	{ "sandbox", 0, "NAME", N_("Also with this sandbox's own rules and its kits'") },
	{ "phase", 0, "runtime|install", N_("In this phase; runtime by default") },
	{ "verbose", 'v' },
	{ "protocol", 0, "tcp|udp" },
	{ 0 },
};

static const Option method_options[] = {
	{ "method", 0, "METHOD", N_("The request's method; GET by default") },
	{ 0 },
};

typedef struct {
	const PolicyCheck *check;
	const char *sandbox;
	const char *method; /* NULL for a connection */
	PolicyPhase phase;
} Report;

static char *format_target(const Report *report)
{
	char host[HOST_TEXT_SIZE];
	const char *path = report->check->target;
	return rule_format(host_format(&report->check->host, host), report->method,
			   path ? path : "/");
}

static char *format_remedy(const Report *report)
{
	const PolicyCheck *check = report->check;
	const Decision *decision = &check->decision;
	g_autofree char *pattern =
		reason_remedy(decision->reason, check->host.name, check->host.port, check->address);
	const bool narrow = decision->reason == REASON_NO_RULE && decision->by_request;
	if (pattern && (!check->governed || decision->reason != REASON_NO_RULE))
		return rules_request_command(report->sandbox, RULE_ALLOW, pattern,
					     narrow ? report->method : NULL,
					     check->target ? check->target : "/");
	if (decision->reason == REASON_DENY_RULE && decision->rule->source == RULE_FROM_USER)
		return rule_removal_command(decision->rule);
	return NULL;
}

static void print_text(const Report *report)
{
	const PolicyCheck *check = report->check;
	const Rule *rule = check->decision.rule;
	g_autofree char *target = format_target(report);
	/* Other tools read this line, so it is not translated. */
	output_line("%s: %s", check->decision.verdict == VERDICT_ALLOWED ? "Allowed" : "Denied",
		    target);

	g_autoptr(Table) table = table_new(2);
	table_add(table, _("Because"), reason_describe(check->decision.reason));
	if (rule) {
		g_autofree char *text = g_strdup_printf(
			"%s %s (%s)", rule_action_name(rule->action), rule->text, rule->origin);
		table_add(table, _("Rule"), text);
	}
	g_autofree char *remedy = format_remedy(report);
	const char *const rows[][2] = {
		{ _("Kit"), rule ? rule->kit : NULL },
		{ _("Argument"), rule ? rule->argument : NULL },
		{ _("Address"), *check->address ? check->address : NULL },
		{ _("Look-up"), check->look_up_problem },
		{ _("Ask mode"),
		  check->decision.ask ? _("It would be held for your answer") : NULL },
		{ _("Policy"),
		  check->governed ? _("Only your organisation's allows count") : NULL },
		{ _("To allow"), remedy },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i][1])
			table_add_cells(table, rows[i], 2);
	table_print(table, 2);
	if (check->decision.reason == REASON_NEEDS_HTTP)
		output_note(_("Check a single request with: kitbox policy check http URL"));
}

static json_t *report_to_json(const Report *report)
{
	const PolicyCheck *check = report->check;
	const Decision *decision = &check->decision;
	const Rule *rule = decision->rule;
	const bool allowed = decision->verdict == VERDICT_ALLOWED;
	const char *kind = decision->reason == REASON_DENY_RULE ? "explicit" : "implicit";
	char host[HOST_TEXT_SIZE];
	host_format(&check->host, host);
	g_autofree char *scope =
		report->sandbox ? g_strconcat("sandbox:", report->sandbox, NULL) : NULL;

	return json_pack(
		"{sb ss ss ss ss ss ss s{sb} ss* ss* ss* ss* ss* ss ss sb ss* so* so*}", "allowed",
		allowed, "action", "net:connect:tcp", "context", scope ? scope : "global", "type",
		report->method ? "http" : "network", "target", host, "resource_type", "net:domain",
		"resource_value", host, "governance", "active", check->governed, "deny_kind",
		allowed ? NULL : kind, "reason", allowed ? NULL : reason_text(decision->reason),
		"origin", rule ? rule->origin : NULL, "rule", rule ? rule->text : NULL, "kit",
		rule ? rule->kit : NULL, "code", reason_names[decision->reason], "phase",
		policy_phase_names[report->phase], "ask", decision->ask, "address",
		*check->address ? check->address : NULL, "method",
		report->method ? json_text(report->method) : NULL, "path",
		report->method && check->target ? json_text(check->target) : NULL);
}

/* No rule can allow it. */
static void print_udp(const Call *call, Report report)
{
	PolicyCheck check = { .host = report.check->host,
			      .decision = { .verdict = VERDICT_BLOCKED,
					    .reason = REASON_NO_RULE } };
	report.check = &check;
	g_autofree char *target = format_target(&report);
	g_autoptr(json_t) document = report_to_json(&report);
	json_object_set_new(document, "action", json_string("net:connect:udp"));
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, document);
	else
		output_line("Denied: %s\n  %s", target, _("only TCP can leave a sandbox"));
}

static bool run(Call *call, const char *method, GError **error)
{
	if (!call_check_choice(call, "phase", error) || !call_check_choice(call, "protocol", error))
		return false;
	const bool install =
		g_strcmp0(call_value(call, "phase"), policy_phase_names[POLICY_INSTALL]) == 0;
	const char *sandbox = call_value(call, "sandbox");
	g_auto(PolicyCheck) check = { 0 };
	g_autoptr(Sandbox) record = NULL;
	if (!policy_check_parse(&check, call->args[0], error) ||
	    (sandbox && !(record = sandbox_find(sandbox, error))))
		return false;

	Report report = { &check, record ? record->name : NULL, method,
			  install ? POLICY_INSTALL : POLICY_RUNTIME };
	if (g_strcmp0(call_value(call, "protocol"), "udp") == 0) {
		print_udp(call, report);
		return false;
	}
	if (!policy_check_run(&check, record, report.phase, method, error))
		return false;
	if (check.decision.reason == REASON_NEEDS_HTTP && check.target) {
		report.method = "GET";
		if (!policy_check_run(&check, record, report.phase, report.method, error))
			return false;
	}
	if (output_format(call) == OUTPUT_DATA) {
		g_autoptr(json_t) document = report_to_json(&report);
		output_data(call, document);
	} else {
		print_text(&report);
	}
	return check.decision.verdict == VERDICT_ALLOWED;
}

static bool run_network(Call *call, GError **error)
{
	return run(call, NULL, error);
}

static bool run_http(Call *call, GError **error)
{
	const char *given = call_value(call, "method");
	g_autofree char *method = g_ascii_strup(given ? given : "GET", -1);
	if (!g_regex_match_simple("^[A-Z][A-Z-]*$", method, 0, 0))
		return error_set(error, ERROR_INVALID, _("\"%s\" is not one HTTP method"), method);
	return run(call, method, error);
}

static const char details[] =
	N_("Names the rule that decides, and exits with 1 if it is denied. An "
	   "allowed name is looked up, as the gateway would do.");

static const Command subcommands[] = {
	{
		.name = "network",
		.operands = "HOST[:PORT]|URL",
		.summary = N_("Judge a connection; the port is 443 by default"),
		.details = details,
		.min_args = 1,
		.max_args = 1,
		.options = { check_options, output_options },
		.run = run_network,
	},
	{
		.name = "http",
		.operands = "URL",
		.summary = N_("Judge one HTTP request"),
		.details = details,
		.min_args = 1,
		.max_args = 1,
		.options = { method_options, check_options, output_options },
		.run = run_http,
	},
	{ 0 },
};

const Command policy_check_commands[] = {
	{
		.name = "check",
		.summary = N_("Say whether something would be allowed, and why"),
		.subcommands = subcommands,
	},
	{ 0 },
};
