/* Each lint check on a kit that deserves it, and on its nearest neighbours that do not. */
#include "support/fixture.h"

#include "core/kit/lint/lint.h"

#define V3 "schemaVersion: \"3\"\nkind: mixin\n"
#define V2 "schemaVersion: \"2\"\nkind: mixin\nname: k\n"
#define ENTRY(type, config) "- type: com.docker.sandbox/" type "\n  config: " config "\n"
#define KIT(args, entries) V3 "args: {" args "}\ncapabilities:\n" entries
#define RULES(lists) ENTRY("network-policy@1", "{runtime: {" lists "}}")
#define HOOK(script) ENTRY("lifecycle@1", "\n    install:\n    - command: |\n        " script)
#define FILE_AT(path, text)                                                                        \
	ENTRY("lifecycle@1", "\n    files:\n    - path: " path "\n      content: |\n       "       \
			     " " text)
#define SECRET(domain)                                                                             \
	ENTRY("credential@1", "{service: s, phase: runtime, apiKey: {name: S, inject: "            \
			      "[{domain: '" domain "', header: X, format: '%s'}]}}")
#define X "${{ kit.args.x }}"
#define Y "${{ kit.args.y }}"
#define MORE "\n        "

/* The warnings of lint alone, one on each line. */
static char *lint_source(const KitSource *source)
{
	g_autoptr(Diagnostics) diagnostics = diagnostics_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(Kit) kit = kit_load(source, NULL, NULL, &error);
	GString *all = g_string_new(NULL);

	if (!kit)
		fail_msg("%s", error->message);
	kit_lint(kit, diagnostics);
	LIST_EACH(diagnostic, diagnostics->list) {
		g_autofree char *line = diagnostic_format(diagnostic);
		g_string_append_printf(all, "%s\n", line);
	}
	return g_string_free(all, FALSE);
}

static char *lint(const char *text)
{
	return lint_source(&(KitSource){ "./k", .handle = "k", .file = "k.yaml", .text = text });
}

#define fires(text, message)                                                                       \
	do {                                                                                       \
		g_autofree char *said = lint(text);                                                \
		assert_contains(said, message);                                                    \
	} while (0)
#define quiet(text)                                                                                \
	do {                                                                                       \
		g_autofree char *said = lint(text);                                                \
		assert_string_equal(said, "");                                                     \
	} while (0)

static void a_value_that_breaks_json(void **state)
{
	fires(KIT("x: {default: a, enum: [a, 'b\"']}", FILE_AT("/a.json", "{\"v\": \"" X "\"}")),
	      "k.yaml:10:16: capabilities[0].config.files[0].content: kit arg \"x\": with the "
	      "value \"b\\\"\", this text is not valid JSON");
	fires(KIT("x: {enum: ['1', auto]}", FILE_AT("/rc", "{\"v\": " X "}")), "value \"auto\"");
	fires(KIT("x: {default: a, pattern: '[a-z]+'}", FILE_AT("/a.json", "[" X "]")), "JSON");
	fires(V2 "args: {x: {default: a, enum: [a, '\\']}}\n"
		 "environment: {variables: {V: '{\"v\": \"" X "\"}'}}\n",
	      "not valid JSON");
	quiet(KIT("x: {enum: [a, b]}", FILE_AT("/a.json", "{\"v\": \"" X "\"}")));
	quiet(KIT("x: {pattern: '[0-9]+'}", FILE_AT("/a.json", "{\"v\": " X "}")));
	quiet(KIT("x: {enum: [a, b]}", FILE_AT("/a.json", "{\"v\": \"" X "\"} // comment")));
	quiet(KIT("x: {enum: [a, 'b\"']}", FILE_AT("/a.txt", "v = " X)));
}

static void a_combination_that_breaks_yaml(void **state)
{
	fires(KIT("x: {enum: [a, b]}, y: {enum: [c, b]}", FILE_AT("/a.yml", X ": 1" MORE Y ": 2")),
	      "k.yaml:11:9: capabilities[0].config.files[0].content: kit arg \"y\": with the value "
	      "\"b\", this text is not valid YAML");
	quiet(KIT("x: {enum: [a, b]}, y: {enum: [c, d]}", FILE_AT("/a.yml", X ": 1" MORE Y ": 2")));
}

static void a_value_that_breaks_a_here_document(void **state)
{
	fires(KIT("x: {enum: [a, 'b: c']}", HOOK("cat >a.yaml <<'EOF'" MORE "v: " X MORE "EOF")),
	      "not valid YAML");
	quiet(KIT("x: {enum: [a, 'b: c']}", HOOK("cat >a.txt <<EOF" MORE "v: " X MORE "EOF")));
}

static void past_the_bound_each_value_is_still_tried(void **state)
{
	g_autoptr(GString) args = g_string_new(NULL);
	g_autoptr(GString) items = g_string_new(NULL);

	for (int i = 0; i < 40; i++) {
		g_string_append_printf(args, "a%d: {enum: ['1', '2', %s]},", i,
				       i == 39 ? "no" : "3");
		g_string_append_printf(items, "${{ kit.args.a%d }},", i);
	}
	g_autofree char *text =
		g_strdup_printf(KIT("%s", FILE_AT("/a.json", "[%s0]")), args->str, items->str);
	fires(text, "kit arg \"a39\": with the value \"no\"");
}

static void a_choice_that_the_kit_refuses(void **state)
{
	fires(KIT("x: {default: /a, enum: [/a, b]}", FILE_AT(X, "text")),
	      "k.yaml:3:36: args.x.enum[1]: this value makes the kit invalid");
	quiet(KIT("x: {default: /a, enum: [/a, /b]}", FILE_AT(X, "text")));
}

static void an_unconstrained_argument(void **state)
{
	fires(KIT("x: {}", HOOK("true" MORE "echo " X)),
	      "k.yaml:10:14: capabilities[0].config.install[0].command: kit arg \"x\" is "
	      "unconstrained and lands in a command");
	fires(KIT("x: {pattern: '[^\"]*'}", HOOK("echo \"" X "\"")), "lands in a command");
	fires(KIT("x: {pattern: .+}", RULES("allow: ['" X "']")), "lands in a host");
	fires(KIT("x: {}", FILE_AT("/a", "v = '" X "'")), "lands in quoted text");
	quiet(KIT("x: {pattern: '[a-z]+'}", HOOK("echo " X) RULES("allow: ['" X ".test']")));
	quiet(KIT("x: {enum: [a]}", HOOK("echo " X)));
	quiet(KIT("x: {pattern: \"[^']*\"}", HOOK("echo '" X "'")));
	quiet(KIT("x: {}", FILE_AT("/a", "it's \"a\" " X)));
}

static void an_argument_that_looks_like_a_secret(void **state)
{
	fires(V3 "args:\n  apiKey: {env: K}\n",
	      "k.yaml:4:3: args.apiKey: kit arg \"apiKey\" looks");
	fires(V3 "args: {gh: {env: GH_TOKEN}}\n", "looks like a secret");
	fires(V3 "args: {a: {env: A, default: ghp_0123456789abcdefghij}}\n", "looks like a secret");
	quiet(V3 "args: {token_url: {env: A}, max_tokens: {env: B}, compat: {env: C}}\n");
	quiet(V3 "args: {use_token: {env: A, default: 'false'}, token: {env: B, enum: [a]}}\n");
}

static void an_unused_argument(void **state)
{
	fires(V3 "args:\n  x: {}\n# " X "\n", "k.yaml:4:3: args.x: kit arg \"x\" is never used");
	fires(V2 "args: {x: {default: a}}\ndescription: $" X "\n", "never used");
	quiet(V3 "args: {x: {env: X}}\n");
}

static void shipped_files_are_read_too(void **state)
{
	const char *text = V2 "args: {x: {default: a}}\n";
	const char *path = fixture_write(*state, "k/spec.yaml", text);

	fixture_write(*state, "k/files/home/rc", "# settings\nv=\"" X "\"\n");
	g_autofree char *said = lint_source(&(KitSource){ "./k", path, "k", "k/spec.yaml", text });
	assert_true(g_str_has_prefix(said, "k/files/home/rc:2:4: kit arg \"x\" is unconstrained"));
	assert_null(strstr(said, "never used"));
}

static void an_allow_shadowed_by_a_deny(void **state)
{
	fires(KIT("", RULES("allow: ['a.shop.test:443'], deny: ['*.shop.test']")),
	      "k.yaml:6:30: capabilities[0].config.runtime.allow[0]: allowing \"a.shop.test:443\" "
	      "has no effect: it is shadowed by the deny \"*.shop.test\" at k.yaml:6");
	fires(KIT("", RULES("allow: ['*.a.test'], deny: ['**.test']")), "shadowed");
	fires(KIT("", RULES("allow: [192.0.2.0/25], deny: [192.0.2.0/24]")), "shadowed");
	quiet(KIT("", RULES("allow: ['*.shop.test'], deny: [ads.shop.test]")));
	quiet(KIT("", RULES("allow: ['**.a.test'], deny: ['*.a.test']")));
	quiet(KIT("", RULES("allow: [a.test], deny: ['a.test:80']")));
	quiet(KIT("", RULES("allow: [192.0.2.0/24], deny: [192.0.2.0/25]")));
	quiet(KIT("", ENTRY("network-policy@1",
			    "{install: {allow: [a.test]}, runtime: {deny: [a.test]}}")));
	quiet(KIT("", ENTRY("network-policy@2", "{runtime: {allow: [a.test], deny: "
						"[{hosts: [a.test], methods: [PUT]}]}}")));
}

static void a_credential_domain_that_is_not_allowed(void **state)
{
	fires(KIT("", SECRET("a.test") RULES("allow: [b.test]")),
	      "credential \"s\" goes to \"a.test\", which is not allowed");
	quiet(KIT("", SECRET("a.test") RULES("allow: ['a.test:443']")));
	quiet(KIT("x: {enum: [a.test]}", SECRET(X) RULES("allow: ['" X "']")));
}

static void a_proxy_variable(void **state)
{
	fires(V3 "args: {x: {env: https_proxy}}\n",
	      "k.yaml:3:17: args.x.env: https_proxy overrides");
	fires(V2 "environment: {variables: {HTTP_PROXY: a}}\n", "HTTP_PROXY overrides");
	quiet(V2 "environment: {variables: {GOPROXY: a}}\n");
}

#define SET(member) "schemaVersion: \"3\"\nkind: set\nkits:\n- " member "\n"
#define SANDBOX(rest) "schemaVersion: \"2\"\nkind: sandbox\nname: k\n" rest "\n"
#define HEX "0123456789abcdef0123456789abcdef"

static void an_unpinned_reference(void **state)
{
	fires(SET("ref: r.test/a:1"), "k.yaml:4:8: kits[0].ref: \"r.test/a:1\" is unpinned");
	fires(SANDBOX("extends: git+https://r.test/a#ref=main"), "give a whole commit");
	fires(SANDBOX("sandbox: {image: 'r.test:5000/a'}"), "is unpinned");
	quiet(SET("{ref: 'r.test/a:1', digest: 'sha256:" HEX HEX "'}"));
	quiet(SANDBOX("extends: git+https://r.test/a#ref=" HEX "01234567"));
	quiet(SANDBOX("extends: claude"));
	quiet(SANDBOX("sandbox: {image: 'r.test/a:1.2'}"));
}

static void a_default_that_its_argument_refuses(void **state)
{
	fires(V3 "args: {x: {default: A, pattern: '[a-z]', env: X}}",
	      "this default cannot be used");
	fires(V3 "args: {x: {default: c, enum: [a, b], buildArg: X}}", "not one of [a b]");
	quiet(V3 "args: {x: {default: a, pattern: '[a-z]', env: X}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_that_breaks_json),
		cmocka_unit_test(a_combination_that_breaks_yaml),
		cmocka_unit_test(a_value_that_breaks_a_here_document),
		cmocka_unit_test(past_the_bound_each_value_is_still_tried),
		cmocka_unit_test(a_choice_that_the_kit_refuses),
		cmocka_unit_test(an_unconstrained_argument),
		cmocka_unit_test(an_argument_that_looks_like_a_secret),
		cmocka_unit_test(an_unused_argument),
		cmocka_unit_test(a_default_that_its_argument_refuses),
		fixture_test(shipped_files_are_read_too),
		cmocka_unit_test(an_allow_shadowed_by_a_deny),
		cmocka_unit_test(a_credential_domain_that_is_not_allowed),
		cmocka_unit_test(a_proxy_variable),
		cmocka_unit_test(an_unpinned_reference),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
