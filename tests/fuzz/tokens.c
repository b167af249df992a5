/* What a guest sends to a token endpoint, and what that answers: JSON or a form. */
#include "core/secret/tokens.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_json = false;
	g_autoptr(json_t) fields = token_body_parse((const char *)data, size, &is_json);
	if (!fields)
		return 0;

	/* The server must read what was judged. */
	g_autofree char *body = token_body_format(fields, is_json);
	bool still_json = false;
	g_autoptr(json_t) again = token_body_parse(body, strlen(body), &still_json);
	g_assert_true(json_object_size(fields) == 0 ||
		      (json_equal(fields, again) && still_json == is_json));

	g_autoptr(json_t) tokens = tokens_new("https://login.test/token", fields, is_json, NULL);
	if (tokens_take(tokens, fields)) {
		g_assert_null(strpbrk(json_get_string(tokens, TOKENS_ACCESS), "\r\n"));
		tokens_time_left(tokens);
	}
	return 0;
}
