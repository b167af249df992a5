/* The credential files that guests get. */
#include "core/secret/guest.h"
#include "support/fixture.h"

static json_t *render(const char *structure, const char *template, GError **error)
{
	const Want want = {
		.credential.origin.kit = "agent",
		.credential.oauth = { .access_sentinel = "a",
				      .refresh_sentinel = "r",
				      .file_path = "~/.agent/login.json",
				      .file_structure = structure,
				      .file_template = template },
		.tokens = &(const Secret){ .scope = (char *)"read \"all\"" },
	};
	g_autoptr(Arena) arena = arena_new();
	PlanFile file;
	if (!secrets_guest_file(&want, arena, &file, error))
		return NULL;
	assert_string_equal(file.path, "/home/agent/.agent/login.json");
	assert_int_equal(file.mode, 0600);
	return json_parse(file.content, error);
}

static void assert_login(json_t *taken)
{
	g_autoptr(json_t) login = taken;
	assert_true(json_get_integer(login, "until") > g_get_real_time() / 1000);
	json_object_del(login, "until");
	g_autofree char *text = json_format(login, JSON_COMPACT);
	assert_string_equal(text, "{\"pair\":\"a:r\",\"scopes\":[\"read\",\"\\\"all\\\"\"]}");
}

static void a_structure_is_typed_and_drops_the_missing_key(void **state)
{
	assert_login(render("{\"pair\": \"{{.AccessToken}}:{{ .RefreshToken }}\", \"until\": "
			    "\"{{.ExpiresAt}}\","
			    " \"scopes\": \"{{.Scopes}}\", \"key\": \"{{.PrimaryApiKey}}\"}",
			    NULL, NULL));
}

static void a_template_gives_the_same(void **state)
{
	assert_login(render(
		NULL,
		"{\"pair\": \"{{.AccessToken}}:{{.RefreshToken}}\", \"until\": {{.ExpiresAt}},"
		" \"scopes\": {{.ScopesJSON}}{{if .PrimaryApiKey}}, \"key\": "
		"\"{{.PrimaryApiKey}}\"{{end}}}",
		NULL));
}

static void an_unknown_field_is_named(void **state)
{
	g_autoptr(GError) error = NULL;
	assert_null(render(NULL, "{{.Password}}", &error));
	assert_contains(error->message, "{{.Password}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_structure_is_typed_and_drops_the_missing_key),
		cmocka_unit_test(a_template_gives_the_same),
		cmocka_unit_test(an_unknown_field_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
