#include "core/environment/provision.h"

#include "core/environment/apply.h"
#include "core/environment/state.h"
#include "core/sandbox/ports.h"
#include "core/secret/bindings.h"
#include "core/secret/value.h"
#include "core/source/login.h"

static bool may_run(const Manifest *manifest, const EnvSecret *secret, Job *job, GError **error)
{
	return secret->source != SECRET_FROM_COMMAND ||
	       manifest_confirm_run(manifest, secret->text, NULL, job, error);
}

static char *look_up(const EnvSecret *secret, Job *job, GError **error)
{
	return secret->source == SECRET_FROM_VALUE
		       ? value_clean(secret->text, error)
		       : value_run(secret->source, secret->text, false, job, error);
}

static bool store_secret(const Sandbox *sandbox, const EnvSecret *secret, Job *job, GError **error)
{
	g_autofree char *value = secret->snapshot ? look_up(secret, job, error) : NULL;
	SecretDraft draft = { .record = sandbox,
			      .name = secret->service,
			      .source = secret->snapshot ? SECRET_FROM_VALUE : secret->source,
			      .text = secret->snapshot ? value : secret->text,
			      .refresh = SECRET_DEFAULT_REFRESH,
			      .unverified = secret->unverified };

	if (secret->refresh)
		secret_parse_refresh(secret->refresh, &draft.refresh);
	g_autoptr(Secret) stored = draft.text ? secrets_set(&draft, job, error) : NULL;
	if (!stored)
		g_prefix_error(error, _("secret %s: "), secret->service);
	return stored;
}

static bool provide_credential(const Sandbox *sandbox, const Manifest *manifest,
			       const Opening *opening, Job *job, GError **error)
{
	const EnvBinding *binding = opening->binding;
	if (binding)
		return bindings_add(binding->service,
				    (const char *const[]){ binding->domain, NULL }, error);
	return !opening->secret || (may_run(manifest, opening->secret, job, error) &&
				    store_secret(sandbox, opening->secret, job, error));
}

bool provision_new(const Sandbox *sandbox, const Manifest *manifest, Job *job, GError **error)
{
	LIST_EACH(opening, manifest->openings)
		if (!provide_credential(sandbox, manifest, opening, job, error))
			return false;
	return true;
}

static bool remove_secret(const Sandbox *sandbox, const char *service, GError **error)
{
	g_autoptr(GPtrArray) secrets = secrets_load(sandbox, error);
	const Secret *secret = secrets ? secrets_pick(secrets, SECRET_KEY, service) : NULL;
	return secrets && (!secret || !secret->sandbox || secrets_remove(secret, error));
}

/* The user may have withdrawn it already. */
static bool withdraw_port(const Sandbox *sandbox, const char *spec, GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(GArray) ports =
		ports_unpublish(sandbox, (const char *const[]){ spec, NULL }, &problem);
	if (ports || error_is(problem, ERROR_NOT_FOUND))
		return true;
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static bool has_key(const Manifest *manifest, const char *key)
{
	LIST_EACH(opening, manifest->openings)
		if (g_str_equal(opening->key, key))
			return true;
	return false;
}

/* A secret that is only replaced stays until then, in case its new source fails. */
static bool has_secret(const Env *env, const char *service)
{
	LIST_EACH(secret, env->secrets)
		if (g_str_equal(secret->service, service))
			return true;
	return false;
}

static bool withdraw_old(const Sandbox *sandbox, json_t *state, const Manifest *manifest,
			 GError **error)
{
	json_t *held = state_openings(state), *stored = NULL;
	const char *key = NULL;
	void *next = NULL;

	json_object_foreach_safe(held, next, key, stored)
	{
		const Permission permission = state_read_opening(stored);
		const char *service = json_get_string(stored, "service");
		if ((!service && permission.kind != PERMISSION_PORT) || has_key(manifest, key))
			continue;
		if (service ? !has_secret(manifest->env, service) &&
				      !remove_secret(sandbox, service, error)
			    : !withdraw_port(sandbox, permission.item, error))
			return false;
		json_object_del(held, key);
		if (!state_save(sandbox, state, error))
			return false;
	}
	return true;
}

static bool publish(const Sandbox *sandbox, const EnvPort *port, Job *job, GError **error)
{
	g_autoptr(GArray) ports =
		ports_publish(sandbox, (const char *const[]){ port->spec, NULL }, job, error);
	return ports;
}

bool provision_changes(const Sandbox *sandbox, json_t *state, const Manifest *manifest, Job *job,
		       GError **error)
{
	json_t *held = state_openings(state);

	if (!withdraw_old(sandbox, state, manifest, error))
		return false;
	LIST_EACH(opening, manifest->openings) {
		if ((!opening->secret && !opening->binding && !opening->port) ||
		    json_object_get(held, opening->key))
			continue;
		if (opening->port ? !publish(sandbox, opening->port, job, error)
				  : !provide_credential(sandbox, manifest, opening, job, error))
			return false;
		json_object_set_new(held, opening->key, state_write_opening(opening));
		if (!state_save(sandbox, state, error))
			return false;
	}
	return true;
}

static char *look_up_login(const Manifest *manifest, const EnvSecret *part, Job *job,
			   GError **error)
{
	return may_run(manifest, part, job, error) ? look_up(part, job, error) : NULL;
}

bool provision_logins(const Manifest *manifest, Job *job, GError **error)
{
	LIST_EACH(registry, manifest->env->registries) {
		const bool named = registry->username.text != NULL;
		g_autofree char *user =
			named ? look_up_login(manifest, &registry->username, job, error) : NULL;
		g_autofree char *secret =
			user || !named ? look_up_login(manifest, &registry->secret, job, error)
				       : NULL;
		if (!secret) {
			g_prefix_error(error, _("registry %s: "), registry->host);
			return false;
		}
		login_lend(registry->host, user, secret);
	}
	return true;
}

void provision_end_logins(const Env *env)
{
	LIST_EACH(registry, env->registries)
		login_lend(registry->host, NULL, NULL);
}

bool env_prune_bindings(const Env *env, GError **error)
{
	g_autoptr(GPtrArray) all = bindings_list(NULL, error);

	for (unsigned i = 0; all && i < all->len; i++) {
		const Binding *bound = all->pdata[i];
		bool declared = false;
		LIST_EACH(binding, env->bindings)
			declared |= g_str_equal(binding->service, bound->service) &&
				    g_str_equal(binding->domain, bound->domain);
		if (declared && !bound->builtin &&
		    !bindings_remove(bound->service, (const char *const[]){ bound->domain, NULL },
				     error))
			return false;
	}
	return all;
}
