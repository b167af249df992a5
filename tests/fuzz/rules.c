/*
 * The rule matcher. The first line is a request, "HOST METHOD TARGET", and each other a rule,
 * "+HOST" or "-HOST", with " METHODS PATH" for an HTTP rule. Nothing is looked up or dialled.
 */
#include <stdlib.h>
#include <string.h>

#include "core/match/path.h"
#include "core/policy/policy.h"
#include "core/policy/sources.h"
#include "fuzz/fuzz.h"

enum {
	MAX_RULES = 16,
};

typedef struct {
	Host host;
	const char *method;
	const char *target;
} Request;

static void require(bool promise)
{
	if (!promise)
		abort();
}

static Rule *read_rule(const char *line)
{
	g_auto(GStrv) words = g_strsplit(*line ? line + 1 : line, " ", 3);
	HostPattern pattern;
	if (!words[0] || !host_pattern_parse(&pattern, words[0], NULL))
		return NULL;
	g_autofree char *spelling = host_pattern_format(&pattern);
	g_autoptr(Rule) rule = rule_new("", NULL, *line == '-' ? RULE_DENY : RULE_ALLOW, spelling);
	return !words[1] || rule_narrow(rule, words[1], words[2], NULL) ? g_steal_pointer(&rule)
									: NULL;
}

static Reason judge(GPtrArray *rules, const Request *request)
{
	g_autoptr(Policy) policy = policy_new(rules);
	return policy_decide_request(policy, POLICY_RUNTIME, &request->host, NULL, request->method,
				     request->target)
		.reason;
}

/* The verdict of @rule alone: a deny is set against a rule that allows everything. */
static Reason judge_alone(Rule *rule, const Request *request)
{
	g_autoptr(Rule) everything = rule_new("", NULL, RULE_ALLOW, "**");
	g_autoptr(GPtrArray) rules = g_ptr_array_new();
	g_ptr_array_add(rules, rule);
	if (rule->action == RULE_DENY)
		g_ptr_array_add(rules, everything);
	return judge(rules, request);
}

/* The rule that an answer to a question adds matches what was asked, as an allow and as a deny. */
static void check_own_rule(const Request *request)
{
	g_autofree char *path = path_pattern_for(request->target);
	char host[HOST_TEXT_SIZE];
	g_autoptr(Rule) rule = rule_new("", NULL, RULE_ALLOW, host_format(&request->host, host));
	HostPattern pattern;
	if (!path || !host_pattern_parse(&pattern, host, NULL))
		return;
	require(rule_narrow(rule, NULL, path, NULL));
	require(judge_alone(rule, request) == REASON_ALLOW_RULE);
	rule->action = RULE_DENY;
	require(judge_alone(rule, request) == REASON_DENY_RULE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_RULES);
	g_auto(GStrv) words = g_strsplit(lines[0] ? lines[0] : "", " ", 3);
	Request request = { 0 };
	if (g_strv_length(words) < 3 || !host_parse(&request.host, words[0], strlen(words[0]), 443))
		return 0;
	request.method = words[1];
	request.target = words[2];
	check_own_rule(&request);

	/* Rules form one set: together they allow just what one of them allows and none refuses. */
	g_autoptr(GPtrArray) rules = rule_array_new();
	bool allowed = false;
	bool refused = false;
	for (char **line = lines + 1; *line; line++) {
		Rule *rule = read_rule(*line);
		if (!rule)
			continue;
		g_ptr_array_add(rules, rule);
		const bool passes = judge_alone(rule, &request) == REASON_ALLOW_RULE;
		allowed |= rule->action == RULE_ALLOW && passes;
		refused |= rule->action == RULE_DENY && !passes;
	}
	require((judge(rules, &request) == REASON_ALLOW_RULE) == (allowed && !refused));
	return 0;
}
