#include "core/ssh/filter.h"

#include <string.h>

#include "base/process.h"
#include "core/sandbox/settings.h"

enum {
	AGENT_LIST = 11,
	AGENT_SIGN = 13,
	AGENT_EXTENSION = 27,
	USERAUTH_REQUEST = 50,
};

typedef struct {
	char *user; /* NULL for any */
	GBytes *host_key;
} Login;

struct SshRules {
	const PlanSshAgent *restriction; /* or NULL */
	GArray *logins;
};

static void login_clear(void *data)
{
	Login *login = data;
	g_free(login->user);
	g_bytes_unref(login->host_key);
}

/* ssh-keygen knows the format, hashed names included. Marked lines, such as @revoked, give none. */
static void add_known_keys(GArray *logins, const char *target, const char *file)
{
	const char *at = strrchr(target, '@');
	const char *const argv[] = { "ssh-keygen", "-q", "-F", at ? at + 1 : target,
				     "-f",	   file, NULL };
	g_autofree char *output = NULL;
	if (!process_run(&(ProcessSpec){ .argv = argv }, NULL, &output, NULL))
		return;

	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_regex_split_simple("[ \t]+", *line, 0, 0);
		if (g_strv_length(words) < 3 || strchr("#@", *words[0]))
			continue;
		gsize size = 0;
		guchar *key = g_base64_decode(words[2], &size);
		const Login login = { at ? g_strndup(target, (gsize)(at - target)) : NULL,
				      g_bytes_new_take(key, size) };
		g_array_append_val(logins, login);
	}
}

SshRules *ssh_rules_new(const PlanSshAgent *grant)
{
	SshRules *rules = g_new(SshRules, 1);
	*rules = (SshRules){ grant && !grant->unrestricted ? grant : NULL,
			     g_array_new(FALSE, FALSE, sizeof(Login)) };
	g_array_set_clear_func(rules->logins, login_clear);
	if (!rules->restriction || !grant->authenticate)
		return rules;

	g_autofree char *chosen = settings_get_string(SETTING_SSH_KNOWN_HOSTS, NULL);
	g_autofree char *usual = g_build_filename(g_get_home_dir(), ".ssh", "known_hosts", NULL);
	for (const char *const *target = grant->authenticate; *target; target++) {
		add_known_keys(rules->logins, *target, chosen && *chosen ? chosen : usual);
		add_known_keys(rules->logins, *target, "/etc/ssh/ssh_known_hosts");
	}
	return rules;
}

void ssh_rules_free(SshRules *rules)
{
	g_array_unref(rules->logins);
	g_free(rules);
}

void ssh_binding_clear(SshBinding *binding)
{
	g_clear_pointer(&binding->session, g_bytes_unref);
	g_clear_pointer(&binding->host_key, g_bytes_unref);
}

static bool same(Wire wire, GBytes *bytes)
{
	return bytes && wire_equals(wire, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static bool take_binding(const SshRules *rules, SshBinding *binding, Wire request)
{
	if (!wire_is(wire_string(&request), "session-bind@openssh.com"))
		return false;
	if (!rules->restriction)
		return true;

	const Wire host_key = wire_string(&request);
	const Wire session = wire_string(&request);
	const Wire signature = wire_string(&request);
	const bool forwarding = wire_byte(&request);
	ssh_binding_clear(binding);
	if (!wire_done(&request) || forwarding || !wire_verify(host_key, signature, session))
		return false;
	*binding = (SshBinding){ g_bytes_new(session.data, session.size),
				 g_bytes_new(host_key.data, host_key.size) };
	return true;
}

static bool is_listed_signature(const PlanSshAgent *restriction, Wire data)
{
	if (!wire_is(wire_bytes(&data, strlen("SSHSIG")), "SSHSIG"))
		return false;
	const Wire space = wire_string(&data);
	for (const char *const *listed = restriction->sign; listed && *listed; listed++)
		if (wire_is(space, *listed))
			return true;
	return false;
}

/* What RFC 4252 has a client sign, and OpenSSH's form of it that names the host. */
static bool is_listed_login(const SshRules *rules, const SshBinding *binding, Wire data)
{
	const Wire session = wire_string(&data);
	const uint8_t type = wire_byte(&data);
	const Wire user = wire_string(&data);
	const Wire service = wire_string(&data);
	const Wire method = wire_string(&data);
	const bool is_signed = wire_byte(&data);
	wire_string(&data); /* the algorithm */
	wire_string(&data); /* the key */
	const bool method_fits = wire_is(method, "publickey-hostbound-v00@openssh.com")
					 ? same(wire_string(&data), binding->host_key)
					 : wire_is(method, "publickey");
	if (!method_fits || !wire_done(&data) || type != USERAUTH_REQUEST || !is_signed ||
	    !wire_is(service, "ssh-connection") || !same(session, binding->session))
		return false;

	for (unsigned i = 0; i < rules->logins->len; i++) {
		const Login *login = &g_array_index(rules->logins, Login, i);
		if (g_bytes_equal(login->host_key, binding->host_key) &&
		    (!login->user || wire_is(user, login->user)))
			return true;
	}
	return false;
}

bool ssh_rules_allow(const SshRules *rules, SshBinding *binding, Wire request)
{
	const uint8_t type = wire_byte(&request);
	if (type == AGENT_EXTENSION)
		return take_binding(rules, binding, request);
	if (type != AGENT_SIGN || !rules->restriction)
		return type == AGENT_SIGN || type == AGENT_LIST;

	wire_string(&request); /* the key */
	const Wire data = wire_string(&request);
	return is_listed_signature(rules->restriction, data) ||
	       is_listed_login(rules, binding, data);
}
