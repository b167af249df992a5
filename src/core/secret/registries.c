/* The stored value is "USER:PASSWORD", as in HTTP's Basic scheme. */
#include "core/secret/registries.h"

#include <string.h>

#include "core/match/host.h"
#include "core/secret/bindings.h"
#include "core/secret/records.h"
#include "core/secret/value.h"
#include "core/secret/vault.h"
#include "core/source/oci_name.h"

#define HUB_TOKEN_URL "https://auth.docker.io/token"

/* Says where a gateway sends @secret: to @token_url, or with NULL to the registry. */
static bool aim(Secret *secret, const char *token_url, GError **error)
{
	g_autofree char *home = g_strconcat("https://", secret->name, NULL);
	g_autoptr(GUri) url = g_uri_parse(token_url ? token_url : home, G_URI_FLAGS_ENCODED, NULL);
	if (!url || !g_str_equal(g_uri_get_scheme(url), "https") || !g_uri_get_host(url) ||
	    g_uri_get_userinfo(url) || g_uri_get_query(url) || g_uri_get_fragment(url) ||
	    strpbrk(g_uri_get_host(url), "*?"))
		return error_set(
			error, ERROR_INVALID,
			_("a token endpoint is an https URL with no login, query or fragment"));
	char host[HOST_TEXT_SIZE];
	const int port = g_uri_get_port(url);
	host_join(g_uri_get_host(url), port > 0 ? (uint16_t)port : 443, host);
	secret->hosts = bindings_spell((const char *const[]){ host, NULL }, error);
	if (token_url)
		secret->token_path = g_strdup(*g_uri_get_path(url) ? g_uri_get_path(url) : "/");
	return secret->hosts != NULL;
}

static Secret *describe(const RegistryDraft *draft, GError **error)
{
	if (draft->user && strchr(draft->user, ':')) {
		error_set(error, ERROR_INVALID, _("a user name cannot hold a colon"));
		return NULL;
	}
	g_autofree char *name = oci_host_parse(draft->host, error);
	g_autoptr(Secret) secret =
		name ? secret_new_for(draft->sandbox, NULL, SECRET_REGISTRY, name, error) : NULL;
	const char *usual = g_strcmp0(name, OCI_DEFAULT_HOST) == 0 ? HUB_TOKEN_URL : NULL;
	if (!secret || !aim(secret, draft->token_url ? draft->token_url : usual, error))
		return NULL;
	if (!draft->sandbox && !draft->all_sandboxes)
		g_clear_pointer(&secret->hosts, g_strfreev);
	return g_steal_pointer(&secret);
}

bool registries_check(const RegistryDraft *draft, GError **error)
{
	g_autoptr(Secret) secret = describe(draft, error);
	return secret != NULL;
}

Secret *registries_set(const RegistryDraft *draft, const char *password, Job *job, GError **error)
{
	g_autoptr(Secret) secret = describe(draft, error);
	g_autofree char *clean = secret ? value_clean(password, error) : NULL;
	if (!clean)
		return NULL;
	g_autofree char *text = g_strconcat(draft->user ? draft->user : "", ":", clean, NULL);
	return secret_insert(secret, text, job, error) && secret_publish(secret, error)
		       ? g_steal_pointer(&secret)
		       : NULL;
}

char *registries_get(const char *host, char **user, Job *job)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(GPtrArray) secrets = secrets_load(NULL, NULL);
	const Secret *secret = secrets ? secrets_pick(secrets, SECRET_REGISTRY, host) : NULL;
	g_autofree char *text = secret ? vault_get(secret, &problem) : NULL;
	const char *colon = text ? strchr(text, ':') : NULL;
	if (problem)
		job_report(job, JOB_WARNING, _("the stored login for %s is not used: %s"), host,
			   problem->message);
	if (!colon)
		return NULL;
	*user = colon > text ? g_strndup(text, colon - text) : NULL;
	return g_strdup(colon + 1);
}
