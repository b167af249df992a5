#include "core/policy/check.h"

#include <string.h>

#include "core/sandbox/lifecycle.h"
#include "core/supervisor/contact.h"

enum {
	ANSWER_TIMEOUT_MS = 10000,
};

/* What the report of a check shows of a rule. */
static const struct {
	const char *key;
	size_t offset;
} rule_texts[] = {
	{ "id", offsetof(Rule, id) },		{ "pattern", offsetof(Rule, pattern) },
	{ "methods", offsetof(Rule, methods) }, { "path", offsetof(Rule, path) },
	{ "text", offsetof(Rule, text) },	{ "sandbox", offsetof(Rule, sandbox) },
	{ "kit", offsetof(Rule, kit) },		{ "argument", offsetof(Rule, argument) },
	{ "origin", offsetof(Rule, origin) },
};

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
		check->target = g_strdup_printf("%s%.*s", *rest == '/' ? "" : "/",
						(int)strcspn(rest, "#"), rest);
	return true;
}

void policy_check_clear(PolicyCheck *check)
{
	g_clear_pointer(&check->target, g_free);
	g_clear_pointer(&check->rule, rule_free);
}

static json_t *pack_rule(const Rule *rule)
{
	json_t *json = json_pack("{si si}", "action", rule->action, "source", rule->source);

	for (size_t i = 0; i < G_N_ELEMENTS(rule_texts); i++) {
		const char *text = G_STRUCT_MEMBER(char *, rule, rule_texts[i].offset);
		if (text)
			json_object_set_new(json, rule_texts[i].key, json_text(text));
	}
	return json;
}

static int get_number(const json_t *json, const char *key)
{
	return (int)json_integer_value(json_object_get(json, key));
}

static Rule *unpack_rule(const json_t *json)
{
	Rule *rule = g_new0(Rule, 1);

	rule->action = get_number(json, "action");
	rule->source = get_number(json, "source");
	for (size_t i = 0; i < G_N_ELEMENTS(rule_texts); i++)
		G_STRUCT_MEMBER(char *, rule, rule_texts[i].offset) =
			g_strdup(json_get_string(json, rule_texts[i].key));
	return rule;
}

/* The addresses that the gateway would judge for @host. False if the name must be looked up. */
static bool find_addresses(const json_t *question, const Host *host, const Endpoint *route,
			   const Detours *detours, const Resolver *resolver, Resolution *found)
{
	if (route || host->is_address) {
		found->addresses[found->count++] = route ? route->address : host->address;
		return true;
	}
	/* An upstream proxy looks names up itself. */
	if (detours_pick(detours, host, json_get_boolean(question, "plain")))
		return true;

	const Resolution *recent = resolver ? resolver_recall(resolver, host->name) : NULL;
	if (recent && recent->count > 0) {
		*found = *recent;
		return true;
	}
	const json_t *given = json_object_get(question, "addresses");
	g_auto(GStrv) texts = json_to_strv(given);
	for (char **text = texts; *text && found->count < RESOLVER_MAX_ADDRESSES; text++)
		found->count += address_parse(&found->addresses[found->count], *text);
	return given != NULL;
}

static json_t *judge(const json_t *question, const Host *host, const Policy *policy,
		     const Detours *detours, const Resolver *resolver)
{
	const PolicyPhase phase =
		json_get_boolean(question, "install") ? POLICY_INSTALL : POLICY_RUNTIME;
	const char *method = json_get_string(question, "method");
	g_autofree char *target = g_uri_unescape_string(json_get_string(question, "target"), NULL);
	const char *path = target ? target : "/";
	Decision decision = policy_decide_request(policy, phase, host, NULL, method, path);
	const Endpoint *route = policy ? policy_route(policy, host) : NULL;
	Resolution found = { 0 };
	char address[ADDRESS_TEXT_SIZE] = "";

	if (decision.verdict == VERDICT_ALLOWED &&
	    !find_addresses(question, host, route, detours, resolver, &found))
		return json_pack("{sb}", "lookUp", true);

	/* The gateway dials whichever addresses are allowed. */
	for (size_t i = 0; i < found.count && (i == 0 || decision.verdict != VERDICT_ALLOWED);
	     i++) {
		const Endpoint endpoint = { found.addresses[i], route ? route->port : host->port };
		const Decision own =
			policy_decide_request(policy, phase, host, &endpoint, method, path);
		if (i == 0 || own.verdict == VERDICT_ALLOWED) {
			decision = own;
			address_format(&endpoint.address, address);
		}
	}
	return json_pack("{sb ss sb sb sb ss so*}", "allowed", decision.verdict == VERDICT_ALLOWED,
			 "reason", reason_names[decision.reason], "ask", decision.ask, "byRequest",
			 decision.by_request, "governed", policy && policy_is_governed(policy),
			 "address", address, "rule",
			 decision.rule ? pack_rule(decision.rule) : NULL);
}

char *policy_check_answer(const char *question, const Policy *policy, const Detours *detours,
			  const Resolver *resolver, GError **error)
{
	g_autoptr(json_t) parsed = question ? json_parse(question, NULL) : NULL;
	const char *name = json_get_string(parsed, "host");
	Host host;

	if (!name || !host_parse(&host, name, strlen(name), 0)) {
		error_set(error, ERROR_INVALID, _("the check names no host"));
		return NULL;
	}
	g_autoptr(json_t) answer = judge(parsed, &host, policy, detours, resolver);
	return json_format(answer, JSON_COMPACT);
}

static char *ask_gateway(const Sandbox *sandbox, const char *question, GError **error)
{
	auto_buffer Buffer fields = { 0 };
	auto_buffer Buffer replies = { 0 };
	Message done;

	fields_add(&fields, "question", question);
	return contact_call(sandbox->directory, CALL_CHECK, &fields, &replies, &done,
			    ANSWER_TIMEOUT_MS, error)
		       ? g_strdup(message_field(&done, "answer"))
		       : NULL;
}

/* As a gateway would answer that this process started. */
static char *ask_stored(const Sandbox *sandbox, const char *question, GError **error)
{
	g_autoptr(Policy) policy = policy_load(sandbox, error);
	Detours *detours = policy ? detours_load(error) : NULL;
	char *answer = detours ? policy_check_answer(question, policy, detours, NULL, error) : NULL;

	g_clear_pointer(&detours, detours_free);
	return answer;
}

/* A gateway has the variables of the command that started it, and files as it last read them. */
static json_t *ask(const Sandbox *sandbox, const json_t *question, GError **error)
{
	g_autofree char *text = json_format(question, JSON_COMPACT);
	g_autoptr(GError) problem = NULL;
	const bool runs = sandbox && sandbox_is_running(sandbox);
	g_autofree char *answer = runs ? ask_gateway(sandbox, text, &problem) : NULL;

	if (problem && !error_is(problem, ERROR_NOT_FOUND)) {
		g_propagate_error(error, g_steal_pointer(&problem));
		return NULL;
	}
	if (!answer)
		answer = ask_stored(sandbox, text, error);
	return answer ? json_parse(answer, error) : NULL;
}

static json_t *look_up(PolicyCheck *check)
{
	json_t *addresses = json_array();
	Resolution found = { 0 };
	char text[ADDRESS_TEXT_SIZE];

	resolver_look_up(check->host.name, &found);
	check->look_up_problem = found.count == 0 ? found.problem : NULL;
	for (size_t i = 0; i < found.count; i++)
		json_array_append_new(addresses,
				      json_string(address_format(&found.addresses[i], text)));
	return addresses;
}

static void take_answer(PolicyCheck *check, const json_t *answer)
{
	const json_t *rule = json_object_get(answer, "rule");
	const char *address = json_get_string(answer, "address");
	Reason reason = REASON_NO_RULE;

	for (Reason each = 0; each < REASONS; each++)
		if (g_strcmp0(reason_names[each], json_get_string(answer, "reason")) == 0)
			reason = each;
	g_clear_pointer(&check->rule, rule_free);
	check->rule = rule ? unpack_rule(rule) : NULL;
	check->decision =
		(Decision){ json_get_boolean(answer, "allowed") ? VERDICT_ALLOWED : VERDICT_BLOCKED,
			    reason, check->rule, json_get_boolean(answer, "ask"),
			    json_get_boolean(answer, "byRequest") };
	check->governed = json_get_boolean(answer, "governed");
	g_strlcpy(check->address, address ? address : "", sizeof(check->address));
}

bool policy_check_run(PolicyCheck *check, const Sandbox *sandbox, PolicyPhase phase,
		      const char *method, GError **error)
{
	char host[HOST_TEXT_SIZE];
	/* A path is any bytes, which JSON cannot hold. */
	g_autofree char *target =
		g_uri_escape_string(check->target ? check->target : "/", "/", FALSE);
	g_autoptr(json_t) question = json_pack(
		"{ss ss ss* sb sb}", "host", host_format(&check->host, host), "target", target,
		"method", method, "plain", check->plain_http, "install", phase == POLICY_INSTALL);
	g_autoptr(json_t) answer = ask(sandbox, question, error);

	if (json_get_boolean(answer, "lookUp")) {
		json_object_set_new(question, "addresses", look_up(check));
		json_decref(answer);
		answer = ask(sandbox, question, error);
	}
	if (answer)
		take_answer(check, answer);
	return answer != NULL;
}
