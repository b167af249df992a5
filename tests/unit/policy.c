/* Decisions and stored rules. Nothing here makes a connection. */
#include "core/policy/policy.h"

#include <string.h>

#include "core/policy/review.h"
#include "core/sandbox/settings.h"
#include "support/fixture.h"
#include "support/record.h"

static const char public_address[] = "192.0.2.7";

/* The reason for the decision on @target, once it has resolved to @address. */
static Reason judge(const Policy *policy, PolicyPhase phase, const char *target,
		    const char *address)
{
	Host host;
	assert_true(host_parse(&host, target, strlen(target), 443));
	Endpoint endpoint = { .port = host.port };
	assert_true(address_parse(&endpoint.address, address));
	const Decision decision = policy_decide(policy, phase, &host, &endpoint);
	assert_int_equal(decision.verdict == VERDICT_ALLOWED, decision.reason == REASON_ALLOW_RULE);
	return decision.reason;
}

static Reason judge_stored(const Sandbox *record, const char *target, const char *address)
{
	g_autoptr(Policy) policy = policy_load(record, NULL);
	assert_non_null(policy);
	return judge(policy, POLICY_RUNTIME, target, address);
}

static void kit_rules_hold_in_their_phase_and_the_users_in_both(void **state)
{
	g_autoptr(Sandbox) box =
		record_store("box", "{install: {allow: [pkg.test]}, runtime: {allow: [api.test]}}");
	record_add_rule(NULL, RULE_ALLOW, "mine.test");
	g_autoptr(Policy) policy = policy_load(box, NULL);

	for (PolicyPhase phase = 0; phase < POLICY_PHASES; phase++) {
		assert_int_equal(judge(policy, phase, "pkg.test", public_address),
				 phase == POLICY_INSTALL ? REASON_ALLOW_RULE : REASON_NO_RULE);
		assert_int_equal(judge(policy, phase, "api.test", public_address),
				 phase == POLICY_RUNTIME ? REASON_ALLOW_RULE : REASON_NO_RULE);
		assert_int_equal(judge(policy, phase, "mine.test", public_address),
				 REASON_ALLOW_RULE);
	}
	const Decision decision = policy_try_pattern(policy, POLICY_RUNTIME, "api.test:443");
	assert_string_equal(decision.rule->origin, "net.yaml:5");
	assert_int_equal(judge(NULL, POLICY_RUNTIME, "api.test", public_address), REASON_NO_POLICY);
}

static void a_deny_beats_any_allow(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{runtime: {deny: ['*.ads.test']}}");
	record_add_rule("box", RULE_ALLOW, "**");
	record_add_rule("box", RULE_ALLOW, "x.ads.test:443");
	record_add_rule(NULL, RULE_DENY, "198.51.100.0/24");

	assert_int_equal(judge_stored(box, "x.ads.test", public_address), REASON_DENY_RULE);
	assert_int_equal(judge_stored(box, "a.test", "198.51.100.9"), REASON_DENY_RULE);
	assert_int_equal(judge_stored(box, "a.test", public_address), REASON_ALLOW_RULE);
}

static void a_sandboxes_rule_is_its_own_and_goes_with_it(void **state)
{
	g_autoptr(Sandbox) one = record_store("one", "{}");
	g_autoptr(Sandbox) two = record_store("two", "{}");
	record_add_rule("one", RULE_ALLOW, "a.test");
	assert_int_equal(judge_stored(one, "a.test", public_address), REASON_ALLOW_RULE);
	assert_int_equal(judge_stored(two, "a.test", public_address), REASON_NO_RULE);

	assert_true(sandbox_discard(one->id, NULL));
	g_autoptr(Sandbox) again = record_store("one", "{}");
	assert_int_equal(judge_stored(again, "a.test", public_address), REASON_NO_RULE);
}

static void neither_a_kit_nor_a_wildcard_opens_a_private_address(void **state)
{
	static const char *const addresses[] = {
		"127.0.0.1",
		"127.9.9.9",
		"0.0.0.0",
		"10.1.2.3",
		"172.31.0.1",
		"192.168.1.1",
		"169.254.1.1",
		"100.64.0.1",
		"224.0.0.1",
		"::",
		"::1",
		"::ffff:127.0.0.1",
		"fe80::1",
		"fd00::1",
		"ff02::1",
		"2002:a00:1::",
		"64:ff9b::a00:1",
		"255.255.255.255",
		"::192.168.1.1",
	};
	g_autoptr(Sandbox) box = record_store(
		"box",
		"{runtime: {allow: [localhost, 127.0.0.0/8, 10.0.0.0/8, 'fe80::/10', a.test]}}");
	static const char *const wide[] = { "**",   "0.0.0.0/0", "0.0.0.0/1",
					    "::/0", "local*",	 "a.test" };
	for (size_t i = 0; i < G_N_ELEMENTS(wide); i++)
		record_add_rule(NULL, RULE_ALLOW, wide[i]);
	g_autoptr(Policy) policy = policy_load(box, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
		char literal[HOST_TEXT_SIZE];
		assert_int_equal(judge(policy, POLICY_RUNTIME, "a.test", addresses[i]),
				 REASON_PRIVATE_ADDRESS);
		assert_int_equal(judge(policy, POLICY_RUNTIME, host_join(addresses[i], 80, literal),
				       addresses[i]),
				 REASON_PRIVATE_ADDRESS);
	}
	assert_int_equal(judge(policy, POLICY_RUNTIME, "localhost", "127.0.0.1"),
			 REASON_PRIVATE_ADDRESS);
	static const char *const open[] = { "172.32.0.1", "2001:db8::1", "64:ff9b::c000:207" };
	for (size_t i = 0; i < G_N_ELEMENTS(open); i++)
		assert_int_equal(judge(policy, POLICY_RUNTIME, "a.test", open[i]),
				 REASON_ALLOW_RULE);
}

static void the_users_rule_opens_just_the_address_that_it_names(void **state)
{
	g_autoptr(Sandbox) box = record_store("box", "{runtime: {allow: [a.test, localhost]}}");
	record_add_rule("box", RULE_ALLOW, "10.1.0.0/16:443");
	record_add_rule("box", RULE_ALLOW, "localhost:8080");

	assert_int_equal(judge_stored(box, "10.1.2.3", "10.1.2.3"), REASON_ALLOW_RULE);
	assert_int_equal(judge_stored(box, "a.test", "10.1.2.3"), REASON_ALLOW_RULE);
	assert_int_equal(judge_stored(box, "b.test", "10.1.2.3"), REASON_NO_RULE);
	assert_int_equal(judge_stored(box, "a.test:22", "10.1.2.3"), REASON_PRIVATE_ADDRESS);
	assert_int_equal(judge_stored(box, "a.test", "10.2.0.1"), REASON_PRIVATE_ADDRESS);
	assert_int_equal(judge_stored(box, "localhost:8080", "::1"), REASON_ALLOW_RULE);
	assert_int_equal(judge_stored(box, "localhost:22", "127.0.0.1"), REASON_PRIVATE_ADDRESS);
	assert_int_equal(judge_stored(box, "a.test:8080", "127.0.0.1"), REASON_PRIVATE_ADDRESS);
}

static void settings_and_the_mirror_consent_but_allow_nothing(void **state)
{
	g_autoptr(Sandbox) box =
		record_store("box", "{runtime: {allow: ['*.test', a.corp.test, localhost]}}");
	assert_true(settings_set(SETTING_PRIVATE_DOMAINS, "[\"*.corp.test\", \"l*\"]", NULL));
	assert_true(
		settings_set(SETTING_NETWORK_HOSTS, "{\"mock.test:443\": \"10.0.0.9:443\"}", NULL));
	g_autoptr(Policy) policy = policy_load(box, NULL);
	policy_add_mirror(policy, "http://apt.test/debian");

	static const struct {
		const char *target;
		const char *address;
		Reason reason;
	} cases[] = {
		{ "a.corp.test", "10.0.0.1", REASON_ALLOW_RULE },
		{ "b.corp.test", "10.0.0.1", REASON_NO_RULE },
		{ "localhost", "127.0.0.1", REASON_PRIVATE_ADDRESS },
		{ "mock.test", "10.0.0.9", REASON_ALLOW_RULE },
		{ "mock.test", "10.0.0.8", REASON_PRIVATE_ADDRESS },
		{ "mock.test:22", "10.0.0.9", REASON_PRIVATE_ADDRESS },
		{ "apt.test:80", "10.0.0.1", REASON_ALLOW_RULE },
		{ "apt.test:22", "10.0.0.1", REASON_PRIVATE_ADDRESS },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(judge(policy, POLICY_RUNTIME, cases[i].target, cases[i].address),
				 cases[i].reason);
}

static guint count_rules(void)
{
	g_autoptr(GPtrArray) rules = rules_list(NULL, NULL);
	return rules->len;
}

static void adding_is_all_or_nothing_and_can_be_repeated(void **state)
{
	g_autoptr(GError) error = NULL;
	assert_null(rules_add_to(NULL, RULE_ALLOW, (const char *const[]){ "a.test", "*", NULL },
				 &error));
	assert_contains(error->message, "'**'");
	assert_int_equal(count_rules(), 0);

	record_add_rule(NULL, RULE_ALLOW, "a.test");
	record_add_rule(NULL, RULE_ALLOW, "A.test.");
	assert_int_equal(count_rules(), 1);
}

static void an_allow_never_undoes_a_deny(void **state)
{
	record_add_rule(NULL, RULE_ALLOW, "*.a.test");
	record_add_rule(NULL, RULE_DENY, "*.a.test");
	g_autoptr(GError) error = NULL;
	assert_null(rules_add_to(NULL, RULE_ALLOW,
				 (const char *const[]){ "b.test", "*.a.test", NULL }, &error));
	assert_contains(error->message, "kitbox policy rm network --resource '*.a.test'");
	assert_int_equal(count_rules(), 1);

	g_autoptr(GPtrArray) added =
		rules_add_to(NULL, RULE_ALLOW, (const char *const[]){ "x.a.test", NULL }, NULL);
	assert_contains(((const Rule *)added->pdata[0])->problem, "stays blocked");

	g_autoptr(Rule) deny = rules_find_pattern(NULL, "*.A.test", NULL);
	g_autofree char *start = g_strndup(deny->id, 8);
	g_autoptr(Rule) same = rules_find_id(start, NULL);
	assert_true(rules_remove(same, NULL));
	assert_int_equal(judge_stored(NULL, "x.a.test", public_address), REASON_ALLOW_RULE);
	assert_null(rules_find_id("", NULL));
}

static void note_report(JobEvent event, const char *text, void *data)
{
	g_string_append(data, text);
}

static bool agree(const char *question, void *data)
{
	g_string_append(data, question);
	return true;
}

static void create_asks_about_a_kits_loopback_rule(void **state)
{
	g_autoptr(Sandbox) box =
		record_store("box", "{runtime: {allow: ['localhost:81', b.test]}}");
	g_autoptr(GString) said = g_string_new(NULL);
	static const JobOps unattended = { note_report };
	g_autoptr(Job) silent = job_new(&unattended, said);
	assert_true(policy_review_kits(box, silent, NULL));
	assert_contains(said->str, "kitbox policy allow network --sandbox box localhost:81");
	assert_int_equal(judge_stored(box, "localhost:81", "127.0.0.1"), REASON_PRIVATE_ADDRESS);

	static const JobOps attended = { note_report, agree };
	g_autoptr(Job) agreeing = job_new(&attended, said);
	assert_true(policy_review_kits(box, agreeing, NULL));
	assert_contains(said->str, "Kit net asks to reach localhost:81");
	assert_int_equal(judge_stored(box, "localhost:81", "127.0.0.1"), REASON_ALLOW_RULE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(kit_rules_hold_in_their_phase_and_the_users_in_both),
		fixture_test(a_deny_beats_any_allow),
		fixture_test(a_sandboxes_rule_is_its_own_and_goes_with_it),
		fixture_test(neither_a_kit_nor_a_wildcard_opens_a_private_address),
		fixture_test(the_users_rule_opens_just_the_address_that_it_names),
		fixture_test(settings_and_the_mirror_consent_but_allow_nothing),
		fixture_test(adding_is_all_or_nothing_and_can_be_repeated),
		fixture_test(an_allow_never_undoes_a_deny),
		fixture_test(create_asks_about_a_kits_loopback_rule),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
