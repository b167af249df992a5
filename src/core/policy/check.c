#include "core/policy/check.h"

#include <string.h>

#include "core/gateway/detour.h"
#include "core/gateway/resolver.h"
#include "core/sandbox/lifecycle.h"

bool policy_check_parse(PolicyCheck *check, const char *text, GError **error)
{
	g_autofree char *copy = g_strstrip(g_strdup(text));
	const char *scheme_end = strstr(copy, "://");
	const char *authority = scheme_end ? scheme_end + strlen("://") : copy;
	const char *rest = authority + strcspn(authority, "/?#");
	const char *at_sign = memrchr(authority, '@', (size_t)(rest - authority));
	authority = at_sign ? at_sign + 1 : authority;
	check->plain_http = g_ascii_strncasecmp(copy, "http://", strlen("http://")) == 0 ||
			    g_ascii_strncasecmp(copy, "ws://", strlen("ws://")) == 0;

	g_autofree char *name = g_strndup(authority, (size_t)(rest - authority));
	Address address;
	g_autofree char *ascii = NULL;
	if (strchr(name, ':') && address_parse(&address, name))
		ascii = g_strconcat("[", name, "]", NULL);
	else if (g_utf8_validate(name, -1, NULL))
		ascii = g_hostname_to_ascii(name);
	if (!ascii || !host_parse(&check->host, ascii, strlen(ascii), check->plain_http ? 80 : 443))
		return error_set(error, ERROR_INVALID, _("\"%.300s\" is no host, HOST:PORT or URL"),
				 text);
	check->plain_http |= !scheme_end && check->host.port == 80;
	if (scheme_end || *rest)
		check->target = *rest == '/' ? g_strndup(rest, strcspn(rest, "?#")) : g_strdup("/");
	return true;
}

void policy_check_clear(PolicyCheck *check)
{
	g_clear_pointer(&check->target, g_free);
}

/* An upstream proxy looks names up itself, so the gateway judges none of their addresses. */
static bool goes_by_proxy(const PolicyCheck *check)
{
	/* A gateway has the variables of the command that started it, which may not be ours. */
	Detours *detours = check->sandbox && sandbox_is_running(check->sandbox)
				   ? detours_recall(check->sandbox->directory)
				   : detours_load(NULL);
	const bool proxied = detours && detours_pick(detours, &check->host, check->plain_http);
	g_clear_pointer(&detours, detours_free);
	return proxied;
}

void policy_check_run(PolicyCheck *check, const Policy *policy, PolicyPhase phase,
		      const char *method)
{
	const Host *host = &check->host;
	const char *target = check->target ? check->target : "/";
	check->decision = policy_decide_request(policy, phase, host, NULL, method, target);
	if (check->decision.verdict == VERDICT_BLOCKED)
		return;

	const Endpoint *route = policy_route(policy, host);
	Resolution found = { 0 };
	if (route || host->is_address)
		found.addresses[found.count++] = route ? route->address : host->address;
	else if (!goes_by_proxy(check))
		resolver_look_up(host->name, &found);
	check->look_up_problem = found.count == 0 ? found.problem : NULL;

	/* The gateway dials whichever addresses are allowed. */
	for (size_t i = 0; i < found.count; i++) {
		const Endpoint endpoint = { found.addresses[i], route ? route->port : host->port };
		const Decision decision =
			policy_decide_request(policy, phase, host, &endpoint, method, target);
		if (i == 0 || decision.verdict == VERDICT_ALLOWED) {
			check->decision = decision;
			address_format(&endpoint.address, check->address);
		}
		if (decision.verdict == VERDICT_ALLOWED)
			return;
	}
}
