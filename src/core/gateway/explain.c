#include "core/gateway/explain.h"

static void add_detail(GString *text, const Egress *egress, Decision decision, const char *address)
{
	const EgressRequest *request = &egress->request;
	char host[HOST_TEXT_SIZE];
	host_format(&request->host, host);
	g_autofree char *what =
		decision.by_request && request->method[0]
			? g_strdup_printf("%s %s%.*s", request->method, host,
					  egress_shown_length(egress), request->target)
			: g_strdup(host);

	if (decision.reason == REASON_NO_RULE)
		g_string_append_printf(text, "no rule allows %s in the %s phase (default deny)\n",
				       what, policy_phase_names[egress->context->phase]);
	else if (decision.reason == REASON_DENY_RULE)
		g_string_append_printf(text, "%s is denied by the rule %s (%s)\n", what,
				       decision.rule->text, decision.rule->origin);
	else if (decision.reason == REASON_PRIVATE_ADDRESS)
		g_string_append_printf(
			text, "%s is a loopback or private address, which only the user can open\n",
			address);
	else
		g_string_append_printf(text, "%s\n", reason_text(decision.reason));
}

char *explain_block(const Egress *egress, Decision decision, const char *address)
{
	const Host *host = &egress->request.host;
	GString *text = g_string_new(NULL);
	g_string_printf(text, "Blocked by network policy: domain %s\n  detail: ", host->name);
	add_detail(text, egress, decision, address);

	g_autofree char *pattern = reason_remedy(decision.reason, host->name, host->port, address);
	g_autofree char *command = NULL;
	if (pattern)
		command = rules_command(egress->context->sandbox_name, RULE_ALLOW, pattern);
	else if (decision.reason == REASON_DENY_RULE && decision.rule->source == RULE_FROM_USER)
		command = rule_removal_command(decision.rule);
	if (command)
		g_string_append_printf(text, "  to %s, run on the host: %s\n",
				       pattern ? "allow it" : "remove that rule", command);
	return g_string_free(text, FALSE);
}
