/* A guest's talk with a token endpoint: it sends and gets sentinels, and the host keeps the tokens.
 */
#include <string.h>

#include "core/secret/injection.h"
#include "core/secret/records.h"
#include "core/secret/tokens.h"

static GBytes *format_body(const json_t *fields, bool is_json)
{
	char *text = token_body_format(fields, is_json);
	return g_bytes_new_take(text, strlen(text));
}

static char *spell_url(const char *text)
{
	g_autoptr(GUri) url =
		g_uri_parse(text, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
	return url ? g_uri_to_string_partial(url, G_URI_HIDE_QUERY) : NULL;
}

/* A refresh token goes back only to the endpoint that gave it, whatever a kit declares. */
static bool is_issuer(const json_t *tokens, const char *url)
{
	const char *stored = json_get_string(tokens, TOKENS_URL);
	g_autofree char *issuer = stored ? spell_url(stored) : NULL;
	g_autofree char *asked = spell_url(url);
	return issuer && asked && g_ascii_strcasecmp(issuer, asked) == 0;
}

GBytes *injection_token_request(Injection *injection, const char *body, size_t size)
{
	Request *request = (Request *)injection;
	const PlanCredential *credential = &request->endpoint->route->want->credential;
	const char *sentinel = credential->oauth.refresh_sentinel;
	const json_t *stored = request->endpoint->value;
	const char *refresh = json_get_string(stored, TOKENS_REFRESH);
	bool is_json = false;
	g_autoptr(json_t) fields = token_body_parse(body, size, &is_json);

	const char *field = json_object_get(fields, "refresh_token")
				    ? "refresh_token"
				    : tokens_field(stored, TOKENS_REFRESH);
	request->renewing = refresh && g_strcmp0(json_get_string(fields, field), sentinel) == 0 &&
			    is_issuer(stored, request->endpoint_url);
	json_decref(request->tokens);
	request->tokens = request->renewing ? json_deep_copy(stored)
					    : tokens_new(request->endpoint_url, fields, is_json,
							 &credential->oauth);
	if (!request->renewing)
		return g_bytes_new(body, size);

	request_hide(request, refresh, sentinel);
	request_note(request, CREDENTIAL_INJECTED, credential->service);
	json_object_set_new(fields, field, json_string(refresh));
	return format_body(fields, is_json);
}

/* A login made in a guest stays that sandbox's own, or one guest could log all others in as it
 * likes. */
static void keep_login(Request *request)
{
	Credentials *credentials = request->credentials;
	const char *service = request->endpoint->route->want->credential.service;
	Wants *wants =
		credentials->snapshot ? credentials->snapshot->wants : request->snapshot->wants;
	Secret *secret = secret_new(&credentials->record, SECRET_OAUTH, service);
	secret->scope = g_strdup(json_get_string(request->tokens, TOKENS_SCOPE));
	g_ptr_array_add(wants->secrets, secret);
	LIST_EACH(want, wants->list)
		if (want->credential.oauth.declared &&
		    g_str_equal(want->credential.service, service))
			want->tokens = secret;
	supply_save(credentials->supply, secret, false, request->tokens);
}

static void disguise(Request *request, json_t *reply, const char *key, const char *sentinel)
{
	const char *field = tokens_field(request->tokens, key);
	const char *token = json_get_string(reply, field);
	if (!token || !*token)
		return;
	request_hide(request, token, sentinel);
	json_object_set_new(reply, field, json_text(sentinel));
}

GBytes *injection_token_response(Injection *injection, int status, const char *body, size_t size)
{
	Request *request = (Request *)injection;
	const PlanCredential *credential = &request->endpoint->route->want->credential;
	if (status / 100 != 2 || size == 0)
		return g_bytes_new(body, size);
	if (!request->tokens)
		request->tokens =
			tokens_new(request->endpoint_url, NULL, false, &credential->oauth);
	bool is_json = false;
	g_autoptr(json_t) reply = token_body_parse(body, size, &is_json);
	if (!reply || supply_is_busy(request->credentials->supply))
		return NULL;

	if (tokens_take(request->tokens, reply)) {
		if (request->renewing)
			supply_save(request->credentials->supply, request->endpoint->secret, true,
				    request->tokens);
		else
			keep_login(request);
		request_note(request, CREDENTIAL_CAPTURED, credential->service);
	} else if (request->renewing && !json_object_get(reply, "error")) {
		return NULL;
	}
	disguise(request, reply, TOKENS_ACCESS, credential->oauth.access_sentinel);
	disguise(request, reply, TOKENS_REFRESH, credential->oauth.refresh_sentinel);
	return format_body(reply, is_json);
}
