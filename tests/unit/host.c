#include <string.h>

#include "core/match/host_index.h"
#include "support/fixture.h"

static void count_match(HostPatternKind kind, const void *value, void *data)
{
	++*(int *)data;
}

static void patterns_match_what_they_say(void **state)
{
	static const struct {
		const char *pattern;
		const char *host;
		int matches;
	} cases[] = {
		{ "shop.test", "shop.test:22", 1 },
		{ "shop.test", "SHOP.Test.:443", 1 },
		{ "shop.test", "api.shop.test:443", 0 },
		{ "shop.test", "myshop.test:443", 0 },
		{ "shop.test", "shop.test.evil.test:443", 0 },
		{ "shop.test:443", "shop.test:443", 1 },
		{ "shop.test:443", "shop.test:80", 0 },
		{ "shop.test:*", "shop.test:80", 1 },
		{ "*.shop.test", "api.shop.test:443", 1 },
		{ "*.shop.test", "shop.test:443", 0 },
		{ "*.shop.test", "a.b.shop.test:443", 0 },
		{ "*.shop.test:443", "a.shop.test:80", 0 },
		{ "**.shop.test", "a.b.c.shop.test:443", 1 },
		{ "**.shop.test", "a.shop.test:443", 1 },
		{ "**.shop.test", "shop.test:443", 0 },
		{ "**.shop.test", "evilshop.test:443", 0 },
		{ "crl*.shop.test", "crl3.shop.test:80", 1 },
		{ "crl*.shop.test", "crl.shop.test:80", 1 },
		{ "crl*.shop.test", "crl.x.shop.test:80", 0 },
		{ "api?.shop.test", "api1.shop.test:80", 1 },
		{ "api?.shop.test", "api.shop.test:80", 0 },
		{ "api[12].shop.test", "api2.shop.test:80", 1 },
		{ "api[12].shop.test", "api3.shop.test:80", 0 },
		{ "[!a-c]pi.shop.test:80", "xpi.shop.test:80", 1 },
		{ "run.*.shop.test", "run.eu.shop.test:443", 1 },
		{ "run.*.shop.test", "ran.eu.shop.test:443", 0 },
		{ "run.*.shop.test", "run.a.b.shop.test:443", 0 },
		{ "**.s3-*.shop.test", "a.b.s3-eu.shop.test:443", 1 },
		{ "**.s3-*.shop.test", "s3-eu.shop.test:443", 0 },
		{ "shop.*", "shop.test:443", 1 },
		{ "shop.*", "shop.evil.test:443", 0 },
		{ "*.*.*.*", "192.0.2.7:443", 0 },
		{ "**", "a.b.test:1", 1 },
		{ "*", "[2001:db8::1]:1", 1 },
		{ "**:443", "a.test:80", 0 },
		{ "192.0.2.7", "192.0.2.7:22", 1 },
		{ "192.0.2.7:22", "192.0.2.7:23", 0 },
		{ "192.0.2.7", "[::ffff:192.0.2.7]:22", 1 },
		{ "192.0.2.0/25", "192.0.2.127:1", 1 },
		{ "192.0.2.0/25", "192.0.2.128:1", 0 },
		{ "0.0.0.0/0", "[2001:db8::1]:1", 0 },
		{ "::/0", "192.0.2.7:1", 0 },
		{ "2001:db8::/32", "[2001:DB8:1::9]:443", 1 },
		{ "[2001:db8::1]:443", "[2001:db8:0::1]:443", 1 },
		{ "localhost:80", "host.docker.internal:80", 1 },
		{ "host.docker.internal:80", "localhost:80", 1 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		HostPattern pattern;
		Host host;
		assert_true(host_pattern_parse(&pattern, cases[i].pattern, NULL));
		assert_true(host_parse(&host, cases[i].host, strlen(cases[i].host), 0));
		g_autoptr(HostIndex) index = host_index_new();
		host_index_add(index, &pattern, NULL);
		int matches = 0;
		host_index_match(index, &host, count_match, &matches);
		if (matches != cases[i].matches)
			fail_msg("%s matched %s %d times", cases[i].pattern, cases[i].host,
				 matches);
	}
}

static void the_longest_name_is_matched(void **state)
{
	g_autoptr(GString) name = g_string_new("a");
	while (name->len < HOST_NAME_SIZE - 1)
		g_string_append(name, ".a");
	Host host;
	HostPattern pattern;
	assert_true(host_parse(&host, name->str, name->len, 80));
	assert_true(host_pattern_parse(&pattern, "**.[a]", NULL));
	g_autoptr(HostIndex) index = host_index_new();
	host_index_add(index, &pattern, NULL);
	int matches = 0;
	host_index_match(index, &host, count_match, &matches);
	assert_int_equal(matches, 1);

	g_string_append(name, "a");
	assert_false(host_parse(&host, name->str, name->len, 80));
}

static void a_pattern_has_one_spelling(void **state)
{
	static const char *const cases[][2] = {
		{ " API.Shop.Test.:443\r", "api.shop.test:443" },
		{ "shop.test:*", "shop.test" },
		{ "*", "**" },
		{ "192.0.2.77/24:22", "192.0.2.0/24:22" },
		{ "192.0.2.7/32", "192.0.2.7" },
		{ "[2001:DB8:0::1]", "2001:db8::1" },
		{ "[2001:db8::/32]:443", "[2001:db8::/32]:443" },
		{ "*.bücher.test", "*.xn--bcher-kva.test" },
		{ "host.docker.internal:80", "localhost:80" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		HostPattern pattern;
		assert_true(host_pattern_parse(&pattern, cases[i][0], NULL));
		g_autofree char *text = host_pattern_format(&pattern);
		assert_string_equal(text, cases[i][1]);
	}
}

static void a_malformed_pattern_is_refused_with_the_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "", "a name is" },
		{ "a..test", "a name is" },
		{ "a b.test", "a name is" },
		{ "\xff.test", "a name is" },
		{ "https://shop.test", "not a URL" },
		{ "shop.test/api", "no path" },
		{ "shop.test:0", "the port" },
		{ "shop.test:65536", "the port" },
		{ "shop.test:80-90", "the port" },
		{ "a.**.test", "first label" },
		{ "**a.test", "first label" },
		{ "a[1.test", "a set of characters" },
		{ "a].test", "a set of characters" },
		{ "10.0.0.*", "192.0.2.0/24" },
		{ "127.1", "192.0.2.7" },
		{ "10.0.0.0/33", "prefix length" },
		{ "[::1]x", "only :PORT" },
		{ "1:2:3", "IPv6" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		HostPattern pattern;
		g_autoptr(GError) error = NULL;
		assert_false(host_pattern_parse(&pattern, cases[i][0], &error));
		assert_contains(error->message, cases[i][1]);
	}
}

static void a_host_that_could_be_read_two_ways_is_refused(void **state)
{
	static const char *const cases[] = {
		"127.1",      "2130706433", "0x7f000001", "0177.0.0.1",	 "127.0.0.1.", "a.0X1",
		"u@a.test",   "a.test:",    "a.test:+1",  "a.test:80:1", "::1",	       "[::1%lo]",
		"a%2eb.test", "*.test",	    "a.test..",	  ".a.test",	 "",	       "[a.test]",
	};
	Host host;
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (host_parse(&host, cases[i], strlen(cases[i]), 80))
			fail_msg("%s was read as %s", cases[i], host.name);
	assert_false(host_parse(&host, "a.test\0b", 8, 80));
	assert_false(host_parse(&host, "a.test", 6, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(patterns_match_what_they_say),
		cmocka_unit_test(the_longest_name_is_matched),
		cmocka_unit_test(a_pattern_has_one_spelling),
		cmocka_unit_test(a_malformed_pattern_is_refused_with_the_cause),
		cmocka_unit_test(a_host_that_could_be_read_two_ways_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
