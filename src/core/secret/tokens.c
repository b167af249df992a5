#include "core/secret/tokens.h"

#include <string.h>

#include "base/files.h"
#include "core/secret/records.h"
#include "core/secret/value.h"
#include "core/secret/vault.h"
#include "core/source/transfer.h"

#define EXPIRES "expires"
#define RENEW_AT "renew_at"

enum {
	MARGIN_SECONDS = 60,
	MAX_LIFE_SECONDS = 1 << 30,
};

static json_t *parse_form(const char *body, size_t size)
{
	g_autoptr(GHashTable) form =
		g_uri_parse_params(body, (gssize)size, "&", G_URI_PARAMS_WWW_FORM, NULL);
	if (!form)
		return NULL;
	json_t *fields = json_object();
	GHashTableIter each;
	g_hash_table_iter_init(&each, form);
	for (void *name = NULL, *value = NULL; g_hash_table_iter_next(&each, &name, &value);)
		json_object_set_new(fields, name, json_text(value));
	return fields;
}

json_t *token_body_parse(const char *body, size_t size, bool *is_json)
{
	g_autofree char *text = g_strstrip(g_strndup(size ? body : "", size));
	*is_json = strpbrk(text, "{\"") != NULL;
	if (!*is_json)
		return parse_form(text, strlen(text));
	g_autoptr(json_t) json = json_parse(text, NULL);
	return json_is_object(json) ? g_steal_pointer(&json) : NULL;
}

char *token_body_format(const json_t *fields, bool is_json)
{
	if (is_json)
		return json_format(fields, JSON_COMPACT);
	GString *form = g_string_new(NULL);
	const char *name = NULL;
	json_t *value = NULL;
	json_object_foreach((json_t *)fields, name, value) {
		g_string_append(form, form->len ? "&" : "");
		g_string_append_uri_escaped(form, name, NULL, FALSE);
		g_string_append_c(form, '=');
		g_string_append_uri_escaped(form, json_string_value(value), NULL, FALSE);
	}
	return g_string_free(form, FALSE);
}

static const char *either(const char *given, const char *usual)
{
	return given && *given ? given : usual;
}

json_t *tokens_new(const char *url, const json_t *request, bool is_json, const PlanOauth *oauth)
{
	oauth = oauth ? oauth : &(const PlanOauth){ 0 };
	return json_pack("{so sb s{ss* ss*} s{ss ss ss ss}}", TOKENS_URL, json_text(url), "json",
			 is_json, "client", "client_id", json_get_string(request, "client_id"),
			 "client_secret", json_get_string(request, "client_secret"), "fields",
			 TOKENS_ACCESS, either(oauth->access_field, "access_token"), TOKENS_REFRESH,
			 either(oauth->refresh_field, "refresh_token"), EXPIRES,
			 either(oauth->expires_field, "expires_in"), TOKENS_SCOPE,
			 either(oauth->scope_field, "scope"));
}

const char *tokens_field(const json_t *tokens, const char *key)
{
	return either(json_get_string(json_object_get(tokens, "fields"), key), key);
}

static int64_t read_life(const json_t *value)
{
	const double seconds = json_is_string(value)
				       ? g_ascii_strtod(json_string_value(value), NULL)
				       : json_number_value(value);
	return seconds > 0 && seconds < MAX_LIFE_SECONDS ? (int64_t)seconds : MAX_LIFE_SECONDS;
}

bool tokens_take(json_t *tokens, const json_t *reply)
{
	const char *given = json_get_string(reply, tokens_field(tokens, TOKENS_ACCESS));
	g_autofree char *access = given ? value_clean(given, NULL) : NULL;
	if (!access)
		return false;
	json_object_set_new(tokens, TOKENS_ACCESS, json_string(access));

	static const char *const kept[] = { TOKENS_REFRESH, TOKENS_SCOPE };
	for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
		const char *text = json_get_string(reply, tokens_field(tokens, kept[i]));
		if (text && *text)
			json_object_set_new(tokens, kept[i], json_string(text));
	}
	const int64_t life = read_life(json_object_get(reply, tokens_field(tokens, EXPIRES)));
	json_object_set_new(tokens, RENEW_AT,
			    json_integer(g_get_real_time() / G_USEC_PER_SEC + life -
					 MIN(MARGIN_SECONDS, life / 2)));
	return true;
}

int64_t tokens_time_left(const json_t *tokens)
{
	return json_get_integer(tokens, RENEW_AT) - g_get_real_time() / G_USEC_PER_SEC;
}

static Reply *post(const json_t *tokens, const json_t *request, Job *job, GError **error)
{
	g_autoptr(GUri) url = g_uri_parse(either(json_get_string(tokens, TOKENS_URL), ""),
					  G_URI_FLAGS_ENCODED, error);
	Transfer *transfer = url ? transfer_new(error) : NULL;
	if (!transfer)
		return NULL;
	const bool is_json = json_get_boolean(tokens, "json");
	g_autofree char *body = token_body_format(request, is_json);
	const TransferSpec spec = {
		.method = "POST",
		.header = is_json ? "Content-Type: application/json"
				  : "Content-Type: application/x-www-form-urlencoded",
		.body = body,
		.body_size = strlen(body),
	};
	Reply *reply = transfer_run(transfer, url, NULL, &spec, job, error);
	transfer_free(transfer);
	return reply;
}

bool tokens_exchange(json_t *tokens, const json_t *request, Job *job, GError **error)
{
	g_autoptr(Reply) reply = post(tokens, request, job, error);
	if (!reply)
		return false;
	bool is_json = false;
	g_autoptr(json_t) fields = token_body_parse(reply->body->str, reply->body->len, &is_json);
	if (reply_is_success(reply) && tokens_take(tokens, fields))
		return true;

	/* Anything but a standard code could be an echo of what was sent. */
	static const char *const codes[] = { "invalid_request",
					     "invalid_client",
					     "invalid_grant",
					     "invalid_scope",
					     "unauthorized_client",
					     "unsupported_grant_type",
					     NULL };
	const char *code = either(json_get_string(fields, "error"), "");
	return error_set(error, ERROR_FAILED, _("%s answered with status %ld and no token (%s)"),
			 json_get_string(tokens, TOKENS_URL), reply->status,
			 g_strv_contains(codes, code) ? code : "-");
}

static json_t *read_tokens(const Secret *secret, GError **error)
{
	g_autofree char *text = vault_get(secret, error);
	g_autoptr(json_t) tokens = text ? json_parse(text, NULL) : NULL;
	if (json_get_string(tokens, TOKENS_ACCESS))
		return g_steal_pointer(&tokens);
	if (text)
		error_set(error, ERROR_INVALID, _("the stored tokens are damaged"));
	return NULL;
}

json_t *tokens_fetch(const Secret *secret, GError **error)
{
	/* A refresh token may be good for one use only, and every sandbox shares a global one. */
	auto_fd int lock = vault_lock(secret, error);
	g_autoptr(json_t) tokens = lock < 0 ? NULL : read_tokens(secret, error);
	const char *refresh = json_get_string(tokens, TOKENS_REFRESH);
	if (!refresh || tokens_time_left(tokens) > 0)
		return g_steal_pointer(&tokens);

	g_autoptr(json_t) request =
		json_pack("{ss ss}", "grant_type", "refresh_token", "refresh_token", refresh);
	json_object_update(request, json_object_get(tokens, "client"));
	/* No job, since a renewal that is broken off can lose the login. */
	if (!tokens_exchange(tokens, request, NULL, error)) {
		g_prefix_error(error, _("the login could not be renewed: "));
		return NULL;
	}
	g_autofree char *text = json_format(tokens, JSON_COMPACT);
	return secret_update(secret, text, error) ? g_steal_pointer(&tokens) : NULL;
}
