/* The real apt reads sources that each test writes. */
#include "support/fixture.h"

#include "core/image/mirror.h"

static void use_apt(Fixture *fixture, const char *sources, const char *settings)
{
	fixture_write(fixture, "apt/etc/apt/sources.list", sources);
	fixture_write(fixture, "apt/etc/apt/apt.conf.d/50test", settings);
	fixture_write(fixture, "apt/var/lib/dpkg/status", "");
	g_autofree char *config = g_strdup_printf("Dir \"%s\";\n", fixture_path(fixture, "apt"));
	g_setenv("APT_CONFIG", fixture_write(fixture, "apt.conf", config), TRUE);
	g_unsetenv("KITBOX_MIRROR");
}

/* Leaves what `apt-get update` would for the suite "stable" of http://HOST/debian. */
static void add_lists(Fixture *fixture, const char *host, const char *origin)
{
	g_autofree char *stem =
		g_strdup_printf("apt/var/lib/apt/lists/%s_debian_dists_stable", host);
	g_autofree char *release = g_strconcat(stem, "_Release", NULL);
	g_autofree char *packages = g_strconcat(stem, "_main_binary-amd64_Packages", NULL);
	g_autofree char *text = g_strdup_printf("Origin: %s\nSuite: stable\n", origin);
	fixture_write(fixture, release, text);
	fixture_write(fixture, packages, "Package: a\nVersion: 1\nArchitecture: amd64\n");
}

static void assert_mirror(const char *archive, const char *security)
{
	g_autoptr(Mirror) mirror = mirror_load(NULL);
	assert_non_null(mirror);
	assert_string_equal(mirror->archive, archive);
	assert_string_equal(mirror->security ? mirror->security : "none", security);
}

static void a_vendors_source_is_passed_over(void **state)
{
	use_apt(*state,
		"deb http://a-vendor.test/debian stable main\n"
		"deb http://mirror.test/debian stable main\n",
		"");
	add_lists(*state, "a-vendor.test", "Vendor");
	add_lists(*state, "mirror.test", "Debian");
	assert_mirror("http://mirror.test/debian", "none");
}

static void credentials_are_dropped(void **state)
{
	use_apt(*state, "deb https://me:secret@mirror.test:8443/debian/ bookworm main\n", "");
	assert_mirror("https://mirror.test:8443/debian", "none");
}

static void security_updates_are_used_only_from_the_same_server(void **state)
{
	use_apt(*state,
		"deb http://mirror.test/security bookworm-security main\n"
		"deb http://mirror.test/debian bookworm main\n",
		"");
	assert_mirror("http://mirror.test/debian", "http://mirror.test/security");

	use_apt(*state,
		"deb http://mirror.test/debian bookworm main\n"
		"deb http://security.test/security bookworm-security main\n",
		"");
	assert_mirror("http://mirror.test/debian", "none");
}

static void a_mirror_list_gives_its_first_entry(void **state)
{
	const char *list = fixture_write(*state, "debian.list",
					 "# mirrors\r\nhttps://one.test/debian\tpriority:1\r\n"
					 "https://two.test/debian\r\n");
	g_autofree char *sources = g_strdup_printf("deb mirror+file://%s trixie main\n", list);
	use_apt(*state, sources, "");
	assert_mirror("https://one.test/debian", "none");
}

static void the_variable_stands_in_for_missing_sources(void **state)
{
	g_autoptr(GError) error = NULL;
	use_apt(*state, "deb file:/srv/debian bookworm main\n", "");
	assert_null(mirror_load(&error));
	assert_contains(error->message, "Set KITBOX_MIRROR");

	g_setenv("KITBOX_MIRROR", "http://chosen.test/debian/", TRUE);
	assert_mirror("http://chosen.test/debian", "none");
}

static void the_variable_cannot_add_a_source(void **state)
{
	g_autoptr(GError) error = NULL;
	g_setenv("KITBOX_MIRROR", "http://a.test/ x main\ndeb [trusted=yes] http://b.test/", TRUE);
	assert_null(mirror_load(&error));
	assert_contains(error->message, "not an http or https URI");
}

static void a_proxy_is_kept_apart_from_what_the_guest_gets(void **state)
{
	use_apt(*state, "deb http://mirror.test/debian bookworm main\n",
		"Acquire::http::Proxy \"http://me:secret@proxy.test\";\n"
		"Acquire::Check-Valid-Until \"false\";\n");
	g_autoptr(Mirror) mirror = mirror_load(NULL);
	g_auto(GStrv) environment = NULL;

	assert_true(mirror_export(mirror, &environment, NULL));
	assert_contains(g_environ_getenv(environment, "APT_ACCESS"), "me:secret@proxy.test");
	assert_string_equal(g_environ_getenv(environment, "APT_TRUST"),
			    "Acquire::Check-Valid-Until \"false\";\n");
	assert_contains(g_environ_getenv(environment, "APT_SOURCES"),
			"] http://mirror.test/debian trixie main");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(a_vendors_source_is_passed_over),
		fixture_test(credentials_are_dropped),
		fixture_test(security_updates_are_used_only_from_the_same_server),
		fixture_test(a_mirror_list_gives_its_first_entry),
		fixture_test(the_variable_stands_in_for_missing_sources),
		fixture_test(the_variable_cannot_add_a_source),
		fixture_test(a_proxy_is_kept_apart_from_what_the_guest_gets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
