/* The credentials of a v2 kit, and those that v1 spreads over several blocks. */
#include <string.h>

#include "core/kit/v2.h"

typedef struct {
	PlanCredential credential;
	Place place; /* the first to speak of it */
	bool listed; /* as v2 writes it, so the other blocks add nothing */
	bool has_source;
	PlanInject auth;
} Service;

typedef struct {
	Builder *builder;
	GTree *services; /* by name */
	GHashTable *by_variable;
} Fold;

typedef struct {
	const char *const *variables;
	bool required;
} Source;

static const Field source_fields[] = {
	{ "env", FIELD_TEXT_LIST, offsetof(Source, variables) },
	{ "required", FIELD_FLAG, offsetof(Source, required) },
	{ "file", FIELD_MAP, FIELD_UNUSED },
	{ "priority", FIELD_TEXT, FIELD_UNUSED },
	{ 0 },
};

static const Field sources_fields[] = {
	{ "sources", FIELD_MAP, 0 },
	{ 0 },
};

static const Field auth_fields[] = {
	{ "headerName", FIELD_TEXT, offsetof(PlanInject, header) },
	{ "valueFormat", FIELD_TEXT, offsetof(PlanInject, format) },
	{ 0 },
};

static PlanInject usual_auth(const char *service)
{
	static const char *const bearers[] = { "openai", "xai",	   "nebius",  "mistral",
					       "groq",	 "cursor", "factory", NULL };
	static const char *const others[][3] = {
		{ "anthropic", "x-api-key", "%s" },
		{ "google", "x-goog-api-key", "%s" },
		{ "github", "Authorization", "token %s" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (g_str_equal(service, others[i][0]))
			return (PlanInject){ NULL, others[i][1], others[i][2] };
	return g_strv_contains(bearers, service)
		       ? (PlanInject){ NULL, "Authorization", "Bearer %s" }
		       : (PlanInject){ 0 };
}

static const char *service_of_variable(Arena *arena, const char *variable)
{
	static const char *const suffixes[] = { "_api_key", "_token", "_key", "_secret" };
	g_autofree char *name = g_ascii_strdown(variable, -1);
	size_t cut = 0;

	if (g_str_equal(variable, "GH_TOKEN"))
		return "github";
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && cut == 0; i++)
		cut = g_str_has_suffix(name, suffixes[i]) ? strlen(suffixes[i]) : 0;
	return arena_strndup(arena, name, strlen(name) - cut);
}

static Service *service_get(const Fold *fold, const char *name, const Place *place)
{
	Service *service = g_tree_lookup(fold->services, name);

	if (!service) {
		service = arena_make(fold->builder->plan->arena, Service);
		*service = (Service){ { name, .install = true, .runtime = true }, *place };
		g_tree_insert(fold->services, (char *)name, service);
	}
	return service;
}

static const char *text_at(const Fold *fold, const Place *place, FieldCheck *check)
{
	const char *text = NULL;

	if (place_is_given(place))
		decode_value(fold->builder->decoder, place,
			     &(Field){ .type = FIELD_TEXT, .check = check }, &text);
	return text;
}

static void add_source(const Fold *fold, const Place *place, const char *name, const Source *source)
{
	Service *service = service_get(fold, name, place);

	if (service->has_source)
		decoder_error(fold->builder->decoder, place,
			      _("the service \"%.100s\" already has a source"), name);
	service->has_source = true;
	for (const char *const *variable = source->variables; variable && *variable; variable++)
		g_hash_table_insert(fold->by_variable, (char *)*variable, service);
	if (service->listed)
		return;
	service->credential.variable = source->variables ? *source->variables : NULL;
	service->credential.api_key = service->credential.variable != NULL;
	service->credential.wanted = source->required;
}

static void fold_sources(const Fold *fold, const Decoder *tolerant, const Place *sources,
			 const Place *secrets)
{
	PLACE_EACH(pair, sources) {
		Source source = { 0 };
		if (!place_is_given(&pair) ||
		    decode_fields(tolerant, &pair, source_fields, &source))
			add_source(fold, &pair, pair.key, &source);
	}
	PLACE_EACH(item, secrets) {
		const char *variables[] = { text_at(fold, &item, check_identifier), NULL };
		if (*variables)
			add_source(fold, &item, service_of_variable(tolerant->arena, *variables),
				   &(Source){ variables, true });
	}
}

static void fold_domains(const Fold *fold, const Place *domains, bool with_usual_auth)
{
	PLACE_EACH(pair, domains) {
		const char *name = text_at(fold, &pair, NULL);
		Service *service = name ? service_get(fold, name, &pair) : NULL;
		if (!service || service->listed)
			continue;
		PlanInject inject =
			with_usual_auth && !service->auth.header ? usual_auth(name) : service->auth;
		inject.domain = pair.key;
		inject.format = inject.format && *inject.format ? inject.format : "%s";
		inject.origin = builder_origin(fold->builder, &pair);
		service->credential.api_key = true;
		*arena_append(fold->builder->plan->arena, &service->credential.inject) = inject;
	}
}

static void fold_routing(const Fold *fold, const V2Spec *spec)
{
	PLACE_EACH(pair, &spec->service_auth)
		if (place_is_given(&pair))
			decode_fields(fold->builder->decoder, &pair, auth_fields,
				      &service_get(fold, pair.key, &pair)->auth);
	fold_domains(fold, &spec->service_domains, false);
	fold_domains(fold, &spec->egress, true);
	PLACE_EACH(item, &spec->proxy_managed) {
		const char *variable = text_at(fold, &item, check_identifier);
		Service *service =
			variable ? g_hash_table_lookup(fold->by_variable, variable) : NULL;
		if (variable && !service)
			service = service_get(
				fold, service_of_variable(fold->builder->plan->arena, variable),
				&item);
		if (!service || service->listed)
			continue;
		service->credential.api_key = service->credential.proxy_managed = true;
		if (!service->credential.variable)
			service->credential.variable = variable;
	}
}

/* A key with no variable and no header only says where the token goes. */
static void turn_domains_into_resources(Arena *arena, PlanCredential *credential)
{
	ARENA_LIST(const char *) hosts = { 0 };

	LIST_EACH(inject, credential->inject) {
		if (inject->header)
			return;
		if (g_strcmp0(inject->domain, credential->oauth.token_host) != 0)
			*arena_append(arena, &hosts) = inject->domain;
	}
	*arena_append(arena, &hosts) = NULL;
	if (!credential->oauth.resource_hosts && *hosts.items)
		credential->oauth.resource_hosts = hosts.items;
	credential->api_key = false;
	memset(&credential->inject, 0, sizeof(credential->inject));
}

static void fold_oauth(const Fold *fold, const Place *place)
{
	const Decoder *decoder = fold->builder->decoder;
	PlanOauth oauth;
	const char *name = schema_decode_oauth(decoder, place, &oauth);

	if (!name) {
		decoder_error(decoder, place, _("\"%s\" is required"), "service");
		return;
	}

	PlanCredential *credential = &service_get(fold, name, place)->credential;
	if (!credential->oauth.declared)
		credential->oauth = oauth;
	if (!credential->variable)
		turn_domains_into_resources(decoder->arena, credential);
}

static void add_credential(Builder *builder, const Place *place, PlanCredential *credential)
{
	if (credential->oauth.declared && !builder->base)
		builder_skip(
			builder, place, "oauth", true,
			_("a version 1 or 2 mixin cannot declare OAuth; only a sandbox kit can"));
	if (builder_select(builder, place, FEATURE_CREDENTIAL, false))
		builder_add_credential(builder, place, credential);
}

static gboolean add_service(void *name, void *value, void *builder)
{
	Service *service = value;

	add_credential(builder, &service->place, &service->credential);
	return FALSE;
}

static void fold_v1(Builder *builder, const V2Spec *spec, const Place *list)
{
	g_autoptr(GTree) services = g_tree_new((GCompareFunc)strcmp);
	g_autoptr(GHashTable) by_variable = g_hash_table_new(g_str_hash, g_str_equal);
	const Fold fold = { builder, services, by_variable };
	const Decoder *decoder = builder->decoder;
	Decoder tolerant = *decoder;
	Place sources = { 0 };

	tolerant.tolerant = true;
	builder->decoder = &tolerant;
	PLACE_EACH(item, list) {
		PlanCredential credential = { .install = true, .runtime = true };
		if (!schema_decode_credential(builder, &item, &credential))
			continue;
		Service *service = service_get(&fold, credential.service, &item);
		if (service->listed)
			decoder_error(decoder, &item, _("\"%.100s\" is listed twice"),
				      credential.service);
		*service = (Service){ credential, item, true };
	}
	builder->decoder = decoder;
	if (!list->node && place_is_given(&spec->credentials))
		decode_fields(&tolerant, &spec->credentials, sources_fields, &sources);
	fold_sources(&fold, &tolerant, &sources, &spec->secrets);
	fold_routing(&fold, spec);
	if (spec->oauth.node)
		fold_oauth(&fold, &spec->oauth);
	g_tree_foreach(services, add_service, builder);
}

void v2_declare_credentials(Builder *builder, const V2Spec *spec)
{
	const Decoder *decoder = builder->decoder;
	const bool v1 = decoder_version(decoder) == 1;
	Place list = { 0 };

	if (place_is_given(&spec->credentials) && !(v1 && spec->credentials.node->kind == YAML_MAP))
		decode_value(decoder, &spec->credentials, &(Field){ .type = FIELD_LIST }, &list);
	if (v1) {
		fold_v1(builder, spec, &list);
		return;
	}
	PLACE_EACH(item, &list) {
		PlanCredential credential = { .install = true, .runtime = true };
		if (schema_decode_credential(builder, &item, &credential))
			add_credential(builder, &item, &credential);
	}
}
