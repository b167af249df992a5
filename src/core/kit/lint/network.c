/* Rules and credentials that cannot take effect, and variables that lead past the gateway. */
#include <string.h>

#include "core/kit/lint/linter.h"
#include "core/match/host_index.h"

/* The rules of one phase. Of the denies, only those on the whole connection. */
typedef struct {
	HostIndex *allows, *denies;
	bool open_ended; /* more may be allowed, by an argument or by another kit */
} Rules;

static void rules_clear(Rules *rules)
{
	host_index_free(rules->allows);
	host_index_free(rules->denies);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)

/* A rule's pattern, and the rule. */
typedef struct {
	HostPattern pattern;
	const PlanRule *rule;
} Entry;

/* Whether the kit is written for another, whose rules are not known here. */
static bool has_unseen_base(const Kit *kit)
{
	LIST_EACH(part, kit->parts)
		if (!part->kit)
			return true;
	LIST_EACH(relation, kit->relations)
		if (relation->kind == KIT_REQUIRES_AGENT || relation->kind == KIT_REQUIRES)
			return true;
	return false;
}

static Rules index_rules(const Linter *linter, KitPhase phase)
{
	Rules rules = { host_index_new(), host_index_new(), has_unseen_base(linter->kit) };

	LIST_EACH(rule, linter->plan->rules) {
		if (rule->phase != phase || (rule->deny && rule->methods))
			continue;
		Entry *entry = arena_make(linter->arena, Entry);
		entry->rule = rule;
		if (!host_pattern_parse(&entry->pattern, rule->host, NULL)) {
			rules.open_ended |= !rule->deny && rule->origin.argument;
			continue;
		}
		/* A credential's domain is allowed if any of its ports is. */
		HostPattern indexed = entry->pattern;
		indexed.port = rule->deny ? indexed.port : 0;
		host_index_add(rule->deny ? rules.denies : rules.allows, &indexed, entry);
	}
	return rules;
}

/* A host that @pattern matches, and that only a pattern at least as wide would match as well. */
static Host sample_of(const HostPattern *pattern)
{
	g_autoptr(GString) name = g_string_new(pattern->kind == PATTERN_ALL ? "**" : pattern->name);
	Host host = { .port = pattern->port };

	g_string_replace(name, "**", "q-0z.q-0z.q-0z", 0);
	g_string_replace(name, "*", "q-0z", 0);
	g_strlcpy(host.name, name->str, sizeof(host.name));
	host.is_address = pattern->kind == PATTERN_RANGE;
	host.address = pattern->address;
	return host;
}

typedef struct {
	const HostPattern *wanted;
	const PlanRule *found;
} Search;

static void note_cover(HostPatternKind kind, const void *value, void *data)
{
	const Entry *entry = value;
	Search *search = data;

	if (kind != PATTERN_RANGE || entry->pattern.bits <= search->wanted->bits)
		search->found = entry->rule;
}

/* A rule in @index that matches all that @pattern does, or NULL. */
static const PlanRule *find_cover(const HostIndex *index, const HostPattern *pattern)
{
	const Host host = sample_of(pattern);
	Search search = { pattern };

	host_index_match(index, &host, note_cover, &search);
	return search.found;
}

static void check_shadow(const Linter *linter, const Rules *rules, const PlanRule *allow)
{
	HostPattern pattern;
	const PlanRule *deny = host_pattern_parse(&pattern, allow->host, NULL)
				       ? find_cover(rules->denies, &pattern)
				       : NULL;
	if (!deny)
		return;

	g_autofree char *place = origin_format(&deny->origin);
	linter_warn_at_origin(linter, &allow->origin,
			      g_strdup_printf(_("allowing \"%s\" has no effect: it is shadowed by "
						"the deny \"%s\" at %s"),
					      allow->host, deny->host, place));
}

static void check_domain(const Linter *linter, const Rules *rules, KitPhase phase,
			 const PlanCredential *credential, const PlanInject *inject)
{
	HostPattern pattern;

	/* A wildcard says where the secret may go, not that each such host is needed. */
	if (rules->open_ended || !host_pattern_parse(&pattern, inject->domain, NULL) ||
	    pattern.kind == PATTERN_GLOB || find_cover(rules->allows, &pattern))
		return;
	linter_warn_at_origin(
		linter, &inject->origin,
		g_strdup_printf(_("credential \"%s\" goes to \"%s\", which is not allowed by "
				  "this kit's %s rules; a credential opens no host"),
				credential->service, inject->domain, kit_phase_name(phase)));
}

/* A kit with one list of rules has its credentials in both phases, and is told once. */
static bool is_used_in(const Linter *linter, const PlanCredential *credential, KitPhase phase)
{
	return phase == KIT_PHASE_RUNTIME
		       ? credential->runtime
		       : credential->install && g_str_equal(linter->kit->schema_version, "3");
}

static void check_phase(const Linter *linter, KitPhase phase)
{
	g_auto(Rules) rules = index_rules(linter, phase);

	LIST_EACH(rule, linter->plan->rules)
		if (rule->phase == phase && !rule->deny)
			check_shadow(linter, &rules, rule);
	LIST_EACH(credential, linter->plan->credentials)
		LIST_EACH(inject, credential->inject)
			if (is_used_in(linter, credential, phase))
				check_domain(linter, &rules, phase, credential, inject);
}

static bool is_proxy_variable(const char *name)
{
	static const char *const names[] = { "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY" };

	for (size_t i = 0; name && i < G_N_ELEMENTS(names); i++)
		if (g_ascii_strcasecmp(name, names[i]) == 0)
			return true;
	return false;
}

static char *proxy_message(const char *name)
{
	return g_strdup_printf(_("%s overrides a proxy variable of the sandbox, which leads "
				 "programs to the gateway; leave it unset"),
			       name);
}

static void check_proxy_variables(const Linter *linter)
{
	bool exported = false;

	LIST_EACH(arg, linter->kit->args) {
		if (is_proxy_variable(arg->env))
			linter_warn(linter, yaml_get(arg->node, "env")->start,
				    proxy_message(arg->env));
		exported |= arg->env != NULL;
	}
	LIST_EACH(variable, linter->plan->environment)
		if (!exported && is_proxy_variable(variable->name))
			linter_warn_at_origin(linter, &variable->origin,
					      proxy_message(variable->name));
}

void lint_network(const Linter *linter)
{
	check_phase(linter, KIT_PHASE_INSTALL);
	check_phase(linter, KIT_PHASE_RUNTIME);
	check_proxy_variables(linter);
}
