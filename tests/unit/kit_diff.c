/* The permission surface, and what a diff says opens and closes. */
#include "support/fixture.h"

#include "core/kit/diff.h"

#define HEAD "schemaVersion: \"3\"\nkind: mixin\n"
#define BARE(type) "- {type: com.docker.sandbox/" type "}\n"
#define ENTRY(type, config) "- {type: com.docker.sandbox/" type ", config: {" config "}}\n"
#define RULES(lists) ENTRY("network-policy@2", "runtime: {" lists "}")
#define HTTP(host, method, path) "{hosts: ['" host "'], methods: [" method "], paths: ['" path "']}"
#define ALLOW(item) RULES("allow: [" item "]")
#define DENY(item) RULES("deny: [" item "]")
#define SSH(rest) ENTRY("ssh-agent@1", "phase: runtime" rest)
#define LOGIN(target) SSH(", unrestricted: false, authenticate: ['" target "']")
#define SECRET(phase, domain)                                                                      \
	ENTRY("credential@1", "service: s, phase: " phase ", apiKey: {inject: [{domain: " domain   \
			      ", header: X, format: '%s'}]}")

static Plan *plan_of(const char *entries)
{
	g_autofree char *text = g_strconcat(HEAD, *entries ? "capabilities:\n" : "", entries, NULL);
	g_autoptr(GPtrArray) kits = kit_array_new();
	g_autoptr(GError) error = NULL;
	Kit *kit = kit_decode(&(KitSource){ "k", NULL, "k", "k.yaml", text }, NULL, &error);

	if (kit)
		g_ptr_array_add(kits, kit);
	Plan *plan = kit ? plan_new(kits, NULL, PLAN_CHECK, &error) : NULL;
	if (!plan)
		fail_msg("%s", error->message);
	return plan;
}

/* @expected has "+" before what opens and "-" before what closes. */
static void changes(const char *before, const char *after, const char *expected)
{
	g_autoptr(Plan) old = plan_of(before);
	g_autoptr(Plan) new = plan_of(after);
	g_autoptr(PlanDiff) diff = plan_diff(old, new);
	g_autoptr(GString) text = g_string_new(NULL);

	LIST_EACH(change, diff->access) {
		g_autofree char *item = permission_describe(&change->permission);
		g_string_append_printf(text, "%c%s;", change->opens ? '+' : '-', item);
	}
	assert_string_equal(text->str, expected);
	assert_int_equal(plan_diff_widens(diff), *expected == '+');
}

static void v3_54_the_surface_has_every_kind(void **state)
{
	static const char *const entries[] = {
		ENTRY("network-policy@2",
		      "install: {allow: [b.test, a.test]}, runtime: {deny: [c.test], allow: "
		      "[{hosts: [a.test], methods: [PUT, GET]}]}"),
		SECRET("install", "a.test"),
		SSH(", unrestricted: false, sign: [git]"),
		ENTRY("volume@1", "path: /data"),
		ENTRY("host-mount@1", "path: /cache"),
		ENTRY("agent-skills@1", "path: /skills, mode: readwrite"),
		ENTRY("port@1", "container: 8443"),
		ENTRY("host-port@1", "host: 5432"),
		ENTRY("usb-device@1", "vendorId: '1050', productId: '0407'"),
		BARE("dockerd@1") BARE("git-identity@1"),
		"- {type: example.test/a@1, config: {b: '<', a: 1}}\n",
		NULL,
	};
	g_autofree char *joined = g_strjoinv("", (char **)entries);
	g_autofree char *digest =
		g_compute_checksum_for_string(G_CHECKSUM_SHA256, "{\"a\":1,\"b\":\"\\u003c\"}", -1);
	g_autofree char *expected = g_strdup_printf(
		"{'networkInstallAllow':['a.test','b.test'],'networkInstallDeny':[],"
		"'networkRuntimeAllow':[],'networkRuntimeDeny':['c.test'],"
		"'networkInstallHTTPAllow':['ANY a.test/**','ANY b.test/**'],"
		"'networkInstallHTTPDeny':[],"
		"'networkRuntimeHTTPAllow':['GET a.test/**','PUT a.test/**'],"
		"'networkRuntimeHTTPDeny':['ANY c.test/**'],'credentialsInstall':['s'],"
		"'credentialsRuntime':[],'sshAgent':['runtime sign git'],"
		"'storagePaths':['/data','/var/lib/docker'],'hostMountPaths':['/cache'],"
		"'skillsPaths':['/skills'],'skillsWritePaths':['/skills'],'ports':['8443/tcp'],"
		"'hostPorts':['5432->5432/tcp/ipv4'],'usb':['1050:0407'],"
		"'services':['com.docker.sandbox/git-identity@1','example.test/a@1+%.12s'],"
		"'privileged':true}",
		digest);
	g_autoptr(Plan) plan = plan_of(joined);
	const Permissions permissions = permissions_of(plan, plan->arena);
	g_autoptr(json_t) json = permissions_to_json(&permissions);
	g_autofree char *text = json_format(json, JSON_COMPACT);

	assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

static void v3_55_some_types_add_nothing(void **state)
{
	changes("",
		ENTRY("resources@1", "cpu: 2") ENTRY("lifecycle@1", "install: [{command: a}]")
			ENTRY("agent-context@1", "content: a") BARE("long-running@1"),
		"");
}

static void v3_56_each_kind_of_grant_opens_and_closes(void **state)
{
	static const char *const cases[][2] = {
		{ ALLOW("a.test"), "a.test" },
		{ ENTRY("network-policy@1", "install: {allow: [a.test]}"), "a.test (install)" },
		{ ALLOW(HTTP("a.test", "GET", "/a")), "GET a.test/a" },
		{ ENTRY("credential@1", "service: s, phase: runtime, apiKey: {name: S}"),
		  "credential s" },
		{ SSH(""), "SSH agent, unrestricted" },
		{ ENTRY("volume@1", "path: /a"), "storage at /a" },
		{ ENTRY("host-mount@1", "path: /a"), "host folder at /a" },
		{ ENTRY("agent-skills@1", "path: /a"), "host's skills at /a" },
		{ ENTRY("port@1", "container: 53, transport: udp"), "published port 53/udp" },
		{ ENTRY("host-port@1", "host: 1, container: 2"), "host's port 1->2/tcp/ipv4" },
		{ ENTRY("usb-device@1", "class: hid"), "USB device class:hid" },
		{ BARE("privileged@1"), "privileged mode" },
		{ "- {type: example.test/a@1, optional: true}\n", "capability example.test/a@1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *opens = g_strdup_printf("+%s;", cases[i][1]);
		g_autofree char *closes = g_strdup_printf("-%s;", cases[i][1]);
		changes("", cases[i][0], opens);
		changes(cases[i][0], "", closes);
		changes(cases[i][0], cases[i][0], "");
	}
}

static void v3_56_a_lost_deny_opens_and_hosts_compare_as_text(void **state)
{
	changes(DENY("a.test"), "", "+a.test;");
	changes("", DENY("a.test"), "-a.test;");
	changes(ALLOW("'**'"), ALLOW("'**', a.test"), "+a.test;");
	changes(ENTRY("agent-skills@1", "path: /a"),
		ENTRY("agent-skills@1", "path: /a, mode: readwrite"),
		"+writing to the host's skills at /a;");
}

static void a_secret_sent_elsewhere_opens(void **state)
{
	changes(SECRET("runtime", "a.test") ALLOW("'**'"),
		SECRET("runtime", "b.test") ALLOW("'**'"),
		"+credential s sent to b.test;-credential s sent to a.test;");
}

static void v3_57_http_rules_compare_by_coverage(void **state)
{
	changes(ALLOW("a.test"), ALLOW(HTTP("a.test:443", "GET", "/a")), "-a.test;");
	changes(ALLOW("'*'"), ALLOW(HTTP("a.test", "GET", "/a")), "-*;");
	changes(ALLOW(HTTP("a.test", "GET", "/a")), ALLOW("a.test"), "+a.test;");
	changes(ALLOW(HTTP("a.test", "ANY", "/a/**")), ALLOW(HTTP("a.test", "GET", "/a")),
		"-ANY a.test/a/**;");
	changes(ALLOW(HTTP("a.test", "GET", "/**")), ALLOW(HTTP("a.test", "GET", "/a/b/*")),
		"-GET a.test/**;");
	changes(ALLOW(HTTP("a.test", "GET", "/a/**")), ALLOW(HTTP("a.test", "GET", "/ab")),
		"+GET a.test/ab;-GET a.test/a/**;");
	changes(ALLOW(HTTP("a.test:443", "GET", "/a")), ALLOW(HTTP("a.test", "GET", "/a")),
		"+GET a.test/a;");
	changes(DENY(HTTP("a.test", "ANY", "/a")), DENY(HTTP("a.test", "PUT", "/a")),
		"+ANY a.test/a;");
	changes(DENY(HTTP("a.test", "PUT", "/a")), DENY("a.test"), "-a.test;");
}

static void cap_53_a_wider_ssh_grant_covers_a_narrower(void **state)
{
	changes(SSH(""), LOGIN("a.test"), "-SSH agent, unrestricted;");
	changes(LOGIN("a.test"), LOGIN("git@a.test"), "-SSH agent: authenticate a.test;");
	changes(LOGIN("git@a.test"), LOGIN("a.test"), "+SSH agent: authenticate a.test;");
}

static void the_short_view_keeps_the_keys_above_a_change(void **state)
{
	g_autoptr(Plan) old = plan_of(RULES("allow: [a.test], deny: [b.test]"));
	g_autoptr(Plan) new = plan_of(RULES("allow: [a.test], deny: [c.test]"));
	g_autoptr(PlanDiff) diff = plan_diff(old, new);
	g_autoptr(GString) text = g_string_new(NULL);

	LIST_EACH(line, diff->lines)
		if (line->shown)
			g_string_append_printf(text, "%s|", line->text + strspn(line->text, " "));
	assert_contains(text->str, "|config:|runtime:|deny:|- b.test|- c.test|");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(v3_54_the_surface_has_every_kind),
		cmocka_unit_test(v3_55_some_types_add_nothing),
		cmocka_unit_test(v3_56_each_kind_of_grant_opens_and_closes),
		cmocka_unit_test(v3_56_a_lost_deny_opens_and_hosts_compare_as_text),
		cmocka_unit_test(a_secret_sent_elsewhere_opens),
		cmocka_unit_test(v3_57_http_rules_compare_by_coverage),
		cmocka_unit_test(cap_53_a_wider_ssh_grant_covers_a_narrower),
		cmocka_unit_test(the_short_view_keeps_the_keys_above_a_change),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
