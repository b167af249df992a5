#include "core/secret/provider.h"

#include "core/source/transfer.h"

static GUri *parse_url(const char *text, GError **error)
{
	g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
	if (url && g_uri_get_host(url) &&
	    (g_str_equal(g_uri_get_scheme(url), "https") ||
	     (g_str_equal(g_uri_get_scheme(url), "http") && url_is_loopback(url))))
		return g_steal_pointer(&url);
	error_set(error, ERROR_INVALID, _("\"%s\" is no https:// address"), text);
	return NULL;
}

/* A login's code is worth its tokens, so a kit's word alone does not say where it goes. */
static char *bound_endpoint(const Want *want)
{
	const PlanOauth *oauth = &want->credential.oauth;
	Host host;
	if (!oauth->token_host || !oauth->token_path || *oauth->token_path != '/' ||
	    !host_parse(&host, oauth->token_host, strlen(oauth->token_host), 443) ||
	    !want_is_bound(want, &host))
		return NULL;
	return g_strconcat("https://", oauth->token_host, oauth->token_path, NULL);
}

static bool consult_kits(Provider *provider, const OauthLogin *login, const char *id,
			 GError **error)
{
	g_autoptr(Sandbox) record = sandbox_load(id, NULL);
	g_autoptr(Wants) wants = record ? wants_load(record, NULL, NULL) : NULL;
	for (size_t i = 0; wants && i < wants->list.count; i++) {
		const Want *want = &wants->list.items[i];
		g_autofree char *url = g_str_equal(want->credential.service, login->service)
					       ? bound_endpoint(want)
					       : NULL;
		if (url && provider->token_url && !g_str_equal(url, provider->token_url))
			return login->token_url ||
			       error_set(error, ERROR_INVALID,
					 _("kits name both %s and %s; choose one with --token-url"),
					 provider->token_url, url);
		if (!url || provider->oauth)
			continue;
		if (!provider->token_url)
			provider->token_url = g_steal_pointer(&url);
		provider->oauth = &want->credential.oauth;
		provider->wants = g_steal_pointer(&wants);
	}
	return true;
}

static bool find_token_url(Provider *provider, const OauthLogin *login, GError **error)
{
	provider->token_url = g_strdup(login->token_url);
	g_autoptr(GPtrArray) sandboxes = sandbox_list(error);
	if (!sandboxes)
		return false;
	for (guint i = 0; i < sandboxes->len; i++) {
		const Sandbox *sandbox = sandboxes->pdata[i];
		if ((!login->sandbox || g_str_equal(login->sandbox, sandbox->name)) &&
		    !consult_kits(provider, login, sandbox->id, error))
			return false;
	}
	return provider->token_url ||
	       error_set(error, ERROR_INVALID,
			 _("no sandbox's kit names a token endpoint that %s is bound to; give "
			   "--token-url"),
			 login->service);
}

/* As RFC 8414 and OpenID Connect have a provider publish it. */
static char *discover(GUri *token_url, Job *job, GError **error)
{
	static const char *const paths[] = { "/.well-known/oauth-authorization-server",
					     "/.well-known/openid-configuration" };
	Transfer *transfer = transfer_new(error);
	if (!transfer)
		return NULL;
	char *found = NULL;
	for (size_t i = 0; !found && i < G_N_ELEMENTS(paths); i++) {
		g_autoptr(GUri) url =
			g_uri_parse_relative(token_url, paths[i], G_URI_FLAGS_ENCODED, NULL);
		g_autoptr(Reply) reply =
			transfer_run(transfer, url, NULL, &(TransferSpec){ "GET" }, job, NULL);
		g_autoptr(json_t) metadata = reply && reply_is_success(reply)
						     ? json_parse(reply->body->str, NULL)
						     : NULL;
		found = g_strdup(json_get_string(metadata, "authorization_endpoint"));
	}
	transfer_free(transfer);
	if (!found && job_check(job, error))
		error_set(error, ERROR_NOT_FOUND,
			  _("%s did not say where to log in; give --authorize-url"),
			  g_uri_get_host(token_url));
	return found;
}

bool provider_find(Provider *provider, const OauthLogin *login, Job *job, GError **error)
{
	g_autoptr(GUri) token_url = find_token_url(provider, login, error)
					    ? parse_url(provider->token_url, error)
					    : NULL;
	if (!token_url)
		return false;
	provider->authorize_url = login->authorize_url ? g_strdup(login->authorize_url)
						       : discover(token_url, job, error);
	g_autoptr(GUri) authorize_url =
		provider->authorize_url ? parse_url(provider->authorize_url, error) : NULL;
	return authorize_url != NULL;
}

void provider_clear(Provider *provider)
{
	g_free(provider->token_url);
	g_free(provider->authorize_url);
	g_clear_pointer(&provider->wants, wants_free);
}
