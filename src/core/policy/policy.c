#include "core/policy/policy.h"

#include <string.h>

#include "core/image/image.h"
#include "core/match/host_index.h"
#include "core/match/method.h"
#include "core/match/parameters.h"
#include "core/match/path.h"
#include "core/policy/sources.h"
#include "core/sandbox/settings.h"

typedef struct {
	const Rule *rule;
	unsigned phases; /* one bit for each in which it holds */
	MethodSet methods;
	char **conditions; /* on the query, or NULL */
	RuleAction action;
	bool inactive;
	bool opens_private; /* it names loopback or private addresses, and may open them */
} Entry;

/* The HTTP rules that share a host pattern. */
typedef struct {
	PathIndex *paths;		      /* of Entries */
	const Entry *first[POLICY_PHASES][2]; /* by RuleAction; active ones only */
	const Entry *opener;		      /* one that opens private addresses, or NULL */
} HttpRules;

struct Policy {
	GPtrArray *rules;
	Entry *entries; /* in the order of @rules */
	guint entry_count;
	HostIndex *index;	  /* of the Entries for whole connections */
	HostIndex *http_index;	  /* of HttpRules */
	GHashTable *http_rules;	  /* the same by pattern, owned */
	HostIndex *private_hosts; /* that may lead to private addresses; with no values */
	GHashTable *routes;	  /* "name:port" to Endpoint */
	bool governed;
	bool ask;
};

typedef struct {
	PolicyPhase phase;
	const Entry *first[2]; /* by RuleAction */
	bool consent;

	const Entry *http[2]; /* the host's first HTTP rules, whatever they match */
	const Entry *opener;
	MethodSet method;
	RequestPath *path;
	const char *target;
	bool denies_only;
} Matches;

static void http_rules_free(void *data)
{
	path_index_free(((HttpRules *)data)->paths);
	g_free(data);
}

static void keep_first(const Entry **first, const Entry *entry)
{
	if (entry && (!*first || entry < *first))
		*first = entry;
}

static void add_http_entry(Policy *policy, Entry *entry, const HostPattern *pattern)
{
	const Rule *rule = entry->rule;
	entry->methods = method_set_parse(rule->methods, NULL);
	g_autofree char *text = rule_split_path(rule, &entry->conditions);
	char *path = entry->methods ? path_pattern_compile(text, NULL) : NULL;
	if (!path) {
		/* Only a kit's can be malformed. Such a deny closes the host, and an allow is void.
		 */
		if (rule->action == RULE_DENY)
			host_index_add(policy->index, pattern, entry);
		return;
	}
	HttpRules *group = g_hash_table_lookup(policy->http_rules, rule->pattern);
	if (!group) {
		group = g_new0(HttpRules, 1);
		group->paths = path_index_new();
		g_hash_table_insert(policy->http_rules, rule->pattern, group);
		host_index_add(policy->http_index, pattern, group);
	}
	path_index_add(group->paths, path, entry);
	if (entry->opens_private)
		keep_first(&group->opener, entry);
	for (unsigned phase = 0; phase < POLICY_PHASES && !entry->inactive; phase++)
		if (entry->phases & 1U << phase)
			keep_first(&group->first[phase][rule->action], entry);
}

static void add_entry(Policy *policy, Entry *entry, const Rule *rule)
{
	HostPattern pattern;
	if (!host_pattern_parse(&pattern, rule->pattern, NULL))
		return;
	const bool trusted =
		rule->source == RULE_FROM_USER || rule->source == RULE_FROM_ORGANISATION;
	*entry = (Entry){
		.rule = rule,
		.phases = rule->kit ? 1U << rule->phase : ~0U,
		.action = rule->action,
		.inactive = rule->inactive,
		.opens_private = trusted && !rule->ignored && rule->action == RULE_ALLOW &&
				 host_pattern_is_private(&pattern),
	};
	if (rule->methods) {
		add_http_entry(policy, entry, &pattern);
		return;
	}
	host_index_add(policy->index, &pattern, entry);
	if (rule->source == RULE_FROM_PRESET && g_str_has_prefix(rule->pattern, "**.") &&
	    host_pattern_parse(&pattern, rule->pattern + strlen("**."), NULL))
		host_index_add(policy->index, &pattern, entry);
}

Policy *policy_new(GPtrArray *rules)
{
	Policy *policy = g_new(Policy, 1);
	*policy = (Policy){
		.rules = g_ptr_array_ref(rules),
		.entries = g_new0(Entry, rules->len),
		.entry_count = rules->len,
		.index = host_index_new(),
		.http_index = host_index_new(),
		.http_rules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, http_rules_free),
		.private_hosts = host_index_new(),
		.routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	for (guint i = 0; i < rules->len; i++)
		add_entry(policy, &policy->entries[i], rules->pdata[i]);
	return policy;
}

void policy_free(Policy *policy)
{
	g_hash_table_unref(policy->routes);
	host_index_free(policy->private_hosts);
	g_hash_table_unref(policy->http_rules);
	host_index_free(policy->http_index);
	host_index_free(policy->index);
	for (guint i = 0; i < policy->entry_count; i++)
		g_strfreev(policy->entries[i].conditions);
	g_free(policy->entries);
	g_ptr_array_unref(policy->rules);
	g_free(policy);
}

Policy *policy_load_with_plan(const Sandbox *record, const Plan *plan, GError **error)
{
	g_autoptr(json_t) routes = settings_get(SETTING_NETWORK_HOSTS, NULL, error);
	g_autoptr(json_t) domains =
		routes ? settings_get(SETTING_PRIVATE_DOMAINS, NULL, error) : NULL;
	RuleSet set;
	if (!domains || !rule_set_load(&set, record, plan, error))
		return NULL;
	g_autoptr(GPtrArray) rules = set.rules;
	Policy *policy = policy_new(rules);
	policy->governed = set.governed;
	policy->ask = set.ask;
	policy_add_routes(policy, routes);
	policy_add_private_domains(policy, domains);
	policy_add_mirror(policy, image_shell_mirror());
	return policy;
}

Policy *policy_load(const Sandbox *record, GError **error)
{
	return policy_load_with_plan(record, NULL, error);
}

const GPtrArray *policy_rules(const Policy *policy)
{
	return policy->rules;
}

bool policy_is_governed(const Policy *policy)
{
	return policy->governed;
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

static void note_entry(Matches *matches, const Entry *entry)
{
	if (!(entry->phases & 1U << matches->phase))
		return;
	if (!entry->inactive)
		keep_first(&matches->first[entry->action], entry);
	matches->consent |= entry->opens_private;
}

static void note_rule(HostPatternKind kind, const void *value, void *data)
{
	note_entry(data, value);
}

static bool meets_conditions(const Entry *entry, const char *target)
{
	if (!entry->conditions)
		return true;
	return entry->action == RULE_DENY ? parameters_may_match(entry->conditions, target)
					  : parameters_must_match(entry->conditions, target);
}

static void note_path(const char *pattern, const void *value, void *data)
{
	const Entry *entry = value;
	Matches *matches = data;
	if (entry->methods & matches->method && meets_conditions(entry, matches->target) &&
	    (entry->action == RULE_DENY ||
	     (!matches->denies_only &&
	      (!matches->path->escaped_slash || path_pattern_is_sure(pattern, matches->path)))))
		note_entry(matches, entry);
}

static void note_http_rules(HostPatternKind kind, const void *value, void *data)
{
	const HttpRules *group = value;
	Matches *matches = data;
	if (matches->path) {
		path_index_match(group->paths, matches->path, note_path, matches);
		return;
	}
	keep_first(&matches->opener, group->opener);
	keep_first(&matches->http[RULE_ALLOW], group->first[matches->phase][RULE_ALLOW]);
	keep_first(&matches->http[RULE_DENY], group->first[matches->phase][RULE_DENY]);
}

/* Notes the HTTP rules that match a request. False if its path is ambiguous. */
static bool match_request(const Policy *policy, Matches *matches, const Host *host,
			  const char *method, const char *target)
{
	RequestPath path;
	if (!request_path_parse(&path, target))
		return false;
	matches->method = method_set_of(method);
	matches->path = &path;
	matches->target = target;
	host_index_match(policy->http_index, host, note_http_rules, matches);
	if (path.escaped_slash) {
		request_path_split(&path);
		matches->denies_only = true;
		host_index_match(policy->http_index, host, note_http_rules, matches);
	}
	matches->path = NULL;
	return true;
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

static Decision block(Reason reason, const Entry *entry)
{
	return (Decision){ VERDICT_BLOCKED, reason, entry ? entry->rule : NULL };
}

/* Goes on from the rules that match the host, and the request if that counts. */
static Decision conclude(const Policy *policy, Matches *matches, const Host *host,
			 const Endpoint *endpoint)
{
	/* A range can close or consent to the address behind a name, but never allows the name. */
	const Entry *allow = matches->first[RULE_ALLOW];
	if (endpoint)
		host_index_match_endpoint(policy->index, endpoint, note_rule, matches);

	if (matches->first[RULE_DENY])
		return block(REASON_DENY_RULE, matches->first[RULE_DENY]);
	if (!allow)
		return (Decision){ VERDICT_BLOCKED, REASON_NO_RULE, .ask = policy->ask };
	if (endpoint && !matches->consent && address_is_private(&endpoint->address, ADDRESS_BITS) &&
	    !settings_consent(policy, host, endpoint))
		return block(REASON_PRIVATE_ADDRESS, allow);
	return (Decision){ VERDICT_ALLOWED, REASON_ALLOW_RULE, allow->rule };
}

Decision policy_decide_request(const Policy *policy, PolicyPhase phase, const Host *host,
			       const Endpoint *endpoint, const char *method, const char *target)
{
	if (!policy)
		return block(REASON_NO_POLICY, NULL);

	Matches matches = { phase };
	host_index_match(policy->index, host, note_rule, &matches);
	if (!matches.first[RULE_DENY] && g_hash_table_size(policy->http_rules) > 0)
		host_index_match(policy->http_index, host, note_http_rules, &matches);

	/* HTTP denies matter only where something is allowed, and HTTP allows where not all is. */
	const Entry *narrow = matches.http[matches.first[RULE_ALLOW] ? RULE_DENY : RULE_ALLOW];
	/* Or where only they open a private address. */
	if (!narrow && matches.first[RULE_ALLOW] && !matches.consent)
		narrow = matches.opener;
	if (narrow && !method)
		return block(REASON_NEEDS_HTTP, narrow);
	if (narrow && !match_request(policy, &matches, host, method, target))
		return block(REASON_AMBIGUOUS_PATH, narrow);

	Decision decision = conclude(policy, &matches, host, endpoint);
	decision.by_request = narrow != NULL;
	return decision;
}

Decision policy_decide(const Policy *policy, PolicyPhase phase, const Host *host,
		       const Endpoint *endpoint)
{
	return policy_decide_request(policy, phase, host, endpoint, NULL, NULL);
}

Decision policy_try_pattern(const Policy *policy, PolicyPhase phase, const char *pattern)
{
	HostPattern parsed;
	if (!policy || !host_pattern_parse(&parsed, pattern, NULL))
		return (Decision){ VERDICT_BLOCKED, REASON_NO_POLICY };

	const Host host = host_pattern_sample(&parsed);
	const Endpoint own = { host.address, host.port };
	const Endpoint *endpoint = policy_route(policy, &host);
	if (!endpoint && (host.is_address || host_is_localhost(&host)))
		endpoint = &own;
	return policy_decide(policy, phase, &host, endpoint);
}
