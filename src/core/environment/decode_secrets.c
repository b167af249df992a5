/* The schema of secrets, registry logins and bindings. No message here quotes a value. */
#include "core/environment/document.h"
#include "core/secret/bindings.h"
#include "core/secret/services.h"
#include "core/secret/value.h"
#include "core/source/oci_name.h"

typedef struct {
	const char *texts[SECRET_SOURCES];
	EnvSecret secret;
} Entry;

static const char *check_refresh(const char *text)
{
	return secret_parse_refresh(text, &(int64_t){ 0 })
		       ? NULL
		       : N_("expected on-demand, or a time such as 90s, 10m or 1h30m");
}

static const char *check_backend(const char *text)
{
	return g_str_equal(text, "sdk") || g_str_equal(text, "cli") ? NULL
								    : N_("expected sdk or cli");
}

/* The first rows are in the order of SecretSource. */
static const Field secret_fields[] = {
	{ "value", FIELD_TEXT, offsetof(Entry, texts[SECRET_FROM_VALUE]) },
	{ "command", FIELD_TEXT, offsetof(Entry, texts[SECRET_FROM_COMMAND]) },
	{ "ref", FIELD_TEXT, offsetof(Entry, texts[SECRET_FROM_REFERENCE]) },
	{ "refresh", FIELD_TEXT, offsetof(Entry, secret.refresh), .check = check_refresh },
	{ "backend", FIELD_TEXT, FIELD_UNUSED, .check = check_backend },
	{ "noVerify", FIELD_FLAG, offsetof(Entry, secret.unverified) },
	{ "snapshot", FIELD_FLAG, offsetof(Entry, secret.snapshot) },
	{ 0 },
};

static void check_text(const Document *document, const Place *place, const EnvSecret *secret)
{
	const Place at = place_get(place, secret_fields[secret->source].name);
	GError *problem = NULL;

	if (secret->source == SECRET_FROM_VALUE)
		g_free(value_clean(secret->text, &problem));
	else
		value_check_source(secret->source, secret->text, &problem);
	document_check(document, &at, problem);
}

/* A source takes the place of an earlier file's, with all that went with that one. */
static void decode_secret(const Document *document, const Place *place, EnvSecret *secret)
{
	const Decoder *decoder = &document->decoder;
	Entry entry = { .secret = *secret };
	unsigned sources = 0;

	for (SecretSource source = 0; source < SECRET_SOURCES; source++)
		if (yaml_get(place->node, secret_fields[source].name))
			entry.secret = (EnvSecret){ secret->service };
	if (!decode_fields(decoder, place, secret_fields, &entry))
		return;
	*secret = entry.secret;
	secret->origin = document_origin(document, place);
	for (SecretSource source = 0; source < SECRET_SOURCES; source++) {
		if (!entry.texts[source])
			continue;
		secret->source = source;
		secret->text = entry.texts[source];
		sources++;
	}
	if (sources > 1 || !secret->text)
		decoder_error(decoder, place,
			      _("a secret has exactly one of \"value\", \"ref\" and \"command\""));
	else if (sources == 1)
		check_text(document, place, secret);
	const bool literal = secret->text && secret->source == SECRET_FROM_VALUE;
	decoder_exclude(decoder, place, literal && secret->snapshot, "value", "snapshot");
	decoder_exclude(decoder, place, secret->snapshot && secret->refresh, "snapshot", "refresh");
	decoder_exclude(decoder, place, secret->snapshot && secret->unverified, "snapshot",
			"noVerify");
}

static bool check_service(const Document *document, const Place *pair)
{
	const Place key = place_key(pair);
	GError *problem = NULL;

	service_check_name(pair->key, &problem);
	return document_check(document, &key, problem);
}

static EnvSecret *secret_for(Env *env, const char *service)
{
	LIST_EACH(secret, env->secrets)
		if (g_str_equal(secret->service, service))
			return secret;
	EnvSecret *secret = arena_append(env->arena, &env->secrets);
	secret->service = service;
	return secret;
}

void document_decode_secrets(const Document *document, const Place *secrets)
{
	PLACE_EACH(pair, secrets)
		if (check_service(document, &pair))
			decode_secret(document, &pair, secret_for(document->env, pair.key));
}

static EnvRegistry *registry_for(Env *env, const char *host)
{
	LIST_EACH(registry, env->registries)
		if (g_str_equal(registry->host, host))
			return registry;
	EnvRegistry *registry = arena_append(env->arena, &env->registries);
	registry->host = arena_strdup(env->arena, host);
	return registry;
}

static void decode_registry(const Document *document, const Place *pair, EnvRegistry *registry)
{
	static const Field fields[] = {
		{ "secret", FIELD_MAP, 0 },
		{ "username", FIELD_MAP, sizeof(Place) },
		{ 0 },
	};
	Place parts[2] = { 0 };

	registry->origin = document_origin(document, pair);
	if (!decode_fields(&document->decoder, pair, fields, parts))
		return;
	if (parts[0].node)
		decode_secret(document, &parts[0], &registry->secret);
	else if (!registry->secret.text)
		decoder_error(&document->decoder, pair, _("\"%s\" is required"), "secret");
	if (parts[1].node)
		decode_secret(document, &parts[1], &registry->username);
}

void document_decode_registries(const Document *document, const Place *registries)
{
	PLACE_EACH(pair, registries) {
		const Place key = place_key(&pair);
		GError *problem = NULL;
		g_autofree char *host = oci_host_parse(pair.key, &problem);
		if (document_check(document, &key, problem))
			decode_registry(document, &pair, registry_for(document->env, host));
	}
}

static void decode_domain(const Document *document, const Place *place, const char *service)
{
	Env *env = document->env;
	const char *domains[2] = { 0 };
	GError *problem = NULL;

	if (!decode_value(&document->decoder, place, &(Field){ .type = FIELD_TEXT }, domains))
		return;
	g_auto(GStrv) spelt = bindings_spell(domains, &problem);
	if (document_check(document, place, problem))
		*arena_append(env->arena, &env->bindings) =
			(EnvBinding){ service, arena_strdup(env->arena, *spelt),
				      document_origin(document, place) };
}

/* A binding holds for a service's key and its tokens alike. */
void document_decode_bindings(const Document *document, const Place *bindings)
{
	static const Field kind[] = { { "domains", FIELD_LIST, 0 }, { 0 } };
	static const Field fields[] = {
		{ "apiKey", FIELD_RECORD, 0, .fields = kind },
		{ "oauth", FIELD_RECORD, sizeof(Place), .fields = kind },
		{ 0 },
	};

	PLACE_EACH(pair, bindings) {
		Place lists[2] = { 0 };
		if (!check_service(document, &pair) ||
		    !decode_fields(&document->decoder, &pair, fields, lists))
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
			PLACE_EACH(domain, &lists[i])
				decode_domain(document, &domain, pair.key);
	}
}
