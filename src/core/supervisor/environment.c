#include "core/supervisor/environment.h"

#include <string.h>

#include "core/sandbox/docker.h"
#include "core/sandbox/root.h"
#include "core/secret/guest.h"
#include "core/ssh/relay.h"
#include "core/workspace/place.h"

#define PROXY_PORT G_STRINGIFY(GUEST_PROXY_PORT)
#define PROXY_URL "http://" GUEST_PROXY_HOST ":" PROXY_PORT
#define NOT_PROXIED "localhost,127.0.0.1,::1," GUEST_PROXY_HOST
#define DOCKER_NETWORKS "172.16.0.0/12"

typedef struct {
	const char *name;
	const char *value;
} Variable;

/* Kits may change these. */
static const Variable defaults[] = {
	{ "PATH", PLAN_DEFAULT_PATH },
	{ "LANG", "C.UTF-8" },
	{ "BASH_ENV", GUEST_PERSISTENT_SCRIPT },
	{ "SSL_CERT_FILE", GUEST_CA_BUNDLE },
	{ "NODE_EXTRA_CA_CERTS", GUEST_CA_BUNDLE },
	{ "REQUESTS_CA_BUNDLE", GUEST_CA_BUNDLE },
	{ "PIP_CERT", GUEST_CA_BUNDLE },
	{ "NODE_USE_ENV_PROXY", "1" },
	{ "JAVA_TOOL_OPTIONS",
	  "-Dhttp.proxyHost=" GUEST_PROXY_HOST " -Dhttp.proxyPort=" PROXY_PORT
	  " -Dhttps.proxyHost=" GUEST_PROXY_HOST " -Dhttps.proxyPort=" PROXY_PORT
	  " -Dhttp.nonProxyHosts=localhost|127.*|[::1]|" GUEST_PROXY_HOST },
};

/* Kits may not change these. */
static const Variable proxy[] = {
	{ "HTTP_PROXY", PROXY_URL },  { "http_proxy", PROXY_URL }, { "HTTPS_PROXY", PROXY_URL },
	{ "https_proxy", PROXY_URL }, { "NO_PROXY", NOT_PROXIED }, { "no_proxy", NOT_PROXIED },
};

static void set(Environment *environment, const char *name, const char *value)
{
	environment->variables = g_environ_setenv(environment->variables, name, value, TRUE);
}

static void set_all(Environment *environment, const Variable *variables, size_t count)
{
	for (size_t i = 0; i < count; i++)
		set(environment, variables[i].name, variables[i].value);
}

static char *name_of(const char *entry)
{
	return g_strndup(entry, strcspn(entry, "="));
}

static void set_entries(Environment *environment, char **entries)
{
	for (; *entries; entries++) {
		g_autofree char *name = name_of(*entries);
		set(environment, name, *entries + strlen(name) + 1);
	}
}

/* The nearest directory at or above @path that no workspace holds. */
static char *outside_workspaces(const Sandbox *sandbox, const char *path)
{
	g_autofree char *clean = g_canonicalize_filename(path, "/");
	g_autofree char *parent = g_path_get_dirname(clean);
	return place_is_shared(sandbox, clean) ? outside_workspaces(sandbox, parent)
					       : g_steal_pointer(&clean);
}

Environment *environment_new(const Sandbox *sandbox, const Plan *plan, const char *ca_pem)
{
	Environment *environment = g_new0(Environment, 1);
	environment->user = root_user(sandbox);
	const char *directory = root_directory(sandbox);
	environment->workspace = sandbox->workspace_count > 0 ? place_of(sandbox) : directory;
	environment->install_directory = outside_workspaces(sandbox, directory);

	set_all(environment, defaults, G_N_ELEMENTS(defaults));
	set(environment, "XDG_RUNTIME_DIR", GUEST_RUNTIME_DIRECTORY);
	/* Another image may have no such directory, or a version manager that objects. */
	if (plan_find_kit(plan, plan->workload)->builtin)
		set(environment, "NPM_CONFIG_PREFIX", "/usr/local/share/npm-global");
	g_auto(GStrv) from_image = root_variables(sandbox);
	set_entries(environment, from_image);
	LIST_EACH(variable, plan->environment)
		set(environment, variable->name, variable->value);
	set_all(environment, proxy, G_N_ELEMENTS(proxy));
	/* The gateway would take a container's address for one on the host's network. */
	if (docker_is_present(sandbox, plan)) {
		set(environment, "NO_PROXY", NOT_PROXIED "," DOCKER_NETWORKS);
		set(environment, "no_proxy", NOT_PROXIED "," DOCKER_NETWORKS);
	}
	set_entries(environment, sandbox->env);

	g_autofree char *ca = g_base64_encode((const guchar *)ca_pem, strlen(ca_pem));
	const Variable identity[] = {
		{ "PROXY_CA_CERT_B64", ca },
		{ "SANDBOX_NAME", sandbox->name },
		{ "HOSTNAME", sandbox->name },
		{ "SANDBOX_ID", sandbox->id },
		{ "SANDBOX_VM_ID", sandbox->id },
		{ "SBX_AGENT", sandbox->agent },
		{ "IS_SANDBOX", "1" },
	};
	set_all(environment, identity, G_N_ELEMENTS(identity));
	if (sandbox->grants.ssh_agent)
		set(environment, "SSH_AUTH_SOCK", SSH_RELAY_GUEST_SOCKET);
	if (sandbox->workspace_count > 0)
		set(environment, "WORKSPACE_DIR", environment->workspace);
	else
		environment->variables =
			g_environ_unsetenv(environment->variables, "WORKSPACE_DIR");
	return environment;
}

void environment_free(Environment *environment)
{
	g_strfreev(environment->variables);
	g_free(environment->install_directory);
	g_strfreev(environment->secrets[KIT_PHASE_INSTALL]);
	g_strfreev(environment->secrets[KIT_PHASE_RUNTIME]);
	g_free(environment);
}

void environment_add_session(const Environment *environment, Buffer *fields)
{
	fields_add(fields, "user", environment->user);
	fields_add(fields, "owner", environment->user);
	fields_add(fields, "directory", environment->workspace);
	environment_add_hook(environment, &(const PlanHook){ 0 }, KIT_PHASE_RUNTIME, fields);

	static const char *const fixed[] = { "SANDBOX_NAME", "SANDBOX_ID", "IS_SANDBOX",
					     "WORKSPACE_DIR" };
	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
		const char *value = g_environ_getenv(environment->variables, fixed[i]);
		g_autofree char *entry = g_strjoin("=", fixed[i], value, NULL);
		fields_add(fields, "fixed", entry);
	}
}

static bool is_among(const char *name, const Variable *variables, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (g_str_equal(variables[i].name, name))
			return true;
	return false;
}

/* Without the proxy and CA variables a hook would reach nothing, so it need not list those. */
static bool hook_sees(const PlanHook *hook, const char *name)
{
	return !hook->filter_env || (hook->env && g_strv_contains(hook->env, name)) ||
	       is_among(name, proxy, G_N_ELEMENTS(proxy)) ||
	       is_among(name, defaults, G_N_ELEMENTS(defaults)) ||
	       g_str_equal(name, "PROXY_CA_CERT_B64") || g_str_equal(name, "HOSTNAME");
}

void environment_add_hook(const Environment *environment, const PlanHook *hook, KitPhase phase,
			  Buffer *fields)
{
	char **const lists[] = { environment->variables, environment->secrets[phase] };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (char **entry = lists[i]; entry && *entry; entry++) {
			g_autofree char *name = name_of(*entry);
			g_autofree char *own = hook->path && g_str_equal(name, "PATH")
						       ? g_strconcat("PATH=", hook->path, NULL)
						       : NULL;
			if (hook_sees(hook, name))
				fields_add(fields, "env", own ? own : *entry);
		}
	}
}

bool environment_load_secrets(Environment *environment, const Sandbox *sandbox, const Plan *plan,
			      GError **error)
{
	g_autoptr(Wants) wants = wants_load(sandbox, plan, error);
	for (KitPhase phase = KIT_PHASE_INSTALL; wants && phase <= KIT_PHASE_RUNTIME; phase++) {
		char **variables = secrets_guest_variables(
			wants, phase == KIT_PHASE_INSTALL ? POLICY_INSTALL : POLICY_RUNTIME);
		for (size_t i = 0; i < G_N_ELEMENTS(proxy); i++)
			variables = g_environ_unsetenv(variables, proxy[i].name);
		for (char **entry = sandbox->env; *entry; entry++) {
			g_autofree char *name = name_of(*entry);
			variables = g_environ_unsetenv(variables, name);
		}
		g_strfreev(environment->secrets[phase]);
		environment->secrets[phase] = variables;
	}
	return wants != NULL;
}
