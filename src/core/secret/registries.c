/* The stored value is "USER:PASSWORD", as in HTTP's Basic scheme. */
#include "core/secret/registries.h"

#include <string.h>

#include "core/secret/records.h"
#include "core/secret/value.h"
#include "core/secret/vault.h"
#include "core/source/oci_name.h"

Secret *registries_set(const char *host, const char *user, const char *password, Job *job,
		       GError **error)
{
	if (user && strchr(user, ':')) {
		error_set(error, ERROR_INVALID, _("a user name cannot hold a colon"));
		return NULL;
	}
	g_autofree char *name = oci_host_parse(host, error);
	g_autofree char *clean = name ? value_clean(password, error) : NULL;
	if (!clean)
		return NULL;
	g_autofree char *text = g_strconcat(user ? user : "", ":", clean, NULL);
	g_autoptr(Secret) secret = secret_new(NULL, SECRET_REGISTRY, name);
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
