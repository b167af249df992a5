/* com.docker.sandbox/network-policy@1 and @2 */
#include <string.h>

#include "core/kit/v3.h"

#define HTTP_SIZE_LIMIT ((size_t)2 * 1024 * 1024)
#define PATH_LIMIT 2048

typedef struct {
	Place install, runtime;
} Phases;

typedef struct {
	Place allow, deny;
} Lists;

static const Field phase_fields[] = {
	{ "install", FIELD_MAP, offsetof(Phases, install) },
	{ "runtime", FIELD_MAP, offsetof(Phases, runtime) },
	{ 0 },
};

static const Field list_fields[] = {
	{ "allow", FIELD_LIST, offsetof(Lists, allow) },
	{ "deny", FIELD_LIST, offsetof(Lists, deny) },
	{ 0 },
};

typedef struct {
	PlanRule rule;
	Place hosts;
} Bounded;

static const char *check_method(const char *text)
{
	static const char *const methods[] = { "GET",	  "HEAD",   "POST",    "PUT",
					       "PATCH",	  "DELETE", "OPTIONS", "TRACE",
					       "CONNECT", "ANY",    NULL };
	return g_strv_contains(methods, text)
		       ? NULL
		       : N_("a method is written in upper case, as in GET, or is ANY");
}

static const char *check_request_path(const char *text)
{
	if (strlen(text) > PATH_LIMIT)
		return N_("a path is at most 2,048 bytes");
	return *text == '/' ? NULL : N_("a path starts with /");
}

static const Field bounded_fields[] = {
	{ "hosts", FIELD_LIST, offsetof(Bounded, hosts), .required = true },
	{ "methods", FIELD_STRING_LIST, offsetof(Bounded, rule.methods), .check = check_method },
	{ "paths", FIELD_STRING_LIST, offsetof(Bounded, rule.paths), .check = check_request_path },
	{ 0 },
};

/* Permissions and diffs list every combination of host, method and path. Complains once. */
static bool has_room(Builder *builder, const Place *place, const char *host, const PlanRule *rule)
{
	if (builder->http_size > HTTP_SIZE_LIMIT)
		return false;
	for (const char *const *path = rule->paths; *path; path++)
		builder->http_size += g_strv_length((char **)rule->methods) *
				      (sizeof("OPTIONS") + strlen(host) + strlen(*path));
	return builder->http_size <= HTTP_SIZE_LIMIT ||
	       decoder_error(builder->decoder, place,
			     _("with each host, method and path written out, the HTTP rules pass "
			       "%zu MiB"),
			     HTTP_SIZE_LIMIT >> 20);
}

static void declare_host(Builder *builder, const Place *place, PlanRule rule)
{
	const char *host = NULL;

	if (!decode_value(builder->decoder, place, &(Field){ .type = FIELD_STRING }, &host))
		return;
	if (rule.methods && !rule.deny && strchr(host, '*'))
		decoder_error(builder->decoder, place,
			      _("an allow with methods names its hosts without \"*\""));
	else if (!rule.methods || has_room(builder, place, host, &rule))
		builder_add_rule(builder, place, rule);
}

static void declare_bounded(Builder *builder, const Place *place, PlanRule rule)
{
	static const char *const every_path[] = { "/**", NULL };
	const Decoder *decoder = builder->decoder;
	Bounded entry = { rule };

	if (!decode_fields(decoder, place, bounded_fields, &entry))
		return;
	PLACE_EACH(list, place)
		if (!place_is_filled(&list))
			decoder_error(decoder, &list, _("this list cannot be empty"));
	decoder_check_distinct(decoder, place, "methods");

	const char *const *methods = entry.rule.methods;
	if (entry.rule.paths && !methods)
		decoder_error(decoder, place,
			      _("\"paths\" needs \"methods\"; write methods: [ANY] for all"));
	if (methods && g_strv_contains(methods, "ANY") && methods[1])
		decoder_error(decoder, place, _("ANY cannot be listed with other methods"));
	if (methods && !entry.rule.paths)
		entry.rule.paths = every_path;
	PLACE_EACH(host, &entry.hosts)
		declare_host(builder, &host, entry.rule);
}

static void declare_list(Builder *builder, const Place *list, PlanRule rule, bool http)
{
	PLACE_EACH(item, list) {
		if (item.node->kind != YAML_MAP)
			declare_host(builder, &item, rule);
		else if (http)
			declare_bounded(builder, &item, rule);
		else
			decoder_error(builder->decoder, &item,
				      _("a rule with methods or paths needs network-policy@2"));
	}
}

static void declare_policy(Builder *builder, const Place *config, bool http)
{
	Phases phases = { 0 };

	decode_fields(builder->decoder, config, phase_fields, &phases);
	for (KitPhase phase = KIT_PHASE_INSTALL; phase <= KIT_PHASE_RUNTIME; phase++) {
		Lists lists = { 0 };
		decode_fields(builder->decoder,
			      phase == KIT_PHASE_INSTALL ? &phases.install : &phases.runtime,
			      list_fields, &lists);
		declare_list(builder, &lists.allow, (PlanRule){ phase, false }, http);
		declare_list(builder, &lists.deny, (PlanRule){ phase, true }, http);
	}
}

void v3_declare_network(Builder *builder, const Place *config)
{
	declare_policy(builder, config, false);
}

void v3_declare_http_network(Builder *builder, const Place *config)
{
	declare_policy(builder, config, true);
}
