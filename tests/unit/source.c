/* Kits and args files on disk. */
#include "support/fixture.h"

#include <unistd.h>

#include "core/sandbox/settings.h"
#include "core/source/proxy.h"
#include "core/source/source.h"

#define BARE "schemaVersion: \"3\"\nkind: mixin\n"
#define MARKED "# syntax=docker/sandbox-kit:3\n" BARE

static void loads_as(Fixture *fixture, const char *reference, const char *file, const char *handle)
{
	g_autoptr(Kit) kit = source_load(fixture_path(fixture, reference), NULL, NULL, NULL);

	assert_non_null(kit);
	assert_string_equal(kit->source.location, fixture_path(fixture, file));
	assert_string_equal(kit->source.handle, handle);
}

static void refused(const char *workload, const char *const *mixins, const char *message)
{
	g_autoptr(GError) error = NULL;

	g_autoptr(GPtrArray) kits =
		source_load_composition(workload, mixins, NULL, PULL_DEFAULT, NULL, &error);
	assert_null(kits ? plan_new(kits, NULL, PLAN_CREATE, &error) : NULL);
	assert_contains(error->message, message);
}

static void v3_9_the_descriptor_is_found(void **state)
{
	fixture_write(*state, "a.b/a.b.yaml", MARKED);
	fixture_write(*state, "a.b/other.yaml", MARKED);
	fixture_write(*state, "c/c.yaml", "unrelated: true\n");
	fixture_write(*state, "c/any.yml", MARKED);
	fixture_write(*state, "d/kit.yaml", BARE);

	loads_as(*state, "a.b/", "a.b/a.b.yaml", "a.b");
	loads_as(*state, "a.b/other.yaml", "a.b/other.yaml", "other");
	loads_as(*state, "c", "c/any.yml", "c");
	loads_as(*state, "d/.", "d/kit.yaml", "d");
	loads_as(*state, "d/kit.yaml", "d/kit.yaml", "d");
}

static void what_cannot_be_used_says_why(void **state)
{
	const char *mixin = fixture_write(*state, "two/x.yaml", MARKED);
	fixture_write(*state, "two/y.yaml", MARKED);
	fixture_write(*state, "none/readme", "");

	refused("shell", LIST(fixture_path(*state, "two")), "several descriptors");
	refused("shell", LIST(fixture_path(*state, "none")), "expected none.yaml or kit.yaml");
	refused("shell", LIST(mixin, mixin), "given twice");
	refused("shell", LIST("git+https://git.test/k"), "git.test/k is not an allowed source");
	refused("shell", LIST("./k.zip"), "No such file");
	refused("registry.test/k:1", NULL, "registry.test/k is not an allowed source");
	refused("shel", NULL, "did you mean \"shell\"?");
	refused(mixin, NULL, "is a mixin, not a workload");
}

static void a_descriptor_cannot_link_out_of_its_kit(void **state)
{
	const char *outside = fixture_write(*state, "k-private.yaml", MARKED);

	fixture_write(*state, "k/readme", "");
	assert_int_equal(symlink(outside, fixture_path(*state, "k/k.yaml")), 0);
	refused("shell", LIST(fixture_path(*state, "k")), "a link that leaves the kit");
}

static void the_search_finds_near_kits_only(void **state)
{
	const char *const *kits = LIST("t/b/kit.yaml", "t/1/2/3/4/k.yaml", "t/1/2/3/4/5/k.yaml",
				       "t/.git/k.yaml", "t/node_modules/k/k.yaml");

	for (; *kits; kits++)
		fixture_write(*state, *kits, MARKED);
	fixture_write(*state, "t/c/c.yaml", "unrelated: true\n");
	assert_int_equal(symlink("b", fixture_path(*state, "t/link")), 0);

	g_auto(GStrv) found = source_find(fixture_path(*state, "t"));
	assert_true(g_strv_equal((const char *const *)found, LIST(fixture_path(*state, "t/1/2/3/4"),
								  fixture_path(*state, "t/b"))));
}

static void v3_37_flags_beat_files_and_handles_beat_names(void **state)
{
	const char *first = fixture_write(*state, "1", "k.a=1\nk.b=1\nc=1\n");
	const char *second = fixture_write(
		*state, "2", "\xef\xbb\xbf---\r\n# note\r\n\r\n b = x=é \r\nmy.kit.c=2\r\nd=");
	g_autoptr(KitValues) values =
		kit_values_load(LIST(first, second), LIST("a=3", "k.e= 4 ", "e=5"), NULL);

	assert_string_equal(kit_values_get(values, "k", "a"), "3");
	assert_string_equal(kit_values_get(values, "k", "b"), "x=é");
	assert_string_equal(kit_values_get(values, "k", "c"), "1");
	assert_string_equal(kit_values_get(values, "my.kit", "c"), "2");
	assert_string_equal(kit_values_get(values, "k", "d"), "");
	assert_string_equal(kit_values_get(values, "k", "e"), " 4 ");
	kit_values_set(values, "k", "e", NULL);
	assert_string_equal(kit_values_get(values, "k", "e"), "5");
}

static void a_bad_args_line_is_named(void **state)
{
	const char *path = fixture_write(*state, "args", "a=1\r\n\r\nb: 2\r\n");
	g_autoptr(GError) error = NULL;

	assert_null(kit_values_load(LIST(path), NULL, &error));
	assert_contains(error->message, "args:3: expected name=value");
}

static void check_proxy(const char *text, const char *expected)
{
	g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
	g_autofree char *proxy = proxy_for(url, NULL);
	assert_string_equal(proxy, expected);
}

static void downloads_take_the_proxy_settings(void **state)
{
	assert_true(settings_set(SETTING_PROXY, "socks5://me:a%40b@proxy.test", NULL));
	assert_true(settings_set(SETTING_NO_PROXY, ".corp.test,192.0.2.0/24", NULL));
	check_proxy("https://far.test/v2/", "socks5h://me:a%40b@proxy.test:1080");
	check_proxy("https://hub.corp.test/v2/", "");
	check_proxy("https://192.0.2.7:5000/v2/", "");
	check_proxy("http://[::1]:5000/v2/", "");
	assert_true(settings_set(SETTING_PROXY, "direct", NULL));
	check_proxy("https://far.test/v2/", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(downloads_take_the_proxy_settings),
		fixture_test(v3_9_the_descriptor_is_found),
		fixture_test(what_cannot_be_used_says_why),
		fixture_test(a_descriptor_cannot_link_out_of_its_kit),
		fixture_test(the_search_finds_near_kits_only),
		fixture_test(v3_37_flags_beat_files_and_handles_beat_names),
		fixture_test(a_bad_args_line_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
