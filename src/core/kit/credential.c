/* A credential's fields, which are nearly the same in every version. */
#include <string.h>

#include "core/kit/oauth_file.h"
#include "core/kit/schema.h"

typedef struct {
	PlanInject inject;
	const char *scheme;
} Inject;

typedef struct {
	PlanOauth oauth;
	const char *service;
	Place structure;
} Oauth;

typedef struct {
	PlanCredential credential;
	Place inject, oauth;
} Credential;

static const char *check_file_format(const char *text)
{
	return g_str_equal(text, "json") || g_str_equal(text, "toml")
		       ? NULL
		       : N_("the format is json or toml");
}

static const Field inject_fields[] = {
	{ "domain", FIELD_STRING, offsetof(Inject, inject.domain), .required = true },
	{ "header", FIELD_STRING, offsetof(Inject, inject.header) },
	{ "format", FIELD_STRING, offsetof(Inject, inject.format) },
	{ "username", FIELD_STRING, offsetof(Inject, inject.username) },
	{ "scheme", FIELD_STRING, offsetof(Inject, scheme) },
	{ 0 },
};

static const Field endpoint_fields[] = {
	{ "host", FIELD_STRING, offsetof(Oauth, oauth.token_host), .required = true },
	{ "path", FIELD_STRING, offsetof(Oauth, oauth.token_path) },
	{ 0 },
};

static const Field sentinel_fields[] = {
	{ "accessToken", FIELD_STRING, offsetof(Oauth, oauth.access_sentinel) },
	{ "refreshToken", FIELD_STRING, offsetof(Oauth, oauth.refresh_sentinel) },
	{ 0 },
};

static const Field file_fields[] = {
	{ "path", FIELD_STRING, offsetof(Oauth, oauth.file_path), .required = true },
	{ "structure", FIELD_MAP, offsetof(Oauth, structure) },
	{ "template", FIELD_STRING, offsetof(Oauth, oauth.file_template), .only = "12" },
	{ "format", FIELD_STRING, offsetof(Oauth, oauth.file_format), .check = check_file_format,
	  .only = "3" },
	{ 0 },
};

static const Field response_fields[] = {
	{ "accessToken", FIELD_STRING, offsetof(Oauth, oauth.access_field) },
	{ "refreshToken", FIELD_STRING, offsetof(Oauth, oauth.refresh_field) },
	{ "expiresIn", FIELD_STRING, offsetof(Oauth, oauth.expires_field) },
	{ "scope", FIELD_STRING, offsetof(Oauth, oauth.scope_field), .only = "12" },
	{ 0 },
};

static const Field oauth_fields[] = {
	{ "tokenEndpoint", FIELD_RECORD, .fields = endpoint_fields },
	{ "resourceHosts", FIELD_STRING_LIST, offsetof(Oauth, oauth.resource_hosts) },
	{ "sentinels", FIELD_RECORD, .fields = sentinel_fields },
	{ "credentialFile", FIELD_RECORD, .fields = file_fields },
	{ "responseFields", FIELD_RECORD, .fields = response_fields },
	{ "passthrough", FIELD_BOOL, offsetof(Oauth, oauth.passthrough) },
	{ "skipIfEnv", FIELD_STRING_LIST, FIELD_UNUSED, .only = "12" },
	{ "service", FIELD_STRING, offsetof(Oauth, service), .only = "1" },
	{ "passthroughResponse", FIELD_BOOL, offsetof(Oauth, oauth.passthrough), .only = "1",
	  .instead = "passthrough" },
	{ 0 },
};

static const Field key_fields[] = {
	{ "name", FIELD_STRING, offsetof(Credential, credential.variable),
	  .check = check_optional_identifier },
	{ "proxyManaged", FIELD_BOOL, offsetof(Credential, credential.proxy_managed) },
	{ "inject", FIELD_LIST, offsetof(Credential, inject) },
	{ 0 },
};

static const Field credential_fields[] = {
	{ "service", FIELD_STRING, offsetof(Credential, credential.service), .required = true },
	{ "phase", FIELD_ANY, FIELD_UNUSED, .required = true, .only = "3" },
	{ "apiKey", FIELD_RECORD, .fields = key_fields },
	{ "oauth", FIELD_MAP, offsetof(Credential, oauth) },
	{ "description", FIELD_STRING, offsetof(Credential, credential.description), .only = "12" },
	{ "required", FIELD_BOOL, offsetof(Credential, credential.wanted), .only = "12" },
	{ "provider", FIELD_STRING, FIELD_UNUSED, .only = "12" },
	{ 0 },
};

static void drop_if_empty(const char **text)
{
	if (*text && !**text)
		*text = NULL;
}

static bool has_one_placeholder(const char *format)
{
	const char *first = strstr(format, "%s");
	return first && !strstr(first + 2, "%s");
}

/* What is wrong with an inject, or NULL. */
static const char *check_inject(const Decoder *decoder, const PlanInject *inject,
				const char *scheme)
{
	const bool v3 = decoder_version(decoder) == 3;

	if (scheme && !inject->basic && !g_str_equal(scheme, "bearer") && !strstr(scheme, "${{"))
		return _("a scheme is bearer or basic");
	if (inject->format && !has_one_placeholder(inject->format) &&
	    !strstr(inject->format, "${{"))
		return _("a format has one \"%s\", where the secret goes");
	if (inject->username && strchr(inject->username, ':'))
		return _("a username cannot hold \":\"");
	if (v3)
		return NULL;
	if (scheme && inject->format)
		return _("there cannot be both \"scheme\" and \"format\"");
	if (scheme && inject->basic != (inject->username != NULL))
		return _("the basic scheme needs a \"username\", and only it has one");
	if (inject->header && !inject->format && !scheme && !inject->username)
		return _("a header needs a \"format\", such as \"Bearer %s\"");
	return NULL;
}

static void decode_inject(const Builder *builder, const Place *place, PlanCredential *credential)
{
	const Decoder *decoder = builder->decoder;
	Inject decoded = { .inject.origin = builder_origin(builder, place) };
	PlanInject *inject = &decoded.inject;

	if (!decode_fields(decoder, place, inject_fields, &decoded) || !inject->domain)
		return;
	drop_if_empty(&inject->header);
	drop_if_empty(&inject->format);
	drop_if_empty(&inject->username);
	drop_if_empty(&decoded.scheme);
	inject->basic =
		decoded.scheme ? g_str_equal(decoded.scheme, "basic") : inject->username != NULL;

	const char *problem = check_inject(decoder, inject, decoded.scheme);
	if (problem)
		decoder_error(decoder, place, "%s", problem);
	if (!inject->header && (decoded.scheme || inject->basic))
		inject->header = "Authorization";
	if (!inject->header)
		decoder_warn(decoder, place,
			     _("nothing is sent here without a \"header\" or a \"scheme\""));
	if (inject->basic)
		inject->format = NULL;
	else if (!inject->format)
		inject->format = decoded.scheme ? "Bearer %s" : "%s";
	*arena_append(decoder->arena, &credential->inject) = *inject;
}

const char *schema_decode_oauth(const Decoder *decoder, const Place *place, PlanOauth *oauth)
{
	Oauth decoded = { .oauth.declared = true };
	const bool complete = decode_fields(decoder, place, oauth_fields, &decoded);

	*oauth = decoded.oauth;
	if (decoded.structure.node) {
		g_autoptr(json_t) json = yaml_to_json(decoded.structure.node);
		g_autofree char *text = json_format(json, JSON_COMPACT | JSON_SORT_KEYS);
		oauth->file_structure = arena_strdup(decoder->arena, text);
		oauth->file_template = NULL;
	}
	const Place file = place_get(place, "credentialFile");
	oauth_file_check(decoder, &file, oauth);
	if (!complete || decoder_version(decoder) == 3)
		return decoded.service;
	if (!oauth->token_host || !oauth->token_path)
		decoder_error(decoder, place,
			      _("\"tokenEndpoint\" is required, with \"host\" and \"path\""));
	else if (!oauth->passthrough && !(oauth->access_sentinel && oauth->refresh_sentinel))
		decoder_error(
			decoder, place,
			_("\"sentinels\" is required, with \"accessToken\" and \"refreshToken\""));
	else if (oauth->file_path && !oauth->file_structure && !oauth->file_template)
		decoder_error(decoder, place,
			      _("a credential file needs a \"structure\" or a \"template\""));
	return decoded.service;
}

/* A v1 or v2 service may have "_" in its name, and keeps it in an effective descriptor. */
static void check_service(const Decoder *decoder, const Place *place)
{
	g_autofree char *name = g_strdelimit(g_strdup(place->node->text), "_", '-');
	const char *unused = NULL;

	if (strchr(place->node->text, '_') && !check_label(name))
		decoder_concede(decoder, place,
				_("sbx refuses \"_\" in a service's name; write \"%s\""), name);
	else
		decode_value(decoder, place, &(Field){ .type = FIELD_STRING, .check = check_label },
			     &unused);
}

bool schema_decode_credential(const Builder *builder, const Place *place,
			      PlanCredential *credential)
{
	const Decoder *decoder = builder->decoder;
	const Place key = place_get(place, "apiKey"), service = place_get(place, "service");
	Credential decoded = { *credential };
	const bool complete = decode_fields(decoder, place, credential_fields, &decoded);

	*credential = decoded.credential;
	credential->api_key = place_is_given(&key);
	drop_if_empty(&credential->variable);
	PLACE_EACH(item, &decoded.inject)
		decode_inject(builder, &item, credential);
	if (decoded.oauth.node)
		schema_decode_oauth(decoder, &decoded.oauth, &credential->oauth);
	if (complete && decoder_version(decoder) == 3) {
		check_service(decoder, &service);
		if (credential->api_key && !credential->variable &&
		    place_count(&decoded.inject) == 0)
			decoder_error(decoder, &key,
				      _("an API key needs a \"name\" or \"inject\""));
	}
	return credential->service != NULL;
}
