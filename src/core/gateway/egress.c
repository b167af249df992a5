#include "core/gateway/egress.h"

#include <string.h>

static Decision decide(const Egress *egress, const Endpoint *endpoint)
{
	const EgressContext *context = egress->context;
	return policy_decide(context->policy, context->phase, &egress->request.host, endpoint);
}

static void record(Egress *egress, Decision decision, const char *address)
{
	const EgressRequest *request = &egress->request;
	const LogEntry entry = {
		.host = &request->host,
		.decision = decision,
		.phase = egress->context->phase,
		.tunnel = request->tunnel,
		.address = address,
		.method = request->tunnel ? NULL : request->method,
		.path = request->tunnel ? NULL : request->path,
	};
	egress->ticket = log_writer_add(egress->context->log, &entry);
}

static void settle(Egress *egress, EgressState state)
{
	egress->state = state;
	task_queue(egress->owner, egress->context->loop);
}

/* Agents and their hooks read this, so it is never translated. */
static char *explain(const Egress *egress, Decision decision, const char *address)
{
	const Host *host = &egress->request.host;
	char target[HOST_TEXT_SIZE];
	host_format(host, target);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "Blocked by network policy: domain %s\n  detail: ", host->name);

	if (decision.reason == REASON_NO_RULE)
		g_string_append_printf(text, "no rule allows %s in the %s phase (default deny)\n",
				       target, policy_phase_names[egress->context->phase]);
	else if (decision.reason == REASON_DENY_RULE)
		g_string_append_printf(text, "%s is denied by the rule %s (%s)\n", target,
				       decision.rule->pattern, decision.rule->origin);
	else if (decision.reason == REASON_PRIVATE_ADDRESS)
		g_string_append_printf(
			text, "%s is a loopback or private address, which only the user can open\n",
			address);
	else
		g_string_append_printf(text, "%s\n", reason_text(decision.reason));

	g_autofree char *pattern = reason_remedy(decision.reason, host->name, host->port, address);
	g_autofree char *command = NULL;
	if (pattern)
		command = rules_command(egress->context->sandbox_name, RULE_ALLOW, pattern);
	else if (decision.rule && !decision.rule->kit)
		command = rule_removal_command(decision.rule);
	if (command)
		g_string_append_printf(text, "  to %s, run on the host: %s\n",
				       pattern ? "allow it" : "remove that rule", command);
	return g_string_free(text, FALSE);
}

static void block(Egress *egress, Decision decision, const Endpoint *endpoint)
{
	char text[ADDRESS_TEXT_SIZE];
	const char *address = endpoint && decision.reason == REASON_PRIVATE_ADDRESS
				      ? address_format(&endpoint->address, text)
				      : "";
	record(egress, decision, address);
	egress->message = explain(egress, decision, address);
	settle(egress, EGRESS_BLOCKED);
}

static void fail(Egress *egress, const char *step, const char *cause)
{
	char target[HOST_TEXT_SIZE];
	egress->message = g_strdup_printf("cannot %s %s: %s", step,
					  host_format(&egress->request.host, target), cause);
	settle(egress, EGRESS_FAILED);
}

static void on_dialled(Stream *stream, const Endpoint *endpoint, int cause, void *data)
{
	Egress *egress = data;
	egress->dial = NULL;
	egress->stream = stream;
	egress->endpoints[0] = *endpoint;
	egress->endpoint_count = stream ? 1 : 0;
	if (stream)
		settle(egress, EGRESS_OPEN);
	else
		fail(egress, "connect to", g_strerror(cause));
}

static void dial_allowed(Egress *egress, const Address *addresses, size_t count, uint16_t port)
{
	Decision logged = { 0 };
	for (size_t i = 0; i < count; i++) {
		const Endpoint endpoint = { addresses[i], port };
		const Decision decision = decide(egress, &endpoint);
		if (i == 0 || decision.verdict == VERDICT_ALLOWED)
			logged = decision;
		if (decision.verdict == VERDICT_ALLOWED)
			egress->endpoints[egress->endpoint_count++] = endpoint;
	}
	if (egress->endpoint_count == 0) {
		block(egress, logged, &(Endpoint){ addresses[0], port });
		return;
	}
	record(egress, logged, NULL);
	egress->dial = dial_start(egress->context->loop, egress->endpoints, egress->endpoint_count,
				  on_dialled, egress);
}

static void on_resolved(const Resolution *resolution, void *data)
{
	Egress *egress = data;
	egress->lookup = NULL;
	if (resolution->count > 0) {
		dial_allowed(egress, resolution->addresses, resolution->count,
			     egress->request.host.port);
		return;
	}
	record(egress, decide(egress, NULL), NULL);
	fail(egress, "look up", resolution->problem);
}

static void look_up(Egress *egress)
{
	static const Resolution overloaded = { .problem = "too many look-ups are waiting" };
	Resolver *resolver = egress->context->resolver;
	const char *name = egress->request.host.name;

	const Resolution *known = resolver_recall(resolver, name);
	if (!known)
		egress->lookup = resolver_start(resolver, name, on_resolved, egress);
	if (!egress->lookup)
		on_resolved(known ? known : &overloaded, egress);
}

void egress_open(Egress *egress, const EgressRequest *request)
{
	egress->request = *request;
	egress->state = EGRESS_WAITING;
	egress->endpoint_count = 0;

	/* A name that is blocked is not even looked up, since a look-up can carry data out. */
	const Decision by_name = decide(egress, NULL);
	if (by_name.verdict == VERDICT_BLOCKED) {
		block(egress, by_name, NULL);
		return;
	}
	const Host *host = &request->host;
	const Endpoint *route = policy_route(egress->context->policy, host);
	if (route)
		dial_allowed(egress, &route->address, 1, route->port);
	else if (host->is_address)
		dial_allowed(egress, &host->address, 1, host->port);
	else
		look_up(egress);
}

bool egress_reuse(Egress *egress, const EgressRequest *request)
{
	const Host *last = &egress->request.host;
	if (egress->endpoint_count != 1 || last->port != request->host.port ||
	    strcmp(last->name, request->host.name) != 0)
		return false;
	const Decision decision = decide(egress, &egress->endpoints[0]);
	if (decision.verdict == VERDICT_BLOCKED)
		return false;
	egress->request = *request;
	egress->state = EGRESS_OPEN;
	record(egress, decision, NULL);
	return true;
}

bool egress_is_allowed(const Egress *egress)
{
	if (egress->state != EGRESS_WAITING && egress->state != EGRESS_OPEN)
		return true;
	for (size_t i = 0; i < egress->endpoint_count; i++)
		if (decide(egress, &egress->endpoints[i]).verdict == VERDICT_BLOCKED)
			return false;
	return decide(egress, NULL).verdict == VERDICT_ALLOWED;
}

void egress_finish(Egress *egress, const LogOutcome *outcome)
{
	if (egress->lookup)
		record(egress, decide(egress, NULL), NULL);
	log_writer_finish(egress->context->log, egress->ticket, outcome);
	egress->ticket = (LogTicket){ 0 };
	egress->state = EGRESS_IDLE;
	g_clear_pointer(&egress->lookup, lookup_cancel);
	g_clear_pointer(&egress->dial, dial_cancel);
	g_clear_pointer(&egress->stream, stream_close);
	g_clear_pointer(&egress->message, g_free);
}

void egress_log_refusal(const EgressContext *context, Reason reason, const LogOutcome *outcome)
{
	const LogEntry entry = { .decision = { VERDICT_BLOCKED, reason }, .phase = context->phase };
	log_writer_finish(context->log, log_writer_add(context->log, &entry), outcome);
}
