/* A guest's talk with a registry whose login it may use, but never see. */
#include <string.h>

#include "core/match/parameters.h"
#include "core/match/path.h"
#include "core/secret/injection.h"
#include "core/secret/registries.h"
#include "core/secret/services.h"

#define BEARER "Bearer "
#define ENCODED_SENTINEL "cHJveHktbWFuYWdlZC1sb2dpbg"

/* A host may serve much besides the registry, and the login is not for that. */
bool registry_route_takes(const Secret *secret, const char *target)
{
	static const char *const lasting_token[] = { "offline_token", "*", NULL };
	RequestPath path;
	if (!request_path_parse(&path, target) || path.escaped_slash ||
	    parameters_may_match((char *const *)lasting_token, target))
		return false;
	if (secret->token_path)
		return strlen(secret->token_path) == strcspn(target, "?") &&
		       g_str_has_prefix(target, secret->token_path);
	return g_str_equal(path.text, "/v2") || g_str_has_prefix(path.text, "/v2/") ||
	       g_str_has_suffix(path.text, "/token") || g_str_has_suffix(path.text, "/auth");
}

bool registry_is_content(const char *target)
{
	g_autofree char *path = g_strndup(target, strcspn(target, "?"));
	return g_str_has_prefix(path, "/v2/") &&
	       (strstr(path, "/blobs/sha256:") || strstr(path, "/manifests/"));
}

static const char *password_of(const Part *part)
{
	const char *stored = json_string_value(part->value);
	const char *colon = strchr(stored, ':');
	return colon ? colon + 1 : stored;
}

static char *encode_unpadded(const char *text)
{
	char *encoded = g_base64_encode((const guchar *)text, strlen(text));
	*strchrnul(encoded, '=') = '\0';
	return encoded;
}

void registry_apply(Request *request, const Part *part)
{
	const char *stored = json_string_value(part->value);
	g_autofree char *pair =
		g_strconcat(*stored == ':' ? REGISTRY_TOKEN_USER : "", stored, NULL);
	g_autofree char *basic = g_base64_encode((const guchar *)pair, strlen(pair));
	*arena_append(request->arena, &request->injection.headers) =
		(InjectedHeader){ "authorization", arena_printf(request->arena, "Basic %s", basic),
				  .yields_to_bearer = true };
	request_note(request, CREDENTIAL_INJECTED, part->secret->name);
	/* Content is checked against its digest and its length, so it must pass as it is. */
	if (request->for_content)
		return;

	/* Some token services answer with the password itself, in base64. */
	g_autofree char *encoded = encode_unpadded(password_of(part));
	*strchrnul(basic, '=') = '\0';
	request_hide(request, basic, SERVICE_SENTINEL);
	request_hide(request, encoded, ENCODED_SENTINEL);
	request_hide(request, password_of(part), SERVICE_SENTINEL);
}

static const char *swap(Request *request, const Part *part, const char *value)
{
	if (g_str_equal(value, BEARER SERVICE_SENTINEL))
		return arena_printf(request->arena, BEARER "%s", password_of(part));
	if (!g_str_has_prefix(value, BEARER ENCODED_SENTINEL))
		return NULL;
	g_autofree char *encoded = encode_unpadded(password_of(part));
	return arena_printf(request->arena, BEARER "%s%s", encoded,
			    value + strlen(BEARER ENCODED_SENTINEL));
}

const char *injection_swap_bearer(Injection *injection, const char *value, size_t size)
{
	Request *request = (Request *)injection;
	g_autofree char *text = g_strndup(value, size);
	LIST_EACH(part, request->parts)
		if (part->route->kind == ROUTE_REGISTRY && part->value)
			return swap(request, part, text);
	return NULL;
}
