/* Puts secrets into one request, and notes what its response must not show. */
#include "core/secret/injection.h"

#include <string.h>

#include "core/secret/tokens.h"

#define BASIC "Basic "

enum {
	MAX_SWAPS = 4,
};

/* A kit may not have a secret steer or frame a request. */
static const char *const reserved_headers[] = {
	"host",	   "content-length", "transfer-encoding", "connection",	     "upgrade", "te",
	"trailer", "expect",	     "keep-alive",	  "accept-encoding", "range",	NULL
};

void request_note(Request *request, CredentialOutcome outcome, const char *service)
{
	if (outcome > request->injection.use.outcome)
		request->injection.use = (CredentialUse){ outcome, service };
}

static void hide_form(Request *request, const char *secret, const char *placeholder)
{
	LIST_EACH(known, request->injection.scrubs)
		if (strcmp(known->secret, secret) == 0)
			return;
	*arena_append(request->arena, &request->injection.scrubs) =
		(Disguise){ arena_strdup(request->arena, secret),
			    arena_strdup(request->arena, placeholder) };
}

void request_hide(Request *request, const char *secret, const char *placeholder)
{
	hide_form(request, secret, placeholder);
	const char *odd = secret;
	while (g_ascii_isalnum(*odd) || *odd == '-' || *odd == '_' || *odd == '.')
		odd++;
	if (!*odd)
		return;

	g_autofree char *in_url = g_uri_escape_string(secret, NULL, FALSE);
	hide_form(request, in_url, placeholder);
	g_autoptr(GString) in_json = g_string_new(secret);
	g_string_replace(in_json, "\\", "\\\\", 0);
	g_string_replace(in_json, "\"", "\\\"", 0);
	hide_form(request, in_json->str, placeholder);
	g_string_replace(in_json, "/", "\\/", 0);
	hide_form(request, in_json->str, placeholder);
}

/* The Basic credentials for @real, which are scrubbed to those for @disguised. */
static const char *make_basic(Request *request, const char *real, const char *disguised)
{
	g_autofree char *secret = g_base64_encode((const guchar *)real, strlen(real));
	g_autofree char *placeholder =
		g_base64_encode((const guchar *)disguised, strlen(disguised));
	const char *value = arena_printf(request->arena, BASIC "%s", secret);
	/* Its padding tells nothing, and an echo may drop or escape it. */
	*strchrnul(secret, '=') = *strchrnul(placeholder, '=') = '\0';
	request_hide(request, secret, placeholder);
	return value;
}

static const char *format_key(Request *request, const PlanInject *inject, const char *key,
			      const char *sentinel)
{
	if (inject->basic)
		return make_basic(
			request, arena_printf(request->arena, "%s:%s", inject->username, key),
			arena_printf(request->arena, "%s:%s", inject->username, sentinel));
	const char *mark = strstr(inject->format, "%s");
	return mark ? arena_printf(request->arena, "%.*s%s%s", (int)(mark - inject->format),
				   inject->format, key, mark + 2)
		    : key;
}

static void fail(Request *request, const char *name, const char *problem)
{
	request_note(request, CREDENTIAL_FAILED, name);
	request->injection.problem =
		arena_printf(request->arena, "cannot use the secret %s: %s", name, problem);
}

static bool is_header(const char *name, const char *value)
{
	while (g_ascii_isprint(*value))
		value++;
	return !*value && *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")] &&
	       !g_strv_contains(reserved_headers, name);
}

static bool has_header(const Request *request, const char *name)
{
	LIST_EACH(header, request->injection.headers)
		if (strcmp(header->name, name) == 0)
			return true;
	return false;
}

static void set_header(Request *request, const char *service, const char *name, const char *value)
{
	if (has_header(request, name))
		return;
	if (!is_header(name, value)) {
		fail(request, service, "its kit names a header or format that cannot be used");
		return;
	}
	*arena_append(request->arena, &request->injection.headers) =
		(InjectedHeader){ name, value };
	request_note(request, CREDENTIAL_INJECTED, service);
}

static void apply(Request *request, const Part *part)
{
	const Route *route = part->route;
	const Want *want = route->want;
	const char *key = json_string_value(part->value);
	if (route->kind == ROUTE_CUSTOM) {
		request_hide(request, key, route->custom->placeholder);
	} else if (route->kind == ROUTE_REGISTRY) {
		if (!has_header(request, "authorization"))
			registry_apply(request, part);
	} else if (route->kind == ROUTE_KEY) {
		request_hide(request, key, want->sentinel);
		set_header(request, want->credential.service, route->inject->header,
			   format_key(request, route->inject, key, want->sentinel));
	} else {
		const char *access = json_get_string(part->value, TOKENS_ACCESS);
		request_hide(request, access, want->credential.oauth.access_sentinel);
		if (route->kind == ROUTE_RESOURCE)
			set_header(request, want->credential.service, "authorization",
				   arena_printf(request->arena, "Bearer %s", access));
	}
}

static void finish(Request *request)
{
	LIST_EACH(part, request->parts) {
		if (part->route->kind == ROUTE_TOKEN_ENDPOINT)
			request->endpoint = part;
		if (part->value)
			apply(request, part);
	}
	request->injection.ready = true;
}

static void on_value(json_t *value, const char *problem, void *data)
{
	Part *part = data;
	Request *request = part->request;
	part->order = NULL;
	part->value = json_incref(value);
	/* Tokens that no longer work must not stand in the way of a new login. */
	if (problem && part->route->kind != ROUTE_TOKEN_ENDPOINT)
		fail(request, part->secret->name, problem);
	if (--request->waiting > 0)
		return;
	finish(request);
	task_queue(request->owner, request->credentials->loop);
}

void request_gather(Request *request)
{
	Supply *supply = request->credentials->supply;
	LIST_EACH(part, request->parts) {
		if (!part->secret)
			continue;
		if (part->route->kind == ROUTE_TOKEN_ENDPOINT)
			supply_doubt(supply, part->secret);
		part->value = json_incref(supply_recall(supply, part->secret));
		if (!part->value) {
			part->order = supply_order(supply, part->secret, on_value, part);
			request->waiting++;
		}
	}
	if (request->waiting == 0)
		finish(request);
}

void injection_free(Injection *injection)
{
	Request *request = (Request *)injection;
	LIST_EACH(part, request->parts) {
		g_clear_pointer(&part->order, order_cancel);
		json_decref(part->value);
	}
	json_decref(request->tokens);
	snapshot_release(request->snapshot);
	arena_free(request->arena);
}

/* @text with the custom secrets in place of their placeholders, or NULL if it has none. */
static const char *swap(Request *request, const char *text)
{
	const char *result = NULL;
	LIST_EACH(part, request->parts) {
		const Secret *custom = part->route->custom;
		if (part->route->kind != ROUTE_CUSTOM || !part->value ||
		    !strstr(text, custom->placeholder))
			continue;
		g_autoptr(GString) swapped = g_string_new(text);
		/* A few, so that a guest cannot blow a small head up into a huge one. */
		g_string_replace(swapped, custom->placeholder, json_string_value(part->value),
				 MAX_SWAPS);
		text = result = arena_strdup(request->arena, swapped->str);
		request_note(request, CREDENTIAL_INJECTED, custom->name);
	}
	return result;
}

const char *injection_swap_header(Injection *injection, const char *value, size_t size)
{
	Request *request = (Request *)injection;
	const size_t count = request->parts.count;
	if (count == 0 || request->parts.items[count - 1].route->kind != ROUTE_CUSTOM)
		return NULL;
	g_autofree char *text = g_strndup(value, size);
	const char *swapped = swap(request, text);
	if (swapped || g_ascii_strncasecmp(text, BASIC, strlen(BASIC)) != 0)
		return swapped;

	size_t length = 0;
	g_autofree guchar *bytes = g_base64_decode(text + strlen(BASIC), &length);
	g_autofree char *disguised = g_strndup((const char *)bytes, length);
	const char *real = swap(request, disguised);
	return real ? make_basic(request, real, disguised) : NULL;
}
