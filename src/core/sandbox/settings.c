/* The table of settings, and what each accepts. */
#include "core/sandbox/settings.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "backend/backend.h"
#include "base/files.h"
#include "base/text.h"
#include "core/gateway/detour.h"
#include "core/match/host.h"
#include "core/policy/preset.h"
#include "core/sandbox/grants.h"
#include "core/source/bundle.h"
#include "core/source/cache.h"
#include "core/source/reference.h"
#include "core/source/registry.h"

#define CERTIFICATES_LIMIT ((size_t)4 << 20)
#define LEAST_DISK (UINT64_C(64) << 20)
#define MOST_DISK (UINT64_C(1) << 40)
#define SBX "DOCKER_SANDBOXES_"

static bool check_backend(const json_t *value, GError **error)
{
	return backend_find(json_string_value(value), error) != NULL;
}

static bool check_words(const json_t *value, GError **error)
{
	g_auto(GStrv) words = json_to_strv(value);
	return (json_is_array(value) && g_strv_length(words) == json_array_size(value)) ||
	       error_set(error, ERROR_INVALID, _("expected a JSON array of strings, such as %s"),
			 "[\"--runtime\", \"runc\"]");
}

static bool check_hosts(const json_t *value, GError **error)
{
	if (!json_is_object(value))
		return error_set(error, ERROR_INVALID, _("expected a JSON object, such as %s"),
				 "{\"api.example.com:443\": \"127.0.0.1:8443\"}");
	const char *name = NULL;
	json_t *target = NULL;
	json_object_foreach((json_t *)value, name, target) {
		Host host;
		if (!host_parse(&host, name, strlen(name), 0))
			return error_set(error, ERROR_INVALID, _("\"%s\" is not NAME:PORT"), name);
		if (!json_is_string(target) ||
		    !host_parse(&host, json_string_value(target), json_string_length(target), 0) ||
		    !host.is_address)
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" must lead to ADDRESS:PORT, such as %s"), name,
					 "\"127.0.0.1:8443\"");
	}
	return true;
}

static bool check_domains(const json_t *value, GError **error)
{
	g_auto(GStrv) texts = json_to_strv(value);
	if (!json_is_array(value) || g_strv_length(texts) != json_array_size(value))
		return error_set(error, ERROR_INVALID,
				 _("expected a JSON array of strings, such as %s"),
				 "[\"**.corp.example\"]");
	for (char **text = texts; *text; text++) {
		HostPattern pattern;
		if (!host_pattern_parse(&pattern, *text, error))
			return false;
		if (pattern.kind != PATTERN_NAME && pattern.kind != PATTERN_GLOB)
			return error_set(error, ERROR_INVALID,
					 _("\"%s\" is not a domain, such as %s"), *text,
					 "**.corp.example");
	}
	return true;
}

static bool check_proxy(const json_t *value, GError **error)
{
	return detour_check(json_string_value(value), error);
}

static bool check_certificates(const json_t *value, GError **error)
{
	const char *path = json_string_value(value);
	if (!*path)
		return true;
	size_t size = 0;
	g_autofree char *text = files_read(path, CERTIFICATES_LIMIT, &size, error);
	if (!text)
		return false;

	BIO *input = BIO_new_mem_buf(text, (int)size);
	X509 *first = PEM_read_bio_X509(input, NULL, NULL, NULL);
	const bool found = first != NULL;
	X509_free(first);
	BIO_free(input);
	ERR_clear_error();
	return found || error_set(error, ERROR_INVALID, _("%s holds no PEM certificate"), path);
}

static bool check_seconds(const json_t *value, GError **error)
{
	return (json_is_integer(value) && json_integer_value(value) >= 0 &&
		json_integer_value(value) <= G_MAXINT32) ||
	       error_set(error, ERROR_INVALID,
			 _("expected a whole number of seconds, or 0 for no limit"));
}

static bool check_preset(const json_t *value, GError **error)
{
	return preset_find(json_string_value(value), error) != NULL;
}

static bool check_count(const json_t *value, GError **error)
{
	return json_integer_value(value) > 0 ||
	       error_set(error, ERROR_INVALID, _("expected a whole number above 0"));
}

static bool check_store(const json_t *value, GError **error)
{
	return g_strv_contains((const char *const[]){ "auto", "keyring", "file", NULL },
			       json_string_value(value)) ||
	       error_set(error, ERROR_INVALID, _("expected auto, keyring or file"));
}

static bool check_boolean(const json_t *value, GError **error)
{
	return json_is_boolean(value) ||
	       error_set(error, ERROR_INVALID, _("expected true or false"));
}

static bool check_skills(const json_t *value, GError **error)
{
	return skills_mode_parse(json_string_value(value), &(SkillsMode){ SKILLS_OFF }, error);
}

static bool check_mirror(const json_t *value, GError **error)
{
	return registry_check_mirror(json_string_value(value), error);
}

static bool check_pull_policy(const json_t *value, GError **error)
{
	return pull_policy_parse(json_string_value(value), &(PullPolicy){ 0 }, error);
}

bool settings_parse_disk_size(const char *text, uint64_t *size, GError **error)
{
	return text_parse_size(text, size, error) &&
	       ((*size >= LEAST_DISK && *size <= MOST_DISK) ||
		error_set(error, ERROR_INVALID, _("expected a size from 64m to 1024g")));
}

static bool check_size(const json_t *value, GError **error)
{
	const char *text = json_string_value(value);
	return !*text || settings_parse_disk_size(text, &(uint64_t){ 0 }, error);
}

const Setting settings_table[] = {
	{ SETTING_BACKEND, SETTING_STRING, "KITBOX_BACKEND", "microvm",
	  N_("What runs new sandboxes"), check_backend },
	{ SETTING_CONTAINER_ENGINE, SETTING_STRING, "KITBOX_CONTAINER_ENGINE", "",
	  N_("The container backend's program: podman or docker") },
	{ SETTING_CONTAINER_ARGS, SETTING_JSON, "KITBOX_CONTAINER_ARGS", "[]",
	  N_("More options for that program's run command"), check_words },
	{ SETTING_NETWORK_HOSTS, SETTING_JSON, "KITBOX_NETWORK_HOSTS", "{}",
	  N_("Addresses to dial in place of names"), check_hosts },
	{ SETTING_PRIVATE_DOMAINS, SETTING_JSON, "KITBOX_NETWORK_PRIVATE_DOMAINS", "[]",
	  N_("Names that may lead to private addresses"), check_domains },
	{ SETTING_PROXY, SETTING_STRING, "KITBOX_PROXY", "",
	  N_("The proxy through which gateways connect"), check_proxy },
	{ SETTING_NO_PROXY, SETTING_STRING, "KITBOX_NO_PROXY", "",
	  N_("Hosts that gateways reach without that proxy") },
	{ SETTING_PROXY_SANDBOX, SETTING_STRING, "KITBOX_PROXY_SANDBOX", "",
	  N_("In place of proxy, for sandboxes' traffic"), check_proxy,
	  .sbx_variable = SBX "PROXY" },
	{ SETTING_NO_PROXY_SANDBOX, SETTING_STRING, "KITBOX_NO_PROXY_SANDBOX", "",
	  N_("In place of no_proxy, for sandboxes' traffic"), .sbx_variable = SBX "NO_PROXY" },
	{ SETTING_PROXY_OWN, SETTING_STRING, "KITBOX_PROXY_DAEMON", "",
	  N_("In place of proxy, for fetching kits and images"), check_proxy },
	{ SETTING_NO_PROXY_OWN, SETTING_STRING, "KITBOX_NO_PROXY_DAEMON", "",
	  N_("In place of no_proxy, for fetching kits and images") },
	{ SETTING_ROOT_SIZE, SETTING_STRING, "KITBOX_ROOT_SIZE", "",
	  N_("The size of a new sandbox's disk, if not 20g"), check_size,
	  .sbx_variable = SBX "ROOT_SIZE" },
	{ SETTING_DOCKER_SIZE, SETTING_STRING, "KITBOX_DOCKER_SIZE", "",
	  N_("The size of a new disk for Docker, if not 20g"), check_size,
	  .sbx_variable = SBX "DOCKER_SIZE" },
	{ SETTING_POLICY_PRESET, SETTING_STRING, "KITBOX_POLICY_PRESET", "deny-all",
	  N_("The allow rules that all sandboxes start from"), check_preset },
	{ SETTING_LOG_MAX_EVENTS, SETTING_JSON, "KITBOX_POLICY_LOG_MAX_EVENTS", "1000000",
	  N_("Decisions that each sandbox's log keeps"), check_count },
	{ SETTING_SECRETS_STORE, SETTING_STRING, "KITBOX_SECRETS_STORE", "auto",
	  N_("Where new secrets are kept"), check_store },
	{ SETTING_EXTRA_CA_FILE, SETTING_PATH, "KITBOX_TLS_EXTRA_CA_FILE", "",
	  N_("PEM file of further authorities to trust"), .check_new = check_certificates },
	{ SETTING_NEGATIVE_SERIAL, SETTING_JSON, "KITBOX_TLS_ALLOW_NEGATIVE_SERIAL", "false",
	  N_("Let gateways accept a certificate with a negative serial number"), check_boolean },
	{ SETTING_POST_QUANTUM, SETTING_JSON, "KITBOX_TLS_POST_QUANTUM_KEY_EXCHANGE", "true",
	  N_("Let gateways offer ML-KEM, if OpenSSL has it"), check_boolean },
	{ SETTING_STALL_TIMEOUT, SETTING_JSON, "KITBOX_EGRESS_STALLED_CONNECTION_TIMEOUT_SECONDS",
	  "30", N_("Seconds after which a connection to a stalled server ends"), check_seconds },
	{ SETTING_GIT_IDENTITY, SETTING_JSON, "KITBOX_GIT_IDENTITY", "true",
	  N_("Give new sandboxes your git name and email"), check_boolean },
	{ SETTING_REMEMBER_HOST_COMMANDS, SETTING_JSON, "KITBOX_ENV_REMEMBER_HOST_COMMANDS", "true",
	  N_("Ask about an environment file's commands only when they change"), check_boolean },
	{ SETTING_SKILLS_MODE, SETTING_STRING, "KITBOX_SKILLS_DEFAULT_MODE", "readonly",
	  N_("What new sandboxes may do with your skills"), check_skills },
	{ SETTING_SSH_AGENT_ENABLED, SETTING_JSON, "KITBOX_SSH_AGENT_FORWARDING_ENABLED", "true",
	  N_("Let sandboxes have your SSH agent, where you agree"), check_boolean },
	{ SETTING_SSH_AGENT_SOCKET, SETTING_PATH, "KITBOX_SSH_AGENT_SOCKET_PATH", "",
	  N_("The SSH agent to relay, in place of SSH_AUTH_SOCK") },
	{ SETTING_SSH_KNOWN_HOSTS, SETTING_PATH, "KITBOX_SSH_KNOWN_HOSTS_FILE", "",
	  N_("Host keys for a kit's SSH logins, in place of your known_hosts") },
	{ SETTING_SSH_AUTO_CREATE, SETTING_JSON, "KITBOX_SSH_AUTO_CREATE", "false",
	  N_("Let \"ssh NAME.sbx\" create a missing sandbox"), check_boolean },
	{ SETTING_SSH_DEFAULT_AGENT, SETTING_STRING, "KITBOX_SSH_DEFAULT_AGENT", "shell",
	  N_("The agent of such a sandbox") },
	{ SETTING_SSH_DEFAULT_TEMPLATE, SETTING_STRING, "KITBOX_SSH_DEFAULT_TEMPLATE", "",
	  N_("Its image, in place of the agent's") },
	{ SETTING_SSH_WORKSPACE_ROOT, SETTING_PATH, "KITBOX_SSH_WORKSPACE_ROOT", "",
	  N_("The directory in which its workspace is made") },
	{ SETTING_STARTUP_TIMEOUT, SETTING_JSON, "KITBOX_HOOKS_STARTUP_TIMEOUT", "300",
	  N_("Seconds that a start waits for each startup hook"), check_seconds },
	{ SETTING_ALLOWED_SOURCES, SETTING_JSON, "KITBOX_KIT_ALLOWED_SOURCES", "[\"docker.io/\"]",
	  N_("The registries and git hosts that kits may come from"), reference_check_sources,
	  .sbx_variable = SBX "KIT_ALLOWED_SOURCES" },
	{ SETTING_ALLOW_LOCAL_KITS, SETTING_JSON, "KITBOX_KIT_ALLOW_LOCAL", "true",
	  N_("Use kits from directories and zip files"), check_boolean,
	  .sbx_variable = SBX "KIT_ALLOW_LOCAL" },
	{ SETTING_SHORTCUTS, SETTING_JSON, "KITBOX_KIT_SHORTCUTS", "{}",
	  N_("Names that stand for kits"), reference_check_shortcuts },
	{ SETTING_GIT_FETCH_LIMIT, SETTING_JSON, "KITBOX_KIT_GIT_FETCH_LIMIT", "1024",
	  N_("MiB that one fetch of a kit's git repository may bring"), check_count },
	{ SETTING_REQUIRE_SIGNATURE, SETTING_JSON, "KITBOX_KIT_REQUIRE_SIGNATURE", "false",
	  N_("Use only kits that a trusted signer signed"), check_boolean,
	  .sbx_variable = SBX "KIT_REQUIRE_SIGNATURE" },
	{ SETTING_TRUSTED_SIGNERS, SETTING_JSON, "KITBOX_KIT_TRUSTED_SIGNERS",
	  "[{\"identityRegexp\":\"^.*@docker\\\\.com$\","
	  "\"issuer\":\"https://accounts.google.com\"}]",
	  N_("The keys and identities whose signatures count"), bundle_check_signers,
	  .sbx_variable = SBX "KIT_TRUSTED_SIGNERS" },
	{ SETTING_IGNORE_TLOG, SETTING_JSON, "KITBOX_KIT_IGNORE_TLOG", "false",
	  N_("Accept keyless signatures with no log entry"), check_boolean,
	  .sbx_variable = SBX "KIT_IGNORE_TLOG" },
	{ SETTING_TRUSTED_ROOT, SETTING_PATH, "KITBOX_KIT_TRUSTED_ROOT", "",
	  N_("Sigstore's trust root, in place of the one that cosign fetches") },
	{ SETTING_REGISTRY_MIRROR, SETTING_STRING, "KITBOX_REGISTRY_MIRROR", "",
	  N_("The registry to use in place of Docker Hub"), check_mirror },
	{ SETTING_PULL_POLICY, SETTING_STRING, "KITBOX_PULL_POLICY", "always",
	  N_("When tags and branches are looked up again"), check_pull_policy },
	{ SETTING_THEME, SETTING_STRING, "KITBOX_THEME", "dark", N_("The workbench's colours") },
	{ 0 },
};
