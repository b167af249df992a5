/* Prints the nanoseconds that one decision takes among 10,000 rules: for a connection, then a
 * request. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/policy/policy.h"

enum {
	RULES = 10000,
	KINDS = 5,
	CASES = 2000,
	ROUNDS = 200,
};

typedef struct {
	Host host;
	char target[64];
} Case;

/* Names, wildcards and ranges; HTTP rules on many hosts; and HTTP rules that share one host. */
static Rule *make_rule(unsigned number)
{
	const unsigned n = number / KINDS;
	g_autofree char *name = g_strdup_printf("host%u.example.test:443", n);
	g_autofree char *glob = g_strdup_printf("*.zone%u.example.test", n);
	g_autofree char *range = g_strdup_printf("10.%u.%u.0/24", n / 256, n % 256);
	g_autofree char *api = g_strdup_printf("api%u.example.test", n);
	g_autofree char *path = g_strdup_printf("/repos/team%u/*/issues/**", n);
	const char *const patterns[KINDS] = { name, glob, range, api, "shared.example.test" };

	Rule *rule = rule_new("", NULL, number % KINDS == 2 ? RULE_DENY : RULE_ALLOW,
			      patterns[number % KINDS]);
	if (number % KINDS >= 3)
		rule_set_request(rule, "GET,POST", path);
	return rule;
}

/* @stems has two starts of names. One case in five is for a number that no rule has. */
static void measure(const Policy *policy, const char *const *stems, const char *method)
{
	g_autofree Case *cases = g_new(Case, CASES);
	for (unsigned i = 0; i < CASES; i++) {
		const unsigned n = i % 5 ? i : RULES + i;
		g_autofree char *name =
			stems[i % 2] ? g_strdup_printf("%s%u.example.test", stems[i % 2], n)
				     : g_strdup("shared.example.test");
		host_parse(&cases[i].host, name, strlen(name), 443);
		snprintf(cases[i].target, sizeof cases[i].target,
			 "/repos/team%u/app/issues/17?page=2", n);
	}
	Endpoint endpoint = { .port = 443 };
	address_parse(&endpoint.address, "192.0.2.7");

	unsigned allowed = 0;
	const int64_t start = g_get_monotonic_time();
	for (unsigned i = 0; i < CASES * ROUNDS; i++) {
		const Case *one = &cases[i % CASES];
		allowed += policy_decide_request(policy, POLICY_RUNTIME, &one->host, &endpoint,
						 method, one->target)
				   .verdict == VERDICT_ALLOWED;
	}
	if (allowed != CASES * ROUNDS / 5 * 4)
		abort();
	printf("%.0f\n", (double)(g_get_monotonic_time() - start) * 1000 / (CASES * ROUNDS));
}

int main(void)
{
	g_autoptr(GPtrArray) rules = rule_array_new();
	for (unsigned i = 0; i < RULES; i++)
		g_ptr_array_add(rules, make_rule(i));
	g_autoptr(Policy) policy = policy_new(rules);
	measure(policy, (const char *const[]){ "host", "www.zone" }, NULL);
	measure(policy, (const char *const[]){ "api", NULL }, "POST");
	return 0;
}
