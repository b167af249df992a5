#include "core/policy/policy.h"

#include <string.h>

#include "core/image/image.h"
#include "core/match/host_index.h"
#include "core/sandbox/settings.h"

typedef struct {
	const Rule *rule;
	bool opens_private; /* a rule of the user's that names loopback or private addresses */
} Entry;

struct Policy {
	GPtrArray *rules;
	Entry *entries; /* in the order of @rules */
	HostIndex *index;
	HostIndex *private_hosts; /* that may lead to private addresses; with no values */
	GHashTable *routes;	  /* "name:port" to Endpoint */
};

typedef struct {
	PolicyPhase phase;
	const Entry *first[2]; /* by RuleAction */
	bool consent;
} Matches;

Policy *policy_new(GPtrArray *rules)
{
	Policy *policy = g_new(Policy, 1);
	*policy = (Policy){
		.rules = g_ptr_array_ref(rules),
		.entries = g_new0(Entry, rules->len),
		.index = host_index_new(),
		.private_hosts = host_index_new(),
		.routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	for (guint i = 0; i < rules->len; i++) {
		const Rule *rule = rules->pdata[i];
		HostPattern pattern;
		if (!host_pattern_parse(&pattern, rule->pattern, NULL))
			continue;
		policy->entries[i] = (Entry){ rule, !rule->kit && rule->action == RULE_ALLOW &&
							    host_pattern_is_private(&pattern) };
		host_index_add(policy->index, &pattern, &policy->entries[i]);
	}
	return policy;
}

void policy_free(Policy *policy)
{
	g_hash_table_unref(policy->routes);
	host_index_free(policy->private_hosts);
	host_index_free(policy->index);
	g_free(policy->entries);
	g_ptr_array_unref(policy->rules);
	g_free(policy);
}

Policy *policy_load(const Sandbox *record, GError **error)
{
	g_autoptr(GPtrArray) rules = rules_load(record, error);
	g_autoptr(json_t) routes = rules ? settings_get(SETTING_NETWORK_HOSTS, NULL, error) : NULL;
	g_autoptr(json_t) domains =
		routes ? settings_get(SETTING_PRIVATE_DOMAINS, NULL, error) : NULL;
	if (!domains)
		return NULL;
	Policy *policy = policy_new(rules);
	policy_add_routes(policy, routes);
	policy_add_private_domains(policy, domains);
	policy_add_mirror(policy, image_shell_mirror());
	return policy;
}

const GPtrArray *policy_rules(const Policy *policy)
{
	return policy->rules;
}

void policy_add_routes(Policy *policy, const json_t *network_hosts)
{
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach((json_t *)network_hosts, key, value) {
		Host from;
		Host to;
		char text[HOST_TEXT_SIZE];
		if (host_parse(&from, key, strlen(key), 0) &&
		    host_parse(&to, json_string_value(value), json_string_length(value), 0))
			g_hash_table_insert(policy->routes, g_strdup(host_format(&from, text)),
					    g_memdup2(&(const Endpoint){ to.address, to.port },
						      sizeof(Endpoint)));
	}
}

void policy_add_private_domains(Policy *policy, const json_t *patterns)
{
	g_auto(GStrv) texts = json_to_strv(patterns);
	for (char **text = texts; *text; text++) {
		HostPattern pattern;
		if (host_pattern_parse(&pattern, *text, NULL))
			host_index_add(policy->private_hosts, &pattern, NULL);
	}
}

void policy_add_mirror(Policy *policy, const char *uri)
{
	g_autofree char *scheme = NULL;
	g_autofree char *name = NULL;
	int port = -1;
	if (!uri || !g_uri_split_network(uri, G_URI_FLAGS_NONE, &scheme, &name, &port, NULL))
		return;
	HostPattern pattern;
	if (!host_pattern_parse(&pattern, name, NULL))
		return;
	pattern.port = port > 0 ? (uint16_t)port : strcmp(scheme, "https") == 0 ? 443 : 80;
	host_index_add(policy->private_hosts, &pattern, NULL);
}

const Endpoint *policy_route(const Policy *policy, const Host *host)
{
	if (g_hash_table_size(policy->routes) == 0)
		return NULL;
	char text[HOST_TEXT_SIZE];
	return g_hash_table_lookup(policy->routes, host_format(host, text));
}

static void note_rule(HostPatternKind kind, const void *value, void *data)
{
	const Entry *entry = value;
	Matches *matches = data;
	if (entry->rule->kit && entry->rule->phase != matches->phase)
		return;
	const Entry **first = &matches->first[entry->rule->action];
	if (!*first || entry < *first)
		*first = entry;
	matches->consent |= entry->opens_private;
}

static void note_kind(HostPatternKind kind, const void *value, void *data)
{
	bool *matched = data;
	matched[kind] = true;
}

static bool settings_consent(const Policy *policy, const Host *host, const Endpoint *endpoint)
{
	const Endpoint *route = policy_route(policy, host);
	if (route)
		return route->port == endpoint->port &&
		       address_equal(&route->address, &endpoint->address);
	bool matched[PATTERN_ALL + 1] = { false };
	host_index_match(policy->private_hosts, host, note_kind, matched);
	return matched[PATTERN_NAME] || matched[PATTERN_RANGE] ||
	       (matched[PATTERN_GLOB] && !host_is_localhost(host));
}

Decision policy_decide(const Policy *policy, PolicyPhase phase, const Host *host,
		       const Endpoint *endpoint)
{
	if (!policy)
		return (Decision){ VERDICT_BLOCKED, REASON_NO_POLICY };

	Matches matches = { phase };
	host_index_match(policy->index, host, note_rule, &matches);
	/* A range can close or consent to the address behind a name, but never allows the name. */
	const Entry *allow = matches.first[RULE_ALLOW];
	if (endpoint)
		host_index_match_endpoint(policy->index, endpoint, note_rule, &matches);

	if (matches.first[RULE_DENY])
		return (Decision){ VERDICT_BLOCKED, REASON_DENY_RULE,
				   matches.first[RULE_DENY]->rule };
	if (!allow)
		return (Decision){ VERDICT_BLOCKED, REASON_NO_RULE };
	if (endpoint && !matches.consent && address_is_private(&endpoint->address, ADDRESS_BITS) &&
	    !settings_consent(policy, host, endpoint))
		return (Decision){ VERDICT_BLOCKED, REASON_PRIVATE_ADDRESS, allow->rule };
	return (Decision){ VERDICT_ALLOWED, REASON_ALLOW_RULE, allow->rule };
}

Decision policy_try_pattern(const Policy *policy, PolicyPhase phase, const char *pattern)
{
	HostPattern parsed;
	if (!policy || !host_pattern_parse(&parsed, pattern, NULL))
		return (Decision){ VERDICT_BLOCKED, REASON_NO_POLICY };

	/* Port 0 stands for any port, and a wildcard, read as a plain character, for any name. */
	Host host = { .port = parsed.port, .is_address = parsed.kind == PATTERN_RANGE };
	host.address = host.is_address ? parsed.address : address_loopback;
	if (host.is_address)
		address_format(&host.address, host.name);
	else
		g_strlcpy(host.name, parsed.name, sizeof host.name);

	const Endpoint own = { host.address, host.port };
	const Endpoint *endpoint = policy_route(policy, &host);
	if (!endpoint && (host.is_address || host_is_localhost(&host)))
		endpoint = &own;
	return policy_decide(policy, phase, &host, endpoint);
}
