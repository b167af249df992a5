#include "core/gateway/egress.h"

#include <string.h>

#include "core/gateway/explain.h"

static const char *method_of(const Egress *egress)
{
	return egress->request.method[0] ? egress->request.method : NULL;
}

static Decision decide(const Egress *egress, const Endpoint *endpoint)
{
	const EgressContext *context = egress->context;
	return policy_decide_request(context->policy, context->phase, &egress->request.host,
				     endpoint, method_of(egress), egress->request.target);
}

static LogEntry entry_for(const Egress *egress, const Host *host, Decision decision)
{
	return (LogEntry){
		.host = host,
		.decision = decision,
		.phase = egress->context->phase,
		.transparent = egress->transparent,
		.program = egress->program,
	};
}

int egress_shown_length(const Egress *egress)
{
	const size_t length = strcspn(egress->request.target, "?");
	return (int)MIN(length, LOG_MAX_PATH);
}

static void record(Egress *egress, Decision decision, const char *address)
{
	LogEntry entry = entry_for(egress, &egress->request.host, decision);
	entry.address = address;
	entry.method = method_of(egress);
	entry.tunnel = !entry.method;
	char path[LOG_MAX_PATH + 1];
	if (entry.method) {
		*(char *)mempcpy(path, egress->request.target,
				 (size_t)egress_shown_length(egress)) = '\0';
		entry.path = path;
	}
	if (decision.verdict == VERDICT_ALLOWED)
		entry.credential = egress->credential;
	egress->ticket = log_writer_add(egress->context->log, &entry);
}

static void settle(Egress *egress, EgressState state)
{
	egress->state = state;
	task_queue(egress->owner, egress->context->loop);
}

static void block(Egress *egress, Decision decision, const Endpoint *endpoint)
{
	char text[ADDRESS_TEXT_SIZE];
	const char *address = endpoint && decision.reason == REASON_PRIVATE_ADDRESS
				      ? address_format(&endpoint->address, text)
				      : "";
	record(egress, decision, address);
	egress->message = explain_block(egress, decision, address);
	settle(egress, EGRESS_BLOCKED);
}

void egress_block(Egress *egress, Reason reason)
{
	block(egress, (Decision){ VERDICT_BLOCKED, reason }, NULL);
}

static bool may_go_on(Decision decision)
{
	return decision.verdict == VERDICT_ALLOWED || decision.reason == REASON_NEEDS_HTTP;
}

/* A name that is blocked is not even looked up, since a look-up can carry data out. */
static void conclude(Egress *egress, Decision by_name)
{
	if (!may_go_on(by_name)) {
		block(egress, by_name, NULL);
		return;
	}
	const EgressContext *context = egress->context;
	const EgressRequest *request = &egress->request;
	Detour *detour = detours_pick(context->detours, &request->host, request->plain_http);
	if (detour && !policy_route(context->policy, &request->host))
		egress->detour = detour_ref(detour);
	egress->state = EGRESS_JUDGED;
}

static void on_answer(void *data)
{
	Egress *egress = data;
	egress->hold = NULL;
	conclude(egress, decide(egress, NULL));
	task_queue(egress->owner, egress->context->loop);
}

void egress_judge(Egress *egress)
{
	const Decision by_name = decide(egress, NULL);
	egress->endpoint_count = 0;
	if (by_name.ask) {
		const AskRequest question = { &egress->request.host, egress->context->phase,
					      method_of(egress), egress->request.target,
					      egress->program };
		egress->hold =
			ask_hold(egress->context->questions, &question, by_name, on_answer, egress);
	}
	if (egress->hold)
		egress->state = EGRESS_HELD;
	else
		conclude(egress, by_name);
}

/* The host that is dialled. */
static const Host *next_hop(const Egress *egress)
{
	return egress->detour ? &egress->detour->host : &egress->request.host;
}

static void fail(Egress *egress, const char *step, const Host *host, const char *cause)
{
	char target[HOST_TEXT_SIZE];
	egress->message =
		g_strdup_printf("cannot %s %s%s: %s", step,
				host == &egress->request.host ? "" : "the upstream proxy ",
				host_format(host, target), cause);
	settle(egress, EGRESS_FAILED);
}

static void on_handshaken(Stream *stream, const char *problem, void *data)
{
	Egress *egress = data;
	egress->handshake = NULL;
	egress->stream = stream;
	if (stream)
		settle(egress, EGRESS_OPEN);
	else
		fail(egress, "connect to", &egress->request.host, problem);
}

bool egress_asks_proxy(const Egress *egress)
{
	return egress->detour && !egress->detour->socks && egress->request.plain_http;
}

static void on_dialled(Stream *stream, const Endpoint *endpoint, int cause, void *data)
{
	Egress *egress = data;
	egress->dial = NULL;
	if (!stream) {
		fail(egress, "connect to", next_hop(egress), g_strerror(cause));
		return;
	}
	if (!egress->detour) {
		egress->endpoints[0] = *endpoint;
		egress->endpoint_count = 1;
	}
	const HandshakePlan plan = { &egress->context->trust, &egress->request.host, egress->detour,
				     !egress_asks_proxy(egress), egress->request.protocols };
	egress->handshake = handshake_start(stream, &plan, on_handshaken, egress);
}

/* Keeps the allowed ones of @endpoints, and logs the decision. False if there are none. */
static bool judge_endpoints(Egress *egress, const Endpoint *endpoints, size_t count)
{
	Decision logged = { 0 };
	for (size_t i = 0; i < count; i++) {
		const Decision decision = decide(egress, &endpoints[i]);
		if (i == 0 || decision.verdict == VERDICT_ALLOWED)
			logged = decision;
		if (decision.verdict == VERDICT_ALLOWED)
			egress->endpoints[egress->endpoint_count++] = endpoints[i];
	}
	if (egress->endpoint_count > 0)
		record(egress, logged, NULL);
	else
		block(egress, logged, endpoints);
	return egress->endpoint_count > 0;
}

/* The user chose the proxy, so its addresses are not judged. */
static void dial_hop(Egress *egress, const Address *addresses, size_t count, uint16_t port)
{
	Endpoint endpoints[RESOLVER_MAX_ADDRESSES] = { 0 };
	for (size_t i = 0; i < count; i++)
		endpoints[i] = (Endpoint){ addresses[i], port };
	Loop *loop = egress->context->loop;
	if (egress->detour)
		egress->dial = dial_start(loop, endpoints, count, egress->context->stall_seconds,
					  on_dialled, egress);
	else if (judge_endpoints(egress, endpoints, count))
		egress->dial = dial_start(loop, egress->endpoints, egress->endpoint_count,
					  egress->context->stall_seconds, on_dialled, egress);
}

static void on_resolved(const Resolution *resolution, void *data)
{
	Egress *egress = data;
	egress->lookup = NULL;
	if (resolution->count > 0) {
		dial_hop(egress, resolution->addresses, resolution->count, next_hop(egress)->port);
		return;
	}
	if (!egress->detour)
		record(egress, decide(egress, NULL), NULL);
	fail(egress, "look up", next_hop(egress), resolution->problem);
}

static void find_hop(Egress *egress)
{
	static const Resolution overloaded = { .problem = "too many look-ups are waiting" };
	Resolver *resolver = egress->context->resolver;
	const Host *hop = next_hop(egress);
	if (hop->is_address) {
		dial_hop(egress, &hop->address, 1, hop->port);
		return;
	}
	const Resolution *known = resolver_recall(resolver, hop->name);
	if (!known)
		egress->lookup = resolver_start(resolver, hop->name, on_resolved, egress);
	if (!egress->lookup)
		on_resolved(known ? known : &overloaded, egress);
}

static void open_by_detour(Egress *egress, Decision by_name)
{
	const Host *host = &egress->request.host;
	if (!host->is_address)
		record(egress, by_name, NULL);
	else if (!judge_endpoints(egress, &(Endpoint){ host->address, host->port }, 1))
		return;
	if (egress->detour->problem)
		fail(egress, "connect to", host, egress->detour->problem);
	else
		find_hop(egress);
}

void egress_open(Egress *egress)
{
	egress->state = EGRESS_WAITING;
	const Decision by_name = decide(egress, NULL);
	if (by_name.verdict == VERDICT_BLOCKED) {
		block(egress, by_name, NULL);
		return;
	}
	const Endpoint *route = policy_route(egress->context->policy, &egress->request.host);
	if (egress->detour)
		open_by_detour(egress, by_name);
	else if (route)
		dial_hop(egress, &route->address, 1, route->port);
	else
		find_hop(egress);
}

/* Port 0 stands for wherever a proxy found the name. */
Endpoint egress_endpoint(const Egress *egress)
{
	return egress->endpoint_count > 0 ? egress->endpoints[0] : (Endpoint){ 0 };
}

bool egress_reuse(Egress *egress, const Endpoint *endpoint)
{
	const Decision decision = decide(egress, endpoint->port ? endpoint : NULL);
	if (decision.verdict == VERDICT_BLOCKED)
		return false;
	egress->endpoints[0] = *endpoint;
	egress->endpoint_count = endpoint->port ? 1 : 0;
	egress->state = EGRESS_OPEN;
	record(egress, decision, NULL);
	return true;
}

bool egress_is_allowed(const Egress *egress)
{
	if (egress->state == EGRESS_JUDGED)
		return may_go_on(decide(egress, NULL));
	if (egress->state != EGRESS_WAITING && egress->state != EGRESS_OPEN)
		return true;
	for (size_t i = 0; i < egress->endpoint_count; i++)
		if (decide(egress, &egress->endpoints[i]).verdict == VERDICT_BLOCKED)
			return false;
	return decide(egress, NULL).verdict == VERDICT_ALLOWED;
}

void egress_forget(Egress *egress)
{
	egress->state = EGRESS_IDLE;
	egress->credential = (CredentialUse){ 0 };
	g_clear_pointer(&egress->detour, detour_unref);
}

void egress_finish(Egress *egress, const LogOutcome *outcome)
{
	if (egress->state == EGRESS_HELD || egress->state == EGRESS_JUDGED ||
	    (egress->lookup && !egress->detour))
		record(egress, decide(egress, NULL), NULL);
	if (egress->ticket.id > 0)
		log_writer_finish(egress->context->log, egress->ticket, outcome);
	egress->ticket = (LogTicket){ 0 };
	g_clear_pointer(&egress->hold, ask_cancel);
	g_clear_pointer(&egress->lookup, lookup_cancel);
	g_clear_pointer(&egress->dial, dial_cancel);
	g_clear_pointer(&egress->handshake, handshake_cancel);
	g_clear_pointer(&egress->stream, stream_close);
	g_clear_pointer(&egress->message, g_free);
	egress_forget(egress);
}

void egress_log_refusal(const Egress *egress, const Host *host, Reason reason,
			const LogOutcome *outcome)
{
	LogWriter *log = egress->context->log;
	const LogEntry entry = entry_for(egress, host, (Decision){ VERDICT_BLOCKED, reason });
	log_writer_finish(log, log_writer_add(log, &entry), outcome);
}
