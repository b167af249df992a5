/* HTTP rules, presets, the organisation's file and ask mode. Nothing here makes a connection. */
#include <string.h>

#include "core/policy/ask.h"
#include "core/policy/mode.h"
#include "core/policy/preset.h"
#include "core/policy/questions.h"
#include "support/fixture.h"
#include "support/record.h"

static void add(RuleAction action, const char *host, const char *methods, const char *path)
{
	const RuleDraft draft = { action, (const char *const[]){ host, NULL }, methods, path };
	g_autoptr(GPtrArray) rules = rules_add_draft(NULL, &draft, NULL);
	assert_non_null(rules);
}

static Host host_of(const char *text)
{
	Host host;
	assert_true(host_parse(&host, text, strlen(text), 443));
	return host;
}

/* localhost is judged at loopback, and any other name at a public address. */
static Reason judge_in(const Sandbox *record, const char *name, const char *method,
		       const char *target)
{
	g_autoptr(Policy) policy = policy_load(record, NULL);
	const Host host = host_of(name);
	Endpoint endpoint = { address_loopback, host.port };
	if (!host_is_localhost(&host))
		assert_true(address_parse(&endpoint.address, "192.0.2.7"));
	return policy_decide_request(policy, POLICY_RUNTIME, &host, &endpoint, method, target)
		.reason;
}

static Reason judge(const char *name, const char *method, const char *target)
{
	return judge_in(NULL, name, method, target);
}

static void paths_match_by_segment(void **state)
{
	static const struct {
		const char *pattern;
		const char *target;
		bool matches;
	} cases[] = {
		{ "/a", "/a", true },
		{ "/a", "/A/?x=/b", true },
		{ "/a", "/%61", true },
		{ "/a", "/ab", false },
		{ "/a", "/a/b", false },
		{ "/", "/", true },
		{ "/", "/a", false },
		{ "/**", "/", true },
		{ "/a/*", "/a/b", true },
		{ "/a/*", "/a", false },
		{ "/a/*", "/a/b/c", false },
		{ "/a/**", "/a", true },
		{ "/a/**", "/a/b/c", true },
		{ "/a/**", "/ab", false },
		{ "/**/z", "/z/y/z", true },
		{ "/**/z", "/z/y", false },
		{ "/*.git/x", "/a.git.git/x", true },
		{ "/*.git/x", "/a/b.git/x", false },
		{ "/a/%2A", "/a/*", true },
		{ "/a/%2A", "/a/b", false },
		{ "/a/**", "/a/b%2Fc", true },
		{ "/a/*", "/a/b%2Fc", false },
		{ "/a/b", "/a%2Fb", false },
		{ "/a/b%2Fc", "/a/b%2fc", true },
	};
	const Host host = host_of("api.test");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GPtrArray) rules = rule_array_new();
		g_ptr_array_add(rules, rule_new("", NULL, RULE_ALLOW, host.name));
		rule_set_request(rules->pdata[0], "GET", cases[i].pattern);
		g_autoptr(Policy) policy = policy_new(rules);
		const Decision decision = policy_decide_request(policy, POLICY_RUNTIME, &host, NULL,
								"GET", cases[i].target);
		if (decision.reason != (cases[i].matches ? REASON_ALLOW_RULE : REASON_NO_RULE))
			fail_msg("%s against %s: %s", cases[i].target, cases[i].pattern,
				 reason_names[decision.reason]);
	}
}

static void http_and_host_rules_form_one_set(void **state)
{
	add(RULE_ALLOW, "read.test", "get, head", "/v1/**");
	assert_int_equal(judge("read.test", "HEAD", "/v1/a"), REASON_ALLOW_RULE);
	assert_int_equal(judge("read.test", "POST", "/v1/a"), REASON_NO_RULE);
	assert_int_equal(judge("read.test", NULL, NULL), REASON_NEEDS_HTTP);
	add(RULE_ALLOW, "read.test", NULL, NULL);
	assert_int_equal(judge("read.test", NULL, NULL), REASON_ALLOW_RULE);

	add(RULE_DENY, "*.test", "DELETE", NULL);
	assert_int_equal(judge("read.test", NULL, NULL), REASON_NEEDS_HTTP);
	assert_int_equal(judge("read.test", "PROPFIND", "/"), REASON_ALLOW_RULE);
	assert_int_equal(judge("read.test", "delete", "/v1/a"), REASON_DENY_RULE);
	assert_int_equal(judge("other.test", NULL, NULL), REASON_NO_RULE);

	add(RULE_DENY, "read.test", NULL, NULL);
	assert_int_equal(judge("read.test", "GET", "/v1/a"), REASON_DENY_RULE);
}

static void no_spelling_dodges_a_path_deny(void **state)
{
	add(RULE_ALLOW, "**.test", NULL, NULL);
	add(RULE_DENY, "api.test", NULL, "/admin/**");
	static const char *const denied[] = { "/admin", "/ADMIN/", "/%61dmin/x", "/admin%2Fx",
					      "/admin?a" };
	for (size_t i = 0; i < G_N_ELEMENTS(denied); i++)
		assert_int_equal(judge("api.test", "GET", denied[i]), REASON_DENY_RULE);

	static const char *const odd[] = { "//admin",
					   "/./admin",
					   "/x/../admin",
					   "/x/%2e%2E/admin",
					   "/x%2F..%2Fadmin",
					   "/%2Fadmin",
					   "/admin;x",
					   "/x\\..\\admin",
					   "/%2561dmin",
					   "/admin%00",
					   "/admin#",
					   "/%c0%afadmin",
					   "/%zz",
					   "*",
					   "/admin//" };
	for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
		assert_int_equal(judge("api.test", "GET", odd[i]), REASON_AMBIGUOUS_PATH);
		assert_int_equal(judge("plain.test", "GET", odd[i]), REASON_ALLOW_RULE);
	}
}

static void an_http_rule_opens_loopback_only_for_what_it_matches(void **state)
{
	assert_true(preset_choose("allow-all", NULL));
	assert_int_equal(judge("localhost:3000", "GET", "/a"), REASON_PRIVATE_ADDRESS);
	add(RULE_ALLOW, "host.docker.internal:3000", "GET", "/a");
	assert_int_equal(judge("localhost:3000", "GET", "/a"), REASON_ALLOW_RULE);
	assert_int_equal(judge("localhost:3000", "GET", "/b"), REASON_PRIVATE_ADDRESS);
	assert_int_equal(judge("localhost:3000", NULL, NULL), REASON_NEEDS_HTTP);
}

static void every_preset_is_well_formed_and_a_deny_beats_it(void **state)
{
	for (const Preset *preset = presets; preset->name; preset++)
		for (const char *const *text = preset->patterns; *text; text++)
			assert_true(host_pattern_parse(&(HostPattern){ 0 }, *text, NULL));
	assert_int_equal(judge("github.com", NULL, NULL), REASON_NO_RULE);
	assert_true(preset_choose("balanced", NULL));
	assert_int_equal(judge("github.com", NULL, NULL), REASON_ALLOW_RULE);
	assert_int_equal(judge("api.github.com", NULL, NULL), REASON_ALLOW_RULE);
	assert_int_equal(judge("github.com:22", NULL, NULL), REASON_NO_RULE);
	add(RULE_DENY, "github.com", NULL, NULL);
	assert_int_equal(judge("github.com", NULL, NULL), REASON_DENY_RULE);
}

static void an_isolated_sandbox_has_only_its_own_allows(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{runtime: {allow: [kit.test]}}");
	assert_true(preset_choose("allow-all", NULL));
	add(RULE_ALLOW, "global.test", NULL, NULL);
	assert_true(policy_mode_set(box, (PolicyMode){ .isolated = true }, NULL));
	assert_int_equal(judge_in(box, "kit.test", NULL, NULL), REASON_ALLOW_RULE);
	assert_int_equal(judge_in(box, "global.test", NULL, NULL), REASON_NO_RULE);
}

static void a_global_allow_opens_no_private_address_to_an_isolated_sandbox(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{runtime: {allow: ['localhost:443']}}");
	add(RULE_ALLOW, "localhost:443", NULL, NULL);
	assert_int_equal(judge_in(box, "localhost", NULL, NULL), REASON_ALLOW_RULE);
	assert_true(policy_mode_set(box, (PolicyMode){ .isolated = true }, NULL));
	assert_int_not_equal(judge_in(box, "localhost", NULL, NULL), REASON_ALLOW_RULE);
}

static void under_an_organisation_only_its_allows_count_and_every_deny(void **state)
{
	g_autoptr(Sandbox) box =
		record_store("box", "{runtime: {allow: [kit.test], deny: [a.corp.test]}}");
	add(RULE_ALLOW, "mine.test", NULL, NULL);
	add(RULE_DENY, "b.corp.test", NULL, NULL);
	g_setenv("KITBOX_ORG_POLICY",
		 fixture_write(*state, "org.yaml",
			       "allow: ['*.corp.test']\ndeny:\n  - {hosts: [c.corp.test], methods: "
			       "[PUT]}\n"),
		 TRUE);
	assert_int_equal(judge_in(box, "kit.test", NULL, NULL), REASON_NO_RULE);
	assert_int_equal(judge_in(box, "mine.test", NULL, NULL), REASON_NO_RULE);
	assert_int_equal(judge_in(box, "a.corp.test", NULL, NULL), REASON_DENY_RULE);
	assert_int_equal(judge_in(box, "b.corp.test", NULL, NULL), REASON_DENY_RULE);
	assert_int_equal(judge_in(box, "c.corp.test", "PUT", "/"), REASON_DENY_RULE);
	assert_int_equal(judge_in(box, "c.corp.test", "GET", "/"), REASON_ALLOW_RULE);

	fixture_write(*state, "org.yaml", "allow: []\ndney: [a.test]\n");
	g_autoptr(GError) error = NULL;
	assert_null(policy_load(box, &error));
	assert_contains(error->message, "org.yaml:2:1: unknown key \"dney\"");
	g_unsetenv("KITBOX_ORG_POLICY");
}

static void count_release(void *data)
{
	(*(int *)data)++;
}

static AskHold *hold(AskQueue *queue, const Policy *policy, const char *name, const char *target,
		     int *released)
{
	const Host host = host_of(name);
	const Decision decision =
		policy_decide_request(policy, POLICY_RUNTIME, &host, NULL, "POST", target);
	assert_true(decision.ask);
	return ask_hold(queue, &(AskRequest){ &host, POLICY_RUNTIME, "POST", target }, decision,
			count_release, released);
}

static void repeats_share_a_question_and_an_answer_releases_them(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{runtime: {allow: [kit.test]}}");
	add(RULE_ALLOW, "read.test", "GET", NULL);
	assert_true(policy_mode_set(box, (PolicyMode){ .ask = true }, NULL));
	g_autoptr(Policy) policy = policy_load(box, NULL);
	Loop *loop = loop_new();
	AskQueue *queue = ask_queue_new(loop, box);
	int released[3] = { 0 };
	hold(queue, policy, "new.test", "/a", &released[0]);
	hold(queue, policy, "new.test", "/b", &released[0]);
	hold(queue, policy, "read.test", "/*?query", &released[1]);
	AskHold *waiting = hold(queue, policy, "other.test", "/", &released[2]);

	g_autoptr(GPtrArray) questions = questions_list(NULL, NULL);
	assert_int_equal(questions->len, 3);
	assert_true(question_answer(questions->pdata[0], ANSWER_DISMISS, NULL));
	assert_true(question_answer(questions->pdata[1], ANSWER_ALLOW, NULL));
	g_autoptr(Policy) answered = policy_load(box, NULL);
	ask_queue_review(queue, answered, POLICY_RUNTIME);
	loop_turn(loop);
	assert_memory_equal(released, ((int[]){ 2, 1, 0 }), sizeof released);

	/* A star in the guest's path did not become a wildcard. */
	assert_int_equal(judge_in(box, "read.test", "POST", "/*"), REASON_ALLOW_RULE);
	assert_int_equal(judge_in(box, "read.test", "POST", "/other"), REASON_NO_RULE);
	assert_int_equal(judge_in(box, "new.test", NULL, NULL), REASON_NO_RULE);

	ask_cancel(waiting);
	for (int i = 1; i <= ASK_MAX_QUESTIONS; i++) {
		g_autofree char *name = g_strdup_printf("flood%d.test", i);
		AskHold *flood = hold(queue, policy, name, "/", released);
		assert_int_equal(flood == NULL, i == ASK_MAX_QUESTIONS);
		g_clear_pointer(&flood, ask_cancel);
	}
	ask_queue_free(queue);
	loop_free(loop);
}

static void no_spelling_dodges_a_query_deny(void **state)
{
	static const char *const denied[] = {
		"/?dry_run=no",	     "/x?a=1&dry_run=no", "/?dry_run=yes&dry_run=no",
		"/?%64ry_run=%6eo",  "/?DRY_RUN=No",	  "/?a=1;dry_run=no",
		"/?dry_run=no;a",    "/?dry.run=no",	  "/?dry+run=no",
		"/?dry[run=no",	     "/?dry_run[]=no",	  "/?dry_run%5B0%5D=no",
		"/?[dry_run]=no",    "/?+dry_run=no+",	  "/?%2564ry_run=no",
		"/?dry_run=%256eo",  "/?dry_run=no%00x",  "/?dry_run%00x=no",
		"/?%u0064ry_run=no", "/?dry_run=n%ffo",	  "/?dry_run=%EF%BD%8Eo"
	};
	static const char *const allowed[] = { "/",
					       "/?",
					       "/?dry_run",
					       "/?dry_run=not",
					       "/?dry_runs=no",
					       "/?a=dry_run%3Dno",
					       "/?next=%252F&b=100%" };
	add(RULE_ALLOW, "a.test", NULL, NULL);
	add(RULE_DENY, "a.test", NULL, "/**?dry_run=no");
	for (size_t i = 0; i < G_N_ELEMENTS(denied); i++)
		if (judge("a.test", "GET", denied[i]) != REASON_DENY_RULE)
			fail_msg("%s passes", denied[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++)
		if (judge("a.test", "GET", allowed[i]) != REASON_ALLOW_RULE)
			fail_msg("%s is blocked", allowed[i]);
}

static void a_query_allow_needs_every_reading_to_match(void **state)
{
	static const char *const blocked[] = { "/a",
					       "/a?ref=v1",
					       "/b?ref=v1&org=Us",
					       "/a?ref=v1&org=us",
					       "/a?ref=v1&org=Us&org=them",
					       "/a?ref=v1&org=Us&ORG=them",
					       "/a?ref=v1&org=Us&org[]=them",
					       "/a?ref=v1;org=them&org=Us",
					       "/a?ref=v1&x=1;org=Us",
					       "/a?ref=v1&org=Us&%256frg=them" };
	add(RULE_ALLOW, "a.test", "GET", "/a?ref=v*&org=Us");
	assert_int_equal(judge("a.test", "GET", "/a?page=2&org=%55s&ref=v1"), REASON_ALLOW_RULE);
	for (size_t i = 0; i < G_N_ELEMENTS(blocked); i++)
		if (judge("a.test", "GET", blocked[i]) != REASON_NO_RULE)
			fail_msg("%s passes", blocked[i]);

	add(RULE_ALLOW, "a.test", "GET", "/A?org=Us&ref=v*");
	add(RULE_ALLOW, "a.test", "GET", "/a?org=us&ref=v*");
	g_autoptr(GPtrArray) rules = rules_list(NULL, NULL);
	assert_int_equal(rules->len, 2);
	g_autoptr(Rule) rule = rules_find(NULL, "a.test", "GET", "/a?ref=v*&org=us", NULL);
	assert_string_equal(rule->path, "/a?org=us&ref=v*");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_match_by_segment),
		fixture_test(http_and_host_rules_form_one_set),
		fixture_test(no_spelling_dodges_a_path_deny),
		fixture_test(no_spelling_dodges_a_query_deny),
		fixture_test(a_query_allow_needs_every_reading_to_match),
		fixture_test(an_http_rule_opens_loopback_only_for_what_it_matches),
		fixture_test(every_preset_is_well_formed_and_a_deny_beats_it),
		fixture_test(a_global_allow_opens_no_private_address_to_an_isolated_sandbox),
		fixture_test(an_isolated_sandbox_has_only_its_own_allows),
		fixture_test(under_an_organisation_only_its_allows_count_and_every_deny),
		fixture_test(repeats_share_a_question_and_an_answer_releases_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
